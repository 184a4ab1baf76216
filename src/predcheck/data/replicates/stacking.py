"""Fold a long simulation table into one replicates × rows array for each column.

A column that is the same in every replicate keeps a single row, so memory follows the outcome alone.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Ints, Values
from predcheck.data.tables.columns import as_numbers, is_numeric, parsed, with_whole_numbers
from predcheck.data.tables.spelling import MISSING
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit

Columns = Mapping[str, Values]


@dataclass
class Stack:
    table: Table | None = None
    outcome: str = ""
    """The column in which a label such as NA is no value."""
    outcome_fault: str = ""
    """What to say of the outcome's first cell that is no number."""
    columns: dict[str, Values] = field(default_factory=dict)
    levels: dict[str, dict[object, int]] = field(default_factory=dict)
    """For a column of labels, the code of each. A missing label is −1."""
    categories: dict[str, pd.CategoricalDtype] = field(default_factory=dict)
    _typed_levels: dict[str, pd.Series] = field(default_factory=dict)

    @property
    def _holds_spellings(self) -> bool:
        return self.table is not None and self.table.holds_spellings

    def encode(self, name: str, column: pd.Series) -> Values:
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, labels = column.array.codes, column.dtype.categories
            if not self._holds_spellings:
                self.categories[name] = column.dtype
        else:
            codes, labels = pd.factorize(column)
        known, blank = self.levels.setdefault(name, {}), MISSING if name == self.outcome else {""}
        numbers = [-1 if item in blank else known.setdefault(item, len(known)) for item in labels.tolist()]
        return np.asarray(np.array([*numbers, -1], np.int32)[codes])

    def decode(self, name: str, values: Values) -> pd.Series:
        if name not in self.levels:
            return with_whole_numbers(pd.Series(values))
        if len(self._typed_levels.get(name, ())) != len(self.levels[name]) + 1:
            levels = pd.Series([*self.levels[name], np.nan], dtype=self.categories.get(name))
            self._typed_levels[name] = self.table.typed(levels, name) if self.table else levels
        return with_whole_numbers(self._typed_levels[name].take(values).reset_index(drop=True))

    def _numbers(self, table: Table, name: str, column: pd.Series, first_row: int) -> Values:
        """Text in the outcome is no error yet, since its row may be a dose or be filtered."""
        try:
            return as_numbers(column, table.where(name), None, first_row, table.notation)
        except InputError as error:
            if name != self.outcome:
                raise
            self.outcome_fault = self.outcome_fault or str(error)
            return parsed(column, table.where(name), table.notation)[0]

    def read(self, numbers: set[str], labels: set[str]) -> Iterator[Columns]:
        """The table's pieces as arrays of numbers or codes."""
        table, n_rows = self.table, 0
        assert table is not None
        for piece in table.pieces(numbers | labels, labels - numbers):
            arrays = {}
            for name, column in piece.items():
                if name in self.levels or not (is_numeric(column) or n_rows or name in numbers):
                    arrays[name] = self.encode(name, column)
                elif is_numeric(column):
                    arrays[name] = column.to_numpy()
                else:
                    arrays[name] = self._numbers(table, name, column, n_rows)
            n_rows += _length(arrays)
            check_limit("simulated values", n_rows, table.name)
            yield arrays


class Design(Protocol):
    """What the observed records say about a replicate."""

    key_names: list[str]
    labels: dict[str, pd.Series]
    n_rows: int
    n_required: int
    in_use: Bools

    def partners(self, replicate: Columns) -> Ints: ...
    def missing(self, partners: Ints) -> Bools: ...
    def mismatch(self, replicate: Columns, name: str, required: Bools | None = None) -> InputError: ...


class Uneven(Exception):
    """The replicates are not consecutive blocks of one length."""


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _rows(columns: Columns, rows: slice | Ints | int) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def joined(pieces: Iterable[Columns]) -> Columns:
    parts = [piece for piece in pieces if _length(piece)]
    return (
        parts[0] if len(parts) == 1 else {name: np.concatenate([p[name] for p in parts]) for name in parts[0]}
    )


def _differs(block: Values, first: Values) -> Bools:
    """Which rows differ from the first replicate; two missing values are alike."""
    differs = block != first
    if first.dtype.kind == "f" and np.isnan(first).any():
        differs &= ~(np.isnan(block) & np.isnan(first))
    return np.asarray(differs.any(axis=1))


def _period(head: Columns, design: Design, is_whole: bool) -> int | None:
    """The length of a replicate: the first length after which keys repeat and all records have come.

    An id may come back as a new subject, so neither a banner nor a returning id proves anything.
    """
    n = _length(head)
    keys = [head[name] for name in design.key_names]
    returns = np.flatnonzero(np.all([(key == key[0]) | (key != key) for key in keys], axis=0))
    returns = returns[returns >= design.n_required].tolist()
    tested = [p for p in returns if 2 * p <= n or is_whole]
    repeating = (
        p for p in tested if not any(_differs(k[None, p : 2 * p], k[: min(p, n - p)])[0] for k in keys)
    )
    # The rest serve replicates whose rows are in different orders, or to name a fault in the second.
    fallbacks = [design.n_required, design.n_rows, *returns[:20], n] if is_whole else []
    for period in chain(repeating, fallbacks):
        if period <= n and not design.missing(design.partners(_rows(head, slice(period)))).any():
            return int(period)
    if is_whole:
        raise design.mismatch(_rows(head, slice(min([*returns[:1], n]))), "1")
    return None


