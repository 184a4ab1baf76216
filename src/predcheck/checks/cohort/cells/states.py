"""The history's name and number for each predicted state."""

from collections.abc import Sequence

import numpy as np

from predcheck.arrays import STAYS, Ints
from predcheck.data.cohort.history import History
from predcheck.data.cohort.prediction_columns import NUMBERED_STATE, UNNAMED
from predcheck.data.cohort.predictions import Cube
from predcheck.data.cohort.state_codes import code_key
from predcheck.data.cohort.stays import Stays, state_key
from predcheck.errors import InputError
from predcheck.words import listing, nearest

# R's survival calls the unnamed first state (s0), which data.frame turns into X.s0.
_FIRST_STATE = ("(s0)", "x.s0")


def is_state(name: str, history: History) -> bool:
    return state_key(state_named(name, history)) in map(state_key, history.stays.states)


def state_named(name: str, history: History) -> str:
    """The history's own name for a state that is given by its code, as pstate2, or as (s0)."""
    stays, key = history.stays, state_key(name)
    known = {state_key(state): state for state in stays.states}
    if key in known:
        return name
    if key in _FIRST_STATE:
        first_states = np.unique(stays.state[np.diff(stays.subject, prepend=-1) > 0])
        return stays.states[int(first_states[0])] if len(first_states) == 1 else name
    if key == "eventfree":
        return known.get("(s0)", name)
    code = found[1] if (found := NUMBERED_STATE.fullmatch(name)) else name
    renamed = {code_key(code): state for code, state in history.layout.states.items()}
    return known.get(state_key(renamed.get(code_key(code), code)), name)


def predicted_states(cube: Cube, history: History, source: str) -> list[str]:
    """Predictions that name no state are the risk of a survival model's one event."""
    stays = history.stays
    if cube.states != [UNNAMED]:
        return [state_named(name, history) for name in cube.states]
    ends = [name for name, absorbing in zip(stays.states, stays.absorbing, strict=True) if absorbing]
    if len(stays.states) != 2 or len(ends) != 1:
        raise InputError(
            f"{source} does not say which of {listing(stays.states)} it predicts. State it with states=."
        )
    return ends


def sums_to_one(cube: Cube) -> bool:
    totals = cube.values[0, :, :, :100].sum(axis=1)
    totals = totals[~np.isnan(totals)]
    return len(cube.states) > 1 and len(totals) > 0 and np.allclose(totals, 1, atol=1e-3)


def state_codes(names: Sequence[str], wanted: Sequence[int], cube: Cube, stays: Stays, source: str) -> Ints:
    """In the history's numbering; states that nobody entered come after its own."""
    known, keys = [state_key(name) for name in stays.states], [state_key(name) for name in names]
    if len(set(keys)) < len(keys):
        raise InputError(f"{source} spells one state in two ways among {listing(names)}.")
    unknown = [key for key in keys if key not in known]
    doubtful = [names[i] for i in wanted if keys[i] in unknown]
    # A destination is rightly absent from the history if there is no event at all, or if every state of the
    # history is predicted, so that it can be a misspelling of none.
    if doubtful and not set(known) <= set(keys) and ((stays.to != STAYS).any() or sums_to_one(cube)):
        raise InputError(
            f"{source} has the state {doubtful[0]!r}, and the history does not. "
            f"{nearest(doubtful[0], stays.states)} Use the same names in both, name the history's codes "
            "with History(states=..., initial=...), or choose the other states with states=."
        )
    return np.array([[*known, *unknown].index(key) for key in keys])
