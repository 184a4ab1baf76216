"""How the replicates' spread follows the prediction, and what that means for a proportional correction.

A record's spread is the range from the 5th to the 95th percentile of its first 100 replicates.
"""

from collections.abc import Callable

import numpy as np

from predcheck.arrays import Bools, Floats
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.data.replicates.draws import Draws
from predcheck.numerics.replicates.correction import spread_elasticity
from predcheck.numerics.shared import binning

SOME_REPLICATES = slice(100)
"""Enough to tell a spread, however many there are."""
_FEWEST_RECORDS = 10
_FLAT_GROWTH = 0.3
"""Growth is about 1 under a proportional error, and 0 under an additive one."""
_STANDARD_ERRORS = 2
_TIME_GROUPS = 20
"""Records are at like times if they share one of this many bins of equal count."""

# A record is near the bound if it is so many times lower, and once corrected wider, than the median.
_TIMES_LOWER = 3
_WIDER_THAN_BIN = 10
_WIDER_THAN_STRATUM = 1000
TINY_SHARE = 1e-3
"""Without replicates of each record, a height under this share of the bin's median decides alone."""


def central_range(replicates: Draws) -> tuple[Floats, Floats]:
    """The range of each record's first 100 replicates, without the lowest and the highest 5% of them."""
    ordered = np.array(replicates.copy(SOME_REPLICATES).T, order="C")
    ordered.sort(axis=1)  # Absent values, which are NaN, come last.
    n_present = ordered.shape[1] - np.isnan(ordered).sum(axis=1)
    n_in_tail = n_present // 20
    records = np.arange(len(ordered))
    return ordered[records, n_in_tail], ordered[records, n_present - 1 - n_in_tail]


def spread_is_flat(x: Floats, pred: Floats, spread: Floats) -> bool:
    """Whether the spread clearly does not grow with pred overall, and shows no growth at like times.

    Near a peak it can be flat over time although it follows the dose, so both are asked.
    """
    is_known = np.isfinite(pred + spread)
    if is_known.sum() < _FEWEST_RECORDS:
        return False
    x = x[is_known]
    pred = pred[is_known]
    spread = spread[is_known]

    growth, se = spread_elasticity(pred, spread, np.zeros(len(x), np.int64))
    is_flat_overall = growth + _STANDARD_ERRORS * se < _FLAT_GROWTH
    if not is_flat_overall:
        return False
    time_group = binning.assign(x, binning.equal_count(x, _TIME_GROUPS))
    growth, se = spread_elasticity(pred, spread, time_group)
    grows_at_like_times = growth - _STANDARD_ERRORS * se > _FLAT_GROWTH
    return not grows_at_like_times


def near_lower_bound(height: Floats, spread: Floats | None, make_bins: Callable[[], Binned]) -> Bools:
    """The records that a proportional correction would blow up. `height` is pred − lower bound.

    Their height is under a third of the median, and their corrected spread is 10 times the median in their
    bin or, since such records may fill a bin, 1,000 times that in their stratum. Without replicates of each
    record, their height is under a thousandth of their bin's median.
    """
    # Within a bin, the corrected spread is proportional to spread / height.
    if spread is None:
        corrected_spread = 1 / height
        factor_in_bin = 1 / TINY_SHARE
    else:
        corrected_spread = np.where(spread > 0, spread / height, np.nan)
        factor_in_bin = _WIDER_THAN_BIN

    is_near = np.zeros(len(height), bool)
    some_could_be = np.fmax.reduce(corrected_spread) > factor_in_bin * np.fmin.reduce(corrected_spread)
    if not some_could_be:  # The usual case, which needs no bins.
        return is_near

    binned = make_bins()
    height = height[binned.order]
    corrected_spread = corrected_spread[binned.order]
    comparisons = [(binned.runs, factor_in_bin)]
    if spread is not None:
        comparisons.append((binned.stratum_runs, _WIDER_THAN_STRATUM))
    for groups, factor in comparisons:
        is_low = _TIMES_LOWER * height < groups.spread(groups.median(height))
        is_wide = corrected_spread > factor * groups.spread(groups.median(corrected_spread))
        is_near[binned.order] |= is_low & is_wide
    return is_near
