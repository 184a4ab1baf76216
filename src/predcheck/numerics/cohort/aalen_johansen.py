"""The Aalen-Johansen estimate of the probability of being in each state."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from predcheck.arrays import STAYS, Bools, Floats, Ints
from predcheck.numerics.cohort.influence import BlockTerms, Influence
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.cohort.products import running_products
from predcheck.numerics.cohort.ticks import distinct_ticks
from predcheck.numerics.cohort.transitions import Transitions

_PERIOD_VALUES = 2**22
"""The steps of one period hold about this many values at most, which bounds the memory."""
_ROUNDING = 1e-12
"""A probability this near to 0 or 1 is that, but for rounding."""


class Occupation(NamedTuple):
    """The probability of each state at each horizon, and how each subject moves it."""

    probability: Floats
    """horizons × states; missing past the last follow-up."""
    influence: Floats
    """horizons × states × subjects: the infinitesimal jackknife. It has no subjects if not asked for."""


class StrataRun(NamedTuple):
    """Consecutive horizons that are estimated within the same strata."""

    horizons: range
    """Their positions among all the horizons."""
    strata: Ints
    """The code of each subject."""


class _Parts(NamedTuple):
    """What some strata add to the estimate. Each stratum's part depends on its own subjects alone."""

    probability: Floats
    """Its estimate times its share of the cohort, missing past its follow-up: horizons × strata × states."""
    influence: Floats
    """Uᵢ + shareᵢ·p: horizons × states × subjects."""


def aalen_johansen(
    paths: Paths, horizons: Ints, states: Ints, *, runs: Sequence[StrataRun], with_influence: bool
) -> Occupation:
    """Estimate the probability of the `states` at increasing `horizons`, from folded paths.

    In one stratum p(t) = p(0)·Π (I + dA(u)) over the event times u ≤ t (Aalen and Johansen). The strata's
    estimates are averaged by their shares of the cohort. For survival and competing risks, that equals
    weighting by the inverse of each stratum's censoring curve.

    The `runs` give the strata at every horizon. Those of a later run must be unions of the first run's.
    """
    strata = _without_gaps(runs[0].strata)
    parts, influence = _parts(paths, paths.shares, strata, horizons, states, with_influence=with_influence)

    # Only the strata that are merged later need estimating again, and only at the horizons where they are.
    for codes, positions in _mergers(strata, runs[1:]).items():
        subjects = np.flatnonzero(np.isin(strata, codes))
        as_one = _parts(
            paths.of_subjects(subjects),
            paths.shares[subjects],
            np.zeros(len(subjects), np.int64),
            horizons[positions],
            states,
            with_influence=with_influence,
        )
        parts[np.ix_(positions, codes)] = as_one.probability / len(codes)  # Only their total matters.
        if with_influence:
            for position, of_horizon in zip(positions, as_one.influence, strict=True):
                influence[position][:, subjects] = of_horizon

    probability = parts.sum(axis=1)
    if with_influence:
        for estimate in np.ndindex(probability.shape):
            influence[estimate] -= probability[estimate] * paths.shares
    probability[probability < _ROUNDING] = 0
    probability[probability > 1 - _ROUNDING] = 1
    return Occupation(probability, influence)


def _without_gaps(codes: Ints) -> Ints:
    """Number the codes that occur from 0, in their order."""
    occurs = np.bincount(codes) > 0
    return np.asarray(occurs.cumsum() - 1)[codes]


def _mergers(strata: Ints, later_runs: Sequence[StrataRun]) -> dict[tuple[int, ...], list[int]]:
    """Give each set of strata that is later taken as one, with the positions of the horizons where it is."""
    mergers: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for run in later_runs:
        later_code = np.empty(strata.max() + 1, np.int64)
        later_code[strata] = run.strata
        for code in np.flatnonzero(np.bincount(later_code) > 1):
            merged = np.flatnonzero(later_code == code)
            mergers[tuple(merged.tolist())].extend(run.horizons)
    return mergers


def _parts(
    paths: Paths, shares: Floats, strata: Ints, horizons: Ints, states: Ints, *, with_influence: bool
) -> _Parts:
    """Estimate several strata in one pass. Each subject has a share of the whole cohort, and a stratum."""
    n_strata = int(strata.max()) + 1
    at_origin = np.bincount(strata * paths.n_states + paths.initial, shares, n_strata * paths.n_states)
    current = np.asarray(at_origin, float).reshape(n_strata, paths.n_states)

    probability = np.empty((len(horizons), n_strata, paths.n_states))
    influences = np.empty((len(horizons), len(states), len(paths) if with_influence else 0))
    influence = Influence(paths, strata, shares) if with_influence else None
    for transitions in _periods(paths, strata, horizons):
        before, after = _around_events(transitions, current)
        # A cut may be no horizon, or several, if no time of the data lies between them.
        horizons_by_block = [np.flatnonzero(horizons == cut) for cut in transitions.cuts]
        for block, positions in enumerate(horizons_by_block):
            current = after[transitions.block_ends[:, block]]
            probability[positions] = current
        if influence:
            terms = BlockTerms(transitions, before)
            for block, positions in enumerate(horizons_by_block):
                influence.add_block(terms, block)
                for position in positions:
                    influence.write(states, out=influences[position])

    probability[_is_past_follow_up(paths, strata, horizons, probability)] = np.nan
    return _Parts(probability[..., states], influences)


def _periods(paths: Paths, strata: Ints, horizons: Ints) -> Iterator[Transitions]:
    """Split the time up to the last horizon into periods whose steps fit in memory. Usually there is one."""
    most_events = max(_PERIOD_VALUES // paths.n_states**2, 1)
    is_move = (paths.to != STAYS) & (paths.stop <= horizons[-1])
    events = np.append(paths.stop[is_move], np.repeat(horizons, strata.max() + 1))
    ends = horizons[-1:]
    if len(events) > most_events:
        ends = distinct_ticks(np.append(np.sort(events)[most_events::most_events], ends))

    after = int(paths.start.min(initial=horizons[0]))
    remaining = horizons
    for end in ends.tolist():
        cuts = distinct_ticks(np.append(remaining[remaining < end], end))
        yield Transitions(paths, strata, after, cuts)
        after = end
        remaining = remaining[remaining > end]


def _around_events(transitions: Transitions, at_start: Floats) -> tuple[Floats, Floats]:
    """Give p(u−) and p(u), each events × states, from p at the period's start, which is strata × states."""
    products = running_products(transitions.steps, transitions.opens_stratum)
    after = np.einsum("uj,ujk->uk", at_start.take(transitions.stratum, axis=0), products)
    before = np.roll(after, 1, axis=0)
    before[transitions.opens_stratum] = at_start
    return before, after


def _is_past_follow_up(paths: Paths, strata: Ints, horizons: Ints, probability: Floats) -> Bools:
    """Tell where a stratum is no longer followed, although not all of it is absorbed: horizons × strata.

    `probability` is each stratum's part of the estimate: horizons × strata × all states.
    """
    unabsorbed = probability[..., ~paths.absorbing].sum(axis=-1) / probability.sum(axis=-1)
    return np.asarray((horizons[:, None] > paths.last_seen_within(strata)) & (unabsorbed > _ROUNDING))
