"""Ids, labels and strata as whole-number codes."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predcheck.arrays import Ints
from predcheck.data.tables.columns import as_typed, is_numeric
from predcheck.data.tables.spelling import SPREADSHEET_ERROR
from predcheck.errors import InputError, check_limit
from predcheck.words import label, listing


def label_key(value: object) -> str:
    """One spelling of labels that differ only in Unicode form, spacing or trailing punctuation."""
    text = " ".join(unicodedata.normalize("NFKC", label(value)).split())
    return text.rstrip(".,;:!。、 ") or text


def refuse_error_cells(distinct: pd.Index, name: object) -> None:
    for cell in () if distinct.dtype.kind in "fiub" else distinct.tolist():
        if isinstance(cell, str) and SPREADSHEET_ERROR.match(cell):
            raise InputError(f"Column {name} holds the spreadsheet error {cell}. Correct or clear it.")


def tidy_labels(column: pd.Series) -> pd.Series:
    """Each label in its commonest spelling. A blank one is missing."""
    if column.dtype == np.float32:
        return pd.Series(as_typed(column.to_numpy()), column.index, name=column.name)
    if column.dtype.kind != "O":
        return column
    codes, distinct = pd.factorize(column)
    refuse_error_cells(distinct, column.name)
    cells, counts = distinct.tolist(), np.bincount(codes[codes >= 0])
    usual: dict[str, object] = {"": None}
    for i in np.argsort(-counts, kind="stable").tolist():
        usual.setdefault(label_key(cells[i]), cells[i])
    tidied = [usual[label_key(cell)] for cell in cells]
    if tidied == cells:
        return column
    labels = np.array([*tidied, None], object)[codes]
    return pd.Series(labels, column.index, name=column.name).astype(column.dtype)


def comparable(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Two key columns in one type, so that the text "007" meets the number 7."""
    pair = (first, second)
    if all(map(is_numeric, pair)):
        return tidy_labels(first), tidy_labels(second)
    if any(map(is_numeric, pair)):
        a, b = (pd.to_numeric(column.astype(object), errors="coerce") for column in pair)
        if a.nunique() == first.nunique() and b.nunique() == second.nunique():
            return a, b
    return _as_text(first), _as_text(second)


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column
    return column.astype(object).map(label, na_action="ignore")


def comparable_labels(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """As `comparable`, and with each label spelt alike in both."""
    first, second = comparable(first, second)
    if is_numeric(first):
        return first, second
    both = tidy_labels(pd.concat([first, second], ignore_index=True))
    return both[: len(first)].set_axis(first.index), both[len(first) :].set_axis(second.index)


def recode(values: pd.Series, known: pd.Series | pd.Index, are_labels: bool = True) -> Ints:
    """The position of each value among the distinct known ones, or −1."""
    codes, distinct = pd.factorize(values)
    alike = comparable_labels if are_labels else comparable
    known_values, own_values = alike(pd.Series(known).reset_index(drop=True), pd.Series(distinct))
    if not known_values.is_unique:
        raise InputError(f"{listing(known)} must all differ.")
    return np.asarray(np.append(pd.Index(known_values).get_indexer(own_values), -1)[codes])


def levels_of(column: pd.Series, name: str) -> tuple[Ints, pd.Index]:
    """Codes and sorted levels; a categorical column keeps its own order."""
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
        column = column.map(label, na_action="ignore")
    codes, levels = pd.factorize(tidy_labels(column), sort=True)
    spellings: dict[str, str] = {}
    for level in levels if levels.dtype.kind == "O" else ():
        earlier = spellings.setdefault(label_key(level).casefold(), level)
        if earlier != level:
            raise InputError(
                f"Column {name} has both {earlier!r} and {level!r}. "
                "Spell them alike if they are one group, or more differently if they are two."
            )
    return codes, levels


@dataclass(frozen=True)
class Strata:
    """Each row's stratum, and one row of key values for each stratum, in order."""

    codes: Ints
    keys: pd.DataFrame

    @classmethod
    def of(cls, columns: Mapping[str, pd.Series], n_rows: int) -> "Strata":
        codes = np.zeros(n_rows, dtype=np.int64)
        first = np.zeros(1, dtype=np.int64)
        columns = {name: tidy_labels(column) for name, column in columns.items()}
        for name, column in columns.items():
            check_limit("strata", column.nunique(), f"Column {name}")
            own, levels = levels_of(column, name)
            _, first, codes = np.unique(codes * len(levels) + own, return_index=True, return_inverse=True)
            check_limit("strata", len(first), f"The split by {listing(columns)}")
        keys = {name: column.take(first).reset_index(drop=True) for name, column in columns.items()}
        return cls(codes, pd.DataFrame(keys, index=range(len(first))))

    def __len__(self) -> int:
        return len(self.keys)

    def sizes(self, subjects: Ints) -> tuple[int, ...]:
        """How many of the rows' subjects each stratum has."""
        pairs = pd.unique(subjects * len(self) + self.codes)
        return tuple(np.bincount(pairs % len(self), minlength=len(self)).tolist())

    def members(self) -> list[Ints]:
        order = np.argsort(self.codes.astype(np.int16), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.codes, minlength=len(self)))[:-1])

    def table(self, stratum: Ints, columns: Mapping[str, object]) -> pd.DataFrame:
        """A tidy table: the keys of each row's stratum, then the columns."""
        clash = sorted(set(self.keys) & set(columns))
        if clash:
            raise InputError(f"The result has a column {clash[0]!r} of its own. Rename that stratum column.")
        keys = {name: column.array.take(stratum) for name, column in self.keys.items()}
        return pd.DataFrame({**keys, **columns})

    def names(self) -> list[str]:
        return [", ".join(map(label, row)) for row in self.keys.astype(object).to_numpy()]
