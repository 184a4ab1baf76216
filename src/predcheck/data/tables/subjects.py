"""Which rows belong to one subject. To NONMEM, an id that comes back after another is a new subject."""

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.labels import refuse_spreadsheet_errors
from predcheck.data.tables.table import Table
from predcheck.errors import InputError
from predcheck.words import count, listing

LARGEST_EXACT_ID = 99_999
"""NONMEM prints five significant digits by default."""
IDFORMAT_ADVICE = (
    "Ids above 99999 are printed with 5 digits, which merges subjects; set IDFORMAT=I in $TABLE."
)
_MOST_IDS_SHOWN = 5
# EVID 3 and 4 reset the system, and time may then start again.
_FIRST_RESET_EVID = 3


def some_subjects(ids: pd.Index | pd.Series) -> str:
    """The number of subjects and their first ids, for a message: "2 subjects (7 and 9)"."""
    distinct = ids.unique()
    shown = listing(distinct[:_MOST_IDS_SHOWN])
    if len(distinct) > _MOST_IDS_SHOWN:
        shown += ", ..."
    return f"{count(len(distinct), 'subject')} ({shown})"


def starts_run(ids: pd.Series) -> Bools:
    """The rows whose id differs from the one before."""
    return np.asarray(ids.ne(ids.shift()).to_numpy(bool))


def as_nonmem_prints(id_number: float) -> float:
    """An id rounded to five significant digits."""
    return float(f"{id_number:.4e}")


def _nonmem_id_column(table: Table) -> str | None:
    """A control stream may give ID another name, and nearly always lists it first."""
    if not table.is_nonmem:
        return None
    return table.find("ID", table.names[0])


def returning_ids(table: Table, frame: pd.DataFrame) -> dict[str, list[int]]:
    """The numbers of subjects and rows in a NONMEM table whose ids come back, under its id column."""
    name = _nonmem_id_column(table)
    if name is None or list(frame.columns).count(name) != 1:
        return {}
    id_of_run = frame[name][starts_run(frame[name])]
    if id_of_run.is_unique:
        return {}
    return {name: [len(id_of_run), len(frame)]}


def subject_numbers(table: Table, ids: pd.Series) -> Ints:
    """Each row's subject, numbered in the order of the file; −1 for an empty id."""
    counts_in_file = table.subjects_in_file.get(str(ids.name))
    if counts_in_file:
        n_subjects, n_rows = counts_in_file
        # The numbers are equal if each subject has since been given its own id.
        if ids.nunique() != n_subjects:
            return _runs_as_in_file(table, ids, n_subjects, n_rows)
    if table.paths and ids.name == _nonmem_id_column(table):
        return _run_numbers(ids)
    numbers, distinct = pd.factorize(ids)
    refuse_spreadsheet_errors(distinct, ids.name)
    return np.asarray(numbers)


def _run_numbers(ids: pd.Series) -> Ints:
    """Number the runs of equal ids. A frame that has been sorted still has the file's order in its index."""
    file_order = np.argsort(ids.index, kind="stable") if ids.index.is_unique else np.arange(len(ids))
    numbers = np.empty(len(ids), np.int64)
    numbers[file_order] = np.cumsum(starts_run(ids.iloc[file_order])) - 1
    return numbers


def _runs_as_in_file(table: Table, ids: pd.Series, n_subjects: int, n_rows: int) -> Ints:
    """Number the runs of ids in a frame, and refuse it if they cannot be those of its file."""
    numbers = _run_numbers(ids)
    n_runs = numbers.max() + 1
    has_every_row = len(ids) == n_rows
    if n_runs > n_subjects or (has_every_row and n_runs < n_subjects):
        raise InputError(
            f"In {table.name} an id comes back as a new subject, and the rows have since been put in "
            "another order. Keep the index that read_table gave, or give each subject its own id."
        )
    return numbers


def long_id_notes(table: Table, ids: pd.Series | None) -> list[str]:
    """Refuse a NONMEM table whose rounded ids have merged subjects, and note one where they may have."""
    if ids is None or not table.is_nonmem or not is_numeric(ids):
        return []
    is_long = ids.to_numpy() > LARGEST_EXACT_ID
    long_ids = ids[is_long].unique()
    if len(long_ids) == 0 or any(as_nonmem_prints(value) != value for value in long_ids):
        return []
    if table.find("TIME") and ids.index.is_monotonic_increasing:
        # These arrays start at the second row.
        restarts = (np.diff(table.numbers("TIME")) < 0) & (np.diff(ids) == 0) & is_long[1:]
        if table.find("EVID"):
            restarts &= table.numbers("EVID")[1:] < _FIRST_RESET_EVID
        if restarts.any():
            row = restarts.argmax() + 2
            raise InputError(f"{table.name}, row {row}: time starts again within one id. {IDFORMAT_ADVICE}")
    return [f"{table.name}: {IDFORMAT_ADVICE}"]
