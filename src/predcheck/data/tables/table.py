"""A named table whose columns are found in any letter case and read when needed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.files.reader import FrameReader, Reader
from predcheck.data.files.spelling import Notation, typed_column
from predcheck.data.tables.agreement import differing, is_translation
from predcheck.data.tables.columns import (
    as_numbers,
    is_numeric,
    numbers_or_missing,
    plain_column,
    with_whole_numbers,
)
from predcheck.data.tables.names import column_key
from predcheck.errors import InputError
from predcheck.words import listing, nearest


class Table:
    """An input table: a file, several files or a frame.

    `frame`, `column` and `len` load all of it. `pieces`, `rows` and `read` load only what they give, which
    matters for a large simulation. A `role` says in a refusal what the column was wanted for.
    """

    def __init__(self, name: str, reader: Reader, paths: Sequence[Path] = ()) -> None:
        self.name = name
        """As a message starts with it: a file's name, or "The observed table"."""
        self.paths = tuple(dict.fromkeys(paths))
        self.reader = reader
        self.names = [name.strip() for name in reader.names]
        """Of the columns."""
        self.n_rows = reader.expected_rows
        """An estimate until the table has been read."""
        self.subjects_in_file: dict[str, list[int]] = {}
        """For a frame of a NONMEM table whose ids come back: its subjects and rows, by id column."""
        self._frame: pd.DataFrame | None = None

    def __bool__(self) -> bool:
        """Without this, `if table` would read the whole file to learn its length."""
        return True

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def description(self) -> str:
        return self.reader.description

    @property
    def is_nonmem(self) -> bool:
        return self.reader.is_nonmem

    @property
    def notation(self) -> Notation:
        return self.reader.notation

    # Finding columns

    def find(self, *candidates: str) -> str | None:
        """The table's spelling of the first candidate that it has."""
        for candidate in candidates:
            if candidate in self.names:
                return candidate
            key = column_key(candidate)
            spellings = sorted({name for name in self.names if column_key(name) == key})
            if len(spellings) > 1:
                raise InputError(f"{self.name} has the columns {listing(spellings)}; name one exactly.")
            if spellings:
                return spellings[0]
        return None

    def find_all(self, candidates: Iterable[str]) -> list[str]:
        """The table's spelling of each candidate that it has, without repeats."""
        names = []
        for candidate in candidates:
            name = self.find(candidate)
            if name and name not in names:
                names.append(name)
        return names

    def require(self, name: str, role: str, remedy: str = "") -> str:
        """The table's spelling of a column that it must have."""
        spelling = self.find(name)
        if spelling is None:
            hint = nearest(name, [known for known in self.names if known])
            raise InputError(f"{self.name} has no column {name!r} ({role}). {hint} {remedy}".strip())
        return spelling

    def one_of(
        self,
        candidates: Iterable[str],
        option: str,
        are_codes: bool = False,
        meaning: Callable[[str], pd.Series] | None = None,
    ) -> str | None:
        """The column that plays a role under one of its usual names. Several must agree.

        Codes also agree if they make the same groups in other words. `meaning` reads a column, where
        the names imply different codings. `option` is how the user can choose between them.
        """
        names = self.find_all(candidates)
        if not names:
            return None
        read = meaning or self.column
        for rival in names[1:]:
            first, second = read(names[0]), read(rival)
            if not differing(first, second).any():
                continue
            if not (are_codes and is_translation(first, second)):
                raise self.two_readings(names[0], rival, option)
        return names[0]

    # Whole columns

    @property
    def frame(self) -> pd.DataFrame:
        """The whole table. A user's frame keeps its index, which tells whether it has been sorted."""
        if self._frame is None:
            self._frame = self._load()
        return self._frame

    def _load(self) -> pd.DataFrame:
        if self.paths or not isinstance(self.reader, FrameReader):
            return self.read(self.names)
        users_frame = self.reader.frame
        self._set_n_rows(len(users_frame))
        if len(set(self.names)) < len(self.names):
            return self.read(self.names).set_axis(users_frame.index)
        return users_frame.set_axis(self.names, axis=1)

    def column(self, name: str, role: str = "needed here") -> pd.Series:
        """One column, in numpy's types."""
        column: pd.Series | pd.DataFrame = self.frame[self.require(name, role)]
        if isinstance(column, pd.DataFrame):
            raise self._two_columns_named(name)
        return plain_column(column)

    def numbers(self, name: str, role: str = "needed here", needed: Bools | None = None) -> Floats:
        """A column as floats. Text is refused in the `needed` rows, which by default are all."""
        return as_numbers(self.column(name, role), self.where(name), needed, notation=self.notation)

    def numbers_or_missing(self, name: str) -> Floats:
        """A column as floats, for rows that may yet be left out, so that text in them is no error."""
        return numbers_or_missing(self.column(name), self.where(name), self.notation)

    def complete_numbers(self, name: str, role: str, needed: Bools | None = None) -> Floats:
        """As `numbers`, and a missing or infinite value is refused too."""
        values = self.numbers(name, role, needed)
        is_lacking = ~np.isfinite(values)
        if needed is not None:
            is_lacking &= needed
        self.refuse_rows(is_lacking, name, "is missing or infinite. Fill it in or remove the row")
        return values

    # Parts of a large table

    def read(self, names: Collection[str]) -> pd.DataFrame:
        """Some whole columns. Repeats of a column, such as NONMEM's appended DV, are left out."""
        positions = self._positions(names)
        unchecked = self.reader.whole(positions) if positions else []
        self._set_n_rows(len(unchecked[0]) if unchecked else 0)
        columns: list[pd.Series] = []
        for position in positions:
            name = self.names[position]
            column = with_whole_numbers(unchecked.pop(0))  # Popping frees the floats at once.
            is_repeat = any(other.name == name and other.equals(column) for other in columns)
            is_blank = not name and column.isna().all()
            if not is_repeat and not is_blank:
                columns.append(column.rename(name))
        return pd.concat(columns, axis=1)

    def pieces(self, names: Collection[str], labels: Collection[str] = ()) -> Iterator[dict[str, pd.Series]]:
        """Some columns, a few rows at a time. `labels` are those whose spelling matters."""
        if self._frame is not None:
            yield {name: self.column(name) for name in names}
            return
        positions = self._positions(names)
        n_rows = 0
        for columns in self.reader.pieces(positions, self._positions(labels)):
            piece: dict[str, pd.Series] = {}
            for position, column in zip(positions, map(plain_column, columns), strict=True):
                name = self.names[position]
                if name not in piece:
                    piece[name] = column
                elif not piece[name].equals(column):
                    raise self._two_columns_named(name)
            n_rows += len(columns[0])
            if len(columns[0]):
                yield piece
        self._set_n_rows(n_rows)

    @property
    def holds_spellings(self) -> bool:
        """Whether its pieces hold the fields of a text file, which are yet to be typed."""
        return self.reader.is_text and self._frame is None

    def typed(self, fields: pd.Series, name: str) -> pd.Series:
        """Fields from `pieces`, as numbers if they all are."""
        if not self.holds_spellings or is_numeric(fields):
            return fields
        return typed_column(fields, name, self.notation, self.where(name))

    def rows(self, names: Collection[str], rows: Ints) -> pd.DataFrame:
        """A few rows of some columns, for which a file is read only as far as the last of them."""
        if self._frame is not None:
            return pd.DataFrame({name: self.column(name).array.take(rows) for name in names})
        parts = []
        n_unread = int(rows.max()) + 1
        for piece in self.pieces(names, labels=names):
            parts.append(pd.DataFrame({name: column.array[:n_unread] for name, column in piece.items()}))
            n_unread -= len(parts[-1])
            if n_unread == 0:
                break
        fields = pd.concat(parts, ignore_index=True).take(rows).reset_index(drop=True)
        return pd.DataFrame({name: self.typed(fields[name], name) for name in names})

    def _positions(self, names: Collection[str]) -> list[int]:
        return [position for position, name in enumerate(self.names) if name in names]

    def _set_n_rows(self, n_rows: int) -> None:
        self.n_rows = n_rows
        if n_rows == 0:
            raise InputError(f"{self.name} has no rows.")

    # Altered copies

    def with_frame(self, frame: pd.DataFrame) -> "Table":
        """A copy that has other rows in the same columns."""
        table = copy(self)
        table._frame = frame
        return table

    def subset(self, rows: Bools, why: str) -> "Table":
        """A copy with only these rows. Its name says why, since its row numbers are not the file's."""
        table = self.with_frame(self.frame[rows])
        table.name = f"{self.name} ({why})"
        return table

    def retyped(self, rows: Bools) -> "Table":
        """A copy in which only these rows count, so that text in the others makes no column one of labels.

        The others repeat the row before them, which keeps the row numbers and the runs of ids.
        """
        first_kept = rows.argmax()
        latest_kept = np.maximum.accumulate(np.where(rows, np.arange(len(rows)), first_kept))
        frame = self.frame.take(latest_kept).set_axis(self.frame.index)
        for position, (name, column) in enumerate(frame.items()):
            if column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype):
                column = typed_column(column, str(name), self.notation, self.where(str(name)))
            # The stubs leave out that a Series may be set.
            frame.isetitem(position, with_whole_numbers(column))  # type: ignore[arg-type]
        return self.with_frame(frame)

    # Refusals

    @property
    def name_in_sentence(self) -> str:
        """The name as it stands after the start of a sentence."""
        return self.name.replace("The ", "the ")

    def where(self, name: str) -> str:
        """The start of a message about a column."""
        return f"{self.name}, column {name}"

    def refuse_rows(self, bad: Bools, name: str, problem: str) -> None:
        """Refuse the first bad row, if there is one. `problem` completes "column NAME, row N ..."."""
        if bad.any():
            raise InputError(f"{self.where(name)}, row {int(bad.argmax()) + 1} {problem}.")

    def two_readings(self, first: str, second: str, option: str) -> InputError:
        """The refusal of two columns that could each play one role."""
        return InputError(
            f"{self.name} has both {first} and {second}, and they disagree. Name the one to use with "
            f"{option}."
        )

    def _two_columns_named(self, name: str) -> InputError:
        return InputError(f"{self.name} has two columns named {name}, and they differ. Rename one.")
