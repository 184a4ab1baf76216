"""The history's name and number for each predicted state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from predcheck.arrays import STAYS, Ints
from predcheck.data.cohort.cube import Cube
from predcheck.data.cohort.history import History
from predcheck.data.cohort.prediction_columns import NUMBERED_STATE, UNNAMED
from predcheck.data.cohort.state_codes import code_key
from predcheck.data.cohort.state_names import state_key
from predcheck.data.cohort.stays import Stays
from predcheck.errors import InputError
from predcheck.words import listing, nearest

_UNNAMED_FIRST_STATE = ("(s0)", "x.s0")
"""R's survival calls the unnamed first state (s0), which data.frame turns into X.s0."""
_SAMPLE_SUBJECTS = 100
"""Whether the states sum to 1 shows in this many subjects."""
_SUM_ROUNDING = 1e-3


@dataclass(frozen=True)
class PredictedStates:
    """All the states of one set of predictions, in its own order."""

    names: list[str]
    codes: Ints
    """In the history's numbering. States that nobody entered come after the history's own."""
    chosen: list[int]
    """The positions of those that are checked, in the order in which results list them."""
    covers_history: bool
    """Whether every state of the history is among them."""


def first_stays(stays: Stays) -> Ints:
    """Give the position of each subject's first stay."""
    return np.flatnonzero(np.diff(stays.subject, prepend=-1))


def is_state(name: str, history: History) -> bool:
    """Tell whether a name, in any of its spellings, is that of a state in the history."""
    keys = [state_key(state) for state in history.stays.states]
    return state_key(state_named(name, history)) in keys


def state_named(name: str, history: History) -> str:
    """Give the history's name for a state that is given by its code, as pstate2 or as (s0).

    Any other name comes back as it is.
    """
    stays = history.stays
    name_by_key = {state_key(state): state for state in stays.states}
    key = state_key(name)
    if key in name_by_key:
        return name
    if key in _UNNAMED_FIRST_STATE:
        first_states = np.unique(stays.state[first_stays(stays)])
        return stays.states[int(first_states[0])] if len(first_states) == 1 else name
    if key == "eventfree":
        return name_by_key.get("(s0)", name)
    numbered = NUMBERED_STATE.fullmatch(name)
    code = numbered[1] if numbered else name
    name_by_code = {code_key(stated_code): state for stated_code, state in history.layout.states.items()}
    spelling = name_by_code.get(code_key(code), code)
    return name_by_key.get(state_key(spelling), name)


def sums_to_one(cube: Cube) -> bool:
    """Tell whether there are several states, whose predictions sum to 1 under the first model."""
    totals = cube.values[0, :, :, :_SAMPLE_SUBJECTS].sum(axis=1)
    totals = totals[~np.isnan(totals)]
    return len(cube.states) > 1 and len(totals) > 0 and np.allclose(totals, 1, atol=_SUM_ROUNDING)


def match_states(cube: Cube, history: History, stated: Sequence[str], source: str) -> PredictedStates:
    """Find the predicted states in the history, and choose those `stated`, or else all."""
    stays = history.stays
    names = _names(cube, history, source)
    chosen = _chosen(names, stated, history, source)
    keys = [state_key(name) for name in names]
    if len(set(keys)) < len(keys):
        raise InputError(f"{source} spells one state in two ways among {listing(names)}.")

    history_keys = [state_key(name) for name in stays.states]
    covers_history = set(history_keys) <= set(keys)
    unknown = [names[position] for position in chosen if keys[position] not in history_keys]
    # A destination is rightly absent from the history if there is no event at all, or if every state of the
    # history is predicted, so that it can be a misspelling of none.
    if unknown and not covers_history and ((stays.to != STAYS).any() or sums_to_one(cube)):
        raise InputError(
            f"{source} has the state {unknown[0]!r}, and the history does not. "
            f"{nearest(unknown[0], stays.states)} Use the same names in both, name the history's codes "
            "with History(states=..., initial=...), or choose the other states with states=."
        )

    all_keys = history_keys + [key for key in keys if key not in history_keys]
    codes = np.array([all_keys.index(key) for key in keys])
    # Results list the commonest starting state first and the absorbing states last, and otherwise go by name.
    n_starting = np.bincount(stays.state[first_stays(stays)], minlength=len(all_keys))[codes]
    is_absorbing = np.append(stays.absorbing, np.ones(len(names), bool))[codes]
    chosen.sort(key=lambda position: (-n_starting[position], is_absorbing[position], keys[position]))
    return PredictedStates(names, codes, chosen, covers_history)


def _names(cube: Cube, history: History, source: str) -> list[str]:
    """Name the predicted states. Predictions that name none are the risk of a survival model's one event."""
    if cube.states != [UNNAMED]:
        return [state_named(name, history) for name in cube.states]
    stays = history.stays
    absorbing = [stays.states[code] for code in np.flatnonzero(stays.absorbing)]
    if len(stays.states) != 2 or len(absorbing) != 1:
        raise InputError(
            f"{source} does not say which of {listing(stays.states)} it predicts. State it with states=."
        )
    return absorbing


def _chosen(names: list[str], stated: Sequence[str], history: History, source: str) -> list[int]:
    """Give the positions of the stated names among the predicted ones, or all if none is stated."""
    if not stated:
        return list(range(len(names)))
    keys = [state_key(name) for name in names]
    stated_by_key = {state_key(state_named(name, history)): name for name in stated}
    for key, name in stated_by_key.items():
        if key not in keys:
            raise InputError(f"{source} does not predict the state {name!r}. {nearest(name, names)}")
    return [position for position, key in enumerate(keys) if key in stated_by_key]
