"""The distinct values of x, between which a bin scheme may cut. Working on them keeps tied x together."""

import numpy as np

from predcheck.arrays import Floats, Ints, Values

ROUNDING_NOISE = 1e-12
"""The relative difference up to which two x are one value, as 0.1 + 0.2 and 0.3 are."""
UNIT_FREE_DECIMALS = 10
"""The decimals of a share of the range of x that do not depend on the unit of x."""


def distinct(x: Floats, weights: Floats | None = None) -> tuple[Floats, Values]:
    """The distinct values of x in increasing order, and the count or total weight of each."""
    order = np.argsort(x)
    ordered = x[order]
    is_new_value = np.diff(ordered, prepend=-np.inf) > ROUNDING_NOISE * np.abs(ordered)
    starts = np.flatnonzero(is_new_value)
    values = ordered[starts]
    # The last value becomes the last edge, so it must be the very greatest x.
    values[-1] = ordered[-1]
    counts = np.ones(len(x), np.int64) if weights is None else weights[order]
    return values, np.add.reduceat(counts, starts)


def on_unit_interval(values: Floats) -> Floats:
    """Increasing values as (value − first)/(last − first), or 0 if there is only one.

    They are rounded, so that the unit of x cannot decide between splits that are equally good.
    """
    width = values[-1] - values[0]
    if width == 0:
        return np.zeros(len(values))
    return np.asarray((values - values[0]) / width).round(UNIT_FREE_DECIMALS)


def edges_at(values: Floats, cuts: Ints) -> Floats:
    """The edges of bins over distinct values: the least, one midway across each cut, and the greatest.

    A cut is the index of the first value of a bin, for each bin but the first.
    """
    inner_edges = (values[cuts - 1] + values[cuts]) / 2
    return np.concatenate([values[:1], inner_edges, values[-1:]])


def edges_of_one_bin(values: Floats) -> Floats:
    """The least and the greatest of the distinct values."""
    return values[[0, -1]]


def lesser_on_either_side(gaps: Floats) -> Floats:
    """From the n − 1 gaps between n items, the lesser gap beside each item. A missing gap does not count."""
    gap_before = np.append(np.nan, gaps)
    gap_after = np.append(gaps, np.nan)
    return np.asarray(np.fmin(gap_before, gap_after))
