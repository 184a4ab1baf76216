"""Fold a long simulation table into one replicates × rows array for each column.

Every replicate is put in the row order of the first. A column that is the same in every replicate keeps a
single row, so memory follows the outcome alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Ints, Values
from predcheck.data.replicates.batches import UnevenReplicates, even_batches
from predcheck.data.replicates.observed_design import ObservedDesign
from predcheck.data.replicates.simulation import SimulatedColumns
from predcheck.data.replicates.stack import Columns, Stack, differs_from, joined, length, take
from predcheck.errors import InputError, check_limit


class Folded(NamedTuple):
    """Where the observed rows are in a stack that has been filled."""

    partners: Ints
    """The stack's column for each observed row; negative where it has none."""
    first_replicates: list[Ints]
    """The table's rows that make the first two replicates."""


def fold(
    stack: Stack, design: ObservedDesign, columns: SimulatedColumns, *, numbers: set[str], labels: set[str]
) -> Folded:
    """Fill the stack with these columns of its table.

    The table is streamed if its replicates are blocks of one length. Otherwise it is read again, whole, and
    its rows are grouped by their replicate number.
    """
    assert stack.table is not None
    try:
        batches = even_batches(stack.read(numbers, labels), design, columns.replicate, stack.table.name)
        partners = _fill(stack, batches, design, columns)
    except (UnevenReplicates, InputError) as error:
        if columns.replicate is None:
            raise
        rows = joined(stack.read(numbers, labels))
        replicates = _rows_by_number(rows[columns.replicate])
        if isinstance(error, InputError) and not _goes_on_later(rows, replicates[0], design):
            raise
        batches = (take(rows, members[None]) for members in replicates)
        return Folded(_fill(stack, batches, design, columns), replicates[:2])
    n_replicates, period = stack.columns[columns.y].shape
    first_replicates = [np.arange(period) + replicate * period for replicate in range(min(n_replicates, 2))]
    return Folded(partners, first_replicates)


def _rows_by_number(numbers: Values) -> list[Ints]:
    """The rows of each replicate, in the order of the replicates' numbers."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _goes_on_later(rows: Columns, members: Ints, design: ObservedDesign) -> bool:
    """Whether a replicate's number comes back with other records, as in stacked endpoints or studies."""
    follows_gap = np.diff(members, prepend=members[0]) > 1
    if not follows_gap.any():
        return False
    first_gap = int(follows_gap.argmax())
    identifiers = pd.DataFrame({name: rows[name][members] for name in design.identifiers})
    in_both = identifiers[:first_gap].merge(identifiers[first_gap:].drop_duplicates())
    return in_both.empty


def _fill(
    stack: Stack, batches: Iterator[Columns], design: ObservedDesign, columns: SimulatedColumns
) -> Ints:
    """Put the batches in the stack, and give its column for each observed row."""
    batch = next(batches)
    collector = _Collector(take(batch, 0), stack, design, columns)
    collector.add(batch)
    for batch in batches:
        collector.add(batch)
    collector.move_to_stack()
    return collector.first_partners


class _Collector:
    """Checks each replicate against the first, and keeps the columns that vary."""

    def __init__(
        self, first: Columns, stack: Stack, design: ObservedDesign, columns: SimulatedColumns
    ) -> None:
        self._stack = stack
        self._design = design
        self._columns = columns
        # Copies let the batch be freed.
        self._first = {name: values.copy() for name, values in first.items() if name != columns.replicate}
        self.first_partners = self._partners(first, number=1)
        self._varying: dict[str, list[Values]] = {}
        """The batches so far, of each column that is not the same in all of them."""
        self._n_done = 0

    def add(self, batch: Columns) -> None:
        period = length(self._first)
        for name, values in self._in_order_of_first(batch).items():
            if name in self._design.identifiers:
                continue
            if name in self._varying:
                self._varying[name].append(values)
            elif name == self._columns.y or differs_from(values, self._first[name]).any():
                self._varying[name] = [values]
                if self._n_done:  # Until now, it was the same as in the first.
                    self._varying[name].insert(0, np.broadcast_to(self._first[name], (self._n_done, period)))
        self._n_done += length(batch)
        # A prediction or a flag that differs between replicates takes as much room as the outcome.
        check_limit("simulated values", self._n_done * period * len(self._varying), "The simulation")

    def move_to_stack(self) -> None:
        for name, first_values in self._first.items():
            parts = self._varying.pop(name, [first_values[None]])
            self._stack.columns[name] = parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _in_order_of_first(self, batch: Columns) -> Columns:
        """The batch with each record at the position that it has in the first replicate."""
        if batch[self._columns.y].shape[1] == length(self._first):
            is_reordered = np.zeros(length(batch), bool)
            for name in self._design.identifiers:
                is_reordered |= differs_from(batch[name], self._first[name])
            if not is_reordered.any():
                return {name: batch[name] for name in self._first}
            ordered = {name: batch[name].copy() for name in self._first}
        else:
            # A replicate of another length comes alone. The rows that it lacks keep the first's values.
            is_reordered = np.ones(length(batch), bool)
            ordered = {name: values[None].astype(batch[name].dtype) for name, values in self._first.items()}

        for position in np.flatnonzero(is_reordered).tolist():
            replicate = take(batch, position)
            rows, rows_in_first = self._rows_paired_with_first(replicate, self._n_done + position + 1)
            for name, values in ordered.items():
                values[position, rows_in_first] = replicate[name][rows]
        return ordered

    def _rows_paired_with_first(self, replicate: Columns, number: int) -> tuple[Ints, Ints]:
        """The rows of a replicate and of the first that stand for the same observed rows."""
        design = self._design
        partners = self._partners(replicate, number)
        # Even a censored record must be in every replicate if it is in the first.
        expected = design.in_use & (self.first_partners >= 0)
        if (expected & (partners < 0)).any():
            raise design.mismatch(replicate, number, expected)
        for name in design.labels:
            labels = replicate[name][partners[expected]]
            if differs_from(labels[None], self._first[name][self.first_partners[expected]]).any():
                raise InputError(
                    f"{name} in replicate {number} of the simulation is not that of the first. "
                    "If it holds one endpoint after another, give it a replicate column."
                )
        in_both = (partners >= 0) & (self.first_partners >= 0)
        return partners[in_both], self.first_partners[in_both]

    def _partners(self, replicate: Columns, number: int) -> Ints:
        """The replicate's row for each observed row. One that lacks a record is refused."""
        partners = self._design.partners(replicate)
        if self._design.is_complete(partners):
            return partners
        name = self._columns.replicate
        if name is None:
            raise self._design.mismatch(replicate, number)
        number_in_table = self._stack.decode(name, replicate[name][:1])[0]
        raise self._design.mismatch(replicate, str(number_in_table))
