"""From tables and options to a VPC."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from predcheck.checks.replicates.pipeline.bin_schemes import BinsLike
from predcheck.checks.replicates.pipeline.limits import LimitLike
from predcheck.checks.replicates.pipeline.removed import reached_by_replicates, within_limits
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.preparation import prepare
from predcheck.checks.replicates.vpc.summary import VpcResult, summarise
from predcheck.data.replicates.long_simulation import LongSimulation
from predcheck.data.replicates.psn import read_psn_folder
from predcheck.data.replicates.records import BELOW
from predcheck.data.replicates.simulation import SimulatedLike, as_replicates
from predcheck.data.replicates.study import load_study
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.errors import InputError, UnusedOption
from predcheck.keywords import NamesLike, NumbersLike, stated_keywords, with_options
from predcheck.numerics.shared.quantiles import Method
from predcheck.options import validated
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


@with_options(VpcOptions)
def vpc(
    observed: TableLike | None,
    simulated: SimulatedLike | None = None,
    *,
    x: str = "TIME",
    y: str = "DV",
    id: str = "ID",
    by: NamesLike = (),
    filter: NamesLike = (),
    pool_endpoints: bool = False,
    interval: float = 0.95,
    convention: Literal["default", "tidyvpc", "psn"] = "default",
    quantile_method: Method | None = None,
    simulation: str | None = None,
    bins: BinsLike = "auto",
    min_count: int | None = None,
    lloq: LimitLike | None = None,
    uloq: LimitLike | None = None,
    censored: str | None = None,
    removed: bool | None = None,
    pred: str | None = None,
    quantiles: NumbersLike = (0.05, 0.5, 0.95),
    correction: Literal["proportional", "additive", "variability", "additive_variability"] | None = None,
    lower_bound: float | str = 0.0,
    near_bound: Literal["omit", "keep"] | None = None,
    reference: NumbersLike = "median",
    pred_source: Literal["observed", "replicate"] | None = None,
    back_transform: Literal["exp", "exp10"] | bool | None = None,
    limit_scale: Literal["log", "original"] | None = None,
    dropout: str | None = None,
    design: Literal["observed", "other"] = "observed",
    test: Literal["combined", "envelope"] = "combined",
) -> VpcResult:
    """Compare quantiles of the observations, bin by bin, with the same quantiles of each replicate.

    Parameters
    ----------
    observed : frame or path
        The observed records; a PsN vpc folder for both tables; or None to summarise a simulation alone.
    simulated : frame, path, array or Replicates
        Replicates of the observed records, or None to summarise the observations alone.
    """
    options = stated_keywords(VpcOptions, locals())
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
