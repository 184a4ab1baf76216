"""The courses in an observed table of events. A course is one subject's follow-up of one endpoint."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.replicates.events import EventOptions, EventRows, first_row_of_each
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS, RowAccount
from predcheck.data.tables.columns import with_whole_numbers
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.strata import Strata
from predcheck.data.tables.subjects import subject_numbers
from predcheck.data.tables.table import Table


@dataclass(frozen=True)
class ObservedEvents:
    """The subject, endpoint and course of each row of the observed table."""

    rows: EventRows
    ids: pd.Series
    subject: Ints
    endpoints: Strata
    endpoint: Ints
    """−1 for a row that is left out."""
    course: Ints
    """−1 for a row that is left out."""
    first_rows: Ints
    """The first row of each course."""

    @classmethod
    def of(cls, table: Table, options: EventOptions) -> "ObservedEvents":
        row_filter = Filter.parse(options.filter)
        for name in row_filter.columns:
            table.require(name, "filter")
        id_name = table.require(options.id, "id", "Name the subject column with id.")
        row_filter.require_values(table.column)
        account = RowAccount(table, row_filter, id_name=id_name, time_name=table.find(options.time))
        account.apply_flags_and_filter()
        table = account.table
        rows = EventRows.of(account, options.time, options.event)
        ids = table.column(id_name)
        table.refuse_rows(account.in_use & ids.isna().to_numpy(), id_name, "is empty")
        subject = subject_numbers(table, ids)

        endpoint_columns = {} if options.pool_endpoints else _columns_that_split(rows)
        used = np.flatnonzero(account.in_use)
        used_codes = {name: with_whole_numbers(codes.take(used)) for name, codes in endpoint_columns.items()}
        endpoints = Strata.of(used_codes, len(used))
        endpoint = np.full(len(table), -1)
        endpoint[used] = endpoints.codes
        course = np.full(len(table), -1)
        course[used], _ = pd.factorize(subject[used] * len(endpoints) + endpoints.codes)
        return cls(
            rows, ids, subject, endpoints, endpoint, course, first_row_of_each(course, course.max() + 1)
        )

    @property
    def table(self) -> Table:
        return self.rows.account.table

    @property
    def n_subjects(self) -> int:
        """In the whole table, with those who are left out."""
        return int(self.subject.max()) + 1

    @property
    def n_courses(self) -> int:
        return len(self.first_rows)

    @property
    def subject_of_course(self) -> Ints:
        return self.subject[self.first_rows]

    @property
    def endpoint_of_course(self) -> Ints:
        return self.endpoint[self.first_rows]

    @property
    def id_of_course(self) -> pd.Series:
        return self.ids.take(self.first_rows)


def _columns_that_split(rows: EventRows) -> dict[str, pd.Series]:
    """The endpoint columns that split the rows further than those before them do.

    Rows without a value in such a column are left out of the account.
    """
    columns: dict[str, pd.Series] = {}
    for name in rows.account.table.find_all(ENDPOINT_COLUMNS):
        codes = rows.endpoint_column(name)
        most_codes = codes.groupby(list(columns.values())).nunique().max() if columns else codes.nunique()
        if most_codes > 1:
            rows.account.leave_out(codes.isna().to_numpy(), f"no {name}")
            columns[name] = codes
    return columns
