"""Subjects' paths through states, on a clock of whole numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from predcheck.arrays import STAYS, Bools, Floats, Ints


def count_up_to(ordered: Ints, times: Ints) -> Ints:
    """How many of the ordered ticks are at or before each time. A table is quicker than many searches."""
    span = int(times.max(initial=0)) + 1
    if span > 30 * times.size:
        return np.searchsorted(ordered, times, side="right")
    return np.bincount(ordered, minlength=span).cumsum()[times]


@dataclass(frozen=True)
class Paths:
    """Stays (start, stop] ordered by subject and time. A subject may have none."""

    absorbing: Bools
    initial: Ints
    subject: Ints
    start: Ints
    stop: Ints
    state: Ints
    to: Ints
    weight: Floats | None = None
    """Of each stay."""
    sampling: Floats | None = None
    """Of each subject: the weight at the origin."""

    @property
    def n_states(self) -> int:
        return len(self.absorbing)

    def __len__(self) -> int:
        return len(self.initial)

    def _keeping(self, stays: Bools | Ints) -> "Paths":
        columns = {name: getattr(self, name)[stays] for name in ("subject", "start", "stop", "state", "to")}
        return replace(self, **columns, weight=None if self.weight is None else self.weight[stays])

    @cached_property
    def n_stays(self) -> Ints:
        return np.bincount(self.subject, minlength=len(self))

    @cached_property
    def first_stay(self) -> Ints:
        return np.cumsum(self.n_stays) - self.n_stays

    @cached_property
    def stay_weights(self) -> Floats:
        return np.ones(len(self.stop)) if self.weight is None else self.weight

    @cached_property
    def subject_weights(self) -> Floats:
        return np.ones(len(self)) if self.sampling is None else self.sampling

    @cached_property
    def shares(self) -> Floats:
        """Each subject's share of the cohort."""
        return np.asarray(self.subject_weights / self.subject_weights.sum())

    @property
    def has_censoring_weights(self) -> bool:
        """Whether some subject's weight changes after the origin."""
        return bool((self.stay_weights != self.subject_weights[self.subject]).any())

    def with_sampling_weights_only(self) -> "Paths":
        return self if self.sampling is None else replace(self, weight=self.sampling[self.subject])

    @property
    def visited(self) -> Ints:
        """The states in which anyone spends time or ends."""
        return np.flatnonzero(
            np.bincount(np.append(self.state[self.stop > self.start], self.state_at(np.inf)))
        )

    def of_subjects(self, subjects: Ints) -> "Paths":
        """These subjects, renumbered in the order given; one may come twice."""
        n = self.n_stays[subjects]
        stays = np.arange(n.sum()) + np.repeat(self.first_stay[subjects] - (np.cumsum(n) - n), n)
        return replace(
            self._keeping(stays),
            initial=self.initial[subjects],
            subject=np.repeat(np.arange(len(n)), n),
            sampling=None if self.sampling is None else self.sampling[subjects],
        )

    def with_states(self, n_states: int) -> "Paths":
        """With at least this many states. Nobody enters the new ones, so they count as absorbing."""
        unseen = np.ones(max(n_states - self.n_states, 0), bool)
        return replace(self, absorbing=np.append(self.absorbing, unseen))

    def until_entering(self, state: int) -> "Paths":
        """The same paths with `state` made absorbing."""
        visits = np.concatenate([[0], np.cumsum(self.state == state)])
        before = visits[1:] == visits[self.first_stay[self.subject]]
        return replace(self._keeping(before), absorbing=self.absorbing | (np.arange(self.n_states) == state))

    def folded(self) -> "Paths":
        """With each same-day chain as one move to its last state."""
        lasting = np.flatnonzero(self.stop > self.start)
        last = np.append(lasting[1:], len(self.stop))[: len(lasting)] - 1
        reached = np.where(self.to[last] == STAYS, self.state[last], self.to[last])
        kept = self if len(lasting) == len(self.stop) else self._keeping(lasting)
        return replace(kept, to=np.where(reached == kept.state, STAYS, reached))

    @cached_property
    def end(self) -> Ints:
        """When each subject was last seen outside an absorbing state."""
        end = np.full(len(self), self.start.min(initial=0))
        end[self.subject] = self.stop
        return end

    def state_at(self, time: float) -> Ints:
        """The last state seen by then; a move at that time has happened."""
        state = self.initial.copy()
        moved = np.flatnonzero((self.to != STAYS) & (self.stop <= time))
        state[self.subject[moved]] = self.to[moved]
        return state

    @cached_property
    def is_absorbed(self) -> Bools:
        return self.absorbing[self.state_at(np.inf)]

    @cached_property
    def _sorted_ends(self) -> Ints:
        return np.sort(self.end[self.n_stays > 0])

    def n_at_risk(self, times: Ints, just_after: bool = False) -> Ints:
        ends = self._sorted_ends
        return len(ends) - np.searchsorted(ends, times, side="right" if just_after else "left")

    def n_censored_by(self, times: Ints) -> Ints:
        return np.searchsorted(np.sort(self.end[~self.is_absorbed]), times, side="right")

    def n_moves_by(self, times: Ints) -> Ints:
        """times × destinations"""
        moves = self.to != STAYS
        cell = np.searchsorted(times, self.stop[moves]) * self.n_states + self.to[moves]
        counts = np.bincount(cell, minlength=(len(times) + 1) * self.n_states)
        return counts.reshape(-1, self.n_states)[:-1].cumsum(axis=0)
