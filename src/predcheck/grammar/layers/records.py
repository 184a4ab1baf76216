"""The tracing of a result's records back to the plot's table, so that any of its columns can style them."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.grammar.layers.definition import PLOT_ROW


class ResultWithRecords(Protocol):
    @property
    def records(self) -> pd.DataFrame: ...

    @property
    def record_rows(self) -> Ints:
        """Each record's row in the table of observations."""

    @property
    def options(self) -> Any:
        """They have an `x`."""


def rows_in(selection: pd.DataFrame, table: pd.DataFrame, columns: list[str]) -> Ints | None:
    """Give the row of `table` that each row of `selection` is, or None if it is not a selection from it.

    Rows are traced by their index, and must agree in those of `columns` that both tables have.
    """
    if selection is table:
        return np.arange(len(table))
    if PLOT_ROW in selection and PLOT_ROW not in table:
        rows = selection[PLOT_ROW].to_numpy()
    elif table.index.is_unique:
        rows = table.index.get_indexer(selection.index)
    else:
        return None
    if ((rows < 0) | (rows >= len(table))).any():
        return None
    for column in selection.columns.intersection(table.columns).intersection(columns):
        if not table[column].array.take(rows).equals(selection[column].array):
            return None
    return rows


def is_table_of(result: ResultWithRecords, table: pd.DataFrame) -> bool:
    """Tell whether a finished result's records are the rows of this table that they say they are."""
    x_name = result.options.x
    if x_name not in table or (result.record_rows >= len(table)).any():
        return False
    x = pd.to_numeric(table[x_name].iloc[result.record_rows], errors="coerce")
    return bool(np.allclose(x.to_numpy(float), result.records["x"].to_numpy(float)))
