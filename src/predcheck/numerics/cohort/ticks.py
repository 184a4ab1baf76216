"""Sorting and counting on a clock of whole numbers, whose times are called ticks. None is negative."""

import numpy as np

from predcheck.arrays import Ints

_TICKS_A_SEARCH = 10
"""Tabulating about this many ticks costs as much as one search."""


def distinct_ticks(ticks: Ints) -> Ints:
    """Give the distinct ticks in increasing order, as `np.unique` does more slowly."""
    ordered = np.sort(ticks)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def count_up_to(ordered: Ints, ticks: Ints) -> Ints:
    """Count, for each of the `ticks`, the `ordered` ticks that are at or before it. Both have one axis."""
    latest = int(ticks.max(initial=0))
    if latest < _TICKS_A_SEARCH * len(ticks):
        return np.bincount(ordered[ordered <= latest], minlength=latest + 1).cumsum()[ticks]
    # Searches in increasing order stay in the processor's cache, which more than repays the sort.
    order = np.argsort(ticks)
    counts = np.empty(len(ticks), np.int64)
    counts[order] = np.searchsorted(ordered, ticks[order], side="right")
    return counts
