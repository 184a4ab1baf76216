"""Which rows of an observed table are observations, and which of those are censored."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.row_rules import DOSE, RowAccount
from predcheck.data.tables.columns import as_numbers, is_numeric, parsed
from predcheck.data.tables.conditions import Conditions
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.keys import refuse_error_cells
from predcheck.data.tables.table import Table
from predcheck.options import Names, Options

BELOW, ABOVE = 1, -1

_FLAG_COLUMNS = ("CENS", "CENSORED", "BLQ", "BQL", "BLOQ")
_FLAG_WORDS = {"Y": "1", "YES": "1", "BLQ": "1", "BQL": "1", "N": "0", "NO": "0", "NAN": "0"}
_CENSORED_TEXT = {
    BELOW: r"[<≤].*|BLQ|BQL|BLOQ|BLLOQ|BLOD|BLD|LTR",
    ABOVE: r"[>≥].*|ALQ|AQL|ALOQ|AULOQ",
}
# The fit table of nlmixr2 has an imputed outcome on a censored record, and its limit in these.
_FITTED_LIMITS = {BELOW: "upperLim", ABOVE: "lowerLim"}

DropoutColumn = Annotated[
    str | None, Field(description="A 0/1 column that removes a value; it may differ by replicate.")
]


class RowOptions(Options):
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
    pass


@dataclass(frozen=True)
class Records:
    """One entry for every row of the observed table."""

    table: Table
    x: Floats
    y: Floats
    ids: pd.Series | None
    kinds: Ints
    censored: Ints
    stated_limit: Floats
    """The limit that a censored record itself gives, as in <0.5."""
    flag_column: str | None
    exclusions: tuple[tuple[str, int], ...]


def _censored_text(table: Table, y: str) -> tuple[Ints, Floats]:
    """The side and the limit of outcomes such as BLQ or <0.5."""
    column = table.column(y, "y")
    side, limit = np.zeros(len(column), np.int8), np.full(len(column), np.nan)
    if is_numeric(column):
        return side, limit
    text = column.astype(object).fillna("").astype(str).str.strip().str.upper()
    for code, pattern in _CENSORED_TEXT.items():
        side[text.str.fullmatch(pattern).to_numpy(bool)] = code
    stated = text.str.extract(r"^[<>≤≥]=? ?([+−-]?[\d.,]*\d(?:E[+-]?\d+)?)", expand=False)
    return side, parsed(stated, table.where(y), table.notation)[0]


def _flagged_sides(table: Table, name: str, wanted: Bools) -> Ints:
    """Data sets often code the kinds of BLQ sample as 1, 2, 3. CENS has only 1 and −1."""
    column = table.column(name, "censored")
    if not is_numeric(column):
        column = column.astype(object).fillna("0").astype(str).str.strip().str.upper().replace(_FLAG_WORDS)
    codes = np.nan_to_num(as_numbers(column, table.where(name), wanted, notation=table.notation))
    highest = 1 if name.upper().startswith("CENS") else np.inf
    is_code = (codes == np.rint(codes)) & (codes >= ABOVE) & (codes <= highest)
    table.refuse_rows(wanted & ~is_code, name, "is not 0, 1 (below the limit) or −1 (above it)")
    return np.sign(codes).astype(np.int8)


def _flag_column(table: Table, wanted: Bools) -> str | None:
    def sides(name: str) -> pd.Series:
        return pd.Series(_flagged_sides(table, name, wanted)[wanted])

    return table.one_of(_FLAG_COLUMNS, "censored", meaning=sides)


def _outcomes(account: RowAccount, y: str, flag_column: str | None) -> tuple[Floats, Ints, Floats]:
    """Each row's value, the side on which it is censored, and the limit that it states."""
    table, wanted = account.table, account.wanted
    side, limit = _censored_text(table, y)
    flagged = _flagged_sides(table, flag_column, wanted) if flag_column else side
    values = table.numbers(y, "y", wanted & account.in_use & (side == 0) & (flagged == 0))
    if flag_column and flag_column.upper().startswith(
        "CENS"
    ):  # By this convention the outcome holds the limit.
        limit = np.where((flagged != 0) & (side == 0), values, limit)
        if all(map(table.find, _FITTED_LIMITS.values())):
            for code, name in _FITTED_LIMITS.items():
                limit = np.where(flagged == code, table.numbers_or_missing(name), limit)
    return values, np.where(flagged != 0, flagged, side), limit


def read_records(
    table: Table,
    options: RecordOptions,
    y: str,
    flag_column: str | None,
    y_is_label: bool,
    dropout: str | None,
) -> Records:
    id_name = table.require(options.id, "id") if "id" in options.model_fields_set else table.find(options.id)
    table.require(y, "y")
    row_filter = Filter.parse(options.filter).within(table)
    row_filter.require_values(table.column)
    account = RowAccount(table, row_filter, id_name, table.find("TIME", options.x))
    table = account.table
    values: Floats
    side: Ints
    limit: Floats
    if y_is_label:
        outcome = table.column(y)
        refuse_error_cells(pd.Index(outcome[account.wanted].unique()), y)
        values = np.where(outcome.isna() | outcome.isin(("", ".", "NA")), np.nan, 0.0)
        side, limit, flag_column = np.zeros(len(table), np.int8), values + np.nan, None
    else:
        flag_column = flag_column or _flag_column(table, account.wanted)
        values, side, limit = _outcomes(account, y, flag_column)
        side = np.where(account.kinds < DOSE, side, 0)
    # A visit that the subject missed by dropping out still takes place in some replicates.
    dropped_out = np.zeros(len(table), bool)
    if dropout and table.find(dropout):
        dropped_out = np.nan_to_num(table.numbers(dropout, "dropout", account.wanted)) != 0
    account.apply_flags_and_filter(kept_despite_mdv=(side != 0) | dropped_out)
    account.leave_out(np.isnan(values) & (side == 0) & ~dropped_out, f"no {y}")
    account.require_rows()
    used = account.in_use
    x = table.complete_numbers(options.x, "x", used)
    table.refuse_rows(
        used & (side == 0) & np.isinf(values), y, "is infinite. Flag it as censored or remove it"
    )
    ids = table.column(id_name) if id_name else None
    if ids is not None:
        table.refuse_rows(used & ids.isna().to_numpy(), options.id, "is empty. Give every record its subject")
    return Records(table, x, values, ids, account.kinds, side, limit, flag_column, tuple(account.exclusions))
