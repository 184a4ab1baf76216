"""The option `filter`: its conditions are parsed, checked against the data, applied and counted here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.data.files.spelling import Notation
from predcheck.data.tables.conditions import Condition
from predcheck.data.tables.table import Table

ColumnByName = Callable[[str], pd.Series]
"""Gives the column that a condition names. `Table.column` is one such function."""


@dataclass(frozen=True)
class Filtered:
    """What a filter does to each row."""

    passes: Bools
    """The rows that meet every condition."""
    removals: list[tuple[str, Bools]]
    """For each condition, its reason for the account and the rows that it is the first to remove."""

    def subjects_removed(self, ids: pd.Series) -> list[tuple[str, int]]:
        """For each condition, its reason and the number of subjects whose last row it removes."""
        exclusions = []
        remaining = np.ones(len(ids), bool)
        for reason, removed in self.removals:
            n_before = ids[remaining].nunique()
            remaining = remaining & ~removed
            exclusions.append((reason, n_before - ids[remaining].nunique()))
        return exclusions


@dataclass(frozen=True)
class Filter:
    """Conditions that a row must all meet, in the order in which the user gave them."""

    conditions: tuple[Condition, ...]

    @classmethod
    def parse(cls, texts: Iterable[str]) -> "Filter":
        return cls(tuple(Condition.parse(text) for text in texts))

    def __iter__(self) -> Iterator[Condition]:
        return iter(self.conditions)

    def __len__(self) -> int:
        return len(self.conditions)

    @property
    def columns(self) -> list[str]:
        """The column of each condition, as the user spelt it."""
        return [condition.column for condition in self]

    def on_columns(self, is_chosen: Callable[[str], object]) -> "Filter":
        """The conditions on the columns for whose name `is_chosen` gives something true."""
        return Filter(tuple(condition for condition in self if is_chosen(condition.column)))

    def within(self, table: Table) -> "Filter":
        """The conditions on columns that the table has."""
        return self.on_columns(table.find)

    def outside(self, table: Table) -> "Filter":
        """The conditions on columns that the table lacks."""
        return self.on_columns(lambda name: not table.find(name))

    def require_values(self, whole_column: ColumnByName) -> None:
        """Refuse a condition that names a value which its column never has.

        The columns must have all their rows, or a value that is merely left out would look like a slip.
        """
        for condition in self:
            condition.require_values(whole_column(condition.column))

    def apply(self, column: ColumnByName, candidates: Bools, notation: Notation) -> Filtered:
        """Test every row.

        `candidates` are the rows that would be used but for the filter. Text where a number is compared is an
        error only in those of them that no condition on labels removes, so such conditions are tested first.
        """
        columns = {condition: column(condition.column) for condition in self}
        meets = {}
        needed = candidates
        for condition in self:
            if not condition.is_ordering:
                meets[condition] = condition.holds(columns[condition], candidates, notation)
                needed = needed & meets[condition]
        for condition in self:
            if condition.is_ordering:
                meets[condition] = condition.holds(columns[condition], needed, notation)

        passes = np.ones(len(candidates), bool)
        removals = []
        for condition in self:
            removals.append((f"filter {condition.text}", passes & ~meets[condition]))
            passes &= meets[condition]
        return Filtered(passes, removals)
