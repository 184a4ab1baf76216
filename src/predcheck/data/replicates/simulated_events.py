"""Find the replicate and the observed course of each row in a simulated table of events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.replicates.events import EventOptions, EventRows, Outcomes, first_row_of_each
from predcheck.data.replicates.observed_events import ObservedEvents
from predcheck.data.replicates.row_rules import ENDPOINT_COLUMNS
from predcheck.data.replicates.simulated_rows import (
    numbered_replicates,
    refuse_hidden_endpoints,
    simulated_rows,
)
from predcheck.data.replicates.simulation import Replicates, SimulatedColumns, advice_to_name
from predcheck.data.tables.labels import recode
from predcheck.data.tables.subjects import some_subjects, starts_run
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit


@dataclass(frozen=True)
class SimulatedEvents:
    """The observed courses as they end in each replicate."""

    table: Table
    columns: SimulatedColumns
    outcomes: Outcomes
    first_rows: list[Ints]
    """The first row of each course, in the first replicate and in the second if there is one."""
    n_unpaired: int
    """Simulated observations of subjects or endpoints that are not in use."""

    @classmethod
    def of(cls, replicates: Replicates, observed: ObservedEvents, options: EventOptions) -> "SimulatedEvents":
        if replicates.table is None or replicates.matrix is not None:
            raise InputError("Simulated events must be a table with subject, time and event columns.")
        columns = replicates.columns(options.time, options.event, options.id, observed.table)
        replicates.table.require(columns.id or options.id, "id", advice_to_name("id"))
        account = simulated_rows(replicates.table, columns, options, x=options.time, needs_every_column=False)
        table = account.table

        replicate, subject = _replicates_and_subjects(observed, table, columns, account.in_use)
        has_course = np.zeros(observed.n_subjects + 1, bool)  # The last entry takes the subject −1.
        has_course[observed.subject_of_course] = True
        is_followed = has_course[subject]
        n_unpaired = account.leave_out(~is_followed, "no observed subject")
        rows = EventRows.of(account, columns.x or options.time, columns.y)
        course = _courses(observed, rows, subject, options)
        course[~account.in_use] = -1
        n_unpaired += int((account.in_use & (course < 0)).sum())

        n_replicates = int(replicate.max()) + 1
        n_courses = observed.n_courses
        check_limit("simulated rows of events or of another design", n_replicates * n_courses, table.name)
        position = replicate * n_courses + course
        position[course < 0] = -1
        simulated_subject = replicate * observed.n_subjects + subject
        simulated_subject[~is_followed | (replicate < 0)] = -1
        outcomes = rows.outcomes(simulated_subject, position, (n_replicates, n_courses), options.occurrence)
        _refuse_absent_courses(outcomes, observed, table)
        first_rows = first_row_of_each(position, min(n_replicates, 2) * n_courses).reshape(-1, n_courses)
        return cls(table, columns, outcomes, list(first_rows), n_unpaired)


def _replicates_and_subjects(
    observed: ObservedEvents, table: Table, columns: SimulatedColumns, in_use: Bools
) -> tuple[Ints, Ints]:
    """The replicate and the observed subject (or −1) of each simulated row.

    A run is some consecutive rows with one id. An id that m observed subjects share makes m runs in each
    replicate, in their order. So its run number r, counted from 0, is subject r mod m of that id, in
    replicate r // m.
    """
    assert columns.id is not None
    subject_ids = observed.ids.take(first_row_of_each(observed.subject, observed.n_subjects))
    id_of_subject, distinct_ids = pd.factorize(subject_ids, use_na_sentinel=False)
    simulated_ids = table.column(columns.id)
    id_of_row = recode(simulated_ids, distinct_ids, are_labels=False)
    # The last entry takes the ids that were not observed, whose code is −1.
    n_sharing = np.append(np.bincount(id_of_subject), 1)
    replicate: Ints = np.zeros(len(table), np.int64)
    if columns.replicate:
        replicate = numbered_replicates(table, columns, in_use)
        if n_sharing.max() == 1:
            return replicate, id_of_row

    opens_run = starts_run(simulated_ids) | (np.diff(replicate, prepend=-1) != 0)
    run_of_row = np.cumsum(opens_run) - 1
    id_of_run = id_of_row[opens_run]
    is_observed = id_of_run >= 0
    run_number = pd.Series(id_of_run).groupby([replicate[opens_run], id_of_run]).cumcount().to_numpy()
    cycle, turn = np.divmod(run_number, n_sharing[id_of_run])
    if columns.replicate:  # The runs were then numbered within each replicate.
        is_orderly = not cycle[is_observed].any()
    else:
        replicate = np.where(is_observed, cycle, 0)[run_of_row]
        cycles_ascend = bool((np.diff(cycle[is_observed]) >= 0).all())
        is_orderly = cycles_ascend and not _ids_come_back_in_both(observed, distinct_ids, id_of_run)
    if not is_orderly:
        raise InputError(
            f"{table.name} does not repeat its subjects in one order, or an id comes back within a "
            "replicate. Give each subject its own id, and the table a replicate column. "
            f"{advice_to_name('replicate')}"
        )

    subjects_by_id = np.argsort(id_of_subject, kind="stable")
    first_place_of_id = np.cumsum(n_sharing) - n_sharing
    subject_of_run = np.full(len(id_of_run), -1)
    subject_of_run[is_observed] = subjects_by_id[(first_place_of_id[id_of_run] + turn)[is_observed]]
    return replicate, subject_of_run[run_of_row]


def _ids_come_back_in_both(observed: ObservedEvents, distinct_ids: pd.Index, id_of_run: Ints) -> bool:
    """Whether the simulation starts with the very runs of an observed table in which a subject has several.

    Nothing then says whether an id comes back as the same subject, as a new one or in a new replicate.
    """
    observed_runs = recode(observed.ids[starts_run(observed.ids)], distinct_ids, are_labels=False)
    if len(observed_runs) <= observed.n_subjects:
        return False
    return np.array_equal(id_of_run[: len(observed_runs)], observed_runs)


def _courses(observed: ObservedEvents, rows: EventRows, subject: Ints, options: EventOptions) -> Ints:
    """Each simulated row's course among the observed ones, or −1."""
    # The last row and column take the subjects and endpoints numbered −1.
    course_of = np.full((observed.n_subjects + 1, len(observed.endpoints) + 1), -1)
    course_of[observed.subject_of_course, observed.endpoint_of_course] = np.arange(observed.n_courses)
    return course_of[subject, _endpoints(observed, rows, options)]


