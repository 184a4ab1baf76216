"""Merge neighbouring bins that have too few records. `x` and `bins` have one value for each record."""

import numpy as np

from predcheck.arrays import Floats, Ints


def extents(x: Floats, bins: Ints, n_bins: int) -> tuple[Floats, Floats]:
    """The least and the greatest x of each bin, missing where it is empty."""
    x_min = np.full(n_bins, np.nan)
    x_max = np.full(n_bins, np.nan)
    np.fmin.at(x_min, bins, x)
    np.fmax.at(x_max, bins, x)
    return x_min, x_max


def merge_partner(index: int, x_min: Floats, x_max: Floats) -> int:
    """The neighbour together with which a filled bin spans the least x; the later one in a tie."""

    def merged_span(neighbour: int) -> float:
        pair = [index, neighbour]
        return float(x_max[pair].max() - x_min[pair].min())

    neighbours = [neighbour for neighbour in (index + 1, index - 1) if 0 <= neighbour < len(x_min)]
    return min(neighbours, key=merged_span)


def merge_sparse(x: Floats, bins: Ints, n_bins: int, min_count: int) -> Ints:
    """The new number of each of the `n_bins` bins, once every bin has `min_count` records or one is left.

    The smallest bin is merged with its partner, again and again. An empty bin joins the one before it.
    """
    counts = np.bincount(bins, minlength=n_bins)
    x_min, x_max = extents(x, bins, n_bins)
    # A merged bin is known by the first filled bin in it.
    first_bins = np.flatnonzero(counts)
    while len(first_bins) > 1 and counts[first_bins].min() < min_count:
        smallest = int(counts[first_bins].argmin())
        partner = merge_partner(smallest, x_min[first_bins], x_max[first_bins])
        earlier, later = sorted(first_bins[[smallest, partner]])
        counts[earlier] += counts[later]
        x_min[earlier] = min(x_min[earlier], x_min[later])
        x_max[earlier] = max(x_max[earlier], x_max[later])
        first_bins = first_bins[first_bins != later]
    return np.searchsorted(first_bins[1:], np.arange(n_bins), side="right")
