"""Dates as time since an origin date. A column is read in one way, or refused as ambiguous."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.data.files.spelling import MISSING, is_number
from predcheck.data.tables.table import Table
from predcheck.errors import InputError

DAYS = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
"""The length of each unit."""

_LIKE_A_DATE = r"\s*\d+([-/.]\w+[-/.]|[A-Za-z]{3})\d+"  # 2020-01-31, 31/Jan/20 or 31JAN2020
_YEAR_FIRST = r"\d{4}(?:[-/.]\d|\d{4}$)"
_ISO = r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?"
_YEAR_LAST = r"^(?P<first>\d{1,2})[-/. ]+(?P<second>\d{1,2})[-/. ]+(?:\d{2}|\d{4})\b"
_BARE_NUMBER = r"\d*\.?\d*"
# Spreadsheets count days from 1900 and SAS from 1960. In both, this range covers 1988 to 2118.
_DAY_NUMBERS = (10_000, 80_000)


def holds_dates(column: pd.Series) -> bool:
    """Whether a column is of dates by its type or, if it is text, by its first value."""
    if column.dtype.kind != "O":
        return column.dtype.kind == "M"
    first = column.dropna().head(1).astype(str)
    return bool(first.str.match(_LIKE_A_DATE).any()) and not is_number(first.iloc[0].strip())


def elapsed(
    table: Table, names: Sequence[str], *, origin: str, unit: str, date_format: str | None
) -> list[Floats]:
    """Each named column as time since the origin column. All share one order of day and month."""
    columns = [origin, *names]
    texts = pd.concat([table.column(name, "date").astype(str) for name in columns], ignore_index=True)
    codes, distinct = pd.factorize(texts.str.strip().fillna(""))
    spellings = pd.Series(distinct)
    spellings = spellings.where(~spellings.isin([*MISSING, "NaT"]), "")
    dates = _in_stated_format(spellings, date_format) if date_format else _in_any_format(spellings, table)
    days = ((dates - dates.min()) / pd.Timedelta(days=1)).to_numpy(float)
    days_by_column = days[codes].reshape(len(columns), -1)
    for name, values in zip(columns, days_by_column, strict=True):
        table.refuse_rows(np.isnan(values), name, "is not a date. Correct it, or state date_format")
    origin_days, *later_days = days_by_column
    return [(values - origin_days) / DAYS[unit] for values in later_days]


def _in_stated_format(spellings: pd.Series, date_format: str) -> "pd.Series[pd.Timestamp]":
    dates = pd.to_datetime(spellings, format=date_format, errors="coerce", utc=True)
    # The true dates of a workbook or a frame have no spelling of their own, and come here as ISO dates.
    iso_spellings = spellings.where(spellings.str.fullmatch(_ISO))
    return dates.fillna(pd.to_datetime(iso_spellings, format="ISO8601", errors="coerce", utc=True))


def _in_any_format(spellings: pd.Series, table: Table) -> "pd.Series[pd.Timestamp]":
    numbers = pd.to_numeric(spellings, errors="coerce")
    if numbers.between(*_DAY_NUMBERS).all():
        return pd.to_datetime(numbers, unit="D")  # Only differences matter, so any day 0 serves.
    day_first = _day_comes_first(spellings, table)
    year_first = spellings.str.match(_YEAR_FIRST)
    # pandas would make a date of a number such as 12.
    spellings = spellings.where(year_first | ~spellings.str.fullmatch(_BARE_NUMBER), "")
    with warnings.catch_warnings(action="ignore"):
        month_then_day = pd.to_datetime(spellings, format="mixed", errors="coerce", utc=True)
        in_found_order = pd.to_datetime(
            spellings, format="mixed", dayfirst=day_first, errors="coerce", utc=True
        )
    # After a year, the month always comes before the day.
    return month_then_day.where(year_first, in_found_order)


def _day_comes_first(spellings: pd.Series, table: Table) -> bool:
    """A number above 12 shows where the day is. Dates are refused if that settles nothing, and it matters."""
    parts = spellings.str.extract(_YEAR_LAST).dropna().astype(int)
    first_is_day = bool((parts["first"] > 12).any())
    second_is_day = bool((parts["second"] > 12).any())
    ambiguous = parts.index[parts["first"] != parts["second"]]
    if first_is_day == second_is_day and len(ambiguous):
        raise InputError(
            f"{table.name}: in the date {spellings[ambiguous[0]]!r} either the day or the month may come "
            "first. State date_format, such as '%d/%m/%Y'."
        )
    return first_is_day
