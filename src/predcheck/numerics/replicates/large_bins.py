"""The last step of automatic bins: a large bin that is no single visit is split by count."""

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared import binning, merging
from predcheck.numerics.shared.distinct_values import lesser_on_either_side

_SHORT_VISIT = 0.25
"""The SD of a visit's times is below this share of their mean."""
_MOST_RECORDS_A_SUBJECT = 1.5
"""A visit has fewer records than this for each of its subjects."""


def split_large_bins(x: Floats, subjects: Ints, edges: Floats, usual_count: float, min_count: int) -> Floats:
    """The edges, once each bin that is no single visit is split into parts of about the usual count.

    Evenly spread times fit one wide bin best, which would hide every trend within it.
    """
    bins = binning.assign(x, edges)
    counts = np.bincount(bins)
    x_min, x_max = merging.extents(x, bins, len(counts))
    gap_to_neighbour = lesser_on_either_side(x_min[1:] - x_max[:-1])
    n_parts = np.minimum(np.rint(counts / usual_count), counts // min_count).astype(int)

    inner_edges = [edges[1:-1]]
    for large_bin in np.flatnonzero(n_parts > 1):
        in_bin = bins == large_bin
        if not _is_one_visit(x[in_bin], subjects[in_bin], gap_to_neighbour[large_bin]):
            inner_edges.append(_edges_between_parts(x[in_bin], n_parts[large_bin], min_count))
    return np.concatenate([edges[:1], np.sort(np.concatenate(inner_edges)), edges[-1:]])


def _is_one_visit(x: Floats, subjects: Ints, gap_to_neighbour: float) -> bool:
    """Whether a bin stands apart from its neighbours, is short beside its time, and sees each subject once.

    A bin without neighbours has a missing gap, and is no visit.
    """
    sd = x.std()
    stands_apart = sd < gap_to_neighbour
    is_short = sd < _SHORT_VISIT * abs(x.mean())
    if not (stands_apart and is_short):
        return False
    return len(x) < _MOST_RECORDS_A_SUBJECT * len(np.unique(subjects))


def _edges_between_parts(x: Floats, n_parts: int, min_count: int) -> Floats:
    """The inner edges of a split by count. Tied times can leave a part too small, which is then merged."""
    edges = binning.equal_count(x, n_parts)
    merged_part = merging.merge_sparse(x, binning.assign(x, edges), len(edges) - 1, min_count)
    still_parts_two = np.diff(merged_part) > 0
    return edges[1:-1][still_parts_two]
