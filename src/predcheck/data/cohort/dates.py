"""Dates as time since an origin date. A column is read in one way, or refused as ambiguous."""

import warnings

import pandas as pd

from predcheck.arrays import Floats
from predcheck.data.tables.spelling import MISSING, is_number
from predcheck.data.tables.table import Table
from predcheck.errors import InputError

DAYS = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_YEAR_FIRST = r"\d{4}(?:[-/.]\d|\d{4}$)"
_ISO = r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?"
_NUMERIC = r"^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{2}|\d{4})\b"


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return bool(column.dtype.kind == "M")
    first = column.dropna().head(1).astype(str)
    return bool(
        first.str.match(r"\s*\d+([-/.]\w+[-/.]|[A-Za-z]{3})\d+").any()
        and not is_number(first.iloc[0].strip())
    )


def _day_comes_first(text: pd.Series, table: Table) -> bool:
    parts = text.str.extract(_NUMERIC).dropna().astype(int)
    proofs = [bool((parts[i] > 12).any()) for i in (0, 1)]
    unclear = parts.index[parts[0] != parts[1]]
    if proofs[0] == proofs[1] and len(unclear):
        raise InputError(
            f"{table.name}: in the date {text[unclear[0]]!r} either the day or the month may come first. "
            "State date_format, such as '%d/%m/%Y'."
        )
    return proofs[0]


def elapsed(table: Table, names: list[str], origin: str, unit: str, date_format: str | None) -> list[Floats]:
    """Each named column as time since the origin column. All share one order of day and month."""
    columns = [origin, *names]
    text = pd.concat(
        [table.column(name, "date").astype(str) for name in columns], ignore_index=True
    ).str.strip()
    codes, distinct = pd.factorize(text.fillna(""))
    spelt = pd.Series(distinct).where(lambda cells: ~cells.isin([*MISSING, "NaT"]), "")
    serials = pd.to_numeric(spelt, errors="coerce")
    if not date_format and serials.between(10_000, 80_000).all():
        dates = pd.to_datetime(
            serials, unit="D"
        )  # Day numbers of a spreadsheet or SAS; only differences matter.
    elif date_format:
        dates = pd.to_datetime(spelt, format=date_format, errors="coerce", utc=True)
        # The date cells of a workbook or a frame have no spelling of their own, and come here as ISO dates.
        dates = dates.fillna(
            pd.to_datetime(
                spelt.where(spelt.str.fullmatch(_ISO)), format="ISO8601", utc=True, errors="coerce"
            )
        )
    else:
        day_first, year_first = _day_comes_first(spelt, table), spelt.str.match(_YEAR_FIRST)
        spelt = spelt.where(year_first | ~spelt.str.fullmatch(r"\d*\.?\d*"), "")
        with warnings.catch_warnings(action="ignore"):
            both = [
                pd.to_datetime(spelt, format="mixed", dayfirst=d, errors="coerce", utc=True)
                for d in (False, day_first)
            ]
        dates = both[0].where(year_first, both[1])
    days = ((dates - dates.min()) / pd.Timedelta(days=1)).to_numpy(float)[codes].reshape(len(columns), -1)
    for name, values in zip(columns, days, strict=True):
        table.refuse_rows(values != values, name, "is not a date. Correct it, or state date_format")
    return [(values - days[0]) / DAYS[unit] for values in days[1:]]
