"""An event history as the user holds it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.cohort.history_columns import HistoryColumns
from predcheck.data.cohort.history_layout import HistoryLayout
from predcheck.data.cohort.history_rows import read_rows
from predcheck.data.cohort.stays import Stays, checked_stays
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.keywords import LevelsLike, stated_options, with_options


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
        states: Mapping[Any, str | float] | LevelsLike = (),
        initial: str | int = "Event-free",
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
        """plotnine copies its parameters several times a plot, which a large history cannot afford."""
        return self

    @property
    def _columns(self) -> HistoryColumns:
        return HistoryColumns(self.table, self.layout)

    @cached_property
    def id_column(self) -> str | None:
        return self._columns.find("id")

    @cached_property
    def ids(self) -> pd.Series:
        """The id of each row. Without an id column, the rows are numbered from 1."""
        if self.id_column:
            return self.table.column(self.id_column)
        return pd.Series(np.arange(1, len(self.table) + 1))

    @cached_property
    def stays(self) -> Stays:
        """The history in the one form that the checks use. Its faults are refused here."""
        rows = read_rows(self._columns, self.ids, self.whole.table)
        return checked_stays(rows, self.table.name, self.layout.absorbing)

    @cached_property
    def rows_by_subject(self) -> list[Ints]:
        """The table's rows for each of `stays.ids`."""
        subject = self.stays.ids.get_indexer(pd.Index(self.ids))
        ends = np.bincount(subject).cumsum()
        return np.split(np.argsort(subject, kind="stable"), ends[:-1])

    def with_table(self, table: Table) -> "History":
        """Other rows in the same layout, which need not have every stated code."""
        history = History(table)
        history.layout = self.layout
        history.whole = self.whole
        return history

    def readable_part(self, subject_filter: Filter) -> tuple["History", list[tuple[str, int]]]:
        """The history or, where its faults lie in rows that the filter removes, the rest of it.

        Also gives the number of subjects that each condition removed in that case.
        """
        try:
            self.stays  # noqa: B018
        except InputError:
            row_filter = subject_filter.within(self.table)
            if self._columns.has_stays:
                # A value that changes counts at the origin, which takes the stays to find.
                row_filter = row_filter.on_columns(self._is_constant_within_subjects)
            if not row_filter:
                raise
        else:
            return self, []
        filtered = row_filter.apply(self.table.column, np.ones(len(self.table), bool), self.table.notation)
        if not filtered.passes.any():
            raise InputError(f"The filter leaves no row of {self.table.name}.")
        part = self.with_table(self.table.subset(filtered.passes, "filtered"))
        part.ids = self.ids[filtered.passes]  # Without an id column, each keeps its number in the whole.
        return part, filtered.subjects_removed(self.ids)

    def _is_constant_within_subjects(self, name: str) -> bool:
        by_subject = self.table.column(name).groupby(self.ids.to_numpy(), sort=False)
        return bool(by_subject.nunique().max() <= 1)


HistoryLike = TableLike | History
"""A table of event histories, alone or with its layout."""


def as_history(history: HistoryLike) -> History:
    return history if isinstance(history, History) else History(history)
