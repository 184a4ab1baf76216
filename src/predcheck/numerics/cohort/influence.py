"""Each subject's influence on the Aalen-Johansen estimate, in time linear in the stays.

The influence Uᵢ is the subject's weight times the derivative of the estimate in that weight: the
infinitesimal jackknife, as in R's `survfit`. Write Bᵤ for the product of the steps after the event u up to
the horizon, Bᵤ[j] for its row j, and rⱼ(u) = pⱼ(u−)/Yⱼ(u). Then Uᵢ, a row over the states, is the sum of:

- the start: shareᵢ·(B₀[initial state] − p);
- for each event at which a stay of weight w is at risk in j: w·rⱼ(u)·(Bᵤ[j] − Bᵤ₋₁[j]);
- for each move from j to k: w·rⱼ(u)·(Bᵤ[k] − Bᵤ[j]).

Within strata, B and Y are those of the subject's stratum, and p(u−) is that stratum's part of the whole
estimate p. The first term then includes the subject's effect on the sizes of the strata.

The sums are made for one block of events at a time, with B ending at the block's end. What earlier blocks
gave is carried forward by the product of the block's steps.
"""

from itertools import pairwise

import numpy as np

from predcheck.arrays import STAYS, Floats, Ints
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.cohort.products import remaining_products
from predcheck.numerics.cohort.transitions import Transitions


class BlockTerms:
    """The terms of the influence within the blocks of one period, for stays of weight 1."""

    def __init__(self, transitions: Transitions, before: Floats) -> None:
        """`before` is p(u−): events × states."""
        self.transitions = transitions
        self._rate = before * transitions.inverse_at_risk
        from_event = np.ascontiguousarray(remaining_products(transitions.steps, transitions.ends_block))
        self._after_event = np.roll(from_event, -1, axis=0)
        self._after_event[transitions.ends_block] = np.eye(transitions.n_states)

        # Running totals of the term for being at risk let a stay cost two look-ups, however long it is.
        self._exposure = self._after_event - from_event
        self._exposure *= self._rate[..., None]
        np.cumsum(self._exposure, axis=0, out=self._exposure)
        block_ends = transitions.block_ends.ravel()
        of_earlier_blocks = np.repeat(self._exposure[block_ends[:-1]], np.diff(block_ends), axis=0)
        self._exposure[block_ends[0] + 1 :] -= of_earlier_blocks  # Each block's totals then start from 0.

        self.products = from_event[transitions.block_starts]
        """The product of all the steps of a block: strata × blocks × states × states."""
        self.exposures = self._exposure[transitions.block_ends]
        """The terms of a stay that is at risk for a whole block, in the same shape."""

        n_blocks = transitions.block_ends.shape[1]
        self.entering = _positions_by_code(transitions.block[transitions.first], n_blocks)
        """For each block, the stays whose first event is in it."""
        self.leaving = _positions_by_code(transitions.block[transitions.last], n_blocks)
        """For each block, the stays whose last event is in it."""

    def before_entering(self, stays: Ints) -> Floats:
        """Give the terms for being at risk in a stay's first block before it began: stays × states.

        The stays must begin after their block's first event.
        """
        transitions = self.transitions
        return _rows(self._exposure, transitions.first[stays] - 1, transitions.state[stays])

    def until_leaving(self, stays: Ints) -> Floats:
        """Give the terms from the start of a stay's last block to its end, with its move: stays × states."""
        event = self.transitions.last[stays]
        state = self.transitions.state[stays]
        to = self.transitions.to[stays]
        next_state = np.where(to == STAYS, state, to)
        jump = _rows(self._after_event, event, next_state) - _rows(self._after_event, event, state)
        return _rows(self._exposure, event, state) + self._rate[event, state][:, None] * jump


class Influence:
    """The influence of some subjects, as it is carried forward from the origin.

    It leaves out the term −shareᵢ·p, so that nothing in it depends on other strata than the subject's own.
    """

    def __init__(self, paths: Paths, strata: Ints, shares: Floats) -> None:
        # The subjects are held stratum by stratum, so that one matrix product carries a stratum forward.
        self._column = np.empty(len(paths), np.int64)
        self._column[_stable_order(strata)] = np.arange(len(paths))
        self._stratum_columns = _slices(np.bincount(strata))

        self._sums_and_weights = np.zeros((2 * paths.n_states, len(paths)))
        self._sums = self._sums_and_weights[: paths.n_states]
        """Uᵢ + shareᵢ·p: states × subjects."""
        self._open_weights = self._sums_and_weights[paths.n_states :]
        """The weight of each subject's open stay, in the row of its state."""
        self._sums[paths.initial, self._column] = shares

    def add_block(self, terms: BlockTerms, block: int) -> None:
        """Carry the influence to the end of the next block."""
        transitions = terms.transitions
        entering = terms.entering[block]
        leaving = terms.leaving[block]
        entering_columns = self._column[transitions.subject[entering]]
        leaving_columns = self._column[transitions.subject[leaving]]
        entering_weights = transitions.weight[entering]
        leaving_weights = transitions.weight[leaving]
        self._add_open_weights(transitions.state[entering], entering_columns, entering_weights)
        self._add_open_weights(transitions.state[leaving], leaving_columns, -leaving_weights)

        # Earlier sums are carried by the block's product. A stay that is open at its end gets all its terms.
        factors = np.concatenate([terms.products[:, block], terms.exposures[:, block]], axis=1)
        for factor, columns in zip(factors, self._stratum_columns, strict=True):
            self._sums[:, columns] = factor.T @ self._sums_and_weights[:, columns]

        self._add_terms(leaving_columns, terms.until_leaving(leaving).T * leaving_weights)
        # So far each stay has counted from the start of the block, also one that began later.
        late = np.flatnonzero(~transitions.opens_block[transitions.first[entering]])
        missed = terms.before_entering(entering[late])
        self._add_terms(entering_columns[late], missed.T * -entering_weights[late])

    def write(self, states: Ints, out: Floats) -> None:
        """Put the current Uᵢ + shareᵢ·p into `out`, which is `states` × subjects."""
        for state, row in zip(states, out, strict=True):
            np.take(self._sums[state], self._column, out=row, mode="clip")  # The default mode makes a copy.

    def _add_open_weights(self, states: Ints, columns: Ints, weights: Floats) -> None:
        np.add.at(self._open_weights.reshape(-1), states * len(self._column) + columns, weights)

    def _add_terms(self, columns: Ints, terms: Floats) -> None:
        """The terms are states × stays. Several stays may be those of one subject."""
        for sums, of_state in zip(self._sums, terms, strict=True):
            np.add.at(sums, columns, of_state)


def _rows(matrices: Floats, event: Ints, state: Ints) -> Floats:
    """Give `matrices[event, state]`, in a quicker way."""
    n_states = matrices.shape[1]
    return np.asarray(matrices.reshape(-1, n_states).take(event * n_states + state, axis=0))


def _stable_order(codes: Ints) -> Ints:
    """Strata and blocks are few, and numpy sorts short integers in linear time."""
    return np.argsort(codes.astype(np.int16), kind="stable")


def _slices(sizes: Ints) -> list[slice]:
    """Give consecutive slices of these sizes."""
    bounds = [0, *sizes.cumsum().tolist()]
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def _positions_by_code(codes: Ints, n_codes: int) -> list[Ints]:
    """Give the positions at which each code occurs."""
    order = _stable_order(codes)
    return [order[run] for run in _slices(np.bincount(codes, minlength=n_codes))]
