"""Subjects' paths through states, on a clock of whole numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from predcheck.arrays import STAYS, Bools, Floats, Ints
from predcheck.numerics.cohort.ticks import count_up_to


@dataclass(frozen=True)
class Paths:
    """Stays (start, stop], ordered by subject and time. A subject may have none.

    Subjects and states are numbered from 0, and times are ticks.
    """

    absorbing: Bools
    """For each state, whether it cannot be left."""
    initial: Ints
    """Each subject's state at the origin."""
    subject: Ints
    """This and the next five have one value for each stay."""
    start: Ints
    stop: Ints
    state: Ints
    to: Ints
    """The state that the stay ends by entering, or `STAYS`."""
    weight: Floats | None = None
    sampling: Floats | None = None
    """Each subject's weight at the origin."""

    def __len__(self) -> int:
        return len(self.initial)

    @property
    def n_states(self) -> int:
        return len(self.absorbing)

    # Weights

    @cached_property
    def stay_weights(self) -> Floats:
        """The weight of each stay, which is 1 where none was given."""
        return np.ones(len(self.stop)) if self.weight is None else self.weight

    @cached_property
    def subject_weights(self) -> Floats:
        """The sampling weight of each subject, which is 1 where none was given."""
        return np.ones(len(self)) if self.sampling is None else self.sampling

    @cached_property
    def shares(self) -> Floats:
        """Each subject's share of the cohort, wᵢ/Σw."""
        return np.asarray(self.subject_weights / self.subject_weights.sum())

    @property
    def kish_size(self) -> float:
        """(Σw)²/Σw²: how many subjects of equal weight would give a mean that is as precise."""
        return float(1 / (self.shares**2).sum())

    @property
    def has_censoring_weights(self) -> bool:
        """Whether some subject's weight changes after the origin."""
        if self.weight is None:
            return False
        return bool((self.weight != self.subject_weights[self.subject]).any())

    # Other paths, made from these

    def with_sampling_weights_only(self) -> "Paths":
        """Give every stay its subject's weight at the origin."""
        if self.sampling is None:
            return self
        return replace(self, weight=self.sampling[self.subject])

    def of_subjects(self, subjects: Ints) -> "Paths":
        """Give the paths of these subjects, renumbered in the order given. One may come twice."""
        n_stays = self._n_stays[subjects]
        new_first_stay = np.cumsum(n_stays) - n_stays
        shift = np.repeat(self._first_stay[subjects] - new_first_stay, n_stays)
        return replace(
            self._of_stays(np.arange(len(shift)) + shift),
            initial=self.initial[subjects],
            subject=np.repeat(np.arange(len(subjects)), n_stays),
            sampling=None if self.sampling is None else self.sampling[subjects],
        )

    def with_states(self, n_states: int) -> "Paths":
        """Add states until there are this many. Nobody enters the new ones, so they count as absorbing."""
        unseen = np.ones(max(n_states - self.n_states, 0), bool)
        return replace(self, absorbing=np.append(self.absorbing, unseen))

    def until_entering(self, state: int) -> "Paths":
        """Make `state` absorbing, so that each path ends where it first enters it."""
        visits = np.append(0, np.cumsum(self.state == state))
        visits_by_earlier_subjects = visits[self._first_stay[self.subject]]
        is_before_entering = visits[1:] == visits_by_earlier_subjects
        absorbing = self.absorbing.copy()
        absorbing[state] = True
        return replace(self._of_stays(is_before_entering), absorbing=absorbing)

    def folded(self) -> "Paths":
        """Make each same-day chain one move to its last state. A move back to the same state is none."""
        is_lasting = self.stop > self.start
        if is_lasting.all():
            return replace(self, to=np.where(self.to == self.state, STAYS, self.to))
        # A chain runs from a stay with some length up to the next such stay.
        ends_chain = np.append(is_lasting[1:], True)
        reached = np.where(self.to == STAYS, self.state, self.to)[ends_chain]
        lasting = self._of_stays(is_lasting)
        return replace(lasting, to=np.where(reached == lasting.state, STAYS, reached))

    def _of_stays(self, stays: Bools | Ints) -> "Paths":
        return replace(
            self,
            subject=self.subject[stays],
            start=self.start[stays],
            stop=self.stop[stays],
            state=self.state[stays],
            to=self.to[stays],
            weight=None if self.weight is None else self.weight[stays],
        )

    @cached_property
    def _n_stays(self) -> Ints:
        return np.bincount(self.subject, minlength=len(self))

    @cached_property
    def _first_stay(self) -> Ints:
        return np.cumsum(self._n_stays) - self._n_stays

    # What became of each subject

    def state_at(self, time: float) -> Ints:
        """Give the last state in which each subject was seen by then. A move at that time has happened."""
        state = self.initial.copy()
        moves = np.flatnonzero((self.to != STAYS) & (self.stop <= time))
        state[self.subject[moves]] = self.to[moves]  # Of one subject's moves, the last is written last.
        return state

    @cached_property
    def end(self) -> Ints:
        """When each subject was last seen outside an absorbing state; 0 if never."""
        end = np.zeros(len(self), np.int64)
        end[self.subject] = self.stop
        return end

    @cached_property
    def is_absorbed(self) -> Bools:
        """Whether each subject's path ends in an absorbing state, rather than in censoring."""
        return self.absorbing[self.state_at(np.inf)]

    def last_seen_within(self, strata: Ints) -> Ints:
        """Give the latest `end` in each stratum, from the stratum of each subject."""
        last_seen = np.zeros(strata.max() + 1, np.int64)
        np.maximum.at(last_seen, strata, self.end)
        return last_seen

    @property
    def visited(self) -> Ints:
        """The states in which anyone spends time or ends."""
        lasting_states = self.state[self.stop > self.start]
        return np.flatnonzero(np.bincount(np.append(lasting_states, self.state_at(np.inf))))

    # Counts, without weights, at each of some increasing times

    def n_at_risk(self, times: Ints) -> Ints:
        """Count the subjects who are followed outside an absorbing state until each time, or longer."""
        return len(self._sorted_ends) - np.searchsorted(self._sorted_ends, times)

    def n_at_risk_within(self, strata: Ints, times: Ints) -> Ints:
        """Count as `n_at_risk` does, within the stratum of each subject: strata × times."""
        n_reached = count_up_to(times, self.end)
        shape = (strata.max() + 1, len(times) + 1)
        counts = np.bincount(strata * shape[1] + n_reached, minlength=shape[0] * shape[1]).reshape(shape)
        ended_earlier = counts.cumsum(axis=1)[:, :-1]
        return np.asarray(counts.sum(axis=1, keepdims=True) - ended_earlier)

    def n_censored_by(self, times: Ints) -> Ints:
        """Count the subjects who are censored at or before each time."""
        return np.searchsorted(self._sorted_censorings, times, side="right")

    def n_moves_by(self, times: Ints) -> Ints:
        """Count the moves at or before each time: times × states entered."""
        moves = np.flatnonzero(self.to != STAYS)
        first_time = count_up_to(times, self.stop[moves] - 1)
        size = (len(times) + 1) * self.n_states
        counts = np.bincount(first_time * self.n_states + self.to[moves], minlength=size)
        return counts.reshape(-1, self.n_states)[:-1].cumsum(axis=0)

    @cached_property
    def _sorted_ends(self) -> Ints:
        return np.sort(self.end[self._n_stays > 0])

    @cached_property
    def _sorted_censorings(self) -> Ints:
        return np.sort(self.end[~self.is_absorbed])
