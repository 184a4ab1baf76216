"""Each subject's time to its k-th event, from the rows of an observed or a simulated table.

A course is one subject's follow-up of one endpoint.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.records import RowOptions
from predcheck.data.replicates.row_rules import COMMENT, RowAccount
from predcheck.data.tables.columns import is_set
from predcheck.data.tables.labels import endpoint_codes
from predcheck.data.tables.names import is_cdisc_flag
from predcheck.options import Options

_DOSE_EVIDS = (1, 4)


class _EventColumns(Options):
    time: str = Field("TIME", description="The time column.")
    event: str = Field("DV", description="The column that is 1 at an event and 0 otherwise, or CNSR.")


class EventOptions(RowOptions, _EventColumns):
    """The options for reading events. The order of the bases lists the time and the event first."""

    occurrence: int = Field(1, ge=1, description="Which of a subject's repeated events counts.")


@dataclass(frozen=True)
class Outcomes:
    """How each course ends, as replicates × courses. The observed data are one replicate."""

    time: Floats
    """Of the event or, without it, the last time observed. It is −1 for a course that has no row."""
    is_event: Bools

    def of_courses(self, courses: Ints) -> "Outcomes":
        return Outcomes(self.time.take(courses, axis=1), self.is_event.take(courses, axis=1))


@dataclass(frozen=True)
class EventRows:
    """The time and the event flag of every row of a table."""

    account: RowAccount
    time_name: str
    times: Floats
    is_event: Bools

    @classmethod
    def of(cls, account: RowAccount, time: str, event: str) -> "EventRows":
        """Read these two columns. Rows without a flag are left out of the account."""
        table = account.table
        flags = table.numbers(event, "event", account.in_use)
        if is_cdisc_flag(event):
            flags = 1 - np.sign(flags)
        account.leave_out(np.isnan(flags), f"no {event}")
        account.require_rows()
        in_use = account.in_use
        times = table.numbers(time, "time", in_use)
        is_time = np.isfinite(times) & (times >= 0)
        table.refuse_rows(in_use & ~is_time, time, "is missing or negative")
        is_flag = (flags == 0) | (flags == 1)
        table.refuse_rows(in_use & ~is_flag, event, "is not 0 or 1. Recode censoring as 0, or filter the row")
        return cls(account, time, times, in_use & (flags == 1))

    def endpoint_column(self, name: str) -> pd.Series:
        """Each row's endpoint. It is missing where a row is no observation, or only starts the clock.

        Such a row has the code 0, in a table where there are other codes and 0 never has an event.
        """
        codes = endpoint_codes(self.account.table.column(name).where(self.account.in_use), name)
        has_other_codes = (codes.dropna() != 0).any()
        if has_other_codes and not (codes[self.is_event] == 0).any():
            return codes.mask(codes == 0)
        return codes

    def outcomes(self, subject: Ints, position: Ints, shape: tuple[int, int], occurrence: int) -> Outcomes:
        """The time of each course's event number `occurrence`, or else of its last row.

        For each row, `position` is its course's flat position in the result, which has this `shape`, and
        `subject` numbers its subject, anew in each replicate. Both are −1 for a row that belongs to none.
        """
        used = np.flatnonzero(position >= 0)
        end = np.full(shape[0] * shape[1], -1.0)
        np.maximum.at(end, position[used], self.times[used])
        events = self._counted_events(used[self.is_event[used]], position, occurrence)
        end[position[events]] = self.times[events]
        ends_in_event = np.zeros(len(end), bool)
        ends_in_event[position[events]] = True
        self._refuse_uncounted_follow_up(subject, events)
        return Outcomes(end.reshape(shape), ends_in_event.reshape(shape))

    def _counted_events(self, events: Ints, position: Ints, occurrence: int) -> Ints:
        """Among these rows of events, the one that counts for each course that has so many."""
        step = np.diff(position[events])
        is_sorted = ((step > 0) | ((step == 0) & (np.diff(self.times[events]) >= 0))).all()
        if not is_sorted:
            events = events[np.lexsort((self.times[events], position[events]))]
        first_of_course = np.flatnonzero(np.diff(position[events], prepend=-1))
        n_events = np.diff(first_of_course, append=len(events))
        return events[first_of_course[n_events >= occurrence] + occurrence - 1]

    def _refuse_uncounted_follow_up(self, subject: Ints, events: Ints) -> None:
        """Refuse where a subject's only sign of censoring is a row that is no observation.

        Leaving such rows out would drop the subjects without an event, or end their follow-up early.
        `events` are the rows of the events that count.
        """
        account = self.account
        table = account.table
        is_doubtful = ~account.in_use & account.passes_filter & (account.kinds != COMMENT)
        if not is_doubtful.any():
            return
        had_event = np.zeros(subject.max() + 2, bool)  # The last entry takes the subject −1.
        had_event[subject[events]] = True
        is_doubtful &= ~had_event[subject]
        if not is_doubtful.any():
            return
        # A dose is not meant as a sign of follow-up.
        if table.find("EVID"):
            is_doubtful &= ~np.isin(table.numbers_or_missing("EVID"), _DOSE_EVIDS)
        elif table.find("AMT"):
            is_doubtful &= ~is_set(table.numbers_or_missing("AMT"))
        last_event = self._subjects_last_time(subject, self.is_event)
        last_without_event = self._subjects_last_time(subject, account.in_use & ~self.is_event)
        lacks_censoring = (last_without_event <= last_event) & (subject >= 0)
        table.refuse_rows(
            is_doubtful & lacks_censoring & (self.times > last_event),
            self.time_name,
            "is no observation (by its MDV, EVID or missing outcome), and no other row shows when its "
            "subject was censored. Give the last row of follow-up MDV 0, EVID 0 and the outcome 0",
        )

    def _subjects_last_time(self, subject: Ints, rows: Bools) -> Floats:
        """For every row, its subject's last time among these rows, or 0."""
        last = np.zeros(subject.max() + 2)
        np.maximum.at(last, subject[rows], self.times[rows])
        return last[subject]


def first_row_of_each(numbers: Ints, n_numbers: int) -> Ints:
    """The first row with each number from 0 up to `n_numbers`. Other numbers are passed over."""
    # Of repeated assignments the last one stands, so the rows are taken backwards.
    backwards = np.flatnonzero((numbers >= 0) & (numbers < n_numbers))[::-1]
    first_rows = np.zeros(n_numbers, np.int64)
    first_rows[numbers[backwards]] = backwards
    return first_rows
