"""Several files as one table: parts of a simulation in turn, or the tables of one run side by side."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints
from predcheck.data.files.reader import Reader
from predcheck.data.tables.agreement import differing
from predcheck.data.tables.columns import is_numeric, parsed
from predcheck.errors import InputError
from predcheck.words import label

ROW_KEYS = (
    "NUM",
    "ROW",
    "REC",
    "RECORD",
    "ROWID",
    "ROWNUM",
    "RECID",
    "RECSEQ",
    "REF",
    "LINE",
    "nlmixrRowNums",
)


def column_key(name: str) -> str:
    """Names match in any letter case. A data set's #ID or @ID only hides the header from NONMEM."""
    return (name.strip().lstrip("#@ ") or name).casefold()


class Consecutive(Reader):
    """Files with the same columns."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        super().__init__()
        self._readers = readers
        self.names, self.notation = readers[0].names, readers[0].notation
        self.description = f"{readers[0].description}, in {len(readers)} files"
        self.expected_rows = sum(reader.expected_rows for reader in readers)
        self.is_nonmem = all(reader.is_nonmem for reader in readers)
        self.is_text = any(reader.is_text for reader in readers)

    def _positions(self, reader: Reader, columns: Collection[int]) -> list[int]:
        if reader.names == self.names:
            return list(columns)
        keys = list(map(column_key, reader.names))
        return [keys.index(column_key(self.names[i])) for i in columns]

    def _count_left_out(self) -> None:
        self.left_out = dict(sum((Counter(reader.left_out) for reader in self._readers), Counter()))

    def pieces(self, wanted: Sequence[int], as_text: Collection[int] = ()) -> Iterator[list[pd.Series]]:
        for reader in self._readers:
            if reader.notation.usual_mark == self.notation.usual_mark:
                yield from reader.pieces(self._positions(reader, wanted), self._positions(reader, as_text))
            else:
                yield reader.whole(self._positions(reader, wanted))
        self._count_left_out()

    def whole(self, wanted: Sequence[int]) -> list[pd.Series]:
        by_file = [reader.whole(self._positions(reader, wanted)) for reader in self._readers]
        self._count_left_out()
        columns = []
        for parts in zip(*by_file, strict=True):
            if len(set(map(is_numeric, parts))) > 1:
                parts = tuple(part.map(label, na_action="ignore").astype(object) for part in parts)
            columns.append(pd.concat(parts, ignore_index=True))
        return columns


def _column(frame: pd.DataFrame, name: str) -> pd.Series | None:
    keys = list(map(column_key, frame))
    return frame.iloc[:, keys.index(column_key(name))] if column_key(name) in keys else None


def _rows_by_subject(main: pd.DataFrame, other: pd.DataFrame) -> Ints | None:
    """For each row of the main table, that of a table with one row for each subject (FIRSTONLY)."""
    ids, own_ids = _column(main, "ID"), _column(other, "ID")
    if ids is None or own_ids is None or len(other) == len(main):
        return None
    starts_subject = ids.ne(ids.shift()).to_numpy()
    if np.array_equal(ids[starts_subject], own_ids):
        return np.asarray(np.cumsum(starts_subject) - 1)
    if own_ids.is_unique and ids.isin(own_ids).all():
        return np.asarray(pd.Index(own_ids).get_indexer(ids))
    return None


def _rows_by_key(main: pd.DataFrame, other: pd.DataFrame) -> Ints | None:
    """For each row of the main table, the other's row with the same row key, or −1."""
    for name in ROW_KEYS:
        key, own_key = _column(main, name), _column(other, name)
        if key is not None and own_key is not None:
            numbers, own_numbers = (pd.Index(parsed(column, name)[0]) for column in (key, own_key))
            if numbers.dropna().is_unique and own_numbers.is_unique and own_numbers.isin(numbers).all():
                return np.asarray(own_numbers.get_indexer(numbers))
    return None


def _conflicts(first: pd.Series, second: pd.Series) -> Bools:
    """Where a data set has text or a gap, NONMEM's table has a number that says nothing else."""
    if is_numeric(first) != is_numeric(second):
        first, second = (pd.Series(parsed(column, "")[0]) for column in (first, second))
    return differing(first, second)


def side_by_side(frames: Mapping[str, pd.DataFrame]) -> tuple[pd.DataFrame, dict[str, int]]:
    """Join by subject, by a row key or by position. Also counts the rows that some table lacks.

    Where two tables give a column other values, both are kept, so that using it is refused.
    """
    (main_name, joined), *others = sorted(frames.items(), key=lambda item: -len(item[1]))
    left_out = {}
    for name, frame in others:
        rows = _rows_by_subject(joined, frame)
        is_by_subject = rows is not None
        if rows is None:
            rows = _rows_by_key(joined, frame)
        if rows is None and len(frame) != len(joined):
            raise InputError(
                f"{name} has {len(frame):,} rows and {main_name} has {len(joined):,}. To be joined, it needs "
                "the same rows, a row key such as NUM, or an ID column and one row for each subject."
            )
        if rows is not None:
            left_out[f"not in {name}"] = int((rows < 0).sum())
            joined = joined[rows >= 0].reset_index(drop=True)
            frame = frame.take(rows[rows >= 0]).reset_index(drop=True)
        added = []
        for own_name, column in frame.items():
            known = _column(joined, str(own_name))
            if known is None:
                added.append(column)
            elif not is_by_subject and (conflicts := _conflicts(known, column)).any():
                is_key = column_key(str(own_name)) in (("id", "time") if rows is None else ("id",))
                if is_key:
                    raise InputError(
                        f"{name} and {main_name} differ in {own_name} at row {conflicts.argmax() + 1}; "
                        "join only tables of one run."
                    )
                added.append(column.rename(known.name))
        joined = pd.concat([joined, *added], axis=1)
    return joined, left_out
