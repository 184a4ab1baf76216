"""Cells of text as numbers. A column is read in one way throughout, and labels are never rewritten."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.errors import InputError

MISSING = frozenset(
    ("", ".", "NA", "NaN", "nan", "NAN", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "<NA>")
)
SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)")
_SPACES = " '’\u00a0\u202f"
_GROUPING = {".": f",{_SPACES}", ",": f".{_SPACES}"}
_SPELT_WITH = {
    mark: re.compile(
        rf"[+−-]?(([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)(e[+−-]?\d+)?"
        r"|[+-]?inf(inity)?",
        re.IGNORECASE,
    )
    for mark, group in _GROUPING.items()
}
# Fortran may write D for E, and drops the E of a three-digit exponent.
_FORTRAN = re.compile(r"([+-]?\d*\.\d+)(?:[Dd]|(?<=\d{3})(?=[+-]\d{3}))([+-]?\d+)")
_DIGITS = re.compile(r"\d+|([1-9]|\d\d+)\.\d{1,3}")
_ID_COLUMN = re.compile(r"[#@]?\s*(id|subject|u?subjid)", re.IGNORECASE)
_MEASURED_COLUMN = re.compile(r"n?time|tad|dv|conc|i?pred|dose|amt|wt|age|horizon|t?st(art|op)", re.I)


class Notation(NamedTuple):
    """A file's decimal marks. 1.250 and 1,250 prove none, so they take the file's; "" refuses them."""

    allowed: str = ".,"
    if_point: str = "."
    if_comma: str = ""

    @classmethod
    def of(cls, cells: Iterable[str], stated: str | None, commas_are_likely: bool = False) -> "Notation":
        if stated:
            return cls(stated, stated, stated)
        proven = _proven_marks(map(_plain, cells))
        if proven == {","}:
            return cls(".,", ",", ",")
        if commas_are_likely:
            return cls(".,", "." if proven == {"."} else "", "," if "," in proven else "")
        return cls(".,", ".", "." if proven == {"."} else "")

    @property
    def usual_mark(self) -> str:
        return "," if self.if_comma == "," else "."


def _plain(cell: str) -> str:
    if not cell.isascii() and re.search("[\uff10-\uff19]", cell):  # Full-width digits.
        cell = unicodedata.normalize("NFKC", cell)
    fortran = _FORTRAN.fullmatch(cell)
    return fortran.expand(r"\1E\2") if fortran else cell


def _marks_that_fit(cell: str) -> list[str]:
    return [mark for mark, pattern in _SPELT_WITH.items() if pattern.fullmatch(cell)]


def _proven_marks(cells: Iterable[str]) -> set[str]:
    fits = (_marks_that_fit(cell.lstrip("<>≤≥= ")) for cell in cells if "." in cell or "," in cell)
    return {marks[0] for marks in fits if len(marks) == 1}


def is_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all() and np.abs(values).max(initial=0) < 2**53)


def is_number(cell: str) -> bool:
    return cell.isdecimal() or bool(_marks_that_fit(_plain(cell)))


def may_be_name(cell: str, column: str) -> bool:
    """Whether the cell could be an id or a code in digits, such as 007 or 101.10."""
    return bool(_DIGITS.fullmatch(cell) or _ID_COLUMN.fullmatch(column))


def _decimal_mark(cells: Sequence[str], notation: Notation, where: str) -> str:
    proven = _proven_marks(cells) & set(notation.allowed)
    if proven:
        return proven.pop() if len(proven) == 1 else notation.usual_mark
    for mark, assumed in ((",", notation.if_comma), (".", notation.if_point)):
        unclear = next((cell for cell in cells if mark in cell and len(_marks_that_fit(cell)) == 2), None)
        if unclear and not assumed:
            raise InputError(
                f"{where}: in {unclear!r} the mark may be a decimal mark or group thousands. "
                "State the option decimal as '.' or ','."
            )
    return notation.usual_mark


def spelt_numbers(cells: Sequence[object], notation: Notation, where: str) -> Floats:
    """The distinct cells of a column as numbers, or NaN. A cell that is a number already is kept."""
    text = {cell: _plain(cell.strip()) for cell in cells if isinstance(cell, str)}
    mark = _decimal_mark(list(text.values()), notation, where)
    respelling = str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(_GROUPING[mark]))

    def value(cell: object) -> float:
        if not isinstance(cell, str):
            return float(cell) if isinstance(cell, Real) else math.nan
        return (
            float(text[cell].translate(respelling)) if _SPELT_WITH[mark].fullmatch(text[cell]) else math.nan
        )

    return np.array([value(cell) for cell in cells], float)


def _are_names(cells: set[str], column: str) -> bool:
    """Whether the cells would lose something as numbers: a leading zero, a digit, or a difference."""
    if _ID_COLUMN.fullmatch(column):
        as_written = r"-?(0|[1-9]\d{0,14})(\.0+|\.\d*[1-9]|\.\d{4,})?|-?\d([.,]\d+)?[Ee][+-]\d+|\d+,0+"
        return not all(re.fullmatch(as_written, cell) for cell in cells)
    if _MEASURED_COLUMN.fullmatch(column) or not all(map(_DIGITS.fullmatch, cells)):
        return False
    if any(re.match(r"0\d|\d{16}", cell) for cell in cells):
        return True
    fractions = {cell for cell in cells if "." in cell and not float(cell).is_integer()}
    return all("." in cell for cell in cells) and len(set(map(float, fractions))) < len(fractions)


def typed_column(column: pd.Series, name: str, notation: Notation, where: str) -> pd.Series:
    """A whole column: as numbers if each cell is one or missing, and otherwise as it was."""
    is_coded = isinstance(column.dtype, pd.CategoricalDtype)
    codes, distinct = (column.array.codes, column.dtype.categories) if is_coded else pd.factorize(column)
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in distinct.tolist()]
    is_filled = np.array([cell not in MISSING for cell in cells], bool)
    text = {cell for cell in cells if isinstance(cell, str)} - MISSING
    values = pd.Series([np.nan if cell == "" else cell for cell in cells], dtype=None if cells else float)
    if is_filled.any() and all(map(is_number, text)) and not _are_names(text, name):
        numbers = spelt_numbers(cells, notation._replace(allowed=notation.usual_mark), where)
        if not np.isnan(numbers[is_filled]).any():
            values = pd.Series(numbers.astype(np.int64) if is_whole(numbers) else numbers)
    return pd.Series(values.array.take(codes, allow_fill=True), column.index, name=name, copy=False)
