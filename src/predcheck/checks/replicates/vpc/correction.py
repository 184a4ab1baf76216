"""What a correction rests on: each record's prediction, and how the replicates' spread follows it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.vpc.options import VpcOptions
from predcheck.data.replicates.study import Draws, Study
from predcheck.errors import InputError
from predcheck.numerics.replicates.correction import spread_elasticity
from predcheck.numerics.shared import binning
from predcheck.words import label

_WIDER = 10
_FAR_WIDER = 1000
TINY_SHARE = 1e-3
_AMPLIFIED = 3
_FLAT = 0.3
_TIME_GROUPS = 20
_SOME_REPLICATES = 100
_MOSTLY = 0.9


class Predictions(NamedTuple):
    values: Floats
    for_reference: Floats
    """The same, with NaN for the records that stay out of their bin's reference."""
    stand_ins: Bools
    """The records whose value is the median of their replicates."""


def central_range(draws: Draws) -> Floats:
    """The 5th and 95th percentiles of each record's first 100 replicates: 2 × records."""
    ordered = np.array(draws.copy(slice(_SOME_REPLICATES)).T, order="C")
    ordered.sort(axis=1)
    tail = ordered.shape[1] // 20
    return np.asarray(ordered[:, [tail, -1 - tail]].T)


def predictions(study: Study, options: VpcOptions, censored: Bools, lacking: Bools) -> Predictions:
    """Under the M3 likelihood, NONMEM prints a probability as the PRED of a censored record.

    Such records take the simulation's PRED. Without one they stay out of the reference, and keep their own
    only if those lie among their replicates as predictions do, which no unit of the outcome changes.
    """
    assert options.pred is not None
    simulated = study.simulated_column(options.pred)
    _require_one_source(study, options, simulated)
    pred = study.numbers(options.pred, "pred").copy()
    replicated = censored & ~lacking
    stand_ins = np.zeros(len(study), bool)
    if simulated and replicated.any():
        pred[replicated] = np.median(simulated.select(replicated).copy(), axis=0)
    for_reference = np.where(lacking if simulated else censored, np.nan, pred)
    if study.aligned and not simulated and replicated.any():
        draws = study.simulated.select(replicated)
        low, high = central_range(draws)
        if np.mean((low <= pred[replicated]) & (pred[replicated] <= high)) < _MOSTLY:
            pred[replicated] = np.median(draws.copy(), axis=0)
            stand_ins = replicated
    return Predictions(pred, for_reference, stand_ins)


def _require_one_source(study: Study, options: VpcOptions, simulated: Draws | None) -> None:
    if simulated and simulated.varies and options.pred_source is None:
        raise InputError(
            f"{options.pred} differs between replicates. State pred_source: 'observed' to correct them all "
            "with the observed prediction, or 'replicate' for each one's own (adaptive dosing)."
        )
    if options.pred_source == "replicate" and simulated is None and study.aligned:
        raise InputError(f"pred_source='replicate' needs the column {options.pred} in the simulation.")
    if options.pred_source == "observed":
        study.records.table.require(str(options.pred), "pred_source='observed'")


def at_lower_bound(pred: Floats, bound: Floats, options: VpcOptions, where: Callable[[int], str]) -> Bools:
    """Refuse predictions below the bound, and return those that equal it."""
    below = np.atleast_2d(pred < bound)
    if below.any():
        row, record = np.argwhere(below)[0]
        raise InputError(
            f"{options.pred} is {label(np.atleast_2d(pred)[row, record])} in {where(int(record))}, below the"
            f" lower bound {label(options.lower_bound)}, so it cannot scale the outcome. Use"
            " correction='additive' for a log-scale outcome, or state a lower_bound."
        )
    return np.asarray(pred == bound)


def spread_is_flat(x: Floats, pred: Floats, spread: Floats) -> bool:
    """Whether the spread clearly does not grow with pred overall, and shows no growth at like times.

    Near a peak it can be flat over time although it follows the dose, so both are asked.
    """
    known = np.isfinite(pred + spread)
    if known.sum() < 10:
        return False
    x, pred, spread = (values[known] for values in (x, pred, spread))
    overall, overall_se = spread_elasticity(pred, spread, np.zeros(len(x), np.int64))
    if not overall + 2 * overall_se < _FLAT:
        return False
    at_like_times, se = spread_elasticity(
        pred, spread, binning.assign(x, binning.equal_count(x, _TIME_GROUPS))
    )
    return not at_like_times - 2 * se > _FLAT


def near_lower_bound(make_bins: Callable[[], Binned], height: Floats, spread: Floats | None) -> Bools:
    """The records that a proportional correction would blow up. `height` is pred − lower bound.

    Their height is under a third of the median, and their corrected spread is 10 times the median in their
    bin or, since such records may fill a bin, 1,000 times that in their stratum. Without replicates of each
    record, their height is under a thousandth of their bin's median.
    """
    is_near = np.zeros(len(height), bool)
    relative = 1 / height if spread is None else np.where(spread > 0, spread / height, np.nan)
    in_bin = 1 / TINY_SHARE if spread is None else _WIDER
    if not np.fmax.reduce(relative) > in_bin * np.fmin.reduce(relative):
        return is_near
    binned = make_bins()
    height, relative = height[binned.order], relative[binned.order]
    comparisons = [(binned.cells, in_bin)]
    if spread is not None:
        comparisons.append((binned.stratum_cells, _FAR_WIDER))
    for groups, factor in comparisons:
        is_low = _AMPLIFIED * height < groups.spread(groups.median(height))
        is_near[binned.order] |= is_low & (relative > factor * groups.spread(groups.median(relative)))
    return is_near
