"""The tracing of a result's records back to the plot's table, so that any of its columns can style them."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from plotnine import ggplot

from predcheck.arrays import Ints
from predcheck.errors import InputError
from predcheck.grammar.layers.definition import PLOT_ROW
from predcheck.grammar.layers.plotnine_internals.building import evaluate_in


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


class RecordSource:
    """Finds the records of a result in a layer's table, which is the checked table or a selection from it."""

    def __init__(
        self,
        result: ResultWithRecords,
        checked_table: pd.DataFrame,
        layer_table: pd.DataFrame,
        *,
        is_finished: bool,
    ) -> None:
        self._result = result
        self._checked_table = checked_table
        self._layer_table = layer_table
        # A finished result may have come from another table than the plot's.
        self._can_trace = not is_finished or is_table_of(result, checked_table)

    def rows_of(self, marks: pd.DataFrame) -> Ints:
        """Give the row of the layer's table behind each mark, or -1 where it has none."""
        if not self._can_trace:
            raise InputError(
                "To select or style a result's records by any column, give the table that was checked as the"
                " plot's data, or as the layer's."
            )
        layer_row_of = np.full(len(self._checked_table), -1)
        layer_row_of[rows_in(self._layer_table, self._checked_table, [])] = np.arange(len(self._layer_table))
        record_numbers = self._result.records.index.get_indexer(marks.index)
        rows: Ints = layer_row_of[self._result.record_rows[record_numbers]]
        return rows

    def values(self, mapped: object, marks: pd.DataFrame, plot: ggplot) -> pd.Series:
        """Evaluate a mapping for the marks. The check does not run again, so no number changes."""
        records = self._result.records
        if not self._can_trace and isinstance(mapped, str) and mapped in records:
            return records[mapped].loc[marks.index]
        rows = self.rows_of(marks)
        return evaluate_in(self._layer_table.reset_index(drop=True), mapped, plot).take(rows)
