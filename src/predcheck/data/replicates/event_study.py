"""Observed events and their replicates, matched by subject.

A course is one subject's follow-up of one endpoint.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.cohort.stays import some_subjects
from predcheck.data.replicates.events import EventOptions, EventRows, Outcomes, outcomes
from predcheck.data.replicates.long_simulation import (
    labelled_replicates,
    refuse_hidden_endpoints,
    simulated_rows,
    stratum_of_rows,
)
from predcheck.data.replicates.row_rules import (
    ENDPOINT_COLUMNS,
    RowAccount,
    endpoint_codes,
    endpoint_note,
)
from predcheck.data.replicates.simulation import Replicates, SimulatedColumns
from predcheck.data.tables.columns import with_whole_numbers
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.keys import Strata, recode, tidy_labels
from predcheck.data.tables.pairing import Pairing
from predcheck.data.tables.reading import TableLike, as_table
from predcheck.data.tables.subjects import long_id_notes, starts_run, subject_numbers
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit
from predcheck.words import label

_NAME_REPLICATES = "Name it with Replicates(replicate=...) or --simulated-replicate."


def _first_rows(numbers: Ints, n: int) -> Ints:
    """The first row with each number from 0 to n − 1; other numbers are passed over."""
    rows = np.flatnonzero((numbers >= 0) & (numbers < n))[::-1]
    first = np.zeros(n, np.int64)
    first[numbers[rows]] = rows
    return first


def _endpoint_column(rows: EventRows, name: str) -> pd.Series:
    """Missing where a row is no observation, or has a code 0 without events, which only starts the clock."""
    codes = endpoint_codes(rows.account.table.column(name).where(rows.account.in_use), name)
    has_others = (codes.dropna() != 0).any()
    if has_others and not (codes[rows.is_event] == 0).any():
        codes = codes.mask(codes == 0)
    return codes


@dataclass(frozen=True)
class _Observed:
    rows: EventRows
    ids: pd.Series
    subject: Ints
    """Of each row."""
    endpoints: Strata
    endpoint: Ints
    """Of each row; −1 for one that is left out."""
    course: Ints
    """Of each row; −1 for one that is left out."""
    first_rows: Ints
    """Of each course."""

    @classmethod
    def of(cls, table: Table, options: EventOptions) -> "_Observed":
        row_filter = Filter.parse(options.filter)
        for name in row_filter.columns:
            table.require(name, "filter")
        id_name = table.require(options.id, "id", "Name the subject column with id.")
        row_filter.require_values(table.column)
        account = RowAccount(table, row_filter, id_name, table.find(options.time))
        account.apply_flags_and_filter()
        rows, table = EventRows.of(account, options.time, options.event), account.table
        ids = table.column(id_name)
        table.refuse_rows(account.in_use & ids.isna().to_numpy(), id_name, "is empty")
        subject = subject_numbers(table, ids)
        splitting: dict[str, pd.Series] = {}
        for name in () if options.pool_endpoints else table.find_all(ENDPOINT_COLUMNS):
            codes = _endpoint_column(rows, name)
            if codes.groupby(list(splitting.values()) or np.zeros(len(codes))).nunique().max() > 1:
                account.leave_out(codes.isna().to_numpy(), f"no {name}")
                splitting[name] = codes
        used = np.flatnonzero(account.in_use)
        endpoints = Strata.of(
            {name: with_whole_numbers(c.take(used)) for name, c in splitting.items()}, len(used)
        )
        endpoint, course = np.full((2, len(table)), -1)
        endpoint[used] = endpoints.codes
        course[used] = pd.factorize(subject[used] * len(endpoints) + endpoints.codes)[0]
        return cls(rows, ids, subject, endpoints, endpoint, course, _first_rows(course, course.max() + 1))

    @property
    def table(self) -> Table:
        return self.rows.account.table


def _simulated_subjects(
    observed: _Observed, table: Table, own: SimulatedColumns, in_use: Bools
) -> tuple[Ints, Ints]:
    """The replicate and the observed subject (or −1) of each simulated row.

    An id that m observed subjects share makes m runs of rows in each replicate, in their order.
    """
    assert own.id is not None
    subject_ids = observed.ids.take(_first_rows(observed.subject, observed.subject.max() + 1))
    id_of_subject, distinct = pd.factorize(subject_ids, use_na_sentinel=False)
    n_sharing = np.append(np.bincount(id_of_subject), 1)
    ids = table.column(own.id)
    id_code = recode(ids, distinct, are_labels=False)
    replicate = labelled_replicates(table, own, in_use) if own.replicate else np.zeros(len(table), np.int64)
    if own.replicate and n_sharing.max() == 1:
        return replicate, id_code
    opens = starts_run(ids) | (np.diff(replicate, prepend=-1) != 0)
    run, id_of_run = np.cumsum(opens) - 1, id_code[opens]
    visit = pd.Series(id_of_run).groupby([replicate[opens], id_of_run]).cumcount().to_numpy()
    cycle, turn = np.divmod(visit, n_sharing[id_of_run])
    if own.replicate:
        is_orderly = not cycle[id_of_run >= 0].any()
    else:
        replicate = np.where(id_of_run >= 0, cycle, 0)[run]
        is_orderly = bool((np.diff(cycle[id_of_run >= 0]) >= 0).all())
        observed_runs = recode(observed.ids[starts_run(observed.ids)], distinct, are_labels=False)
        # Ids come back in both tables, and nothing says whether as new subjects or as new replicates.
        if len(observed_runs) > len(subject_ids):
            is_orderly &= not np.array_equal(id_of_run[: len(observed_runs)], observed_runs)
    if not is_orderly:
        raise InputError(
            f"{table.name} does not repeat its subjects in one order, or an id comes back within a "
            f"replicate. Give each subject its own id, and the table a replicate column. {_NAME_REPLICATES}"
        )
    by_id = np.append(np.argsort(id_of_subject, kind="stable"), -1)
    position = np.where(id_of_run >= 0, (np.cumsum(n_sharing) - n_sharing)[id_of_run] + turn, -1)
    return replicate, by_id[position][run]


def _simulated_endpoints(observed: _Observed, rows: EventRows, options: EventOptions) -> Ints:
    """Each simulated row's endpoint among the observed ones, or −1."""
    table = rows.account.table
    columns = {
        name: _endpoint_column(rows, table.require(name, "endpoint")) for name in observed.endpoints.keys
    }
    endpoint = stratum_of_rows(observed.endpoints, columns, len(table))
    for name in () if options.pool_endpoints or columns else table.find_all(ENDPOINT_COLUMNS):
        codes = _endpoint_column(rows, name)
        if not observed.table.find(name):
            refuse_hidden_endpoints(table, name, codes)
        elif codes.nunique() > 1:
            known = _endpoint_column(observed.rows, name).dropna().drop_duplicates()
            endpoint = np.where(codes.isna() | (recode(codes, known) >= 0), endpoint, -1)
    return endpoint


