"""A simulation's columns as arrays of numbers, in which labels are coded."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints, Values
from predcheck.data.files.spelling import MISSING, codes_and_values
from predcheck.data.tables.columns import (
    as_numbers,
    is_numeric,
    numbers_or_missing,
    values_at,
    with_whole_numbers,
)
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit

Columns = Mapping[str, Values]
"""Arrays of one shape, by name: either some rows of a table, or a batch of replicates × rows."""


def length(columns: Columns) -> int:
    """The number of rows or, for a batch, of replicates."""
    return len(next(iter(columns.values())))


def take(columns: Columns, positions: slice | Ints | int) -> Columns:
    """Some rows or, from a batch, some replicates."""
    return {name: values[positions] for name, values in columns.items()}


def joined(pieces: Iterable[Columns]) -> Columns:
    """The rows of the pieces in turn."""
    filled = [piece for piece in pieces if length(piece)]
    if len(filled) == 1:
        return filled[0]
    return {name: np.concatenate([piece[name] for piece in filled]) for name in filled[0]}


def differs_from(replicates: Values, first: Values) -> Bools:
    """Which of replicates × rows differ anywhere from the first. Two missing values are alike."""
    differs = replicates != first
    if first.dtype.kind == "f" and np.isnan(first).any():
        differs &= ~(np.isnan(replicates) & np.isnan(first))
    return np.asarray(differs.any(axis=1))


@dataclass
class Stack:
    """The columns that were taken from a simulation, with the codes of their labels."""

    table: Table | None = None
    outcome: str = ""
    """The name of the outcome column."""
    outcome_fault: str = ""
    """What to say of the outcome's first field that is no number."""
    columns: dict[str, Values] = field(default_factory=dict)
    """Each is replicates × rows, or 1 × rows if it is the same in every replicate."""
    levels: dict[str, dict[object, int]] = field(default_factory=dict)
    """For a column of labels, the code of each. A missing label is −1."""
    _declared_categories: dict[str, pd.CategoricalDtype] = field(default_factory=dict)
    _typed_levels: dict[str, pd.Series] = field(default_factory=dict)

    def read(self, numbers: set[str], labels: set[str]) -> Iterator[Columns]:
        """The table's pieces as arrays. Of the `labels`, those that the table holds as numbers stay so."""
        table = self.table
        assert table is not None
        n_rows = 0
        for piece in table.pieces(numbers | labels, labels - numbers):
            arrays = {}
            for name, column in piece.items():
                # The first piece decides whether a column is coded.
                starts_with_labels = n_rows == 0 and name not in numbers and not is_numeric(column)
                if name in self.levels or starts_with_labels:
                    arrays[name] = self.encode(name, column)
                elif is_numeric(column):
                    arrays[name] = column.to_numpy()
                else:
                    arrays[name] = self._text_as_numbers(table, name, column, n_rows)
            n_rows += length(arrays)
            check_limit("simulated values", n_rows, table.name)
            yield arrays

    def _text_as_numbers(self, table: Table, name: str, column: pd.Series, first_row: int) -> Values:
        """Text in the outcome is no error yet, since its row may be a dose or be filtered."""
        try:
            return as_numbers(column, table.where(name), first_row=first_row, notation=table.notation)
        except InputError as error:
            if name != self.outcome:
                raise
            self.outcome_fault = self.outcome_fault or str(error)
            return numbers_or_missing(column, table.where(name), table.notation)

    def encode(self, name: str, column: pd.Series) -> Values:
        """The codes of some labels. A label keeps its code from one piece of the column to the next."""
        # A text file's pieces are categorical too, but their categories are in no order that the user chose.
        is_from_text = self.table is not None and self.table.holds_spellings
        if isinstance(column.dtype, pd.CategoricalDtype) and not is_from_text:
            self._declared_categories[name] = column.dtype
        positions, labels = codes_and_values(column)
        levels = self.levels.setdefault(name, {})
        # NA is no outcome, but it may well be the name of a stratum.
        blanks = MISSING if name == self.outcome else {""}
        codes = [
            -1 if label in blanks else levels.setdefault(label, len(levels)) for label in labels.tolist()
        ]
        return np.asarray(np.array([*codes, -1], np.int32)[positions])

    def decode(self, name: str, values: Values) -> pd.Series:
        """Some values of a column as the table has them."""
        if name not in self.levels:
            return with_whole_numbers(pd.Series(values))
        return with_whole_numbers(values_at(self._labels_by_code(name), values))

    def _labels_by_code(self, name: str) -> pd.Series:
        """A column's labels, and last a missing one for the code −1. They are typed again when more come."""
        if len(self._typed_levels.get(name, ())) != len(self.levels[name]) + 1:
            labels = pd.Series([*self.levels[name], np.nan], dtype=self._declared_categories.get(name))
            self._typed_levels[name] = self.table.typed(labels, name) if self.table else labels
        return self._typed_levels[name]
