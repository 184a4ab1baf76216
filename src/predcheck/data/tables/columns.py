"""A column of any frame or file, in the few types that the checks work with."""

import numpy as np
import pandas as pd
import pyarrow as pa

from predcheck.arrays import Bools, Floats
from predcheck.data.tables.spelling import MISSING, Notation, is_whole, spelt_numbers
from predcheck.errors import InputError

_TRUTH = {"true": 1.0, "false": 0.0}
_ANY_NOTATION = Notation()


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub"


def with_whole_numbers(column: pd.Series) -> pd.Series:
    """Files of numbers do not tell 1 from 1.0, so a column of whole numbers is made integer."""
    if column.dtype == float and is_whole(column.to_numpy()[:100]) and is_whole(column.to_numpy()):
        return column.astype(np.int64)
    return column


def plain_column(column: pd.Series) -> pd.Series:
    """With numpy's types in place of pyarrow's and the nullable ones, and NaN for what is missing."""
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column.array).to_pandas().set_axis(column.index).rename(column.name)
    if isinstance(column.dtype, pd.StringDtype) and column.dtype.na_value is pd.NA:
        return column.astype(object).where(column.notna(), np.nan).infer_objects()
    if is_numeric(column) and not isinstance(column.dtype, np.dtype):
        return column.astype(float if column.hasnans else column.to_numpy().dtype)
    if column.dtype == object and pd.api.types.infer_dtype(column) in ("decimal", "floating"):
        return column.where(column.notna(), np.nan).astype(float)
    return column


def as_typed(values: Floats) -> Floats:
    """The decimals that single-precision values stand for: 0.1, and not 0.10000000149."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(pa.array(distinct).cast(pa.string()).cast(pa.float64()).to_numpy()[codes])


def parsed(column: pd.Series, where: str, notation: Notation = _ANY_NOTATION) -> tuple[Floats, Bools]:
    """A column as floats, and which of its cells hold text that is no number."""
    if column.dtype == np.float32:
        return as_typed(column.to_numpy()), np.zeros(len(column), bool)
    if is_numeric(column):
        return column.to_numpy(float), np.zeros(len(column), bool)
    if column.dtype.kind in "mM":
        raise InputError(f"{where} holds dates or durations; give it as numbers in one unit.")
    codes, distinct = pd.factorize(column)
    cells = [_TRUTH.get(cell.strip().lower(), cell) if isinstance(cell, str) else cell for cell in distinct]
    numbers = spelt_numbers(cells, notation, where)
    is_text = np.isnan(numbers) & np.array([str(cell).strip() not in MISSING for cell in cells], bool)
    # The code of a missing cell is −1, which picks the appended value.
    return np.append(numbers, np.nan)[codes], np.append(is_text, False)[codes]


def as_numbers(
    column: pd.Series,
    where: str,
    needed: Bools | None = None,
    first_row: int = 0,
    notation: Notation = _ANY_NOTATION,
) -> Floats:
    """A column as floats. Text in a needed row is an error, never a missing value."""
    if column.dtype == float:
        return np.asarray(column.to_numpy())
    values, is_text = parsed(column, where, notation)
    if needed is not None:
        is_text = is_text & needed
    if is_text.any():
        row = int(is_text.argmax())
        cell = str(column.iloc[row]).strip()
        remedy = "Correct or remove it."
        if "**" in cell:
            remedy = "NONMEM had no room for it: widen FORMAT in $TABLE."
        elif cell.replace(",", "").replace(".", "").isdecimal():
            remedy = "Use one decimal mark throughout, and state it with the option decimal."
        raise InputError(f"{where}, row {first_row + row + 1}: {cell[:40]!r} is not a number. {remedy}")
    return values