def _head_and_period(pieces: Iterator[Columns], design: Design, label: str | None) -> tuple[Columns, int]:
    head, wanted = next(pieces), 4 * design.n_rows
    while True:
        parts, more = [head], True
        while more and sum(map(_length, parts)) < wanted:
            piece = next(pieces, None)
            parts += [] if piece is None else [piece]
            more = piece is not None
        head = joined(parts)
        sample = _rows(head, slice(wanted))
        if label is None:
            period = _period(sample, design, is_whole=not more or wanted > 2**22 + 4 * design.n_rows)
        else:
            period = int(np.argmax(sample[label] != sample[label][0])) or (None if more else _length(head))
        if period:
            return head, period
        wanted *= 4


def _even_batches(
    pieces: Iterator[Columns], design: Design, label: str | None, name: str
) -> Iterator[Columns]:
    head, period = _head_and_period(pieces, design, label)
    if period < design.n_required:
        raise Uneven
    rest, done = _rows(head, slice(0)), 0
    for piece in chain([head], pieces):
        rows = joined([rest, piece])
        k = _length(rows) // period
        batch = {column: values[: k * period].reshape(k, period) for column, values in rows.items()}
        if label and (batch[label] != batch[label][:, :1]).any():
            raise Uneven
        rest, done = _rows(rows, slice(k * period, None)), done + k
        if k:
            yield batch
    if _length(rest):
        if label:
            raise Uneven
        raise InputError(
            f"{name} is cut off: after {done:,} replicates of {period:,} rows, the next has only "
            f"{_length(rest):,}. Run the simulation again, or remove those rows."
        )


def _rows_of_each(labels: Values) -> list[Ints]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _fold(batches: Iterator[Columns], design: Design, stack: Stack, label: str | None, varying: str) -> Ints:
    first: Columns = {}
    parts: dict[str, list[Values]] = {}
    done = 0

    def partners_of(replicate: Columns, number: int) -> Ints:
        partners = design.partners(replicate)
        if design.missing(partners).any():
            shown = stack.decode(label, replicate[label][:1])[0] if label else number
            raise design.mismatch(replicate, str(shown))
        return partners

    for batch in batches:
        k = _length(batch)
        if not first:
            first = {name: values[0].copy() for name, values in batch.items() if name != label}
            home = partners_of(_rows(batch, 0), 1)
        same_length = batch[varying].shape[1] == _length(first)
        reordered = np.ones(k, bool)
        if same_length:
            reordered = np.any([_differs(batch[name], first[name]) for name in design.key_names], axis=0)
        blocks = {name: batch[name] for name in first}
        if reordered.any():
            blocks = {
                name: batch[name].copy() if same_length else first[name][None].astype(batch[name].dtype)
                for name in first
            }
            for i in np.flatnonzero(reordered).tolist():
                partners = partners_of(_rows(batch, i), done + i + 1)
                if ((partners < 0) & (home >= 0) & design.in_use).any():
                    raise design.mismatch(_rows(batch, i), str(done + i + 1), design.in_use & (home >= 0))
                both = (partners >= 0) & (home >= 0)
                for name in design.labels:
                    used = both & design.in_use
                    if _differs(batch[name][i, partners[used]][None], first[name][home[used]]).any():
                        raise InputError(
                            f"{name} in replicate {done + i + 1} of the simulation is not that of the first. "
                            "If it holds one endpoint after another, give it a replicate column."
                        )
                for name, block in blocks.items():
                    block[i, home[both]] = batch[name][i, partners[both]]
        for name, block in blocks.items():
            if name in design.key_names:
                continue
            if name not in parts and (name == varying or _differs(block, first[name]).any()):
                parts[name] = [np.broadcast_to(first[name], (done, _length(first)))] if done else []
            if name in parts:
                parts[name].append(block)
        done += k
        # A prediction or a flag that differs between replicates takes as much room as the outcome.
        check_limit("simulated values", done * _length(first) * len(parts), "The simulation")
    for name, values in first.items():
        blocks_of_column = parts.pop(name, [values[None]])
        stack.columns[name] = (
            blocks_of_column[0] if len(blocks_of_column) == 1 else np.concatenate(blocks_of_column)
        )
    return home


def _goes_on_later(rows: Columns, replicates: list[Ints], key_names: list[str]) -> bool:
    """Whether a replicate's number comes back with other records, as in stacked endpoints or studies."""
    members = replicates[0]
    block = np.cumsum(np.diff(members, prepend=members[0]) > 1)
    keys = pd.DataFrame({name: rows[name][members] for name in key_names})
    return bool(block[-1] and keys[block == 0].merge(keys[block > 0].drop_duplicates()).empty)


class Folded(NamedTuple):
    partners: Ints
    """The stack's column for each observed row; negative where it has none."""
    first_replicates: list[Ints]
    """The table's rows that make the first two replicates."""


def fold(
    stack: Stack, numbers: set[str], labels: set[str], design: Design, label: str | None, y: str
) -> Folded:
    """Fill the stack from its table."""
    assert stack.table is not None
    try:
        batches = _even_batches(stack.read(numbers, labels), design, label, stack.table.name)
        partners = _fold(batches, design, stack, label, y)
        n_replicates, period = stack.columns[y].shape
        return Folded(partners, [np.arange(period) + k * period for k in range(min(n_replicates, 2))])
    except (Uneven, InputError) as error:
        if label is None:
            raise
        rows = joined(stack.read(numbers, labels))
        replicates = _rows_of_each(rows[label])
        if isinstance(error, InputError) and not _goes_on_later(rows, replicates, design.key_names):
            raise
        batches = ({name: values[None, members] for name, values in rows.items()} for members in replicates)
        return Folded(_fold(batches, design, stack, label, y), replicates[:2])
