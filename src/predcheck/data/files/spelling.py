"""Fields of text as numbers. A column is read in one way throughout, and labels are never rewritten."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.errors import InputError

MISSING = frozenset(
    ("", ".", "NA", "NaN", "nan", "NAN", "N/A", "n/a", "na", "#N/A", "NULL", "null", "None", "<NA>")
)
"""The spellings of a missing value."""
SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)")

# Above this, a double cannot hold every whole number.
_LARGEST_EXACT_INTEGER = 2**53

_SPACES_AND_APOSTROPHES = " '’\u00a0\u202f"
_THOUSANDS_MARKS = {".": f",{_SPACES_AND_APOSTROPHES}", ",": f".{_SPACES_AND_APOSTROPHES}"}
"""For each decimal mark, the characters that may group thousands beside it."""

_FULL_WIDTH_DIGIT = re.compile("[\uff10-\uff19]")
# Fortran may write D for E, and drops the E of a three-digit exponent.
_FORTRAN_NUMBER = re.compile(r"([+-]?\d*\.\d+)(?:[Dd]|(?<=\d{3})(?=[+-]\d{3}))([+-]?\d+)")

_CODE_IN_DIGITS = re.compile(r"\d+|([1-9]|\d\d+)\.\d{1,3}")
_LEADING_ZERO_OR_TOO_LONG = re.compile(r"0\d|\d{16}")
_ID_THAT_IS_A_NUMBER = re.compile(
    r"-?(0|[1-9]\d{0,14})(\.0+|\.\d*[1-9]|\.\d{4,})?"  # 7, 7.0, 7.5 or 7.5000, but not 007 or 7.50
    r"|-?\d([.,]\d+)?[Ee][+-]\d+"  # 7.0000E+00
    r"|\d+,0+"  # 7,0
)
_ID_COLUMN = re.compile(r"[#@]?\s*(id|subject|u?subjid)", re.IGNORECASE)
_MEASURED_COLUMN = re.compile(r"n?time|tad|dv|conc|i?pred|dose|amt|wt|age|horizon|t?st(art|op)", re.I)


def _number_pattern(decimal_mark: str) -> re.Pattern[str]:
    """The spellings of a number that has this decimal mark."""
    grouped_digits = rf"[1-9]\d{{0,2}}([{_THOUSANDS_MARKS[decimal_mark]}]\d{{3}})+"
    mantissa = rf"({grouped_digits}|\d+)([{decimal_mark}]\d*)?|[{decimal_mark}]\d+"
    return re.compile(rf"[+−-]?({mantissa})(e[+−-]?\d+)?|[+-]?inf(inity)?", re.IGNORECASE)


_NUMBER_WITH_MARK = {".": _number_pattern("."), ",": _number_pattern(",")}


class Notation(NamedTuple):
    """A file's decimal marks.

    Most numbers prove their mark, as 0.5 and 1,25 do. But in 1.250 and 1,250 the mark might group thousands,
    so a column with only such numbers follows the rest of its file.
    """

    allowed: str = ".,"
    """The decimal marks that a column may prove for itself."""
    if_point: str = "."
    """The decimal mark to assume on meeting 1.250. Where it is empty, such a field is refused."""
    if_comma: str = ""
    """The same for 1,250."""

    @classmethod
    def of(cls, fields: Iterable[str], stated: str | None, commas_are_likely: bool = False) -> "Notation":
        """The notation that the user has stated, or else the one that these fields of a file prove."""
        if stated:
            return cls(allowed=stated, if_point=stated, if_comma=stated)
        proven = _proven_marks(_in_plain_form(field) for field in fields)
        if proven == {","}:
            return cls(if_point=",", if_comma=",")
        if not commas_are_likely:
            return cls(if_point=".", if_comma="." if proven == {"."} else "")
        if proven == {"."}:
            return cls(if_point=".", if_comma="")
        if proven == {".", ","}:
            return cls(if_point="", if_comma=",")
        return cls(if_point="", if_comma="")

    @property
    def usual_mark(self) -> str:
        """The decimal mark of a column that proves no other."""
        return "," if self.if_comma == "," else "."

    @property
    def is_undecided(self) -> bool:
        """Whether nothing says yet how to read either 1.250 or 1,250."""
        return not self.if_point and not self.if_comma


def _in_plain_form(field: str) -> str:
    """The field with ordinary digits, and with E before its exponent."""
    if not field.isascii() and _FULL_WIDTH_DIGIT.search(field):
        field = unicodedata.normalize("NFKC", field)
    if fortran := _FORTRAN_NUMBER.fullmatch(field):
        return fortran.expand(r"\1E\2")
    return field


def _marks_that_fit(field: str) -> list[str]:
    """The decimal marks with which the field is a number."""
    return [mark for mark, pattern in _NUMBER_WITH_MARK.items() if pattern.fullmatch(field)]


def _proven_marks(fields: Iterable[str]) -> set[str]:
    """The decimal marks of those fields that can be read in only one way. A limit such as <0,5 counts."""
    proven = set()
    for field in fields:
        if "." in field or "," in field:
            marks = _marks_that_fit(field.lstrip("<>≤≥= "))
            if len(marks) == 1:
                proven.add(marks[0])
    return proven


def is_whole(values: Floats) -> bool:
    """Whether all the values can be made integers without loss."""
    if not (values == np.rint(values)).all():
        return False
    return bool(np.abs(values).max(initial=0) < _LARGEST_EXACT_INTEGER)


def is_number(field: str) -> bool:
    """Whether the field is a number with either decimal mark."""
    return field.isdecimal() or bool(_marks_that_fit(_in_plain_form(field)))


def may_be_label(field: str, column_name: str) -> bool:
    """Whether a number could be an id or a code in digits, such as 007 or 101.10."""
    return bool(_CODE_IN_DIGITS.fullmatch(field) or _ID_COLUMN.fullmatch(column_name))


def _decimal_mark(fields: Sequence[str], notation: Notation, where: str) -> str:
    """The decimal mark of one column. It is refused if that is unknown and would change a number."""
    proven = _proven_marks(fields) & set(notation.allowed)
    if len(proven) == 1:
        return proven.pop()
    if proven:
        return notation.usual_mark
    for mark, assumed in ((",", notation.if_comma), (".", notation.if_point)):
        if assumed:
            continue
        ambiguous = [field for field in fields if mark in field and len(_marks_that_fit(field)) == 2]
        if ambiguous:
            raise InputError(
                f"{where}: in {ambiguous[0]!r} the mark may be a decimal mark or group thousands. "
                "State the option decimal as '.' or ','."
            )
    return notation.usual_mark


def spelt_numbers(fields: Sequence[object], notation: Notation, where: str) -> Floats:
    """The distinct fields of a column as numbers, or NaN. A field that is a number already is kept."""
    plain_form = {field: _in_plain_form(field.strip()) for field in fields if isinstance(field, str)}
    mark = _decimal_mark(list(plain_form.values()), notation, where)
    pattern = _NUMBER_WITH_MARK[mark]
    dropped = dict.fromkeys(_THOUSANDS_MARKS[mark])
    as_python_spells = str.maketrans({mark: ".", "−": "-"} | dropped)

    def value(field: object) -> float:
        if isinstance(field, str):
            if pattern.fullmatch(plain_form[field]):
                return float(plain_form[field].translate(as_python_spells))
        elif isinstance(field, Real):
            return float(field)
        return math.nan

    return np.array([value(field) for field in fields], float)


def _are_labels(fields: set[str], column_name: str) -> bool:
    """Whether fields that look like numbers would lose a leading zero, a digit or a difference as numbers."""
    if _ID_COLUMN.fullmatch(column_name):
        return not all(map(_ID_THAT_IS_A_NUMBER.fullmatch, fields))
    if _MEASURED_COLUMN.fullmatch(column_name) or not all(map(_CODE_IN_DIGITS.fullmatch, fields)):
        return False
    if any(map(_LEADING_ZERO_OR_TOO_LONG.match, fields)):
        return True
    if not all("." in field for field in fields):
        return False
    # Codes such as 101.1 and 101.10 would become one number.
    fractions = [float(field) for field in fields if not float(field).is_integer()]
    return len(set(fractions)) < len(fractions)


def codes_and_values(column: pd.Series) -> tuple[Ints, pd.Index]:
    """The code of each row, which is −1 if it is missing, and the values that the codes stand for."""
    if isinstance(column.array, pd.Categorical):
        return column.array.codes, column.array.categories
    return pd.factorize(column)


def typed_column(column: pd.Series, name: str, notation: Notation, where: str) -> pd.Series:
    """A whole column as numbers if each field is a number or missing, and otherwise as labels."""
    codes, distinct = codes_and_values(column)
    fields = [field.strip() if isinstance(field, str) else field for field in distinct.tolist()]
    values = _as_numbers_if_all_are(fields, name, notation, where)
    if values is None:
        values = pd.Series([np.nan if field == "" else field for field in fields])
    return pd.Series(values.array.take(codes, allow_fill=True), column.index, name=name, copy=False)


def _as_numbers_if_all_are(
    fields: list[object], name: str, notation: Notation, where: str
) -> pd.Series | None:
    """The distinct fields of a column as numbers, or None if they are labels."""
    if not fields:
        return pd.Series([], dtype=float)
    is_filled = np.array([field not in MISSING for field in fields], bool)
    texts = {field for field in fields if isinstance(field, str)} - MISSING
    if not is_filled.any() or not all(map(is_number, texts)) or _are_labels(texts, name):
        return None
    # A column with the other mark stays text, and is read as numbers only if a check needs it.
    numbers = spelt_numbers(fields, notation._replace(allowed=notation.usual_mark), where)
    if np.isnan(numbers[is_filled]).any():
        return None
    if is_whole(numbers):
        return pd.Series(numbers.astype(np.int64))
    return pd.Series(numbers)
