"""Reduce each data set to a few numbers for each bin. The data and the replicates take the same steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats
from predcheck.checks.replicates.pipeline.binned import Binned
from predcheck.checks.replicates.pipeline.data_sets import DataSets
from predcheck.checks.replicates.pipeline.limits import is_beyond
from predcheck.numerics.shared.chunks import over_replicates
from predcheck.numerics.shared.ratios import ratio
from predcheck.numerics.shared.runs import Runs


class Block(NamedTuple):
    """A few data sets, ready to be summarised."""

    values: Floats
    """Corrected values, data sets × records in bin order, with NaN where absent. They may be overwritten."""
    bins: Runs
    """Where each filled bin lies among the columns."""
    censored: dict[int, Bools]
    """By side, the values that were censored before they were corrected."""
    censored_fractions: Floats
    """data sets × bins × sides"""


Summary = Callable[[Block], Floats]
"""From a block to an array of data sets × bins × the numbers that describe a bin."""
Corrector = Callable[[Floats, slice], Floats]
"""From the values of some data sets, and the rows that those are, to values on a common scale."""


def blank(values: Floats, where: Bools) -> None:
    """Make values NaN in place."""
    # 0/0 is NaN and x/1 is x. Dividing is several times quicker than a masked assignment.
    is_kept = ~where
    values *= is_kept
    with np.errstate(invalid="ignore"):
        values /= is_kept


@dataclass(frozen=True)
class BinnedDataSets:
    """Data sets with their records in bin order, and the correction that they get."""

    data_sets: DataSets
    bins: Runs
    correction: Corrector | None = None

    @classmethod
    def of(cls, data_sets: DataSets, binned: Binned, correction: Corrector | None = None) -> "BinnedDataSets":
        """Put data sets whose records are in the study's order into bin order."""
        return cls(data_sets.select(binned.order), binned.runs, correction)

    def __len__(self) -> int:
        return len(self.data_sets)

    def block(self, rows: slice) -> Block:
        """Take out what is absent, find what is censored, and only then correct."""
        values = self.data_sets.outcome.copy(rows)
        if self.data_sets.absent:
            blank(values, self.data_sets.absent.read(rows) == 1)
        censored, fractions = self._censoring(values, rows)
        if self.correction:
            values = self.correction(values, rows)
        return Block(values, self.bins, censored, fractions)

    def _censoring(self, values: Floats, rows: slice) -> tuple[dict[int, Bools], Floats]:
        """Which values are censored, and their share of those that are present in each bin."""
        limits = self.data_sets.limits
        fractions = np.empty((len(values), len(self.bins.counts), len(limits)))
        if not limits:
            return {}, fractions
        is_absent = np.isnan(values)
        n_present = self.bins.counts
        if is_absent.any():
            n_present = n_present - self.bins.count(is_absent)
        censored = {}
        for i, (side, limit) in enumerate(limits.items()):
            censored[side] = is_beyond(values, limit.read(rows), side)
            if self.data_sets.flags:
                censored[side] |= (self.data_sets.flags.read(rows) == side) & ~is_absent
            fractions[..., i] = ratio(self.bins.count(censored[side]), n_present)
        return censored, fractions

    def summarise(self, summary: Summary) -> Floats:
        """The summary of every data set: data sets × bins × the numbers that describe a bin."""
        return over_replicates(len(self), self.bins, lambda rows: summary(self.block(rows)))


def summarise_all(summary: Summary, *data_sets: BinnedDataSets) -> Floats:
    """One summary of the data and then of the replicates, as data sets × (bins · numbers of a bin)."""
    by_bin = np.concatenate([group.summarise(summary) for group in data_sets])
    return by_bin.reshape(len(by_bin), -1)
