"""Which rows of a table are observations. Every check against replicates reads both sides by these rules."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.joining import column_key
from predcheck.data.tables.keys import tidy_labels
from predcheck.data.tables.spelling import MISSING, SPREADSHEET_ERROR, is_number
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import count

# How far a row is from being an observation in use.
USED, UNUSED, MISSING_DV, DOSE, COMMENT = range(5)
ROW_FLAGS = ("EVID", "MDV", "AMT")
ENDPOINT_COLUMNS = ("DVID", "YTYPE", "CMT")

_COMMENT_COLUMN = re.compile(r"[#@]?(c|comment|ignore)", re.IGNORECASE)
_COMMENTED_NUMBER = re.compile(r"#.*|C\s*[\d.]+")


def _is_marked(cell: str, column: str) -> bool:
    if cell in MISSING or SPREADSHEET_ERROR.match(cell):
        return False
    if column.upper() == "C":
        return cell.startswith(("C", "c", "#"))
    # Elsewhere a lone C, or a word that starts with one, may be the name of a group.
    may_stand_alone = column_key(column) == "id" or bool(_COMMENT_COLUMN.fullmatch(column))
    return bool(_COMMENTED_NUMBER.fullmatch(cell)) or (may_stand_alone and cell.split()[0] == "C")


def commented_rows(table: Table) -> Bools:
    """The rows that NONMEM skips for a leading C or #.

    Its data are numbers, so in a first column that has other text, such as ids from C001 to D120, a C is
    no comment. Row numbers that R or pandas have put before the first column are passed over.
    """
    first = int(len(table.frame.columns) > 1 and table.frame.columns[0] in ("", "Unnamed: 0"))
    name, column = table.frame.columns[first], table.frame.iloc[:, first]
    if column.dtype.kind not in "OU":
        return np.zeros(len(table), bool)
    codes, distinct = pd.factorize(column)
    cells = [str(cell).strip() for cell in distinct.tolist()]
    is_marked = [_is_marked(cell, name) for cell in cells]
    others = {cell for cell, marked in zip(cells, is_marked, strict=True) if not marked} - MISSING
    if not (_COMMENT_COLUMN.fullmatch(name) or (others and all(map(is_number, others)))):
        return np.zeros(len(table), bool)
    return np.asarray(np.array([*is_marked, False])[codes])


def amt_is_carried(amt: Floats, subjects: Ints, times: Floats) -> bool:
    """Whether AMT is a subject's dose written on every row, rather than the mark of a dose row.

    Real dose rows are followed by observations, which have no AMT.
    """
    has_amt = np.nan_to_num(amt) != 0
    first_dose = np.full(subjects.max() + 2, np.inf)
    np.fmin.at(first_dose, subjects[has_amt], times[has_amt])
    return not (~has_amt & (times >= first_dose[subjects])).any()


def row_kinds(flags: Mapping[str, Floats], subjects: Ints, times: Floats) -> Ints:
    """Classify rows by EVID and MDV, or like NONMEM by AMT where there is no EVID."""
    is_set = {name: np.nan_to_num(values) != 0 for name, values in flags.items()}
    kinds = np.zeros(len(times), np.int8)
    kinds[is_set.get("MDV", False)] = MISSING_DV
    if "EVID" in flags:
        kinds[is_set["EVID"]] = DOSE
    elif "AMT" in flags and not amt_is_carried(flags["AMT"], subjects, times):
        kinds[is_set["AMT"] & is_set.get("MDV", True)] = DOSE
    return kinds


def endpoint_codes(column: pd.Series, name: str) -> pd.Series:
    """To NONMEM, CMT −2 observes compartment 2, and CMT 0 the default one."""
    if name.upper() != "CMT" or not is_numeric(column):
        return tidy_labels(column)
    codes = column.abs()
    named = codes[codes > 0].unique()
    return codes.mask(codes == 0, named[0]) if len(named) == 1 else codes


def endpoint_note(name: str, codes: pd.Series) -> str:
    return f"{name} marks {count(codes.nunique(), 'endpoint')}, which are checked apart."


class RowAccount:
    """The kind of each row of a table, and the count of those left out for each reason.

    The filter comes first: only `wanted` rows may be refused for their values.
    """

    def __init__(
        self,
        table: Table,
        row_filter: Filter,
        id: str | None,
        time: str | None,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        self.is_commented = commented_rows(table)
        self.table = table = table.retyped(~self.is_commented) if self.is_commented.any() else table
        flags = {name: table.numbers_or_missing(name) for name in ROW_FLAGS if table.find(name)}
        subjects = np.zeros(len(table), np.int64)
        times: Floats = np.zeros(len(table))
        if "AMT" in flags and "EVID" not in flags:
            subjects = pd.factorize(table.column(id))[0] if id else subjects
            times = np.where(self.is_commented, np.nan, table.numbers_or_missing(time) if time else times)
        self.kinds = row_kinds(flags, subjects, times)
        self.kinds[self.is_commented] = COMMENT
        names = renamed or {}
        self._filtered = row_filter.apply(
            lambda name: table.column(names.get(name, name)), self.kinds < DOSE, table.notation
        )
        self.passes_filter = self._filtered.passes
        self.wanted: Bools = self.passes_filter & (self.kinds < DOSE)
        for name in flags:
            table.numbers(name, needed=self.wanted)
        self.exclusions: list[tuple[str, int]] = []

    def apply_flags_and_filter(self, kept_despite_mdv: Bools | None = None) -> None:
        if kept_despite_mdv is not None:
            self.kinds[kept_despite_mdv & (self.kinds == MISSING_DV)] = USED
        self.exclusions += [
            *self.table.reader.left_out.items(),
            ("commented out with C or #", int(self.is_commented.sum())),
            ("dose or other event", int((self.kinds == DOSE).sum())),
            ("MDV is not 0", int((self.kinds == MISSING_DV).sum())),
        ]
        for reason, rows in self._filtered.removals:
            self.leave_out(rows, reason)

    def leave_out(self, rows: Bools, reason: str) -> None:
        rows = rows & self.in_use
        self.exclusions.append((reason, int(rows.sum())))
        self.kinds[rows] = UNUSED

    @property
    def in_use(self) -> Bools:
        return np.asarray(self.kinds == USED)

    def require_rows(self) -> None:
        if not self.in_use.any():
            raise nothing_left(self.table, self.exclusions)


def nothing_left(table: Table, exclusions: Iterable[tuple[str, int]]) -> InputError:
    reasons = "; ".join(f"{reason}: {n:,}" for reason, n in exclusions if n)
    return InputError(f"{table.name} has no record left to check ({reasons}).")
