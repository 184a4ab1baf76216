"""The layouts in which people keep event histories, as rows of one kind.

one row a subject       time, status
(tstart, tstop, event)  start, stop, status
stays                   start, stop, from, to
mstate's long format    start, stop, from, to, status, with a row for each possible move
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predcheck.arrays import STAYS, Floats, Ints
from predcheck.data.cohort.dates import elapsed, holds_dates
from predcheck.data.cohort.history_columns import HistoryColumns
from predcheck.data.cohort.state_codes import Codes, StateCodes
from predcheck.data.tables.names import is_cdisc_flag
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import label


@dataclass(frozen=True, kw_only=True)
class HistoryRows:
    """One entry for each stay, in the order of the table and not yet checked."""

    description: str
    """The layout that was recognised, in words."""
    table_row: Ints
    ids: pd.Series
    start: Floats
    stop: Floats
    state: Ints | None
    """None where a row's state is wherever the last event led."""
    to: Ints
    """The next state, or STAYS."""
    states: list[str]
    """The names of the states, by their numbers."""
    initial: int | None
    """The state in which every subject starts, where `state` is None."""
    is_one_row_each: bool


def read_rows(columns: HistoryColumns, ids: pd.Series, whole_table: Table) -> HistoryRows:
    """Recognise the layout and read it. `whole_table` has the codes of rows that a filter has removed."""
    table = columns.table
    has_stays = columns.has_stays
    if has_stays:
        columns.require("id")
        start, stop = _times(columns, columns.require("start"), columns.require("stop"))
    else:
        start, stop = _follow_up(columns)
    table.refuse_rows(ids.isna().to_numpy(), str(ids.name or "id"), "is empty")

    from_column, to_column = _state_columns(columns)
    end_codes = Codes.of(table, to_column or columns.require("status"))
    from_codes = Codes.of(table, from_column) if from_column else None
    is_mstate = bool(to_column) and _has_status_of_moves(columns)
    layout = columns.layout
    if is_mstate and set(layout.censored) & {"0", "1"}:  # The code is then one of the status, not a state.
        layout = layout.model_copy(update={"censored": ()})
    states = StateCodes(table, layout, _every_code(whole_table, from_column, end_codes.name))

    # States are numbered as they are met, so the order of these steps is that of the states.
    state = None
    if from_codes:
        layout.refuse_stated(["initial"], f"where the column {from_column} gives the first state")
        state = states.from_states(from_codes)
    if to_column:
        to = states.next_states(end_codes, from_codes.spelt if from_codes else ())
        description = "stays"
    else:
        to = states.outcomes(end_codes)
        description = "(tstart, tstop, event) rows" if has_stays else "one row a subject"
    initial = states.number(layout.initial) if state is None else None

    rows = HistoryRows(
        description=description,
        table_row=np.arange(len(table)),
        ids=ids,
        start=start,
        stop=stop,
        state=state,
        to=to,
        states=states.names,
        initial=initial,
        is_one_row_each=not has_stays and not (to_column and start.any()),
    )
    if is_mstate:
        return _moves_taken(rows, columns)
    if to_column:
        _refuse_unused_status(table, to)
    return rows


def _times(columns: HistoryColumns, *names: str) -> list[Floats]:
    """Some columns of times, which are converted if they are dates."""
    table = columns.table
    layout = columns.layout
    if layout.origin_date and layout.unit:
        return elapsed(
            table, names, origin=layout.origin_date, unit=layout.unit, date_format=layout.date_format
        )
    for name in names:
        if holds_dates(table.column(name)):
            raise InputError(f"{table.where(name)} holds dates. State origin_date and unit.")
    return [table.complete_numbers(name, "time") for name in names]


