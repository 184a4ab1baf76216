"""The Aalen-Johansen estimator and each subject's influence on it, in time linear in the stays."""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import STAYS, Floats, Ints
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.cohort.ticks import count_up_to

_PERIOD_VALUES = 2**22
_FEW_MATRICES = 32


class Occupation(NamedTuple):
    probability: Floats
    """horizons × states; missing past the last follow-up."""
    influence: Floats
    """horizons × states × subjects: the infinitesimal jackknife."""


def _running_products(matrices: Floats) -> Floats:
    """M0, M0 M1, M0 M1 M2, ... by a pairwise scan; nothing is inverted."""
    if len(matrices) <= _FEW_MATRICES:  # Doubling the reach multiplies more, but takes fewer calls.
        products = matrices.copy()
        reach = 1
        while reach < len(products):
            products[reach:] = products[:-reach] @ products[reach:]
            reach *= 2
        return products
    pairs = _running_products(matrices[:-1:2] @ matrices[1::2])
    products = np.empty(matrices.shape)
    products[0], products[1::2] = matrices[0], pairs
    products[2::2] = pairs[: (len(matrices) - 1) // 2] @ matrices[2::2]
    return products


class _Events:
    """Stays in terms of event times: a stay is at risk at the events first <= i < end."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.weight = paths.stay_weights
        moves = np.flatnonzero(paths.to != STAYS)
        self.moves = moves[np.argsort(paths.stop[moves])]
        times = paths.stop[self.moves]
        self.times = times[np.diff(times, prepend=times[:1] - 1) > 0]
        self.first = count_up_to(self.times, paths.start)
        self.end = count_up_to(self.times, paths.stop)
        self.event_of_move = self.end[self.moves] - 1
        self._at_risk: Floats = np.zeros(paths.n_states)
        self._entries = [self._by_event(self.first), self._by_event(self.end)]

    def _by_event(self, event: Ints) -> tuple[Ints, Floats]:
        cells = event * self.paths.n_states + self.paths.state
        order = np.argsort(cells)
        return cells[order], self.weight[order]

    def next_block(self, low: int, high: int) -> tuple[Floats, Floats, Ints]:
        """For consecutive blocks of events: I + dA, one over the number at risk, and the moves."""
        paths, s = self.paths, self.paths.n_states
        change = np.zeros((high - low) * s)
        for sign, (cells, weights) in zip((1, -1), self._entries, strict=True):
            a, b = np.searchsorted(cells, [low * s, high * s])
            change += sign * np.bincount(cells[a:b] - low * s, weights[a:b], len(change))
        at_risk = self._at_risk + change.reshape(-1, s).cumsum(axis=0)
        self._at_risk = at_risk[-1]
        # Weights that enter and leave do not cancel exactly.
        share = np.divide(1, at_risk, out=np.zeros(at_risk.shape), where=at_risk > 1e-9 * self.weight.mean())
        a, b = np.searchsorted(self.event_of_move, [low, high])
        moves = self.moves[a:b]
        cell = ((self.event_of_move[a:b] - low) * s + paths.state[moves]) * s + paths.to[moves]
        step = (
            np.bincount(cell, self.weight[moves], (high - low) * s * s).reshape(-1, s, s) * share[..., None]
        )
        diagonal = np.arange(s)
        step[:, diagonal, diagonal] = np.maximum(1 - step @ np.ones(s), 0)
        return step, share, moves

    def add_influence(self, total: Floats, low: int, rate: Floats, later: Floats, moves: Ints) -> None:
        """`rate` is p(u−)/Y(u) at the block's events, and later[i] the product from event i on."""
        paths, (m, s) = self.paths, rate.shape
        exposure = np.zeros(later.shape)
        np.cumsum(rate[..., None] * (later[1:] - later[:-1]), axis=0, out=exposure[1:])
        by_state = np.ascontiguousarray(exposure.reshape(-1, s).T)
        stays = np.flatnonzero((self.end > low) & (self.first < low + m))
        state = paths.state[stays]
        terms = by_state.take((np.minimum(self.end[stays], low + m) - low) * s + state, axis=1)
        entering = np.flatnonzero(self.first[stays] > low)
        terms[:, entering] -= by_state.take((self.first[stays[entering]] - low) * s + state[entering], axis=1)
        event, source = self.end[moves] - 1 - low, paths.state[moves]
        jumps = rate[event, source][:, None] * (later[event + 1, paths.to[moves]] - later[event + 1, source])
        terms[:, np.searchsorted(stays, moves)] += jumps.T
        if paths.weight is not None:
            terms *= paths.weight[stays]
        subjects = paths.subject[stays]
        for k in range(s):
            np.add.at(total[k], subjects, terms[k])


def _in_one_stratum(paths: Paths, horizons: Ints, states: Ints, with_influence: bool) -> Occupation:
    """State occupation at increasing horizons, for folded paths."""
    s = paths.n_states
    events = _Events(paths)
    share = paths.shares
    p = np.bincount(paths.initial, share, s)
    total = (
        ((paths.initial == np.arange(s)[:, None]) - p[:, None]) * share
        if with_influence
        else np.empty((s, 0))
    )
    probability, influence = (
        np.empty((len(horizons), len(states))),
        np.empty((len(horizons), len(states), total.shape[1])),
    )
    last_seen, low = paths.stop.max(initial=0), 0
    for h, events_by_horizon in enumerate(np.searchsorted(events.times, horizons, side="right").tolist()):
        while low < events_by_horizon:
            high = min(events_by_horizon, low + _PERIOD_VALUES // s**2)
            step, per_subject, moves = events.next_block(low, high)
            after = np.einsum("j,ujk->uk", p, _running_products(step))
            if with_influence:
                backward = _running_products(np.ascontiguousarray(step[::-1].transpose(0, 2, 1)))
                later = np.concatenate([backward[::-1].transpose(0, 2, 1), np.eye(s)[None]])
                total = later[0].T @ total
                events.add_influence(total, low, np.vstack([p, after[:-1]]) * per_subject, later, moves)
            p, low = after[-1], high
        is_unknown = horizons[h] > last_seen and p[~paths.absorbing].sum() > 1e-12
        probability[h] = (
            np.nan if is_unknown else np.where(p > 1 - 1e-12, 1, np.where(p < 1e-12, 0, p))[states]
        )
        np.take(total, states, axis=0, out=influence[h], mode="clip")
    return Occupation(probability, influence)


def aalen_johansen(
    paths: Paths, horizons: Ints, states: Ints, *, strata: Ints, with_influence: bool = True
) -> Occupation:
    """The strata's own estimates pₛ, averaged by their shares πₛ.

    That equals weighting by the inverse of each stratum's censoring curve. A subject's influence is
    πₛ·Uᵢ through their stratum's estimate, plus shareᵢ·(pₛ − p) through its size.
    """
    if strata.min() == strata.max():
        return _in_one_stratum(paths, horizons, states, with_influence)
    members = [np.flatnonzero(strata == code) for code in np.flatnonzero(np.bincount(strata))]
    shares = [paths.shares[subjects].sum() for subjects in members]
    parts = [_in_one_stratum(paths.of_subjects(each), horizons, states, with_influence) for each in members]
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
