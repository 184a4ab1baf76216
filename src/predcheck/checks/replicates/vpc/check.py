"""The VPC's public function."""

from dataclasses import replace
from typing import Literal

from predcheck.checks.replicates.pipeline.bin_option import BinsLike
from predcheck.checks.replicates.pipeline.options import LimitLike
from predcheck.checks.replicates.vpc.analysis import analyse
from predcheck.checks.replicates.vpc.inputs import read_inputs
from predcheck.checks.replicates.vpc.likely_cause import removal_as_cause
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.checks.replicates.vpc.preparation import prepare
from predcheck.checks.replicates.vpc.result import VpcResult
from predcheck.data.replicates.simulation import SimulatedLike
from predcheck.data.tables.reading import TableLike
from predcheck.keywords import (
    NamesLike,
    NumbersLike,
    stated_keywords,
    with_options,
)
from predcheck.numerics.shared.quantiles import Method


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
    inputs = read_inputs(observed, simulated, stated_keywords(VpcOptions, locals()))
    prepared = prepare(inputs.study, inputs.options, inputs.other_design)
    result = analyse(prepared)
    cause = removal_as_cause(prepared, result)
    if cause:
        return replace(result, likely_cause=cause, notes=(*result.notes, cause))
    return result
