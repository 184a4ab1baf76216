"""Which rows of a table are observations. Observed and simulated tables are both read by these rules."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.comments import commented_rows
from predcheck.data.tables.columns import is_set
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import count

# The kinds of row, from an observation in use to no data at all. They are compared by size, so that
# `kinds < DOSE` are the rows that could hold an observation.
USED = 0
UNUSED = 1
"""An observation that is left out, as by the filter."""
MISSING_DV = 2
DOSE = 3
"""A dose, or any other event with an EVID."""
COMMENT = 4

ROW_FLAGS = ("EVID", "MDV", "AMT")
ENDPOINT_COLUMNS = ("DVID", "YTYPE", "CMT")


def _amt_is_carried(has_amt: Bools, subjects: Ints, times: Floats) -> bool:
    """Whether AMT is a subject's dose written on every row, rather than the mark of a dose row.

    Real dose rows are followed by observations, which have no AMT.
    """
    first_dose = np.full(subjects.max() + 2, np.inf)  # The last entry takes the rows without an id.
    np.fmin.at(first_dose, subjects[has_amt], times[has_amt])
    follows_dose = times >= first_dose[subjects]
    return not (follows_dose & ~has_amt).any()


def row_kinds(flags: Mapping[str, Floats], subjects: Ints, times: Floats) -> Ints:
    """Classify rows by EVID and MDV, or like NONMEM by AMT where there is no EVID.

    `flags` are those of `ROW_FLAGS` that the table has. The subjects and times matter only for AMT.
    """
    kinds = np.full(len(times), USED, np.int8)
    if "MDV" in flags:
        kinds[is_set(flags["MDV"])] = MISSING_DV
    if "EVID" in flags:
        kinds[is_set(flags["EVID"])] = DOSE
    elif "AMT" in flags:
        is_dose = is_set(flags["AMT"])
        if not _amt_is_carried(is_dose, subjects, times):
            if "MDV" in flags:
                is_dose &= kinds == MISSING_DV
            kinds[is_dose] = DOSE
    return kinds


class RowAccount:
    """The kind of each row of a table, and the count of those left out for each reason.

    It is made in two steps. The first finds the `wanted` rows, which alone may be refused for their values.
    The caller can then read those values to find rows that count despite MDV, for `apply_flags_and_filter`.
    """

    def __init__(
        self,
        table: Table,
        row_filter: Filter,
        *,
        id_name: str | None,
        time_name: str | None,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        """`renamed` gives the table's name for those of the filter's columns that it calls otherwise."""
        self._is_commented = commented_rows(table)
        if self._is_commented.any():
            table = table.retyped(~self._is_commented)
        self.table = table
        """To be used from here on, since the text of comments no longer affects its types."""
        flags = {name: table.numbers_or_missing(name) for name in ROW_FLAGS if table.find(name)}
        self.kinds = self._kinds_by_flags(flags, id_name, time_name)

        names = renamed or {}
        self._filtered = row_filter.apply(
            lambda name: table.column(names.get(name, name)), self.kinds < DOSE, table.notation
        )
        self.passes_filter = self._filtered.passes
        self.wanted: Bools = self.passes_filter & (self.kinds < DOSE)
        self.exclusions: list[tuple[str, int]] = []
        for name in flags:
            table.numbers(name, needed=self.wanted)  # Refuses a flag that is text.

    def _kinds_by_flags(
        self, flags: Mapping[str, Floats], id_name: str | None, time_name: str | None
    ) -> Ints:
        table = self.table
        subjects: Ints = np.zeros(len(table), np.int64)
        times: Floats = np.zeros(len(table))
        if "AMT" in flags and "EVID" not in flags:
            if id_name:
                subjects, _ = pd.factorize(table.column(id_name))
            if time_name:
                times = table.numbers_or_missing(time_name)
            times = np.where(self._is_commented, np.nan, times)
        kinds = row_kinds(flags, subjects, times)
        kinds[self._is_commented] = COMMENT
        return kinds

    def apply_flags_and_filter(self, kept_despite_mdv: Bools | None = None) -> None:
        """Count the rows that are no observations, and then leave out those that fail the filter."""
        if kept_despite_mdv is not None:
            self.kinds[kept_despite_mdv & (self.kinds == MISSING_DV)] = USED
        self.exclusions += [
            *self.table.reader.left_out.items(),
            ("commented out with C or #", int(self._is_commented.sum())),
            ("dose or other event", int((self.kinds == DOSE).sum())),
            ("MDV is not 0", int((self.kinds == MISSING_DV).sum())),
        ]
        for reason, rows in self._filtered.removals:
            self.leave_out(rows, reason)

    def leave_out(self, rows: Bools, reason: str) -> int:
        """Leave out those of the rows that are still in use, and give their number."""
        rows = rows & self.in_use
        n_rows = int(rows.sum())
        self.exclusions.append((reason, n_rows))
        self.kinds[rows] = UNUSED
        return n_rows

    @property
    def in_use(self) -> Bools:
        return np.asarray(self.kinds == USED)

    def require_rows(self) -> None:
        if not self.in_use.any():
            raise nothing_left(self.table, self.exclusions)


def nothing_left(table: Table, exclusions: Iterable[tuple[str, int]]) -> InputError:
    """The refusal of a table all of whose rows have been left out."""
    reasons = "; ".join(f"{reason}: {n_rows:,}" for reason, n_rows in exclusions if n_rows)
    return InputError(f"{table.name} has no record left to check ({reasons}).")


def endpoint_note(name: str, codes: pd.Series) -> str:
    """The note that a column has split the records without being asked to."""
    return f"{name} marks {count(codes.nunique(), 'endpoint')}, which are checked apart."
