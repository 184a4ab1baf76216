"""Stays in order and on an exact clock, refused unless each subject's make one unbroken path."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import STAYS, Bools, Floats, Ints
from predcheck.errors import InputError, check_limit
from predcheck.words import count, listing, nearest

# Times this close, relative to their usual size, are one time. R's survival uses the same tolerance.
_NOISE = 1.5e-8
TICKS = 4
"""Ticks between two times in the data, which leaves room for "just after" and "between"."""


def state_key(name: str) -> str:
    """EventFree, event-free and Event free are one state; ER+ and ER- are two."""
    plain = unicodedata.normalize("NFKC", name).casefold().strip().rstrip(".,;")
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)", "", plain)


def find_state(name: str, states: Sequence[str], role: str) -> int:
    keys = [state_key(state) for state in states]
    if state_key(name) not in keys:
        raise InputError(f"{role} is {name!r}, which is not a state in the history. {nearest(name, states)}")
    return keys.index(state_key(name))


def some_subjects(ids: pd.Index | pd.Series) -> str:
    distinct = ids.unique()
    return f"{count(len(distinct), 'subject')} ({listing(distinct[:5])}{', ...' * (len(distinct) > 5)})"


@dataclass(frozen=True)
class Rows:
    table_row: Ints
    ids: pd.Series
    start: Floats
    stop: Floats
    state: Ints | None
    """None where a row's state is wherever the last event led."""
    to: Ints
    states: list[str]
    initial: int | None
    is_one_row_each: bool


@dataclass(frozen=True)
class Clock:
    times: Floats
    tolerance: float

    def ticks(self, times: Floats) -> Ints:
        reached = np.searchsorted(self.times, times + self.tolerance, side="right") - 1
        is_on_time = (reached >= 0) & (np.abs(self.times[reached] - times) <= self.tolerance)
        return TICKS * (reached + 1) + np.where(is_on_time, 0, TICKS // 2)


@dataclass(frozen=True)
class Stays:
    description: str
    ids: pd.Index
    states: list[str]
    absorbing: Bools
    clock: Clock
    table_row: Ints
    subject: Ints
    start: Ints
    stop: Ints
    state: Ints
    to: Ints


def _on_clock(start: Floats, stop: Floats) -> tuple[Clock, Ints, Ints]:
    same_start = start.min() == start.max()
    values, position = np.unique(
        np.concatenate([start[:1] if same_start else start, stop]), return_inverse=True
    )
    tolerance = _NOISE * min(
        float(np.abs(values).mean()), max(float(np.ptp(values)), 1e-6 * float(np.abs(values).max()))
    )
    opens = np.diff(values, prepend=-np.inf) > tolerance
    ticks = (TICKS * np.cumsum(opens))[position]
    return (
        Clock(values[opens], tolerance),
        np.broadcast_to(ticks[: -len(stop)], len(stop)),
        ticks[-len(stop) :],
    )


def _in_order(subject: Ints, start: Ints, stop: Ints) -> Ints:
    step = np.diff(subject)
    if ((step > 0) | ((step == 0) & (start[1:] >= stop[:-1]))).all():
        return np.arange(len(subject))
    return np.lexsort((stop, start, subject))


def _link_chains(order: Ints, subject: Ints, start: Ints, stop: Ints, state: Ints, to: Ints) -> None:
    """Times cannot order the stays of one same-day chain, so follow their states."""
    instant = (start == stop)[order]
    goes_on = instant[1:] & instant[:-1] & (np.diff(subject[order]) == 0) & (np.diff(start[order]) == 0)
    bounds = np.flatnonzero(np.diff(goes_on, prepend=False, append=False))
    for first, last in zip(bounds[::2].tolist(), bounds[1::2].tolist(), strict=True):
        rows = order[first : last + 1].tolist()
        reached = {row: state[row] if to[row] == STAYS else to[row] for row in rows}
        if first and subject[order[first - 1]] == subject[rows[0]]:
            previous = order[first - 1]
            begin = state[previous] if to[previous] == STAYS else to[previous]
        else:
            sources, ends = [state[row] for row in rows], list(reached.values())
            begin = max(sources, key=lambda source: sources.count(source) - ends.count(source))
        # Hierholzer's walk uses every stay once, also where the chain revisits a state.
        trail, walk = [], [(begin, -1)]
        while walk:
            row = next((row for row in rows if state[row] == walk[-1][0]), None)
            if row is None:
                trail.append(walk.pop()[1])
            else:
                rows.remove(row)
                walk.append((reached[row], row))
        order[first : last + 1] = [*trail[-2::-1], *rows]


def checked_stays(rows: Rows, source: str, description: str, absorbing: Sequence[str]) -> Stays:
    check_limit("states", len(rows.states), source)
    subject, ids = pd.factorize(rows.ids)
    clock, start, stop = _on_clock(rows.start, rows.stop)
    order = _in_order(subject, start, stop)
    if rows.state is not None:
        _link_chains(order, subject, start, stop, rows.state, rows.to)
    subject, start, stop, to = subject[order], start[order], stop[order], rows.to[order]
    follows = np.diff(subject, prepend=-1) == 0
    if rows.state is None:
        entered = np.where(follows, np.roll(to, 1), int(rows.initial or 0))
        state = entered[np.maximum.accumulate(np.where(entered != STAYS, np.arange(len(to)), 0))]
    else:
        state = rows.state[order]

    def refuse(bad: Bools, problem: str) -> None:
        if bad.any():
            raise InputError(f"{source}: {some_subjects(ids[subject[bad]])} with {problem}.")

    refuse(stop < start, "a time before its start. Correct the times")
    if rows.is_one_row_each:
        refuse(follows, "more than one row. Keep one with a filter, or give start and stop times")
    refuse(
        follows & (start < np.roll(stop, 1)), "stays that overlap. Each must start when the last one stopped"
    )
    refuse(
        follows & (start > np.roll(stop, 1)), "a gap between stays. Fill it, or censor the subject at the gap"
    )
    refuse(
        follows & (state != np.roll(np.where(to == STAYS, state, to), 1)),
        "a stay that starts in another state than the last one ended in. Correct from or to, "
        f"in which the states are {listing(rows.states)}",
    )
    is_absorbing = np.bincount(state[(stop > start) | (to != STAYS)], minlength=len(rows.states)) == 0
    is_absorbing[[find_state(name, rows.states, "absorbing") for name in absorbing]] = True
    refuse(is_absorbing[state] & (to != STAYS) & (to != state), "a move out of an absorbing state")
    columns = [rows.table_row[order], subject, start, stop, state, to]
    live = ~is_absorbing[state] | ~follows
    return Stays(
        description, pd.Index(ids), rows.states, is_absorbing, clock, *(column[live] for column in columns)
    )
