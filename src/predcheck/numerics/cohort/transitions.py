"""The steps I + dA(u) of the Aalen-Johansen estimator, for all strata at once.

At an event time u, dAⱼₖ(u) is the weight that moves from state j to state k, divided by the weight Yⱼ(u) at
risk in j. Each row of dA sums to 0.
"""

from functools import cached_property

import numpy as np

from predcheck.arrays import STAYS, Bools, Floats, Ints
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.cohort.ticks import count_up_to, distinct_ticks

_WEIGHT_ROUNDING = 1e-9
"""Weights that enter and leave a risk set do not cancel exactly. Less than this of a mean weight is none."""


class Transitions:
    """The event times of each stratum within one period, and the stays that are at risk at them.

    Events are numbered through all strata, by stratum and then by time. The `cuts` split the period into
    blocks. Each cut counts as an event of every stratum, even if nobody moves then, so no block is empty.

    Attributes
    ----------
    stratum, block : one for each event
    block_starts, block_ends : strata × blocks
        The first event of each block, and its last, which is the cut.
    subject, state, to, weight : one for each stay at risk
        A move after the period does not count.
    first, last : one for each stay at risk
        The first and last event at which it is at risk. If it ends in a move, that is the last.
    """

    def __init__(self, paths: Paths, strata: Ints, after: int, cuts: Ints) -> None:
        """The period runs from `after` to the last of the increasing `cuts`. Each subject has a stratum."""
        until = int(cuts[-1])
        stays = np.flatnonzero((paths.start < until) & (paths.stop > after))
        stay_stratum = strata[paths.subject[stays]]
        start = paths.start[stays]
        stop = paths.stop[stays]
        to = np.where(stop <= until, paths.to[stays], STAYS)

        # The strata's clocks are laid end to end, so that one sort and one search serve them all.
        clock_length = until + 1
        offsets = np.arange(strata.max() + 1) * clock_length
        stop_key = offsets[stay_stratum] + np.minimum(stop, until)
        cut_keys = offsets[:, None] + cuts
        event_keys = distinct_ticks(np.append(stop_key[to != STAYS], cut_keys))
        last = count_up_to(event_keys, stop_key) - 1

        # Most stays are open from the start of the period, and need no search of their own.
        first = np.searchsorted(event_keys, offsets + after, side="right")[stay_stratum]
        later = np.flatnonzero(start > after)
        first[later] = count_up_to(event_keys, offsets[stay_stratum[later]] + start[later])

        self.n_states = paths.n_states
        self.cuts = cuts
        self.block_ends = np.searchsorted(event_keys, cut_keys)
        block_sizes = np.diff(self.block_ends.ravel(), prepend=-1)
        self.block_starts = self.block_ends + 1 - block_sizes.reshape(cut_keys.shape)
        stratum_and_block = np.indices(cut_keys.shape).reshape(2, -1)
        self.stratum, self.block = np.repeat(stratum_and_block, block_sizes, axis=1)

        at_risk = np.flatnonzero(first <= last)
        stays = stays[at_risk]
        self.subject = paths.subject[stays]
        self.state = paths.state[stays]
        self.weight = paths.stay_weights[stays]
        self.to = to[at_risk]
        self.first = first[at_risk]
        self.last = last[at_risk]
        self._least_weight = _WEIGHT_ROUNDING * paths.subject_weights.mean()

    def __len__(self) -> int:
        return len(self.stratum)

    @cached_property
    def opens_stratum(self) -> Bools:
        """Whether each event is the first of its stratum."""
        return np.asarray(np.diff(self.stratum, prepend=-1) > 0)

    @cached_property
    def ends_block(self) -> Bools:
        """Whether each event is a cut."""
        is_cut = np.zeros(len(self), bool)
        is_cut[self.block_ends] = True
        return is_cut

    @cached_property
    def opens_block(self) -> Bools:
        """Whether each event is the first of its block."""
        return np.roll(self.ends_block, 1)

    @cached_property
    def inverse_at_risk(self) -> Floats:
        """1/Yⱼ(u), or 0 where nobody is at risk: events × states."""
        size = (len(self) + 1) * self.n_states
        entering = np.bincount(self.first * self.n_states + self.state, self.weight, size)
        leaving = np.bincount((self.last + 1) * self.n_states + self.state, self.weight, size)
        at_risk = (entering - leaving).reshape(-1, self.n_states).cumsum(axis=0)[:-1]
        return np.asarray(1 / np.where(at_risk > self._least_weight, at_risk, np.inf))

    @cached_property
    def steps(self) -> Floats:
        """I + dA(u): events × states left × states entered."""
        n_states = self.n_states
        moves = np.flatnonzero(self.to != STAYS)
        entry = (self.last[moves] * n_states + self.state[moves]) * n_states + self.to[moves]
        moved = np.bincount(entry, self.weight[moves], len(self) * n_states**2)
        steps = moved.reshape(-1, n_states, n_states) * self.inverse_at_risk[..., None]
        leaving = np.einsum("ujk->uj", steps)
        diagonal = np.arange(n_states)
        steps[:, diagonal, diagonal] = np.maximum(1 - leaving, 0)  # Rounding must not make it negative.
        return steps
