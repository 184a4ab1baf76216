"""The rows of a data set that NONMEM skips for a leading C or #."""

import re

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.data.files.spelling import MISSING, SPREADSHEET_ERROR, is_number
from predcheck.data.tables.names import column_key
from predcheck.data.tables.table import Table

_COMMENT_COLUMN = re.compile(r"[#@]?(c|comment|ignore)", re.IGNORECASE)
_COMMENTED_NUMBER = re.compile(r"#.*|C\s*[\d.]+")
# What R and pandas call the row numbers that they put before the first column.
_ROW_NUMBER_COLUMNS = ("", "Unnamed: 0")


def commented_rows(table: Table) -> Bools:
    """The rows whose first field marks a comment.

    NONMEM's data are numbers, so in a first column that has other text, such as ids from C001 to D120, a C
    is no comment.
    """
    name, column = _first_column(table.frame)
    no_rows = np.zeros(len(table), bool)
    if column.dtype.kind not in "OU":
        return no_rows
    codes, distinct = pd.factorize(column)
    fields = [str(field).strip() for field in distinct.tolist()]
    is_marked = [_is_marked(field, name) for field in fields]
    unmarked = {field for field, marked in zip(fields, is_marked, strict=True) if not marked} - MISSING
    others_are_numbers = bool(unmarked) and all(map(is_number, unmarked))
    if not (others_are_numbers or _COMMENT_COLUMN.fullmatch(name)):
        return no_rows
    # The code of a missing field is −1, which picks the appended False.
    return np.asarray(np.array([*is_marked, False])[codes])


def _first_column(frame: pd.DataFrame) -> tuple[str, pd.Series]:
    """The name and values of the column that NONMEM would see first."""
    has_row_numbers = len(frame.columns) > 1 and frame.columns[0] in _ROW_NUMBER_COLUMNS
    position = 1 if has_row_numbers else 0
    return frame.columns[position], frame.iloc[:, position]


def _is_marked(field: str, column_name: str) -> bool:
    if field in MISSING or SPREADSHEET_ERROR.match(field):
        return False
    if column_name.upper() == "C":
        return field.startswith(("C", "c", "#"))
    if _COMMENTED_NUMBER.fullmatch(field):
        return True
    # In other columns than these, a lone C may be the name of a group.
    if column_key(column_name) == "id" or _COMMENT_COLUMN.fullmatch(column_name):
        return field.split()[0] == "C"
    return False