def _follow_up(columns: HistoryColumns) -> list[Floats]:
    """The start and the stop of each subject's one row. Without a start, all are followed from time 0."""
    table = columns.table
    time_column = columns.require("time")
    start_column = columns.find("start")
    if start_column:
        # A calendar date beside a duration is on another clock, and says nothing of late entry.
        is_on_same_clock = holds_dates(table.column(start_column)) == holds_dates(table.column(time_column))
        if columns.layout.start or is_on_same_clock:
            return _times(columns, start_column, time_column)
    (stop,) = _times(columns, time_column)
    _refuse_possible_late_entry(columns, stop)
    return [np.zeros(len(stop)), stop]


def _refuse_possible_late_entry(columns: HistoryColumns, stop: Floats) -> None:
    """A column named entry may hold the start of follow-up, or something else, such as an age."""
    table = columns.table
    name = table.find("entry")
    if not name or columns.layout.origin_date or holds_dates(table.column(name)):
        return
    entry = table.numbers_or_missing(name)
    if (entry > 0).any() and (entry <= stop).all():
        raise InputError(
            f"{table.where(name)} may mark late entry, which would change who is at risk. If it "
            f"does, state start={name!r}; otherwise rename it."
        )


def _state_columns(columns: HistoryColumns) -> tuple[str | None, str | None]:
    """The columns of each row's state and of its next state, where there are such."""
    layout = columns.layout
    from_column = columns.find("from_state")
    is_unstated_from = from_column is not None and from_column.lower() == "from" and not layout.from_state
    if is_unstated_from and not columns.has_stays and not columns.table.find("to"):
        from_column = None  # Alone, it may well be a place.
    if not from_column and not layout.to_state:
        return None, None
    if not columns.find("to_state") and columns.find("status"):
        return from_column, None
    return from_column, columns.require("to_state")


def _has_status_of_moves(columns: HistoryColumns) -> bool:
    """Whether a status beside the next state says if the move was made, as in mstate's tables."""
    return bool(columns.layout.status or (columns.table.find("status") and columns.table.find("Tstart")))


def _every_code(table: Table, *names: str | None) -> set[str]:
    """The distinct values of some columns, as text."""
    codes = set()
    for name in names:
        if name:
            for code in table.column(name).unique().tolist():
                codes.add("" if pd.isna(code) else label(code))
    return codes


def _refuse_unused_status(table: Table, to: Ints) -> None:
    """Where no stay is censored, a 0/1 status probably says which moves were made."""
    if not table.find("status") or (to == STAYS).any():
        return
    if set(Codes.of(table, "status").spelt) == {"0", "1"}:
        raise InputError(
            f"{table.name} has a next state in every row, and also a 0/1 status. If 0 means that the "
            "move was not made, state status='status'; otherwise rename that column."
        )


def _moves_taken(moves: HistoryRows, columns: HistoryColumns) -> HistoryRows:
    """mstate has a row for each possible move of a stay. Keep the one taken, or the first if none was."""
    table = columns.table
    censored = columns.layout.censored
    name = columns.require("status")
    status = table.complete_numbers(name, "status")
    if "1" in censored or (is_cdisc_flag(name) and "0" not in censored):
        status = (status == 0).astype(float)
    table.refuse_rows(~np.isin(status, (0, 1)), name, "is not 0 or 1")
    is_taken = status == 1

    identifiers = pd.DataFrame({"id": moves.ids.array, "start": moves.start, "stop": moves.stop})
    if moves.state is not None:
        identifiers["state"] = moves.state
    stay = identifiers.groupby(list(identifiers.columns), sort=False, observed=True).ngroup().to_numpy()
    n_taken = np.bincount(stay, weights=status)
    table.refuse_rows(n_taken[stay] > 1, name, "is one of two moves out of the same stay")
    _, kept = np.unique(stay, return_index=True)
    kept[stay[is_taken]] = np.flatnonzero(is_taken)
    return replace(
        moves,
        description="mstate's long format",
        table_row=kept,
        ids=moves.ids.take(kept),
        start=moves.start[kept],
        stop=moves.stop[kept],
        state=None if moves.state is None else moves.state[kept],
        to=np.where(is_taken, moves.to, STAYS)[kept],
    )
