"""The observed table as records: each row's x, outcome and subject, and whether it is censored."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.row_rules import DOSE, RowAccount
from predcheck.data.tables.columns import as_numbers, is_numeric, is_set, numbers_or_missing
from predcheck.data.tables.conditions import Conditions
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.labels import refuse_spreadsheet_errors
from predcheck.data.tables.table import Table
from predcheck.options import Names, Options

# The side of its limit on which a record is censored, coded as in a CENS column. 0 is not censored.
BELOW = 1
ABOVE = -1

_FLAG_COLUMNS = ("CENS", "CENSORED", "BLQ", "BQL", "BLOQ")
_FLAG_WORDS = {"Y": "1", "YES": "1", "BLQ": "1", "BQL": "1", "N": "0", "NO": "0", "NAN": "0"}
_CENSORED_TEXT = {
    BELOW: r"[<≤].*|BLQ|BQL|BLOQ|BLLOQ|BLOD|BLD|LTR",
    ABOVE: r"[>≥].*|ALQ|AQL|ALOQ|AULOQ",
}
_LIMIT_IN_TEXT = r"^[<>≤≥]=? ?([+−-]?[\d.,]*\d(?:E[+-]?\d+)?)"
# The fit table of nlmixr2 has an imputed outcome on a censored record, and its limit in these.
_FITTED_LIMITS = {BELOW: "upperLim", ABOVE: "lowerLim"}

DropoutColumn = Annotated[
    str | None, Field(description="A 0/1 column that removes a value; it may differ by replicate.")
]


class RowOptions(Options):
    """The options that choose and split the rows, in every check against replicates."""

    id: str = Field("ID", description="The subject column.")
    by: Names = Field((), description="Columns whose combinations are the strata.")
    filter: Conditions = Field((), description="Conditions that a record must meet, such as 'DVID == 2'.")
    pool_endpoints: bool = Field(
        False, description="Pool the endpoints (DVID or CMT) instead of splitting them."
    )


class _Axes(Options):
    x: str = Field("TIME", description="The column on the horizontal axis.")
    y: str = Field("DV", description="The outcome column.")


class RecordOptions(RowOptions, _Axes):
    """The options for records with an x and an outcome. The order of the bases lists those two first."""


@dataclass(frozen=True)
class Records:
    """One entry for every row of the observed table."""

    table: Table
    x: Floats
    y: Floats
    """Where the outcome is a label, this is 0 for any label and NaN for none."""
    ids: pd.Series | None
    kinds: Ints
    """USED, DOSE and so on."""
    censored: Ints
    """BELOW, ABOVE or 0."""
    stated_limit: Floats
    """The limit that a censored record itself gives, as in <0.5."""
    flag_column: str | None
    """The column that flags censored records."""
    exclusions: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class _Outcome:
    """The outcome of every row, in the terms of `Records`."""

    values: Floats
    censored: Ints
    stated_limit: Floats
    flag_column: str | None


def read_records(
    table: Table,
    options: RecordOptions,
    *,
    y: str,
    y_is_label: bool,
    flag_column: str | None,
    dropout: str | None,
) -> Records:
    """Find the observations in a table. Conditions on columns that it lacks are left to the caller."""
    if "id" in options.model_fields_set:
        table.require(options.id, "id")
    id_name = table.find(options.id)
    table.require(y, "y")
    row_filter = Filter.parse(options.filter).within(table)
    row_filter.require_values(table.column)
    account = RowAccount(table, row_filter, id_name=id_name, time_name=table.find("TIME", options.x))
    table = account.table

    outcome = _label_outcome(account, y) if y_is_label else _numeric_outcome(account, y, flag_column)
    is_censored = outcome.censored != 0
    # A visit that the subject missed by dropping out still takes place in some replicates.
    dropped_out = np.zeros(len(table), bool)
    if dropout and table.find(dropout):
        dropped_out = is_set(table.numbers(dropout, "dropout", account.wanted))
    needs_no_value = is_censored | dropped_out
    account.apply_flags_and_filter(kept_despite_mdv=needs_no_value)
    account.leave_out(np.isnan(outcome.values) & ~needs_no_value, f"no {y}")
    account.require_rows()

    in_use = account.in_use
    x = table.complete_numbers(options.x, "x", in_use)
    is_infinite = np.isinf(outcome.values) & ~is_censored
    table.refuse_rows(in_use & is_infinite, y, "is infinite. Flag it as censored or remove it")
    ids = None
    if id_name:
        ids = table.column(id_name)
        table.refuse_rows(
            in_use & ids.isna().to_numpy(), options.id, "is empty. Give every record its subject"
        )
    return Records(
        table=table,
        x=x,
        y=outcome.values,
        ids=ids,
        kinds=account.kinds,
        censored=outcome.censored,
        stated_limit=outcome.stated_limit,
        flag_column=outcome.flag_column,
        exclusions=tuple(account.exclusions),
    )


def _label_outcome(account: RowAccount, y: str) -> _Outcome:
    """A category is never censored, and all that matters here is whether a row has one."""
    column = account.table.column(y)
    refuse_spreadsheet_errors(pd.Index(column[account.wanted].unique()), y)
    is_missing = column.isna() | column.isin(("", ".", "NA"))
    return _Outcome(
        values=np.where(is_missing, np.nan, 0.0),
        censored=np.zeros(len(column), np.int8),
        stated_limit=np.full(len(column), np.nan),
        flag_column=None,
    )


def _numeric_outcome(account: RowAccount, y: str, flag_column: str | None) -> _Outcome:
    """A record is censored by a flag column or by text in the outcome. The flag has the last word."""
    table = account.table
    flag_column = flag_column or _usual_flag_column(table, account.wanted)
    by_text, limit = _censored_by_text(table, y)
    by_flag = by_text
    if flag_column:
        by_flag = _censored_by_flag(table, flag_column, account.wanted)
    censored = np.where(by_flag != 0, by_flag, by_text)
    values = table.numbers(y, "y", account.wanted & account.in_use & (censored == 0))
    if flag_column and _is_cens(flag_column):
        # By this convention the outcome holds the limit.
        limit = np.where((by_flag != 0) & (by_text == 0), values, limit)
        if all(table.find(name) for name in _FITTED_LIMITS.values()):
            for side, name in _FITTED_LIMITS.items():
                limit = np.where(by_flag == side, table.numbers_or_missing(name), limit)
    return _Outcome(values, np.where(account.kinds < DOSE, censored, 0), limit, flag_column)


def _is_cens(flag_column: str) -> bool:
    return flag_column.upper().startswith("CENS")


def _usual_flag_column(table: Table, wanted: Bools) -> str | None:
    def censored(name: str) -> pd.Series:
        return pd.Series(_censored_by_flag(table, name, wanted)[wanted])

    return table.one_of(_FLAG_COLUMNS, "censored", meaning=censored)


def _censored_by_text(table: Table, y: str) -> tuple[Ints, Floats]:
    """The side and the limit of outcomes such as BLQ or <0.5."""
    column = table.column(y, "y")
    censored = np.zeros(len(column), np.int8)
    if is_numeric(column):
        return censored, np.full(len(column), np.nan)
    text = _in_capitals(column, missing="")
    for side, pattern in _CENSORED_TEXT.items():
        censored[text.str.fullmatch(pattern).to_numpy(bool)] = side
    limits = text.str.extract(_LIMIT_IN_TEXT, expand=False)
    return censored, numbers_or_missing(limits, table.where(y), table.notation)


def _censored_by_flag(table: Table, name: str, wanted: Bools) -> Ints:
    """The side that a flag gives. Data sets often code the kinds of BLQ as 1, 2, 3; CENS has only ±1."""
    column = table.column(name, "censored")
    if not is_numeric(column):
        column = _in_capitals(column, missing="0").replace(_FLAG_WORDS)
    codes = np.nan_to_num(as_numbers(column, table.where(name), wanted, notation=table.notation))
    highest = BELOW if _is_cens(name) else np.inf
    is_code = (codes == np.rint(codes)) & (codes >= ABOVE) & (codes <= highest)
    table.refuse_rows(wanted & ~is_code, name, "is not 0, 1 (below the limit) or −1 (above it)")
    return np.sign(codes).astype(np.int8)


def _in_capitals(column: pd.Series, missing: str) -> pd.Series:
    return column.astype(object).fillna(missing).astype(str).str.strip().str.upper()
