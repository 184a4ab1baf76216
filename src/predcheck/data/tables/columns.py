"""A column of any frame or file, in the few types that the checks work with."""

import numpy as np
import pandas as pd
import pyarrow as pa

from predcheck.arrays import Bools, Floats, Ints, Values
from predcheck.data.files.spelling import MISSING, Notation, is_whole, spelt_numbers
from predcheck.errors import InputError

_TRUTH_VALUES = {"true": 1.0, "false": 0.0}
_USUAL_NOTATION = Notation()


def is_numeric(column: pd.Series | pd.Index | Values) -> bool:
    """Whether the column's type is one of numbers or truth values."""
    return column.dtype.kind in "fiub"


def is_temporal(column: pd.Series) -> bool:
    """Whether the column's type is one of dates or durations."""
    return column.dtype.kind in "mM"


def values_at(column: pd.Series, rows: Ints) -> pd.Series:
    """The values at these positions, numbered anew from 0."""
    return column.take(rows).reset_index(drop=True)


def is_set(flags: Floats) -> Bools:
    """Where a flag such as MDV is neither 0 nor missing."""
    return np.asarray(np.nan_to_num(flags) != 0)


def with_whole_numbers(column: pd.Series) -> pd.Series:
    """Files of numbers do not tell 1 from 1.0, so a column of whole numbers is made integer."""
    if column.dtype != float:
        return column
    values = column.to_numpy()
    # The first rows settle it for most columns, at no cost.
    if is_whole(values[:100]) and is_whole(values):
        return column.astype(np.int64)
    return column


def plain_column(column: pd.Series) -> pd.Series:
    """The column with numpy's types in place of pyarrow's and the nullable ones, and NaN where missing."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column.array).to_pandas().set_axis(column.index).rename(column.name)
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.na_value is pd.NA:
        return column.astype(object).where(column.notna(), np.nan).infer_objects()
    if is_numeric(column) and not isinstance(column.dtype, np.dtype):
        if column.hasnans:
            return column.astype(float)
        return column.astype(column.to_numpy().dtype)
    if column.dtype == object and pd.api.types.infer_dtype(column) in ("decimal", "floating"):
        return column.where(column.notna(), np.nan).astype(float)
    return column


def widened(single_precision: Floats) -> Floats:
    """The decimals that single-precision values stand for: 0.1, and not 0.10000000149."""
    codes, distinct = pd.factorize(single_precision, use_na_sentinel=False)
    decimals = pa.array(distinct).cast(pa.string()).cast(pa.float64()).to_numpy()
    return np.asarray(decimals[codes])


def _numbers_and_text(column: pd.Series, where: str, notation: Notation) -> tuple[Floats, Bools]:
    """A column as floats, and which of its rows hold text that is no number."""
    if column.dtype == np.float32:
        return widened(column.to_numpy()), np.zeros(len(column), bool)
    if is_numeric(column):
        return column.to_numpy(float), np.zeros(len(column), bool)
    if is_temporal(column):
        raise InputError(f"{where} holds dates or durations; give it as numbers in one unit.")
    codes, distinct = pd.factorize(column)
    fields = [
        _TRUTH_VALUES.get(field.strip().lower(), field) if isinstance(field, str) else field
        for field in distinct
    ]
    numbers = spelt_numbers(fields, notation, where)
    is_filled = np.array([str(field).strip() not in MISSING for field in fields], bool)
    is_text = np.isnan(numbers) & is_filled
    # The code of a missing field is −1, which picks the appended value.
    return np.append(numbers, np.nan)[codes], np.append(is_text, False)[codes]


def numbers_or_missing(column: pd.Series, where: str, notation: Notation = _USUAL_NOTATION) -> Floats:
    """A column as floats, with NaN for text that is no number. `where` names the column in a refusal."""
    numbers, _ = _numbers_and_text(column, where, notation)
    return numbers


def as_numbers(
    column: pd.Series,
    where: str,
    needed: Bools | None = None,
    first_row: int = 0,
    notation: Notation = _USUAL_NOTATION,
) -> Floats:
    """A column as floats. Text in a needed row is an error, never a missing value.

    `where` names the column in that error, and `first_row` is the position of a piece within its table.
    """
    if column.dtype == float:
        return np.asarray(column.to_numpy())
    numbers, is_text = _numbers_and_text(column, where, notation)
    if needed is not None:
        is_text = is_text & needed
    if is_text.any():
        row = int(is_text.argmax())
        text = str(column.iloc[row]).strip()
        raise InputError(
            f"{where}, row {first_row + row + 1}: {text[:40]!r} is not a number. {_remedy(text)}"
        )
    return numbers


def _remedy(text: str) -> str:
    """What to do about a field that should be a number."""
    if "**" in text:
        return "NONMEM had no room for it: widen FORMAT in $TABLE."
    if text.replace(",", "").replace(".", "").isdecimal():
        return "Use one decimal mark throughout, and state it with the option decimal."
    return "Correct or remove it."