def _outcomes(
    rows: EventRows, subject: Ints, slot: Ints, shape: tuple[int, int], occurrence: int
) -> Outcomes:
    found = outcomes(rows, slot, shape, occurrence)
    had_event = np.zeros(subject.max() + 2, bool)
    had_event[subject[(slot >= 0) & found.is_event.ravel()[slot]]] = True
    rows.refuse_uncounted_follow_up(subject, had_event[subject])
    return found


@dataclass(frozen=True)
class EventStudy:
    observed: _Observed
    simulated: Table
    simulated_first_rows: Ints
    """Of each course, in the first replicate."""
    data: Outcomes
    model: Outcomes
    n_unpaired: int
    """Simulated observations of subjects or endpoints that are not in use."""

    @classmethod
    def of(
        cls, table: TableLike, replicates: Replicates, options: EventOptions, described: list[str]
    ) -> "EventStudy":
        """`described` are the columns that will be asked for at baseline."""
        observed = _Observed.of(as_table(table, "observed table"), options)
        n_courses = len(observed.first_rows)
        data = _outcomes(observed.rows, observed.subject, observed.course, (1, n_courses), options.occurrence)
        if replicates.table is None or replicates.matrix is not None:
            raise InputError("Simulated events must be a table with subject, time and event columns.")
        own = replicates.columns(options.time, options.event, options.id, observed.table)
        replicates.table.require(
            own.id or options.id, "id", "Name it with Replicates(id=...) or --simulated-id."
        )
        account = simulated_rows(replicates.table, own, options, options.time, needs_every_column=False)
        simulated = account.table
        replicate, subject = _simulated_subjects(observed, simulated, own, account.in_use)
        n_subjects = int(observed.subject.max()) + 1
        is_followed = np.append(
            np.bincount(observed.subject[observed.first_rows], minlength=n_subjects) > 0, False
        )
        account.leave_out(~is_followed[subject], "no observed subject")
        rows = EventRows.of(account, own.x or options.time, own.y)

        # The last row and column take the subjects and endpoints numbered −1.
        course_of = np.full((n_subjects + 1, len(observed.endpoints) + 1), -1)
        course_of[observed.subject[observed.first_rows], observed.endpoint[observed.first_rows]] = range(
            n_courses
        )
        course = np.where(
            account.in_use, course_of[subject, _simulated_endpoints(observed, rows, options)], -1
        )
        shape = (int(replicate.max()) + 1, n_courses)
        check_limit("simulated rows of events or of another design", shape[0] * shape[1], simulated.name)
        slot = np.where(course >= 0, replicate * n_courses + course, -1)
        in_replicate = np.where(is_followed[subject], replicate * n_subjects + subject, -1)
        model = _outcomes(rows, in_replicate, slot, shape, options.occurrence)
        if (absent := model.time < 0).any():
            first = int(absent.any(axis=1).argmax())
            lacking = observed.ids.take(observed.first_rows[absent[first]])
            raise InputError(
                f"{simulated.name}: replicate {first + 1} has no row for {some_subjects(lacking)}. It is "
                "cut off, or lacks the rows at which subjects without an event are censored."
            )

        first_two = list(_first_rows(slot, min(shape[0], 2) * n_courses).reshape(-1, n_courses))
        pairing = Pairing(
            observed.table,
            simulated,
            observed.ids,
            own.id,
            observed.first_rows,
            np.arange(n_courses),
            first_two,
        )
        pairing.confirm(strata=described, endpoints={}, unrelated={own.x, own.y, own.replicate})
        n_unpaired = dict(account.exclusions)["no observed subject"] + int(
            (account.in_use & (course < 0)).sum()
        )
        return cls(observed, simulated, first_two[0], data, model, n_unpaired)

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.observed.table, self.simulated

    @property
    def subjects(self) -> Ints:
        """Of each course."""
        return self.observed.subject[self.observed.first_rows]

    @property
    def n_subjects(self) -> int:
        return len(np.unique(self.subjects))

    @cached_property
    def id_ranks(self) -> Ints:
        """Each course's place in the order of endpoints and ids, which the order of rows does not change."""
        observed = self.observed
        ids = observed.ids.take(observed.first_rows).map(label).to_numpy(str)
        return np.argsort(np.lexsort((ids, observed.endpoint[observed.first_rows])))

    @property
    def n_records(self) -> int:
        return int((self.observed.course >= 0).sum())

    @property
    def exclusions(self) -> list[tuple[str, int]]:
        unpaired = ("simulated rows with no observed subject or endpoint (all replicates)", self.n_unpaired)
        return [*self.observed.rows.account.exclusions, unpaired]

    @property
    def notes(self) -> tuple[str, ...]:
        observed = self.observed
        endpoints = [endpoint_note(str(name), codes) for name, codes in observed.endpoints.keys.items()]
        return (*long_id_notes(observed.table, observed.ids), *endpoints)

    def baseline(self, name: str, role: str) -> pd.Series:
        """Each course's value in its first row: the observed one, or else that of the first replicate."""
        observed = self.observed
        table, rows = observed.table, observed.first_rows
        if self.simulated.find(name) and not table.find(name):
            table, rows = self.simulated, self.simulated_first_rows
        values = table.column(name, role).take(rows).reset_index(drop=True)
        if values.hasnans:
            lacking = observed.ids.take(observed.first_rows[values.isna()])
            raise InputError(
                f"{table.where(name)} is missing for {some_subjects(lacking)}. Fill it in or filter them."
            )
        return values

    def strata(self, by: list[str]) -> Strata:
        """The endpoints, and within them the subjects' baseline values."""
        observed = self.observed
        table, endpoint = observed.table, observed.endpoint[observed.first_rows]
        columns = {str(name): keys.take(endpoint) for name, keys in observed.endpoints.keys.items()}
        for name in by:
            if table.find(name) in columns:
                columns[name] = columns.pop(table.require(name, "by"))
                continue
            columns[name] = self.baseline(name, "by")
            if table.find(name):
                codes = pd.factorize(tidy_labels(table.column(name)))[0]
                changes = (
                    (observed.course >= 0)
                    & (codes >= 0)
                    & (codes != codes[observed.first_rows][observed.course])
                )
                table.refuse_rows(changes, name, "changes within a subject. Stratify by its baseline value")
        return Strata.of(columns, len(endpoint))
