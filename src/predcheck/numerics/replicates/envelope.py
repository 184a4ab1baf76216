"""The global area-rank envelope test of Myllymäki and Mrkvička.

There are s data sets: first the observed one, and then its replicates. Each is a vector of summaries. With c
the centrality of each of its summaries, its measure is R − mean max(R − c, 0), where R = ⌈min c⌉. A smaller
measure is more extreme.
"""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.numerics.replicates.centrality import centrality
from predcheck.numerics.shared.quantiles import exact

# Rounding keeps equal measures equal, in whatever order their terms were added.
_MEASURE_DECIMALS = 11
_CENTRALITY_DECIMALS = 9


class Extremeness(NamedTuple):
    """What the measure needs to know of each data set. Blocks of summaries can be joined one at a time."""

    least: Floats
    """min c over the summaries"""
    shortfall: Floats
    """Σ max(R − c, 0) over the summaries"""
    n_summaries: int

    @classmethod
    def of(cls, summaries: Floats) -> "Extremeness":
        """For a block of data sets × summaries."""
        centralities = centrality(np.ascontiguousarray(summaries.T))
        least = centralities.min(axis=0)
        shortfall = np.maximum(np.ceil(least) - centralities, 0).sum(axis=0)
        return cls(least, shortfall, n_summaries=len(centralities))

    @property
    def extreme_rank(self) -> Floats:
        """R = ⌈min c⌉ of each data set."""
        return np.ceil(self.least)

    def joined(self, other: "Extremeness") -> "Extremeness":
        """For the summaries of both blocks together."""
        least = np.minimum(self.least, other.least)
        shortfall = np.zeros(len(least))
        for block in (self, other):
            # A block whose own R is higher has no c below the joint R, and so adds nothing.
            shortfall += np.where(block.extreme_rank == np.ceil(least), block.shortfall, 0)
        return Extremeness(least, shortfall, self.n_summaries + other.n_summaries)

    @property
    def n_as_extreme(self) -> Ints:
        """For each data set, how many are at least as extreme, itself included."""
        measure = self.extreme_rank - self.shortfall / self.n_summaries
        return n_at_most(measure.round(_MEASURE_DECIMALS))


class GlobalTest(NamedTuple):
    p_value: float
    """The share of the data sets that are at least as extreme as the observed one."""
    p_by_part: Floats
    """The same for each part by itself."""
    is_kept: Bools
    """The data sets that the test does not reject."""

    def envelope(self, summaries: Floats) -> Floats:
        """The least and greatest value of the kept data sets: from data sets × summaries, 2 × summaries."""
        kept = summaries[self.is_kept]
        lower = np.fmin.reduce(kept, initial=np.nan)
        upper = np.fmax.reduce(kept, initial=np.nan)
        return np.stack([lower, upper])


def global_test(parts: Sequence[Extremeness], level: float) -> GlobalTest:
    """Test the first data set against the others, and keep the ⌈level · s⌉ least extreme with their ties.

    Each part is a set of summaries, and gives every data set a p-value. A data set is as extreme as its
    least p-value. Ranking that among the data sets keeps the size exact, however the parts are correlated.
    """
    n_as_extreme = np.array([part.n_as_extreme for part in parts])  # parts × data sets
    s = n_as_extreme.shape[1]
    measure = n_as_extreme.min(axis=0).astype(float)
    if len(parts) > 1:
        # Each part has its own most extreme data set, and so on down. Such ties go to the smaller min c.
        # As c/s is below 1, it changes no other order.
        least_centrality = np.min([part.least for part in parts], axis=0)
        measure += least_centrality.round(_CENTRALITY_DECIMALS) / s

    n_kept = ceil(exact(level) * s)
    critical_measure = np.sort(measure)[s - n_kept]
    return GlobalTest(
        p_value=float(n_at_most(measure)[0] / s),
        p_by_part=n_as_extreme[:, 0] / s,
        is_kept=measure >= critical_measure,
    )


def two_sided_p_values(statistic: Floats) -> Floats:
    """For each data set, the share of them whose statistic is at least as extreme, in either direction."""
    n_as_extreme = Extremeness.of(statistic[:, None]).n_as_extreme
    return n_as_extreme / len(statistic)


def n_at_most(measure: Floats) -> Ints:
    """For each data set, how many have a measure no larger than its own, itself included."""
    return np.searchsorted(np.sort(measure), measure, side="right")
