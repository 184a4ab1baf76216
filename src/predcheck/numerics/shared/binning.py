"""Bins from x alone. No function here sees an outcome, and none splits tied x.

`x` has one value for each record. The edges of k bins are k + 1 increasing numbers.
"""

from math import ceil, sqrt

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared.distinct_values import (
    ROUNDING_NOISE,
    distinct,
    edges_at,
    edges_of_one_bin,
    on_unit_interval,
)
from predcheck.numerics.shared.kmeans import Partitions, cuts_are_clear

_MOST_USUAL_BINS = 12
_MOST_CLUSTERS = 20
"""The most clusters that k-means looks for when it chooses their number itself."""

_LOWEST_MIN_COUNT = 10
_HIGHEST_MIN_COUNT = 21
"""The least count at which the 5th and 95th percentiles are not a bin's extremes."""


def assign(x: Floats, edges: Floats, right_closed: bool = False) -> Ints:
    """The bin of each x, from 0. Bins are [a, b), or (a, b]; the outermost edges are closed."""
    return np.searchsorted(edges[1:-1], x, side="left" if right_closed else "right")


def covering(edges: Floats, x: Floats, right_closed: bool = False) -> Floats:
    """The given edges, with one more bin on each side where records lie beyond them.

    A bin that reaches to infinity ends at the outermost record instead.
    """
    finite = edges[np.isfinite(edges)]
    lowest = finite.min(initial=x.min())
    highest = finite.max(initial=x.max())
    wider = np.unique([lowest, *finite, highest])
    if len(wider) == 1:
        return np.array([lowest, highest])
    # (−∞, a] and [b, ∞) are bins of their own even if all their records lie on the edge.
    if right_closed and edges[0] == -np.inf and x.min() == edges[1]:
        return np.append(lowest, wider)
    if not right_closed and edges[-1] == np.inf and x.max() == edges[-2]:
        return np.append(wider, highest)
    return wider


def from_centres(centres: Floats, x: Floats) -> Floats:
    """Edges midway between increasing centres. The outer bins reach to the outermost record or centre."""
    inner_edges = (centres[1:] + centres[:-1]) / 2
    lowest = min(x.min(), centres[0])
    highest = max(x.max(), centres[-1])
    return np.concatenate([[lowest], inner_edges, [highest]])


def equal_width(x: Floats, k: int) -> Floats:
    """The edges of k bins of equal width over the range of x, or of one bin if all x are equal."""
    if x.min() == x.max():
        return np.array([x.min(), x.max()], float)
    edges = np.linspace(x.min(), x.max(), k + 1)
    # Without rounding, an edge would read 0.30000000000000004.
    rounded = np.array([float(f"{edge:.14g}") for edge in edges[1:-1]])
    edges[1:-1] = _snapped_to_records(rounded, x)
    return edges


def _snapped_to_records(edges: Floats, x: Floats) -> Floats:
    """Move each edge onto an x from which only rounding parts it.

    Otherwise the unit of x would decide on which side of the edge that record falls.
    """
    ordered = np.sort(x)
    noise = ROUNDING_NOISE * np.abs(ordered[[0, -1]]).max()
    first_within_reach = np.searchsorted(ordered, edges - noise)
    candidates = ordered.take(first_within_reach, mode="clip")
    return np.where(np.abs(candidates - edges) <= noise, candidates, edges)


def equal_count(x: Floats, k: int, weights: Floats | None = None) -> Floats:
    """The edges of up to k bins of about equal count, or weight.

    Cut j is the one that leaves nearest to j/k of the records below it; the lower one in a tie. With many
    tied x some cuts coincide, and there are fewer bins.
    """
    values, counts = distinct(x, weights)
    if len(values) == 1:
        return edges_of_one_bin(values)
    count_below_cut = np.cumsum(counts)[:-1]
    targets = counts.sum() * np.arange(1, k) / k
    # The nearest cut changes midway between the counts of two neighbouring cuts.
    midpoints = (count_below_cut[1:] + count_below_cut[:-1]) / 2
    cuts = np.searchsorted(midpoints, targets) + 1
    return edges_at(values, np.unique(cuts))


def automatic_min_count(n: int) -> int:
    """The least count of a bin where none is stated: a twentieth of the n records, held within 10 to 21."""
    return min(max(n // 20, _LOWEST_MIN_COUNT), _HIGHEST_MIN_COUNT)


def usual_number(n: int) -> int:
    """How many bins n evenly spread records get: ⌈√n/2⌉, and at most 12."""
    return min(ceil(sqrt(n) / 2), _MOST_USUAL_BINS)


def kmeans(x: Floats, k: int | None, min_count: int) -> Floats:
    """The edges of the exact k-means split, with fewer bins if k cannot all have `min_count` records.

    Without k, it is the split into the most clusters that stand clearly apart. If there is no such split,
    it has the usual number of bins.
    """
    values, counts = distinct(x)
    scaled = on_unit_interval(values)
    most = min(k or _MOST_CLUSTERS, len(values), len(x) // min_count)
    partitions = Partitions(scaled, counts, min_count, most)
    if k is not None:
        return edges_at(values, partitions.cuts(partitions.most))

    usual = usual_number(len(x))
    # Far fewer clusters than the usual number of bins would hide the trends within them.
    fewest = max(ceil(usual / 3), 2)
    for n_clusters in range(partitions.most, fewest - 1, -1):
        cuts = partitions.cuts(n_clusters)
        if cuts_are_clear(scaled, cuts):
            return edges_at(values, cuts)
    return edges_at(values, partitions.cuts(min(usual, partitions.most)))
