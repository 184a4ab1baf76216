"""Event histories in the layouts that people keep them, as rows of one kind."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from predcheck.arrays import STAYS, Floats, Ints
from predcheck.data.cohort.dates import elapsed, holds_dates
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.state_codes import Codes, StateCodes, is_cdisc_flag
from predcheck.data.cohort.stays import Rows, Stays, checked_stays
from predcheck.data.tables.conditions import Condition
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.keywords import LevelsLike, NamesLike, stated_options, with_options
from predcheck.words import label

USUAL_NAMES = {
    "id": ("id", "subject", "usubjid"),
    "start": ("start", "tstart"),
    "stop": ("stop", "tstop"),
    "from_state": ("from", "istate"),
    "to_state": ("to",),
    "time": ("time",),
    "status": ("status", "event", "CNSR"),
}
_CODED = ("id", "from_state", "to_state", "status")


def _option(role: str) -> str:
    return f"History({role}=...) or --history-{role.replace('_', '-')}"


class History:
    """Event histories: stays, one row a subject, survival's (tstart, tstop, event) or mstate's long rows."""

    @with_options(HistoryLayout)
    def __init__(
        self,
        table: TableLike,
        *,
        id: str | None = None,
        start: str | None = None,
        stop: str | None = None,
        from_state: str | None = None,
        to_state: str | None = None,
        time: str | None = None,
        status: str | None = None,
        censored: LevelsLike = (),
        states: Mapping[Any, str] | NamesLike = (),
        initial: str = "Event-free",
        absorbing: LevelsLike = (),
        origin_date: str | None = None,
        unit: Literal["hours", "days", "weeks", "months", "years"] | None = None,
        date_format: str | None = None,
    ) -> None:
        """
        Parameters
        ----------
        table : frame or path
            Its layout is recognised from the columns, whose usual names are in brackets below.
        """
        self.table = as_table(table, "history")
        check_limit("rows of a history", self.table.n_rows, self.table.name)
        self.layout = stated_options(HistoryLayout, locals())
        self.whole = self
        """The history that this one is a part or a resample of."""

    def __deepcopy__(self, memo: object) -> "History":
        return self

    def _meaning(self, name: str) -> pd.Series:
        column = self.table.column(name)
        return (column == 0).astype(int) if is_cdisc_flag(name) else column

    def _find(self, role: str) -> str | None:
        if stated := getattr(self.layout, role):
            return self.table.require(stated, role)
        usual = USUAL_NAMES[role]
        if role == "time" and self.table.find("CNSR"):
            usual = (*usual, "AVAL")
        return self.table.one_of(usual, _option(role), role in _CODED, self._meaning)

    def _need(self, role: str) -> str:
        return self._find(role) or self.table.require(
            USUAL_NAMES[role][0], role, f"Name it with {_option(role)}."
        )

    @cached_property
    def id_column(self) -> str | None:
        return self._find("id")

    @cached_property
    def ids(self) -> pd.Series:
        """Of each row. Without an id column, the rows are numbered from 1."""
        if self.id_column:
            return self.table.column(self.id_column)
        return pd.Series(np.arange(1, len(self.table) + 1))

    @property
    def has_stays(self) -> bool:
        """Whether a subject may have several rows."""
        return not self.layout.time and self._find("stop") is not None

    @cached_property
    def stays(self) -> Stays:
        rows, description = self._rows()
        return checked_stays(rows, self.table.name, description, self.layout.absorbing)

    @cached_property
    def rows_by_subject(self) -> list[Ints]:
        """The table's rows for each of `stays.ids`."""
        subject = self.stays.ids.get_indexer(self.ids)
        return np.split(np.argsort(subject, kind="stable"), np.bincount(subject).cumsum()[:-1])

    def with_table(self, table: Table) -> "History":
        """Other rows in the same layout, which need not have every stated code."""
        history = History(table)
        history.layout, history.whole = self.layout, self.whole
        return history

    def readable_part(self, conditions: Iterable[Condition]) -> tuple["History", list[tuple[str, int]]]:
        """The history or, where its faults lie in rows that the filter removes, the rest of it.

        Also gives the subjects that each condition removed in that case.
        """
        try:
            self.stays  # noqa: B018
        except InputError:
            row_filter = Filter(tuple(conditions)).within(self.table)
            if self.has_stays:  # A value that changes counts at the origin, which takes the stays to find.
                row_filter = row_filter.on_columns(
                    lambda name: self.table.column(name).groupby(self.ids.array).nunique().max() <= 1
                )
            if not row_filter:
                raise
        else:
            return self, []
        filtered = row_filter.apply(self.table.column, np.ones(len(self.table), bool), self.table.notation)
        kept, exclusions = filtered.passes, filtered.subjects_removed(self.ids)
        if not kept.any():
            raise InputError(f"The filter leaves no row of {self.table.name}.")
        part = self.with_table(self.table.subset(kept, "filtered"))
        part.ids = self.ids[kept]
        return part, exclusions

    def _times(self, *names: str) -> list[Floats]:
        layout = self.layout
        if layout.origin_date and layout.unit:
            return elapsed(self.table, list(names), layout.origin_date, layout.unit, layout.date_format)
        for name in names:
            if holds_dates(self.table.column(name)):
                raise InputError(f"{self.table.where(name)} holds dates. State origin_date and unit.")
        return [self.table.complete_numbers(name, "time") for name in names]

    def _follow_up(self) -> tuple[Floats, Floats]:
        """The start and end of each subject's one row. Without a start, all are followed from time 0."""
        table, time, start = self.table, self._need("time"), self._find("start")
        # A calendar date beside a duration is on another clock, and says nothing of late entry.
        if start and (
            self.layout.start or holds_dates(table.column(start)) == holds_dates(table.column(time))
        ):
            first, last = self._times(start, time)
            return first, last
        (last,) = self._times(time)
        entry = table.find("entry")
        if entry and not (self.layout.origin_date or holds_dates(table.column(entry))):
            first = table.numbers_or_missing(entry)
            if (first > 0).any() and (first <= last).all():
                raise InputError(
                    f"{table.where(entry)} may mark late entry, which would change who is at risk. If it "
                    f"does, state start={entry!r}; otherwise rename it."
                )
        return np.zeros(len(last)), last

    def _rows(self) -> tuple[Rows, str]:
        table, layout = self.table, self.layout
        if self.has_stays:
            self._need("id")
            start, stop = self._times(self._need("start"), self._need("stop"))
        else:
            start, stop = self._follow_up()
        table.refuse_rows(self.ids.isna().to_numpy(), self.id_column or "id", "is empty")
        from_column = self._find("from_state")
        if not (self.has_stays or layout.from_state) and from_column and from_column.lower() == "from":
            from_column = from_column if table.find("to") else None  # Alone, it may well be a place.
        to_column = self._find("to_state") if from_column or layout.to_state else None
        if from_column and not to_column and not self._find("status"):
            self._need("to_state")
        ends = Codes.of(table, to_column or self._need("status"))
        starts = Codes.of(table, from_column) if from_column else None
        every_code = {
            "" if pd.isna(code) else label(code)
            for name in filter(None, (from_column, ends.name))
            for code in self.whole.table.column(name).unique().tolist()
        }
        lists_moves = bool(to_column) and bool(
            layout.status or (table.find("status") and table.find("Tstart"))
        )
        if lists_moves and set(layout.censored) & {"0", "1"}:  # The code is then one of the status.
            layout = layout.model_copy(update={"censored": ()})
        states = StateCodes(table, layout, every_code)
        kept: Ints = np.arange(len(table))
        state = initial = None
        if starts:
            layout.refuse_stated(["initial"], f"where the column {from_column} gives the first state")
            state = states.from_states(starts)
        if not to_column:
            to = states.outcomes(ends)
            description = "(tstart, tstop, event) rows" if self.has_stays else "one row a subject"
        else:
            to, description = states.next_states(ends, starts.spelt if starts else ()), "stays"
            if lists_moves:
                kept, to = self._moves_taken(start, stop, state, to)
                description = "mstate's long format"
            else:
                self._refuse_unused_status(to)
        if state is None:
            initial = states.number(layout.initial)
        else:
            state = state[kept]
        ids = self.ids.take(kept)
        is_one_row_each = not self.has_stays and not (to_column and start.any())
        return Rows(
            kept, ids, start[kept], stop[kept], state, to[kept], states.names, initial, is_one_row_each
        ), description

    def _refuse_unused_status(self, to: Ints) -> None:
        table = self.table
        if (
            table.find("status")
            and (to != STAYS).all()
            and set(Codes.of(table, "status").spelt) == {"0", "1"}
        ):
            raise InputError(
                f"{table.name} has a next state in every row, and also a 0/1 status. If 0 means that the "
                "move was not made, state status='status'; otherwise rename that column."
            )

    def _moves_taken(self, start: Floats, stop: Floats, state: Ints | None, to: Ints) -> tuple[Ints, Ints]:
        """mstate has a row for each possible move; keep the one taken, or any if none was."""
        name = self._need("status")
        status = self.table.complete_numbers(name, "status")
        if "1" in self.layout.censored or (is_cdisc_flag(name) and "0" not in self.layout.censored):
            status = (status == 0).astype(float)
        self.table.refuse_rows(~np.isin(status, (0, 1)), name, "is not 0 or 1")
        keys = pd.DataFrame(
            {"id": self.ids.array, "start": start, "stop": stop, "state": 0 if state is None else state}
        )
        stay = keys.groupby(list(keys), sort=False, observed=True).ngroup().to_numpy()
        taken = np.bincount(stay, status)
        self.table.refuse_rows(taken[stay] > 1, name, "is one of two moves out of the same stay")
        kept = np.unique(stay, return_index=True)[1]
        kept[stay[status == 1]] = np.flatnonzero(status == 1)
        return kept, np.where(status == 1, to, STAYS)


HistoryLike = TableLike | History


def as_history(history: HistoryLike) -> History:
    return history if isinstance(history, History) else History(history)
