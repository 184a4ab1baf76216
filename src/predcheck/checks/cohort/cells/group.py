"""One group of subjects: its observed probabilities, and its cells with their outcomes and weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.checks.cohort.cells.censoring import BY_COX, PLAIN, Censoring, members_of
from predcheck.numerics.cohort.aalen_johansen import Occupation, aalen_johansen
from predcheck.numerics.cohort.censoring import followed_size
from predcheck.numerics.cohort.censoring_weights import CensoringWeights, WeightsAtHorizon
from predcheck.numerics.cohort.paths import Paths


class PseudoCell(NamedTuple):
    """One model, horizon and state, with pseudo-values that stand in for the subjects' outcomes."""

    members: Ints
    predicted: Floats
    pseudo: Floats
    weights: Floats | None
    """The sampling weights."""


class WeightedCell(NamedTuple):
    """One horizon and state, with the outcomes that are known weighted to stand for all."""

    horizon: int
    state: int
    predicted: Floats
    """models × subjects"""
    outcome: Bools
    weights: WeightsAtHorizon


@dataclass(frozen=True)
class Group:
    members: Ints
    """Among the cohort's."""
    unfolded: Paths
    predicted: Floats
    """models × horizons × states × subjects"""
    horizons: Ints
    states: Ints
    ever_entered: bool
    censoring: Censoring

    def __len__(self) -> int:
        return len(self.members)

    def of_subjects(self, subjects: Ints) -> "Group":
        return replace(
            self,
            members=self.members[subjects],
            unfolded=self.unfolded.of_subjects(subjects),
            predicted=self.predicted.take(subjects, axis=-1),
            censoring=self.censoring.of_subjects(subjects),
        )

    @cached_property
    def paths(self) -> Paths:
        return self.unfolded.folded()

    @cached_property
    def mean_predicted(self) -> Floats:
        """models × horizons × states"""
        if self.unfolded.sampling is None:
            return np.asarray(self.predicted.mean(axis=-1))
        return self.predicted @ self.unfolded.shares

    @property
    def risk(self) -> Floats:
        """Each subject's predicted chance of being elsewhere than at the origin, over models and horizons."""
        mean = self.predicted.mean(axis=(0, 1))
        is_initial = self.states[:, None] == self.unfolded.initial
        elsewhere = np.where(is_initial, 0, mean).sum(axis=0)
        if not self.ever_entered:
            elsewhere = np.where(is_initial.all(axis=0), 1 - mean[0], elsewhere)
        return np.asarray(elsewhere.round(12))  # Rounding keeps equal predictions tied.

    def adjusted(self, tests_trend: bool) -> "Group":
        """With the parts of the censoring adjustment that are fitted to these subjects."""
        censoring = self.censoring
        if censoring.method == BY_COX:
            censoring = censoring.with_cox_strata(self.paths)
        elif censoring.method == PLAIN and tests_trend:
            censoring = censoring.after_testing(self.risk, self.paths, int(self.horizons[-1]))
        return replace(self, censoring=censoring)

    def estimands(self) -> Iterator[tuple[Paths, slice]]:
        """The paths that answer for each run of the predicted states."""
        if not self.ever_entered:
            yield self.paths, slice(None)
            return
        for s, state in enumerate(self.states.tolist()):
            yield self.unfolded.until_entering(state).folded(), slice(s, s + 1)

    def occupation(self, with_influence: bool = True) -> Occupation:
        by_estimand = []
        for paths, states in self.estimands():
            by_horizon = [
                _standardised(paths, strata, self.horizons[horizons], self.states[states], with_influence)
                for strata, horizons in self.censoring.strata_by_horizon(paths, self.horizons)
            ]
            by_estimand.append(_joined(by_horizon, axis=0))
        return _joined(by_estimand, axis=1)

    def counts(self) -> dict[str, Ints]:
        """Each is horizons × states."""
        shape = self.predicted.shape[1:3]
        counts: dict[str, Ints] = {
            name: np.empty(shape, np.int64) for name in ("n_at_risk", "n_events", "n_known")
        }
        for paths, run in self.estimands():
            counts["n_at_risk"][:, run] = paths.n_at_risk(self.horizons)[:, None]
            counts["n_events"][:, run] = paths.n_moves_by(self.horizons)[:, self.states[run]]
            counts["n_known"][:, run] = len(self) - paths.n_censored_by(self.horizons - 1)[:, None]
        return counts

    def followed_sizes(self) -> Floats:
        """n·G(t−), horizons × states"""
        sizes = np.empty(self.predicted.shape[1:3])
        for paths, run in self.estimands():
            sizes[:, run] = followed_size(paths, self.horizons)[:, None]
        return sizes

    def pseudo_cells(self) -> Iterator[PseudoCell]:
        """By model, horizon and state. A pseudo-value is p̂ + Uᵢ/shareᵢ, which unweighted is p̂ + n·Uᵢ."""
        probability, influence = self.occupation()
        for model, h, s in np.ndindex(self.predicted.shape[:3]):
            pseudo = probability[h, s] + influence[h, s] / self.unfolded.shares
            yield PseudoCell(self.members, self.predicted[model, h, s], pseudo, self.unfolded.sampling)

    def weighted_cells(self, by_state: bool) -> Iterator[WeightedCell]:
        """`by_state` lets censoring depend on the current state."""
        censoring = self.censoring
        if censoring.method == BY_COX:  # The model gives the weights itself, and needs no strata.
            censoring = replace(Censoring.none(len(self)), covariates=censoring.covariates)
        for paths, states in self.estimands():
            for strata, horizons in censoring.strata_by_horizon(paths, self.horizons):
                model = CensoringWeights(paths, strata, censoring.covariates, by_state)
                for h in range(len(self.horizons))[horizons]:
                    weights = model.at(int(self.horizons[h]))
                    state = paths.state_at(self.horizons[h])
                    for s in range(len(self.states))[states]:
                        yield WeightedCell(h, s, self.predicted[:, h, s], state == self.states[s], weights)


def _joined(parts: list[Occupation], axis: int) -> Occupation:
    if len(parts) == 1:
        return parts[0]
    return Occupation(*(np.concatenate(arrays, axis) for arrays in zip(*parts, strict=True)))


def _standardised(
    paths: Paths, strata: Ints, horizons: Ints, states: Ints, with_influence: bool
) -> Occupation:
    """The strata's own estimates pₛ, averaged by their shares πₛ.

    That equals weighting by the inverse of each stratum's censoring curve. A subject's influence is
    πₛ·Uᵢ through their stratum's estimate, plus shareᵢ·(pₛ − p) through its size.
    """
    if strata.min() == strata.max():
        return aalen_johansen(paths, horizons, states, with_influence)
    members = members_of(strata)
    shares = [paths.shares[subjects].sum() for subjects in members]
    parts = [aalen_johansen(paths.of_subjects(each), horizons, states, with_influence) for each in members]
    probability = np.clip(np.average([part.probability for part in parts], 0, shares), 0, 1)
    if not with_influence:
        return Occupation(probability, parts[0].influence)
    by_stratum = np.empty((*probability.shape, len(paths)))
    first = 0
    for subjects, share, part in zip(members, shares, parts, strict=True):
        own = by_stratum[..., first : first + len(subjects)]
        np.multiply(share, part.influence, out=own)
        own += (part.probability - probability)[..., None] * paths.shares[subjects]
        first += len(subjects)
    return Occupation(probability, by_stratum.take(np.argsort(np.concatenate(members)), axis=-1))
