"""The global area-rank envelope of Myllymäki and Mrkvička."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.numerics.shared.quantiles import exact


class GlobalTest(NamedTuple):
    p_value: float
    p_by_part: Floats
    is_kept: Bools
    """The data sets that the test does not reject."""

    def envelope(self, summaries: Floats) -> Floats:
        """The range of the kept data sets in each cell: 2 × cells."""
        kept = summaries[self.is_kept]
        return np.stack([np.fmin.reduce(kept, initial=np.nan), np.fmax.reduce(kept, initial=np.nan)])


def _continuous_ranks(ordered: Floats) -> Floats:
    """Ranks between 0 and s within each sorted row of s values, none missing."""
    s = ordered.shape[1]
    gaps = np.diff(ordered, axis=1)
    ranks = np.empty(ordered.shape)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ranks[:, 1:-1] = np.arange(1, s - 1) + gaps[:, :-1] / (gaps[:, :-1] + gaps[:, 1:])
        ranks[:, 0] = np.exp(-gaps[:, 0] / (ordered[:, -1] - ordered[:, 1]))
        ranks[:, -1] = s - np.exp(-gaps[:, -1] / (ordered[:, -2] - ordered[:, 0]))
    tied_rows = np.flatnonzero((gaps == 0).any(axis=1))
    if len(tied_rows):
        opens_run = np.insert(gaps[tied_rows] != 0, 0, True, axis=1)
        starts = np.flatnonzero(opens_run)
        lengths = np.diff(starts, append=opens_run.size)
        middle = np.repeat(starts % s + lengths / 2, lengths).reshape(opens_run.shape)
        tied = np.repeat(lengths > 1, lengths).reshape(opens_run.shape)
        ranks[tied_rows] = np.where(tied, middle, ranks[tied_rows])
    return ranks


def _centrality(cells: Floats) -> Floats:
    """Each value's two-sided rank in its cell (row). An absent value is never extreme."""
    s = cells.shape[1]
    order = np.argsort(np.where(np.isnan(cells), np.inf, cells), axis=1)
    order += s * np.arange(len(cells))[:, None]
    ordered = cells.take(order)
    sizes = s - np.isnan(cells).sum(axis=1)
    centrality = np.full(cells.size, s / 2)
    for size in np.unique(sizes[sizes > 2]):
        rows = sizes == size
        ranks = _continuous_ranks(ordered[rows, :size])
        centrality[order[rows, :size]] = np.minimum(ranks, size - ranks) * (s / size)
    return centrality.reshape(cells.shape)


class Extremeness(NamedTuple):
    """What the area measure needs to know of each data set. Blocks of cells can be added one at a time."""

    least: Floats
    """min c over the cells"""
    shortfall: Floats
    """Σ max(R − c, 0) over the cells, with R = ⌈min c⌉"""
    n_cells: int

    @classmethod
    def of(cls, summaries: Floats) -> "Extremeness":
        """`summaries` is data sets × cells."""
        centrality = _centrality(np.ascontiguousarray(summaries.T))
        least = centrality.min(axis=0)
        return cls(least, np.maximum(np.ceil(least) - centrality, 0).sum(axis=0), len(centrality))

    def joined(self, other: "Extremeness") -> "Extremeness":
        least = np.minimum(self.least, other.least)
        # A block whose own R is higher has no cell below the joint one.
        first, second = (part.shortfall * (np.ceil(part.least) == np.ceil(least)) for part in (self, other))
        return Extremeness(least, first + second, self.n_cells + other.n_cells)

    @property
    def n_as_extreme(self) -> Ints:
        """By the measure R − mean(max(R − c, 0)), of which smaller is more extreme."""
        measure = np.ceil(self.least) - self.shortfall / self.n_cells
        return n_at_most(measure.round(11))  # Rounding keeps tied measures tied.


def n_at_most(measure: Floats) -> Ints:
    """For each data set, how many have a measure no larger than its own, itself included."""
    return np.searchsorted(np.sort(measure), measure, side="right")


def global_test(parts: Sequence[Extremeness], level: float) -> GlobalTest:
    """Test the first data set against the others. Each part gets an equal share of the level.

    A data set is as extreme as its most extreme part. Ranking that among the data sets keeps the size
    exact, however the parts are correlated.
    """
    by_part = np.array([part.n_as_extreme for part in parts])
    s = by_part.shape[1]
    measure = by_part.min(axis=0).astype(float)
    if len(parts) > 1:  # Between the leaders of two parts, the one further out comes first.
        measure += np.min([part.least for part in parts], axis=0).round(9) / s
    is_kept = measure >= np.sort(measure)[s - ceil(exact(level) * s)]
    return GlobalTest(float(n_at_most(measure)[0] / s), by_part[:, 0] / s, is_kept)


def two_sided_p_values(statistic: Floats) -> Floats:
    """For each data set, the share of them whose statistic is at least as extreme, in either direction."""
    return np.asarray(Extremeness.of(statistic[:, None]).n_as_extreme / len(statistic))
