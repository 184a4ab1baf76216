"""From tables and options to a VPC."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from predcheck.checks.removed import reached_by_replicates, within_limits
from predcheck.checks.vpc.options import VpcOptions
from predcheck.checks.vpc.preparation import prepare
from predcheck.checks.vpc.summary import VpcResult, summarise
from predcheck.data.long_simulation import LongSimulation
from predcheck.data.psn import read_psn_folder
from predcheck.data.reading import TableLike, as_table
from predcheck.data.records import BELOW
from predcheck.data.replicates import as_replicates
from predcheck.data.study import load_study
from predcheck.errors import InputError, UnusedOption
from predcheck.options import documented, validated
from predcheck.words import listing, number, p_statement


def _removal_as_cause(result: VpcResult) -> str:
    """A sentence, if the test rejects and would not with the replicates cut at the least observation."""
    sides, options = result.sides, result.options
    study, simulated = sides.study, sides.simulated
    is_possible = options.infers_removal and BELOW not in sides.limits.by_side
    if not (is_possible and simulated and simulated.varies_only_in_y and options.rejects(result.p_value)):
        return ""
    least = np.full(len(study), np.nan)
    for members in study.endpoint_members():
        lowest = np.fmin.reduce(study.y[members], where=study.flagged[members] == 0, initial=np.inf)
        if reached_by_replicates(simulated.y, members, BELOW, lowest):
            least[members] = lowest
    if np.isnan(least).all():
        return ""
    cut = replace(simulated, y=within_limits(study, {BELOW: least}).simulated)
    p_value = summarise(replace(sides, simulated=cut), options).p_value
    if options.rejects(p_value):
        return ""
    values = listing(number(value, 2) for value in options.unlogged(np.unique(least[~np.isnan(least)])))
    return (
        "Records below a limit of quantification may have been removed from the data: with the replicates "
        f"cut at the least observation (about {values}), the test finds no misfit ({p_statement(p_value)}). "
        "If so, state lloq."
    )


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
        settings.refuse_stated(
            ("interval", "simulation", "pred_source", "design", "test", "removed"), "without a simulation"
        )
    if observed is None and options.get("design") == "observed":
        raise UnusedOption("design", "without observed records")
    if observed is None:
        settings.refuse_stated(["removed"], "without observed records")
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
    sides, settings = prepare(replace(study, notes=(*notes, *study.notes)), settings, other, stand_in)
    result = summarise(sides, settings.model_copy(update={"y": study.y_name}))
    if cause := _removal_as_cause(result):
        return replace(result, likely_cause=cause, notes=(*result.notes, cause))
    return result
