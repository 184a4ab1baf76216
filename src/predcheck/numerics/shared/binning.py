"""Bin edges from x alone. No function here sees an outcome, and none splits tied x."""

from math import ceil, sqrt

import numpy as np

from predcheck.arrays import Floats, Ints, Values
from predcheck.numerics.shared.kmeans import Partitions

_MOST_NATURAL_BINS = 20
_MOST_USUAL_BINS = 12
_CLEAR_GAP = 3


def assign(x: Floats, edges: Floats, right_closed: bool = False) -> Ints:
    """Number the bins [a, b), or (a, b]; the outermost edges are closed."""
    return np.searchsorted(edges[1:-1], x, side="left" if right_closed else "right")


def covering(edges: Floats, x: Floats, right_closed: bool = False) -> Floats:
    """Add a bin on each side where records lie beyond the edges, and end an infinite bin at the records."""
    finite = edges[np.isfinite(edges)]
    wider = np.unique([finite.min(initial=x.min()), *finite, finite.max(initial=x.max())])
    # (−∞, a] and [b, ∞) are bins of their own even if all their records lie on the edge.
    if right_closed and edges[0] == -np.inf and x.min() == finite.min(initial=np.inf):
        wider = np.append(wider[0], wider)
    if not right_closed and edges[-1] == np.inf and x.max() == finite.max(initial=-np.inf):
        wider = np.append(wider, wider[-1])
    return np.resize(wider, max(len(wider), 2))


def from_centres(centres: Floats, x: Floats) -> Floats:
    inner = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[min(x.min(), centres[0])], inner, [max(x.max(), centres[-1])]])


def _snapped(points: Floats, x: Floats) -> Floats:
    """Move each increasing point onto an x from which only rounding parts it, so that no unit moves a tie."""
    ordered = np.sort(x)
    noise = 1e-12 * np.abs(ordered[[0, -1]]).max()
    nearest = ordered[np.minimum(np.searchsorted(ordered, points - noise), len(ordered) - 1)]
    return np.where(np.abs(nearest - points) <= noise, nearest, points)


def on_unit_interval(values: Floats) -> Floats:
    """Increasing values from 0 to 1, rounded so that their unit cannot decide between equal splits."""
    return np.asarray(((values - values[0]) / (values[-1] - values[0] or 1)).round(10))


def equal_width(x: Floats, k: int) -> Floats:
    edges = np.linspace(x.min(), x.max(), k + 1 if x.max() > x.min() else 2)
    # Without rounding, an edge would read 0.30000000000000004.
    edges[1:-1] = _snapped(np.array([float(f"{edge:.14g}") for edge in edges[1:-1]]), x)
    return edges


def edges_at(values: Floats, cuts: Ints) -> Floats:
    return np.concatenate([values[:1], (values[cuts - 1] + values[cuts]) / 2, values[-1:]])


def distinct(x: Floats, weights: Floats | None = None) -> tuple[Floats, Values]:
    """Distinct values and their counts or weights; times that differ by rounding noise are one value."""
    order = np.argsort(x)
    values = x[order]
    counts = np.ones(len(x), np.int64) if weights is None else weights[order]
    opens = np.flatnonzero(np.diff(values, prepend=-np.inf) > 1e-12 * np.abs(values))
    merged = values[opens]
    merged[-1] = values[-1]
    return merged, np.add.reduceat(counts, opens)


def equal_count(x: Floats, k: int, weights: Floats | None = None) -> Floats:
    values, counts = distinct(x, weights)
    before = np.cumsum(counts)[:-1]
    if not len(before):
        return edges_at(values, np.array([], dtype=int))
    targets = counts.sum() * np.arange(1, k) / k
    return edges_at(values, np.unique(np.searchsorted((before[1:] + before[:-1]) / 2, targets)) + 1)


def automatic_min_count(n: int) -> int:
    """Up to 21 records, which keeps the 5th and 95th percentiles off a bin's extremes."""
    return min(21, max(10, n // 20))


def usual_number(n: int) -> int:
    """How many bins n evenly spread records get: about √n/2."""
    return min(ceil(sqrt(n) / 2), _MOST_USUAL_BINS)


def kmeans(x: Floats, k: int | None, min_count: int) -> Floats:
    """Edges of the exact k-means split; with no k, the design's own clusters or about √n / 2."""
    values, counts = distinct(x)
    most = min(k or _MOST_NATURAL_BINS, len(values), len(x) // min_count)
    scaled = on_unit_interval(values)
    partitions = Partitions(scaled, counts, min_count, most)
    if k is not None:
        return edges_at(values, partitions.cuts(partitions.most))
    usual = usual_number(len(x))
    gaps = np.diff(scaled)
    for natural in range(partitions.most, max(ceil(usual / 3), 2) - 1, -1):
        cuts = partitions.cuts(natural)
        if _cuts_are_clear(gaps, cuts):
            return edges_at(values, cuts)
    return edges_at(values, partitions.cuts(min(usual, partitions.most)))


def _cuts_are_clear(gaps: Floats, cuts: Ints) -> bool:
    """Whether each cut lies in a gap much wider than any inside its two bins."""
    inside = np.append(gaps, 0)
    inside[cuts - 1] = 0
    widest = np.maximum.reduceat(inside, np.concatenate([[0], cuts]))
    return bool(np.all(gaps[cuts - 1] > _CLEAR_GAP * np.maximum(widest[:-1], widest[1:])))


def merge_partner(index: int, x_min: Floats, x_max: Floats) -> int:
    """The neighbour with which a bin spans the least time; the later one in a tie."""
    neighbours = [other for other in (index + 1, index - 1) if 0 <= other < len(x_min)]
    return min(neighbours, key=lambda other: float(np.ptp([*x_min[[index, other]], *x_max[[index, other]]])))


def extents(x: Floats, bins: Ints, n_bins: int) -> tuple[Floats, Floats]:
    """The least and greatest x of each bin, missing where it is empty."""
    x_min, x_max = np.full(n_bins, np.nan), np.full(n_bins, np.nan)
    np.fmin.at(x_min, bins, x)
    np.fmax.at(x_max, bins, x)
    return x_min, x_max


def merge_sparse(x: Floats, bins: Ints, n_bins: int, min_count: int) -> Ints:
    """The new number of each bin once the smallest has been merged until all have `min_count`."""
    counts = np.bincount(bins, minlength=n_bins)
    x_min, x_max = extents(x, bins, n_bins)
    firsts = np.flatnonzero(counts)
    counts, x_min, x_max = counts[firsts], x_min[firsts], x_max[firsts]
    while len(firsts) > 1 and counts.min() < min_count:
        smallest = int(counts.argmin())
        kept, gone = sorted((smallest, merge_partner(smallest, x_min, x_max)))
        counts[kept] += counts[gone]
        x_min[kept], x_max[kept] = x_min[[kept, gone]].min(), x_max[[kept, gone]].max()
        firsts, counts = np.delete(firsts, gone), np.delete(counts, gone)
        x_min, x_max = np.delete(x_min, gone), np.delete(x_max, gone)
    return np.searchsorted(firsts[1:], np.arange(n_bins), side="right")
