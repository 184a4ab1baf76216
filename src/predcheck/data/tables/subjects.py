"""Which rows belong to one subject. To NONMEM, an id that comes back after another is a new subject."""

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.keys import refuse_error_cells
from predcheck.data.tables.table import Table
from predcheck.errors import InputError

IDFORMAT_ADVICE = (
    "Ids above 99999 are printed with 5 digits, which merges subjects; set IDFORMAT=I in $TABLE."
)


def starts_run(ids: pd.Series) -> Bools:
    """The rows whose id differs from the one before."""
    return np.asarray(ids.ne(ids.shift()).to_numpy(bool))


def _nonmem_id_column(table: Table) -> str | None:
    """A control stream may give ID another name, and nearly always lists it first."""
    return table.find("ID", table.names[0]) if table.is_nonmem else None


def returning_ids(table: Table, frame: pd.DataFrame) -> dict[str, list[int]]:
    """The numbers of subjects and rows in a NONMEM table whose ids come back, under its id column."""
    name = _nonmem_id_column(table)
    if name is None or list(frame.columns).count(name) != 1:
        return {}
    firsts = frame[name][starts_run(frame[name])]
    return {} if firsts.is_unique else {name: [len(firsts), len(frame)]}


def subject_numbers(table: Table, ids: pd.Series) -> Ints:
    """Each row's subject, numbered in the order of the file; −1 for an empty id."""
    in_file = table.subjects_in_file.get(str(ids.name))
    if in_file and ids.nunique() == in_file[0]:  # Each subject has since been given its own id.
        in_file = None
    if not (in_file or (table.paths and ids.name == _nonmem_id_column(table))):
        numbers, distinct = pd.factorize(ids)
        refuse_error_cells(distinct, ids.name)
        return np.asarray(numbers)
    # A frame that has been sorted since it was read still has the file's order in its index.
    order = np.argsort(ids.index, kind="stable") if ids.index.is_unique else np.arange(len(ids))
    numbers = np.empty(len(ids), np.int64)
    numbers[order] = np.cumsum(starts_run(ids.iloc[order])) - 1
    if in_file:
        n_subjects, n_rows = in_file
        if numbers.max() >= n_subjects or (len(ids) == n_rows and numbers.max() + 1 < n_subjects):
            raise InputError(
                f"In {table.name} an id comes back as a new subject, and the rows have since been put in "
                "another order. Keep the index that read_table gave, or give each subject its own id."
            )
    return numbers


def long_id_notes(table: Table, ids: pd.Series | None) -> list[str]:
    """Refuse a NONMEM table whose rounded ids have merged subjects, and note one where they may have."""
    if ids is None or not table.is_nonmem or not is_numeric(ids) or not ids.max() > 99_999:
        return []
    if any(float(f"{value:.4e}") != value for value in ids[ids > 99_999].unique()):
        return []
    if table.find("TIME") and ids.index.is_monotonic_increasing:
        restarts = (np.diff(table.numbers("TIME")) < 0) & (np.diff(ids) == 0) & (ids.to_numpy()[1:] > 99_999)
        if table.find("EVID"):
            restarts &= table.numbers("EVID")[1:] < 3
        if restarts.any():
            raise InputError(
                f"{table.name}, row {restarts.argmax() + 2}: time starts again within one id."
                f" {IDFORMAT_ADVICE}"
            )
    return [f"{table.name}: {IDFORMAT_ADVICE}"]