def _endpoints(observed: ObservedEvents, rows: EventRows, options: EventOptions) -> Ints:
    """Each simulated row's endpoint among the observed ones, or −1."""
    table = rows.account.table
    names = list(observed.endpoints.keys.columns)
    columns = {name: rows.endpoint_column(table.require(name, "endpoint")) for name in names}
    endpoint = observed.endpoints.codes_of(columns, len(table))
    if options.pool_endpoints or names:
        return endpoint
    # Only one endpoint was observed, but more may have been simulated.
    for name in table.find_all(ENDPOINT_COLUMNS):
        codes = rows.endpoint_column(name)
        if not observed.table.find(name):
            refuse_hidden_endpoints(table, name, codes)
        elif codes.nunique() > 1:
            observed_codes = observed.rows.endpoint_column(name).dropna().drop_duplicates()
            is_another = codes.notna().to_numpy() & (recode(codes, observed_codes) < 0)
            endpoint = np.where(is_another, -1, endpoint)
    return endpoint


def _refuse_absent_courses(outcomes: Outcomes, observed: ObservedEvents, table: Table) -> None:
    is_absent = outcomes.time < 0
    if is_absent.any():
        replicate = int(is_absent.any(axis=1).argmax())
        absent_ids = observed.id_of_course[is_absent[replicate]]
        raise InputError(
            f"{table.name}: replicate {replicate + 1} has no row for {some_subjects(absent_ids)}. It is "
            "cut off, or lacks the rows at which subjects without an event are censored."
        )
