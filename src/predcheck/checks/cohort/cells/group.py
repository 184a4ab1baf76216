"""One group of subjects who are estimated together, such as a subgroup or a bootstrap resample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.checks.cohort.cells.censoring import BY_COX, PLAIN, Censoring
from predcheck.checks.cohort.cells.estimand import Estimand
from predcheck.numerics.cohort.aalen_johansen import Occupation
from predcheck.numerics.cohort.censoring import followed_size
from predcheck.numerics.cohort.paths import Paths

_RISK_DECIMALS = 12
"""Rounding to these keeps equal predictions tied, in whatever order they were added."""


class Counts(NamedTuple):
    """Numbers of subjects and of moves, without weights. Each is horizons × states."""

    at_risk: Ints
    events: Ints
    """The moves into the state by the horizon."""
    known: Ints
    """The subjects whose state at the horizon is known."""


@dataclass(frozen=True, kw_only=True)
class Group:
    """Some members of a cohort, with their paths, their predictions and their adjustment for censoring."""

    subgroup: int = 0
    """The position, among the cohort's subgroups, of the one that they belong to."""
    members: Ints
    """Their positions in the cohort."""
    unfolded: Paths
    """Their paths, with same-day chains as they were recorded."""
    predicted: Floats
    """models × horizons × states × subjects"""
    horizons: Ints
    """The ticks of the predicted horizons."""
    states: Ints
    """The codes of the predicted states."""
    ever_entered: bool
    censoring: Censoring

    def __len__(self) -> int:
        return len(self.members)

    def of_subjects(self, subjects: Ints) -> "Group":
        """Give the group of the subjects in these positions. One may come twice."""
        return replace(
            self,
            members=self.members[subjects],
            unfolded=self.unfolded.of_subjects(subjects),
            predicted=self.predicted.take(subjects, axis=-1),
            censoring=self.censoring.of_subjects(subjects),
        )

    def adjusted(self, *, tests_trend: bool) -> "Group":
        """Fit the parts of the adjustment for censoring that depend on who is in the group."""
        censoring = self.censoring
        if censoring.method == BY_COX:
            censoring = censoring.with_cox_strata(self.paths)
        elif censoring.method == PLAIN and tests_trend:
            censoring = censoring.after_testing(self.risk(), self.paths, int(self.horizons[-1]))
        return replace(self, censoring=censoring)

    def risk(self) -> Floats:
        """Give each subject's predicted chance of being elsewhere than at the origin.

        It is averaged over the models and horizons, so that all of them share one set of strata.
        """
        by_state = self.predicted.mean(axis=(0, 1))
        is_initial = self.states[:, None] == self.unfolded.initial
        elsewhere = np.where(is_initial, 0, by_state).sum(axis=0)
        if len(self.states) == 1 and not self.ever_entered:
            # For some subjects, the only prediction may be that of staying where they were.
            elsewhere = np.where(is_initial[0], 1 - by_state[0], elsewhere)
        return np.asarray(elsewhere.round(_RISK_DECIMALS))

    @cached_property
    def paths(self) -> Paths:
        """The paths with each same-day chain as one move."""
        return self.unfolded.folded()

    @cached_property
    def mean_predicted(self) -> Floats:
        """The mean prediction under the sampling weights: models × horizons × states."""
        if self.unfolded.sampling is None:
            return np.asarray(self.predicted.mean(axis=-1))
        return self.predicted @ self.unfolded.shares

    def estimands(self) -> Iterator[Estimand]:
        """Yield the estimands that between them answer for the predicted states, in the states' order."""
        if not self.ever_entered:
            yield Estimand(self.paths, self.horizons, self.states, self.censoring)
            return
        for state in self.states.tolist():
            # A state that is passed within a same-day chain has been entered, so folding comes second.
            paths = self.unfolded.until_entering(state).folded()
            yield Estimand(paths, self.horizons, np.array([state]), self.censoring)

    def occupation(self, *, with_influence: bool) -> Occupation:
        """Estimate the observed probability of each predicted state at each horizon."""
        by_estimand = [estimand.estimate(with_influence=with_influence) for estimand in self.estimands()]
        if len(by_estimand) == 1:  # The influences are large, and need no copy.
            return by_estimand[0]
        probability = np.concatenate([part.probability for part in by_estimand], axis=1)
        influence = np.concatenate([part.influence for part in by_estimand], axis=1)
        return Occupation(probability, influence)

    def counts(self) -> Counts:
        """Count the subjects and the moves behind each observed probability."""
        at_risk: list[Ints] = []
        events: list[Ints] = []
        known: list[Ints] = []
        for estimand in self.estimands():
            paths = estimand.paths
            n_at_risk = paths.n_at_risk(self.horizons)
            n_moves = paths.n_moves_by(self.horizons)
            n_censored_earlier = paths.n_censored_by(self.horizons - 1)
            for state in estimand.states:
                at_risk.append(n_at_risk)
                events.append(n_moves[:, state])
                known.append(len(self) - n_censored_earlier)
        return Counts(np.column_stack(at_risk), np.column_stack(events), np.column_stack(known))

    def followed_sizes(self) -> Floats:
        """Give n·G(t−), how many subjects the group is still worth: horizons × states."""
        by_state: list[Floats] = []
        for estimand in self.estimands():
            by_state += [followed_size(estimand.paths, self.horizons)] * len(estimand.states)
        return np.column_stack(by_state)
