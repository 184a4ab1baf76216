"""Exact one-dimensional k-means, with a least count for each cluster.

In one dimension a cluster is a stretch of the sorted values. It is written start:end, like a slice.
"""

import numpy as np

from predcheck.arrays import Floats, Ints

_MOST_VALUES_FOR_FULL_TABLE = 160
"""Up to here, trying every start for every end is quicker than dividing the search."""
_REFINEMENT = 4
"""How many times finer each grid of the divided search is than the one before."""
_CLEAR_GAP = 3
"""How many times wider a gap must be than any gap inside the clusters beside it."""


class Partitions:
    """The best split of sorted distinct values into 1, 2, … `most` clusters, by dynamic programming.

    The least sum of squares within clusters is the greatest one between them, Σ Sₖ²/nₖ, where cluster k has
    nₖ records whose centred values add up to Sₖ. Call that the gain. For the first `end` values,

        gain(k, end) = max over start of gain(k − 1, start) + S(start:end)²/n(start:end).

    Each array here has one entry for each end, from 0 to the number of values. A gain is −∞ where the
    clusters cannot all have `min_count` records.
    """

    def __init__(self, values: Floats, counts: Ints, min_count: int, most: int) -> None:
        centred = values - np.average(values, weights=counts)
        self._n_values = len(values)
        self._count_before = np.append(0.0, np.cumsum(counts))
        self._sum_before = np.append(0.0, np.cumsum(counts * centred))
        # The last start that leaves a cluster enough records, or −1 if none does.
        most_before_start = self._count_before - min_count
        self._latest_start = np.searchsorted(self._count_before, most_before_start, side="right") - 1

        gain_of_one_cluster = self._sum_before**2 / np.maximum(self._count_before, 1)
        gain = np.where(self._latest_start >= 0, gain_of_one_cluster, -np.inf)
        # For 2, 3, … clusters: where the last of them starts.
        self._last_starts: list[Ints] = []
        while self.most < most:
            gain, last_start = self._add_cluster(gain)
            if gain[-1] == -np.inf:
                break
            self._last_starts.append(last_start)

    @property
    def most(self) -> int:
        """The largest number of clusters that was asked for and is feasible."""
        return len(self._last_starts) + 1

    def cuts(self, k: int) -> Ints:
        """The best split into k clusters: the index of the first value of each but the first."""
        cuts = []
        end = self._n_values
        for last_start in reversed(self._last_starts[: k - 1]):
            end = int(last_start[end])
            cuts.append(end)
        return np.array(cuts[::-1], dtype=int)

    def _add_cluster(self, gain: Floats) -> tuple[Floats, Ints]:
        """One step of the recursion: the gain with one more cluster, and where that cluster starts."""
        if self._n_values <= _MOST_VALUES_FOR_FULL_TABLE:
            return self._search_full_table(gain)
        return self._divide_and_conquer(gain)

    def _search_full_table(self, gain: Floats) -> tuple[Floats, Ints]:
        """Try every start for every end. The matrices are ends × starts."""
        # The recursion's S²/n + gain, computed in place.
        new_gain = self._sum_before[:, None] - self._sum_before
        new_gain *= new_gain
        new_gain /= np.maximum(self._count_before[:, None] - self._count_before, 1)
        new_gain += gain
        starts = np.arange(len(gain))
        new_gain[starts > self._latest_start[:, None]] = -np.inf
        return new_gain.max(axis=1), new_gain.argmax(axis=1)

    def _divide_and_conquer(self, gain: Floats) -> tuple[Floats, Ints]:
        """The same without the table, since the best start never falls as the end rises.

        The ends are solved on ever finer grids. Each is searched only between the best starts of the two
        ends around it on the grid before.
        """
        first_start = int(np.argmax(gain > -np.inf))
        first_end = int(np.searchsorted(self._latest_start, first_start))
        new_gain = np.full(len(gain), -np.inf)
        # Beyond either side of the feasible ends, the entries hold the widest bounds of a start.
        best_start = np.append(np.full(len(gain), first_start), self._n_values)

        # The grids count from the end before the first feasible one.
        origin = first_end - 1
        solved_step = len(gain)  # A grid so coarse holds no end, and none is solved yet.
        for step in _grid_steps(self._n_values):
            offsets = np.arange(0, len(gain) - origin, step)
            offsets = offsets[offsets % solved_step != 0]
            ends = origin + offsets
            solved_below = ends - offsets % solved_step
            lowest = best_start[solved_below]
            highest = best_start.take(solved_below + solved_step, mode="clip")
            highest = np.minimum(highest, self._latest_start[ends])
            # Rounding could put two nearly equal starts out of order.
            highest = np.maximum(highest, lowest)
            if len(ends):
                new_gain[ends], best_start[ends] = self._search_between(gain, ends, lowest, highest)
            solved_step = step
        return new_gain, best_start

    def _search_between(self, gain: Floats, ends: Ints, lowest: Ints, highest: Ints) -> tuple[Floats, Ints]:
        """For each end, the greatest gain over the starts from `lowest` to `highest`, and its first start.

        The candidates of all the ends lie one after another in a single array.
        """
        n_candidates = highest - lowest + 1
        first_candidate = np.cumsum(n_candidates) - n_candidates
        starts = np.arange(n_candidates.sum()) + np.repeat(lowest - first_candidate, n_candidates)

        # The recursion's S²/n + gain, computed in place.
        new_gain = np.repeat(self._sum_before[ends], n_candidates) - self._sum_before[starts]
        new_gain *= new_gain
        new_gain /= np.repeat(self._count_before[ends], n_candidates) - self._count_before[starts]
        new_gain += gain[starts]

        best_gain = np.maximum.reduceat(new_gain, first_candidate)
        winners = np.flatnonzero(new_gain == np.repeat(best_gain, n_candidates))
        first_winners = winners[np.searchsorted(winners, first_candidate)]
        return best_gain, starts[first_winners]


def _grid_steps(n_values: int) -> list[int]:
    """The steps of ever finer grids, such as 64, 16, 4 and 1. The first grid has only a few points."""
    steps = [1]
    while steps[-1] * _REFINEMENT <= n_values // 2:
        steps.append(steps[-1] * _REFINEMENT)
    return steps[::-1]


def cuts_are_clear(values: Floats, cuts: Ints) -> bool:
    """Whether each cut of the sorted values lies in a gap much wider than any inside its two clusters."""
    gap_before = np.diff(values, prepend=values[0])
    gap_at_cut = gap_before[cuts]
    gap_before[cuts] = 0
    widest_inside = np.maximum.reduceat(gap_before, np.append(0, cuts))
    widest_beside_cut = np.maximum(widest_inside[:-1], widest_inside[1:])
    return bool(np.all(gap_at_cut > _CLEAR_GAP * widest_beside_cut))
