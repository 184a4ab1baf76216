"""Strata of a score, such as predicted risk, and their merging as follow-up thins out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.cohort.censoring import chance_uncensored, followed_size
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.shared import binning

_FEWEST_STRATA = 5
_USUAL_STRATA = 10
_MOST_STRATA = 20
_SUBJECTS_A_STRATUM = 100
_CUBE_ROOT_SUBJECTS = 20
"""Beyond the usual number, there are ∛(n/20) strata."""
_LEAST_FOLLOWED_SIZE = 5
"""A stratum whose n·G(t−) is below this has too little follow-up for an estimate of its own."""
_ROUNDING = 1e-9
"""n·G(t−) is often a whole number, and rounding must not decide whether it is below the least."""
FEW_AT_RISK = 10
"""With fewer at risk, the spread of the outcomes understates the error of an estimate."""


class RankedScore:
    """One number for each subject, which is sorted once for both its ranks and its strata."""

    def __init__(self, score: Floats) -> None:
        self._values, self._value_of_subject, self._counts = np.unique(
            score, return_inverse=True, return_counts=True
        )

    def __len__(self) -> int:
        return len(self._value_of_subject)

    def centred_ranks(self) -> Floats:
        """Give each subject's rank on a scale from −½ to ½. Tied scores share their mean rank."""
        mean_ranks = self._counts.cumsum() - self._counts / 2
        return np.asarray((mean_ranks / len(self) - 0.5)[self._value_of_subject])

    def strata(self) -> Ints:
        """Give each subject's stratum, numbered by increasing score. The strata are of about equal size."""
        edges = binning.equal_count(self._values, _n_strata(len(self)), self._counts.astype(float))
        return binning.assign(self._values, edges)[self._value_of_subject]


def _n_strata(n_subjects: int) -> int:
    """Fifths serve a small cohort. In a larger one, the bias that is left within them would show."""
    by_size = min(n_subjects // _SUBJECTS_A_STRATUM, _USUAL_STRATA)
    by_cube_root = int(np.cbrt(n_subjects / _CUBE_ROOT_SUBJECTS))
    return min(max(_FEWEST_STRATA, by_size, by_cube_root), _MOST_STRATA)


@dataclass(frozen=True)
class _Stratum:
    """The subjects of one or more neighbouring strata of the score."""

    lowest: int
    highest: int
    n_at_risk: Ints
    """At each horizon."""
    codes: Ints
    """The stratum of each subject of `paths`, before any merging."""
    paths: Paths
    horizons: Ints

    @cached_property
    def followed_sizes(self) -> Floats:
        """n·G(t−) at each horizon."""
        subjects = np.flatnonzero((self.lowest <= self.codes) & (self.codes <= self.highest))
        return followed_size(self.paths.of_subjects(subjects), self.horizons)

    def is_thin(self, horizon: int) -> bool:
        # Without weights, n·G(t−) is at least the number at risk, which is much quicker to find.
        if self.paths.sampling is None and self.n_at_risk[horizon] >= _LEAST_FOLLOWED_SIZE:
            return False
        return bool(self.followed_sizes[horizon] < _LEAST_FOLLOWED_SIZE - _ROUNDING)

    def joined_to(self, next_higher: "_Stratum") -> "_Stratum":
        return replace(self, highest=next_higher.highest, n_at_risk=self.n_at_risk + next_higher.n_at_risk)


def merged_strata(codes: Ints, paths: Paths, horizons: Ints) -> Iterator[tuple[int, ...]]:
    """Yield, for each horizon, the lowest code of each run of strata that are taken as one.

    While some stratum is thin at the horizon, the thinnest joins its thinner neighbour, and stays with it.
    """
    n_at_risk = paths.n_at_risk_within(codes, horizons)
    strata = [
        _Stratum(code, code, n_at_risk[code], codes, paths, horizons)
        for code in np.flatnonzero(np.bincount(codes)).tolist()
    ]
    for horizon in range(len(horizons)):
        while len(strata) > 1:
            thin = [position for position, stratum in enumerate(strata) if stratum.is_thin(horizon)]
            if not thin:
                break
            thinnest = _thinnest(strata, thin, horizon)
            neighbours = [
                position for position in (thinnest - 1, thinnest + 1) if 0 <= position < len(strata)
            ]
            lower, higher = sorted([thinnest, _thinnest(strata, neighbours, horizon)])
            strata[lower] = strata[lower].joined_to(strata.pop(higher))
        yield tuple(stratum.lowest for stratum in strata)


def _thinnest(strata: list[_Stratum], positions: list[int], horizon: int) -> int:
    """Give the one of these positions whose stratum has the least n·G(t−), or the first in a tie."""
    return min(positions, key=lambda position: strata[position].followed_sizes[horizon])


class SparseStratum(NamedTuple):
    """A stratum that has few subjects at risk at a horizon."""

    subjects: Ints
    chance_uncensored: float
    """Its G(t−)."""


def sparse_strata(codes: Ints, paths: Paths, horizon: int) -> list[SparseStratum]:
    """Give the strata with few at risk at the horizon, which is a tick. Each subject has a code."""
    horizons = np.array([horizon])
    n_at_risk = paths.n_at_risk_within(codes, horizons)[:, 0]
    strata = []
    for code in np.flatnonzero(n_at_risk < FEW_AT_RISK):
        subjects = np.flatnonzero(codes == code)
        strata.append(SparseStratum(subjects, chance_uncensored(paths.of_subjects(subjects), horizons)[0]))
    return strata
