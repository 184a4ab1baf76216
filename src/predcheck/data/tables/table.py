"""A named table whose columns are found in any letter case and read when needed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.files.reader import FrameReader, Reader
from predcheck.data.tables.agreement import differing, is_translation
from predcheck.data.tables.columns import as_numbers, is_numeric, parsed, plain_column, with_whole_numbers
from predcheck.data.tables.joining import column_key
from predcheck.data.tables.spelling import Notation, typed_column
from predcheck.errors import InputError
from predcheck.words import listing, nearest


class Table:
    def __init__(self, name: str, reader: Reader, paths: Sequence[Path] = ()) -> None:
        self.name = name
        self.paths = tuple(dict.fromkeys(paths))
        self.reader = reader
        self.names = [name.strip() for name in reader.names]
        self.n_rows = reader.expected_rows
        """An estimate until the table has been read."""
        self.subjects_in_file: dict[str, list[int]] = {}
        """For a frame of a NONMEM table whose ids come back: its subjects and rows, by id column."""

    @property
    def description(self) -> str:
        return self.reader.description

    @property
    def is_nonmem(self) -> bool:
        return self.reader.is_nonmem

    @property
    def notation(self) -> Notation:
        return self.reader.notation

    def find(self, *candidates: str) -> str | None:
        """The table's spelling of the first candidate that it has."""
        for candidate in candidates:
            if candidate in self.names:
                return candidate
            spellings = sorted({name for name in self.names if column_key(name) == column_key(candidate)})
            if len(spellings) > 1:
                raise InputError(f"{self.name} has the columns {listing(spellings)}; name one exactly.")
            if spellings:
                return spellings[0]
        return None

    def find_all(self, candidates: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.find, candidates))))

    def one_of(
        self,
        candidates: Iterable[str],
        option: str,
        are_codes: bool = False,
        meaning: Callable[[str], pd.Series] | None = None,
    ) -> str | None:
        """The column that plays a role under one of its usual names. Several must agree.

        Codes also agree if they make the same groups in other words. `meaning` reads a column, where
        the names imply different codings.
        """
        read = meaning or self.column
        found = self.find_all(candidates)
        for other in found[1:]:
            pair = read(found[0]), read(other)
            if differing(*pair).any() and not (are_codes and is_translation(*pair)):
                raise self.two_readings(found[0], other, option)
        return found[0] if found else None

    def two_readings(self, first: str, second: str, option: str) -> InputError:
        return InputError(
            f"{self.name} has both {first} and {second}, and they disagree. Name the one to use with "
            f"{option}."
        )

    def require(self, name: str, role: str, remedy: str = "") -> str:
        found = self.find(name)
        if found is None:
            hint = nearest(name, filter(None, self.names))
            raise InputError(f"{self.name} has no column {name!r} ({role}). {hint} {remedy}".strip())
        return found

    def where(self, name: str) -> str:
        return f"{self.name}, column {name}"

    def _ambiguous(self, name: str) -> InputError:
        return InputError(f"{self.name} has two columns named {name}, and they differ. Rename one.")

    def _positions(self, names: Collection[str]) -> list[int]:
        return [i for i, name in enumerate(self.names) if name in names]

    def pieces(self, names: Collection[str], labels: Collection[str] = ()) -> Iterator[dict[str, pd.Series]]:
        """Some columns, a few rows at a time. `labels` are those whose spelling matters."""
        if self.is_loaded:
            yield {name: self.column(name) for name in names}
            return
        wanted, n_rows = self._positions(names), 0
        for columns in self.reader.pieces(wanted, self._positions(labels)):
            piece: dict[str, pd.Series] = {}
            for i, column in zip(wanted, map(plain_column, columns), strict=True):
                earlier = piece.setdefault(self.names[i], column)
                if earlier is not column and not earlier.equals(column):
                    raise self._ambiguous(self.names[i])
            n_rows += len(columns[0])
            if len(columns[0]):
                yield piece
        self._count_rows(n_rows)

    @property
    def is_loaded(self) -> bool:
        return "frame" in vars(self)

    @property
    def holds_spellings(self) -> bool:
        """Whether its pieces hold the cells of a text file, which are yet to be typed."""
        return self.reader.is_text and not self.is_loaded

    def typed(self, cells: pd.Series, name: str) -> pd.Series:
        """Cells from `pieces`, as numbers if they all are."""
        if not self.holds_spellings or is_numeric(cells):
            return cells
        return typed_column(cells, name, self.notation, self.where(name))

    def rows(self, names: Collection[str], rows: Ints) -> pd.DataFrame:
        """A few rows, for which a file is read only as far as the last of them."""
        if self.is_loaded:
            return pd.DataFrame({name: self.column(name).array.take(rows) for name in names})
        parts, n_missing = [], int(rows.max()) + 1
        for piece in self.pieces(names, names):
            parts.append(pd.DataFrame({name: cells.array[:n_missing] for name, cells in piece.items()}))
            n_missing -= len(parts[-1])
            if not n_missing:
                break
        found = pd.concat(parts, ignore_index=True).take(rows).reset_index(drop=True)
        return pd.DataFrame({name: self.typed(found[name], name) for name in names})

    def _count_rows(self, n_rows: int) -> None:
        self.n_rows = n_rows
        if not n_rows:
            raise InputError(f"{self.name} has no rows.")

    def read(self, names: Collection[str]) -> pd.DataFrame:
        """Some whole columns. Repeats of a column, such as NONMEM's appended DV, are left out."""
        wanted = self._positions(names)
        whole = self.reader.whole(wanted) if wanted else []
        self._count_rows(len(whole[0]) if whole else 0)
        columns: list[pd.Series] = []
        for i in wanted:
            name, column = self.names[i], with_whole_numbers(whole.pop(0))
            is_repeat = any(other.name == name and other.equals(column) for other in columns)
            if not is_repeat and (name or column.notna().any()):
                columns.append(column.rename(name))
        return pd.concat(columns, axis=1)

    @cached_property
    def frame(self) -> pd.DataFrame:
        if self.paths or not isinstance(self.reader, FrameReader):
            return self.read(self.names)
        given = self.reader.frame
        self._count_rows(len(given))
        if len(set(self.names)) < len(self.names):
            return self.read(self.names).set_axis(given.index)
        return given.set_axis(self.names, axis=1)

    def subset(self, rows: Bools, why: str) -> "Table":
        table = copy(self)
        table.name, table.frame = f"{self.name} ({why})", self.frame[rows]
        return table

    def retyped(self, rows: Bools) -> "Table":
        """A copy in which only these rows count, so that text in the others makes no column one of labels.

        The others repeat the row before them, which keeps the row numbers and the runs of ids.
        """
        before = np.maximum.accumulate(np.where(rows, np.arange(len(rows)), rows.argmax()))
        frame = self.frame.take(before).set_axis(self.frame.index)
        for i, (name, column) in enumerate(frame.items()):
            if column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype):
                column = typed_column(column, str(name), self.notation, self.where(str(name)))
            frame.isetitem(i, with_whole_numbers(column))
        table = copy(self)
        table.frame = frame
        return table

    def __bool__(self) -> bool:
        """Without this, `if table` would read the whole file to learn its length."""
        return True

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str, role: str = "needed here") -> pd.Series:
        column = self.frame[self.require(name, role)]
        if isinstance(column, pd.DataFrame):
            raise self._ambiguous(name)
        return plain_column(column)

    def numbers(self, name: str, role: str = "needed here", needed: Bools | None = None) -> Floats:
        return as_numbers(self.column(name, role), self.where(name), needed, notation=self.notation)

    def numbers_or_missing(self, name: str) -> Floats:
        """For rows that may yet be left out, so that text in them is no error."""
        return parsed(self.column(name), self.where(name), self.notation)[0]

    def complete_numbers(self, name: str, role: str, needed: Bools | None = None) -> Floats:
        values = self.numbers(name, role, needed)
        lacking = ~np.isfinite(values) if needed is None else ~np.isfinite(values) & needed
        self.refuse_rows(lacking, name, "is missing or infinite. Fill it in or remove the row")
        return values

    def refuse_rows(self, bad: Bools, name: str, problem: str) -> None:
        if bad.any():
            raise InputError(f"{self.where(name)}, row {int(bad.argmax()) + 1} {problem}.")
