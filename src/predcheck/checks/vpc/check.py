"""From tables and options to a VPC."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from predcheck.checks.vpc.options import VpcOptions
from predcheck.checks.vpc.samples import prepare
from predcheck.checks.vpc.summary import VpcResult, summarise
from predcheck.data.long_simulation import LongSimulation
from predcheck.data.psn import read_psn_folder
from predcheck.data.reading import TableLike, as_table
from predcheck.data.replicates import as_replicates
from predcheck.data.study import load_study
from predcheck.errors import InputError, UnusedOption
from predcheck.options import documented, validated


@documented(VpcOptions)
def vpc(observed: TableLike, simulated: Any = None, **options: Any) -> VpcResult:
    """Compare quantiles of the observations, bin by bin, with the same quantiles of each replicate.

    Parameters
    ----------
    observed : frame or path
        The observed records; a PsN vpc folder for both tables; or None to summarise a simulation alone.
    simulated : frame, path, array or Replicates
        Replicates of the observed records, or None to summarise the observations alone.
    """
    notes = []
    if isinstance(observed, str | Path) and Path(observed).is_dir() and simulated is None:
        folder = read_psn_folder(Path(observed), options)
        observed, simulated, options, notes = folder.observed, folder.simulated, folder.options, [folder.note]
    settings = validated(VpcOptions, options)
    if simulated is None and (observed is None or settings.corrects_variability):
        raise InputError("This VPC needs a simulation.")
    if simulated is None:
        settings.refuse_stated(("interval", "simulation", "pred_source", "design"), "without a simulation")
    if observed is None and options.get("design") == "observed":
        raise UnusedOption("design", "without observed records")
    other, stand_in = None, observed is None
    table = None if stand_in else as_table(observed, "observed table")
    if simulated is not None and (stand_in or settings.design == "other"):
        settings = validated(VpcOptions, {**options, "design": "other"})
        other = LongSimulation.of(as_replicates(simulated), settings, table)
        simulated = None
        table = as_table(other.first_replicate(settings), "simulated table") if table is None else table
    study = load_study(
        table,
        simulated,
        settings,
        numbers=(settings.pred, settings.lower_bound, settings.lloq, settings.uloq),
        labels=settings.bin_columns,
        flag_column=settings.censored,
        dropout=settings.dropout,
    )
    sides = prepare(replace(study, notes=(*notes, *study.notes)), settings, other, stand_in)
    return summarise(sides, settings.model_copy(update={"y": study.y_name}))
