"""Each subject's time to its k-th event, in the data and in every replicate."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.cohort.state_codes import is_cdisc_flag
from predcheck.data.replicates.records import RowOptions
from predcheck.data.replicates.row_rules import COMMENT, RowAccount
from predcheck.options import Options


class _EventColumns(Options):
    time: str = Field("TIME", description="The time column.")
    event: str = Field("DV", description="The column that is 1 at an event and 0 otherwise, or CNSR.")


class EventOptions(RowOptions, _EventColumns):
    occurrence: int = Field(1, ge=1, description="Which of a subject's repeated events counts.")


@dataclass(frozen=True)
class EventRows:
    """The time and the event flag of every row of a table."""

    account: RowAccount
    time_name: str
    times: Floats
    is_event: Bools

    @classmethod
    def of(cls, account: RowAccount, time: str, event: str) -> "EventRows":
        table = account.table
        flags = table.numbers(event, "event", account.in_use)
        if is_cdisc_flag(event):
            flags = 1 - np.sign(flags)
        account.leave_out(np.isnan(flags), f"no {event}")
        account.require_rows()
        in_use = account.in_use
        times = table.numbers(time, "time", in_use)
        table.refuse_rows(in_use & ~(np.isfinite(times) & (times >= 0)), time, "is missing or negative")
        table.refuse_rows(
            in_use & (flags != 0) & (flags != 1),
            event,
            "is not 0 or 1. Recode censoring as 0, or filter the row",
        )
        return cls(account, time, times, in_use & (flags == 1))

    def refuse_uncounted_follow_up(self, subjects: Ints, has_event: Bools) -> None:
        """Refuse where a subject's only sign of censoring is a row that is no observation.

        Leaving such rows out would drop the subjects without an event, or end their follow-up early.
        `subjects` numbers each row's, and `has_event` says for each row whether its subject had the event.
        """
        account, table = self.account, self.account.table
        doubtful = ~account.in_use & account.passes_filter & (account.kinds != COMMENT) & ~has_event
        if not doubtful.any():
            return
        if table.find("EVID"):
            doubtful &= ~np.isin(table.numbers_or_missing("EVID"), (1, 4))
        elif table.find("AMT"):
            doubtful &= np.nan_to_num(table.numbers_or_missing("AMT")) == 0
        last_event, last_other = np.zeros((2, subjects.max() + 2))
        for last, rows in ((last_event, self.is_event), (last_other, account.in_use & ~self.is_event)):
            np.maximum.at(last, subjects[rows], self.times[rows])
        lacks_censoring = (last_other <= last_event)[subjects] & (subjects >= 0)
        table.refuse_rows(
            doubtful & lacks_censoring & (self.times > last_event[subjects]),
            self.time_name,
            "is no observation (by its MDV, EVID or missing outcome), and no other row shows when its "
            "subject was censored. Give the last row of follow-up MDV 0, EVID 0 and the outcome 0",
        )


@dataclass(frozen=True)
class Outcomes:
    """replicates × courses. Without the event, the time is the last observed, or else −1."""

    time: Floats
    is_event: Bools

    def of_courses(self, courses: Ints) -> "Outcomes":
        return Outcomes(self.time.take(courses, axis=1), self.is_event.take(courses, axis=1))


def outcomes(rows: EventRows, slot: Ints, shape: tuple[int, int], occurrence: int) -> Outcomes:
    """`slot` is each row's flat position in the result, and is negative for rows left out."""
    used, times = np.flatnonzero(slot >= 0), rows.times
    last = np.full(shape[0] * shape[1], -1.0)
    np.maximum.at(last, slot[used], times[used])
    events = used[rows.is_event[used]]
    step = np.diff(slot[events])
    if not ((step > 0) | ((step == 0) & (np.diff(times[events]) >= 0))).all():
        events = events[np.lexsort((times[events], slot[events]))]
    firsts = np.flatnonzero(np.diff(slot[events], prepend=-1))
    chosen = events[firsts[np.diff(firsts, append=len(events)) >= occurrence] + occurrence - 1]
    is_event = np.zeros(len(last), bool)
    last[slot[chosen]] = times[chosen]
    is_event[slot[chosen]] = True
    return Outcomes(last.reshape(shape), is_event.reshape(shape))
