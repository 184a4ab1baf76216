"""Summaries of each cell (a stratum's bin) in every replicate at once. NaN is an absent value."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.numerics.shared.quantiles import HALF, Method, Position, between, pick, position
from predcheck.numerics.shared.ratios import ratio


@dataclass(frozen=True)
class Runs:
    """Columns that are ordered by cell; no cell is empty."""

    counts: Ints

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def slices(self) -> list[slice]:
        return [slice(a, a + n) for a, n in zip(self.starts.tolist(), self.counts.tolist(), strict=True)]

    def spread(self, per_cell: Floats) -> Floats:
        return np.repeat(per_cell, self.counts, axis=-1)

    def count(self, flags: Bools) -> Ints:
        return np.add.reduceat(flags, self.starts, axis=-1, dtype=np.int32)

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)

    def mean(self, values: Floats) -> Floats:
        present = ~np.isnan(values)
        return ratio(self.total(np.where(present, values, 0)), self.count(present))

    def median(self, values: Floats) -> Floats:
        return RunQuantiles(self, [HALF], "linear")(np.array(values, float, ndmin=2))[0, :, 0]


class RunQuantiles:
    """Quantiles by cell of each row of a block, which is sorted in place."""

    def __init__(self, cells: Runs, levels: list[Fraction], method: Method) -> None:
        self._cells = cells
        sizes = np.arange(cells.counts.max() + 1)
        by_level = [position(sizes, level, method) for level in levels]
        self._by_size = Position(*(np.stack(part, axis=-1) for part in zip(*by_level, strict=True)))

    def __call__(self, block: Floats) -> Floats:
        """rows × cells × levels"""
        cells = self._cells
        for cell in cells.slices:
            block[:, cell].sort(axis=1)
        sizes = cells.counts
        if np.isnan(block[:, cells.starts + sizes - 1]).any():
            sizes = sizes - cells.count(np.isnan(block))
        first = (np.arange(len(block)) * block.shape[1])[:, None, None] + cells.starts[:, None]
        low = block.take(first + self._by_size.low[sizes])
        if not self._by_size.weight.any():
            return np.asarray(low)
        return between(low, block.take(first + self._by_size.high[sizes]), self._by_size.weight[sizes])


def pooled(values: Floats, levels: list[Fraction], method: Method) -> Floats:
    """Quantiles of all the values that are present."""
    ordered = np.sort(values, axis=None)[None]
    n = np.array([np.searchsorted(ordered[0], np.nan)])
    return np.concatenate([pick(ordered, position(n, level, method)) for level in levels])
