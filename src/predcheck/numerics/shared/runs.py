"""Summaries of runs of columns, for every row at once. NaN is an absent value.

A run is a stretch of consecutive columns that belong together, such as the records of one bin. A row is
usually a replicate.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.numerics.shared.quantiles import HALF, Method, between, pick, position
from predcheck.numerics.shared.ratios import ratio


@dataclass(frozen=True)
class Runs:
    """A division of the columns into runs. The summaries turn … × columns into … × runs."""

    counts: Ints
    """The number of columns in each run. No run is empty."""

    @cached_property
    def starts(self) -> Ints:
        """The first column of each run."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def slices(self) -> list[slice]:
        """The columns of each run."""
        ends = self.starts + self.counts
        return [slice(start, end) for start, end in zip(self.starts.tolist(), ends.tolist(), strict=True)]

    def spread(self, per_run: Floats) -> Floats:
        """Give each column its run's value, which turns … × runs into … × columns."""
        return np.repeat(per_run, self.counts, axis=-1)

    def count(self, flags: Bools) -> Ints:
        """How many of each run's flags are true."""
        return np.add.reduceat(flags, self.starts, axis=-1, dtype=np.int32)

    def total(self, values: Floats) -> Floats:
        """The sum of each run, which is missing if any of its values is."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def mean(self, values: Floats) -> Floats:
        """The mean of the values that are present in each run."""
        is_present = ~np.isnan(values)
        return ratio(self.total(np.where(is_present, values, 0)), self.count(is_present))

    def median(self, values: Floats) -> Floats:
        """The ordinary median of the values that are present in each run, for a single row."""
        copied_row = np.array(values, float, ndmin=2)
        medians = RunQuantiles(self, [HALF], "linear")(copied_row)
        return medians[0, :, 0]


class RunQuantiles:
    """Quantiles of the values that are present in each run. One object serves many blocks of rows."""

    def __init__(self, runs: Runs, levels: list[Fraction], method: Method) -> None:
        self._runs = runs
        # Absent values make a run's size vary by row, so the positions are tabulated as sizes × levels.
        sizes = np.arange(runs.counts.max() + 1)
        positions = [position(sizes, level, method) for level in levels]
        self._low = np.stack([at.low for at in positions], axis=-1)
        self._high = np.stack([at.high for at in positions], axis=-1)
        self._weight = np.stack([at.weight for at in positions], axis=-1)

    def __call__(self, block: Floats) -> Floats:
        """Turn rows × columns into rows × runs × levels. Each run of the block is sorted in place."""
        for columns in self._runs.slices:
            block[:, columns].sort(axis=1)
        sizes = self._n_present(block)

        # Indices into the flattened block fetch all the quantiles in one step.
        n_rows, n_columns = block.shape
        row_starts = np.arange(n_rows) * n_columns
        run_starts = row_starts[:, None, None] + self._runs.starts[:, None]
        low = block.take(run_starts + self._low[sizes])
        if not self._weight.any():
            return np.asarray(low)
        high = block.take(run_starts + self._high[sizes])
        return between(low, high, self._weight[sizes])

    def _n_present(self, sorted_block: Floats) -> Ints:
        """The size of each run: rows × runs, or just runs if no value is absent."""
        runs = self._runs
        # NaN sorts last, so the last columns show whether counting is needed.
        last_columns = runs.starts + runs.counts - 1
        if np.isnan(sorted_block[:, last_columns]).any():
            return runs.counts - runs.count(np.isnan(sorted_block))
        return runs.counts


def pooled(values: Floats, levels: list[Fraction], method: Method) -> Floats:
    """The quantile at each level of all the values that are present, whatever their shape."""
    ordered = np.sort(values, axis=None)
    n_present = np.searchsorted(ordered, [np.nan])  # NaN sorts last.
    return np.concatenate([pick(ordered[None], position(n_present, level, method)) for level in levels])
