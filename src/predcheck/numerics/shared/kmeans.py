"""Exact one-dimensional k-means with a least count per cluster."""

import numpy as np

from predcheck.arrays import Floats, Ints

_DENSE_SIZE = 160


class Partitions:
    """The best split of sorted distinct values into 1, 2, ... clusters, by dynamic programming."""

    def __init__(self, values: Floats, counts: Ints, min_count: int, most: int) -> None:
        centred = values - np.average(values, weights=counts)
        self._n = np.concatenate([[0.0], np.cumsum(counts)])
        self._sum = np.concatenate([[0.0], np.cumsum(counts * centred)])
        # The last start that leaves a cluster ending at each position enough records.
        self._latest = np.searchsorted(self._n, self._n - max(min_count, 1), side="right") - 1
        self._size = len(values)
        # Least squares within clusters is most squares between them, which needs one running sum.
        gain: Floats = np.where(self._latest >= 0, self._sum**2 / np.maximum(self._n, 1), -np.inf)
        self._starts: list[Ints] = []
        while len(self._starts) + 1 < most:
            gain, starts = self._add_dense(gain) if self._size <= _DENSE_SIZE else self._add_cluster(gain)
            if gain[-1] == -np.inf:
                break
            self._starts.append(starts)

    @property
    def most(self) -> int:
        """The largest feasible number of clusters."""
        return len(self._starts) + 1

    def cuts(self, k: int) -> Ints:
        """The index of the first value of each cluster after the first."""
        cuts = [self._size]
        for starts in reversed(self._starts[: k - 1]):
            cuts.append(int(starts[cuts[-1]]))
        return np.array(cuts[:0:-1], dtype=int)

    def _add_dense(self, gain: Floats) -> tuple[Floats, Ints]:
        spans = np.maximum(self._n[:, None] - self._n, 1)
        total = gain + (self._sum[:, None] - self._sum) ** 2 / spans
        total[np.arange(self._size + 1) > self._latest[:, None]] = -np.inf
        return total.max(axis=1), total.argmax(axis=1)

    def _add_cluster(self, gain: Floats) -> tuple[Floats, Ints]:
        """Divide and conquer, a whole level at a time: the best start never falls as the end rises."""
        size = self._size
        new_gain = np.full(size + 1, -np.inf)
        first_start = int(np.argmax(gain > -np.inf))
        first_end = int(np.searchsorted(self._latest, first_start))
        best = np.full(size + 2, first_start)
        best[-1] = size
        step = 8 ** int(np.log(size) / np.log(8))
        known = 8 * step
        while step:
            offsets = np.arange(step, size - first_end + 2, step)
            offsets = offsets[offsets % known != 0]
            ends = first_end - 1 + offsets
            before = ends - offsets % known
            if len(ends):
                low = best[before]
                high = np.minimum(best[np.minimum(before + known, size + 1)], self._latest[ends])
                new_gain[ends], best[ends] = self._best_between(gain, ends, low, np.maximum(high, low))
            known, step = step, step // (4 if step > 2 else 2)
        return new_gain, best

    def _best_between(self, gain: Floats, ends: Ints, low: Ints, high: Ints) -> tuple[Floats, Ints]:
        lengths = high - low + 1
        first = np.cumsum(lengths) - lengths
        starts = np.arange(lengths.sum()) + np.repeat(low - first, lengths)
        total = np.repeat(self._sum[ends], lengths) - self._sum[starts]
        total *= total
        total /= np.repeat(self._n[ends], lengths) - self._n[starts]
        total += gain[starts]
        top = np.maximum.reduceat(total, first)
        winners = np.flatnonzero(total == np.repeat(top, lengths))
        return top, starts[winners[np.searchsorted(winners, first)]]
