"""Strata: the combinations of values that occur in some columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.tables.columns import values_at
from predcheck.data.tables.labels import levels_of, recode, tidy_labels
from predcheck.errors import InputError, check_limit
from predcheck.words import label, listing


@dataclass(frozen=True)
class Strata:
    """A split of some rows. Without any column, all rows are in one stratum."""

    codes: Ints
    """The stratum of each row."""
    keys: pd.DataFrame
    """One row for each stratum, with its value in each column."""

    @classmethod
    def of(cls, columns: Mapping[str, pd.Series], n_rows: int) -> "Strata":
        """The strata in the order of the first column's levels, then the second's, and so on."""
        columns = {name: tidy_labels(column) for name, column in columns.items()}
        codes = np.zeros(n_rows, dtype=np.int64)
        first_rows = np.zeros(1, dtype=np.int64)
        for name, column in columns.items():
            check_limit("strata", column.nunique(), f"Column {name}")
            level_of_row, levels = levels_of(column, name)
            combinations = codes * len(levels) + level_of_row
            _, first_rows, codes = np.unique(combinations, return_index=True, return_inverse=True)
            check_limit("strata", len(first_rows), f"The split by {listing(columns)}")
        keys = {name: values_at(column, first_rows) for name, column in columns.items()}
        return cls(codes, pd.DataFrame(keys, index=range(len(first_rows))))

    def __len__(self) -> int:
        return len(self.keys)

    def sizes(self, subjects: Ints) -> tuple[int, ...]:
        """How many subjects each stratum has, given the subject of each row."""
        distinct_pairs = pd.unique(subjects * len(self) + self.codes)
        stratum_of_pair = distinct_pairs % len(self)
        return tuple(np.bincount(stratum_of_pair, minlength=len(self)).tolist())

    def members(self) -> list[Ints]:
        """The rows of each stratum, in their order."""
        # The limit on strata lets the codes fit in 16 bits, which numpy sorts in linear time.
        order = np.argsort(self.codes.astype(np.int16), kind="stable")
        ends = np.cumsum(np.bincount(self.codes, minlength=len(self)))
        return np.split(order, ends[:-1])

    def codes_of(self, columns: Mapping[str, pd.Series], n_rows: int) -> Ints:
        """The stratum of each row of another table with the same columns, or −1 if it is in none."""
        # A combination is a number with one digit for each column. The digit 0 is an unknown level.
        of_stratum = np.zeros(len(self), np.int64)
        of_row = np.zeros(n_rows, np.int64)
        for name, values in self.keys.items():
            levels = values.drop_duplicates()
            base = len(levels) + 1
            of_stratum = of_stratum * base + recode(values, levels) + 1
            of_row = of_row * base + recode(columns[str(name)], levels) + 1
        return np.asarray(pd.Index(of_stratum).get_indexer(pd.Index(of_row, copy=False)))

    def table(self, stratum: Ints, columns: Mapping[str, object]) -> pd.DataFrame:
        """A tidy table: the keys of each row's stratum, then the columns."""
        clashes = sorted(set(self.keys.columns) & set(columns))
        if clashes:
            raise InputError(
                f"The result has a column {clashes[0]!r} of its own. Rename that stratum column."
            )
        keys = {str(name): column.array.take(stratum) for name, column in self.keys.items()}
        return pd.DataFrame({**keys, **columns})

    def names(self) -> list[str]:
        """Each stratum's values as one text, such as "100, F"."""
        return [", ".join(map(label, row)) for row in self.keys.astype(object).to_numpy()]
