"""Stays in order and on an exact clock, refused unless each subject's make one unbroken path.

A stay is a span of time that one subject spends in one state.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predcheck.arrays import STAYS, Bools, Ints
from predcheck.data.cohort.clock import Clock, on_clock
from predcheck.data.cohort.history_rows import HistoryRows
from predcheck.data.cohort.state_names import find_state
from predcheck.data.cohort.stay_order import ending_states, order_of_stays
from predcheck.data.tables.subjects import some_subjects
from predcheck.errors import InputError, check_limit
from predcheck.words import listing


@dataclass(frozen=True)
class Stays:
    """A checked history. The arrays from `table_row` on have one entry a stay, by subject and time."""

    description: str
    """The layout that was recognised, in words."""
    ids: pd.Index
    """Of each subject, in the order in which they first come."""
    states: list[str]
    absorbing: Bools
    """Of each state."""
    clock: Clock
    table_row: Ints
    subject: Ints
    start: Ints
    """In ticks, as is `stop`."""
    stop: Ints
    state: Ints
    to: Ints
    """The next state, or STAYS."""


def checked_stays(rows: HistoryRows, table_name: str, stated_absorbing: Sequence[str]) -> Stays:
    """Sort and check the rows of a history."""
    check_limit("states", len(rows.states), table_name)
    subject, ids = pd.factorize(rows.ids)
    clock, start, stop = on_clock(rows.start, rows.stop)
    order = order_of_stays(subject=subject, start=start, stop=stop, state=rows.state, to=rows.to)
    subject = subject[order]
    start = start[order]
    stop = stop[order]
    to = rows.to[order]
    is_first = np.diff(subject, prepend=-1) != 0
    if rows.state is None:
        assert rows.initial is not None
        state = _states_after_events(to, is_first, rows.initial)
    else:
        state = rows.state[order]

    # A state is absorbing if no time is spent in it and no move leaves it.
    is_absorbing = np.ones(len(rows.states), bool)
    is_absorbing[state[(stop > start) | (to != STAYS)]] = False
    stays = Stays(
        description=rows.description,
        ids=pd.Index(ids),
        states=rows.states,
        absorbing=is_absorbing,
        clock=clock,
        table_row=rows.table_row[order],
        subject=subject,
        start=start,
        stop=stop,
        state=state,
        to=to,
    )
    _refuse(stays, stop < start, table_name, "a time before its start. Correct the times")
    if rows.is_one_row_each:
        second_row = "more than one row. Keep one with a filter, or give start and stop times"
        _refuse(stays, ~is_first, table_name, second_row)
    _refuse_broken_paths(stays, is_first, table_name)
    return _without_time_in_absorbing(stays, stated_absorbing, is_first, table_name)


def _states_after_events(to: Ints, is_first: Bools, initial: int) -> Ints:
    """The state of each sorted stay: where its subject's last event led, or else the initial one."""
    entered = np.where(is_first, initial, np.roll(to, 1))
    latest_entry = np.maximum.accumulate(np.where(entered != STAYS, np.arange(len(to)), 0))
    return entered[latest_entry]


def _refuse(stays: Stays, bad: Bools, table_name: str, problem: str) -> None:
    """Name the subjects of the bad stays, if any. `problem` completes "2 subjects with ..."."""
    if bad.any():
        raise InputError(f"{table_name}: {some_subjects(stays.ids[stays.subject[bad]])} with {problem}.")


def _refuse_broken_paths(stays: Stays, is_first: Bools, table_name: str) -> None:
    """Each later stay of a subject must start when and where the one before it ended."""
    is_later = ~is_first
    previous_stop = np.roll(stays.stop, 1)
    overlap = "stays that overlap. Each must start when the last one stopped"
    _refuse(stays, is_later & (stays.start < previous_stop), table_name, overlap)
    gap = "a gap between stays. Fill it, or censor the subject at the gap"
    _refuse(stays, is_later & (stays.start > previous_stop), table_name, gap)

    previous_ending = np.roll(ending_states(stays.state, stays.to), 1)
    wrong_state = (
        "a stay that starts in another state than the last one ended in. Correct from or to, "
        f"in which the states are {listing(stays.states)}"
    )
    _refuse(stays, is_later & (stays.state != previous_ending), table_name, wrong_state)


def _without_time_in_absorbing(
    stays: Stays, stated: Sequence[str], is_first: Bools, table_name: str
) -> Stays:
    """Add the absorbing states that the user has stated, and drop the stays after absorption."""
    is_absorbing = stays.absorbing.copy()
    for name in stated:
        is_absorbing[find_state(name, stays.states, "absorbing")] = True
    is_absorbed = is_absorbing[stays.state]
    moves_on = (stays.to != STAYS) & (stays.to != stays.state)
    _refuse(stays, is_absorbed & moves_on, table_name, "a move out of an absorbing state")
    kept = is_first | ~is_absorbed
    return replace(
        stays,
        absorbing=is_absorbing,
        table_row=stays.table_row[kept],
        subject=stays.subject[kept],
        start=stays.start[kept],
        stop=stays.stop[kept],
        state=stays.state[kept],
        to=stays.to[kept],
    )
