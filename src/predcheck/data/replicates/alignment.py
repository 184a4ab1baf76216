"""Check every replicate against the observed subjects and times, and line its values up with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints, Values
from predcheck.data.replicates.folding import Folded, fold
from predcheck.data.replicates.matching import ABSENT
from predcheck.data.replicates.observed_design import ObservedDesign, shared_endpoints
from predcheck.data.replicates.records import RecordOptions, Records
from predcheck.data.replicates.row_rules import COMMENT, USED
from predcheck.data.replicates.simulation import PHARMPY, Replicates, SimulatedColumns
from predcheck.data.replicates.stack import Stack, joined, take
from predcheck.data.tables.columns import is_numeric
from predcheck.data.tables.pairing import Pairing
from predcheck.data.tables.table import Table
from predcheck.errors import InputError

_ARRAY_NAME = "The simulated array"
_ARRAY_OUTCOME = "simulated values"
"""The name under which a stack holds an array."""
# Enough for a mean that ranks the records.
_REPLICATES_FOR_TYPICAL_VALUES = 50


@dataclass(frozen=True)
class Wanted:
    """The columns that a check would take from a simulation that has them."""

    y: str
    """The outcome, by its name in the observed table."""
    y_is_label: bool
    numbers: Sequence[str]
    labels: Sequence[str]
    dropout: str | None


@dataclass(frozen=True)
class Aligned:
    """A simulation in which each observed record has been found."""

    name: str
    table: Table | None
    stack: Stack
    y: str
    """The name of the outcome in the stack."""
    partners: Ints
    """The stack's column for each observed row; negative where it has none."""
    kinds: Ints
    """Of each row of a replicate, by the simulation's own flags."""
    notes: tuple[str, ...] = ()

    def values(self, name: str) -> Values | None:
        """The stack's array for a column of the simulated table, if it was read."""
        spelling = self.table.find(name) if self.table else None
        return self.stack.columns.get(spelling) if spelling else None


def align(records: Records, simulated: Replicates, options: RecordOptions, wanted: Wanted) -> Aligned:
    """Line a simulation up by subject and time or, where it has neither, by position."""
    table = simulated.table
    if table is None:
        assert simulated.matrix is not None
        return _by_position(records, simulated.matrix, _ARRAY_NAME)
    columns = simulated.columns(options.x, wanted.y, options.id, records.table)
    if columns.tool == PHARMPY:
        aligned = replace(_by_position(records, _pharmpy_matrix(table, columns.y), table.name), table=table)
    else:
        if simulated.layout.id and records.ids is None:
            records.table.require(options.id, "id", "Name it with id.")
        aligned = _by_design(records, simulated, columns, options, wanted)
    if columns.tool:
        note = f"{table.name} was read as the output of {columns.tool}."
        aligned = replace(aligned, notes=(note, *aligned.notes))
    return aligned


def _by_design(
    records: Records, simulated: Replicates, columns: SimulatedColumns, options: RecordOptions, wanted: Wanted
) -> Aligned:
    """For a long table, or for an array with the table that is bound to it."""
    table = simulated.table
    assert table is not None
    stack = Stack(table, outcome=columns.y if simulated.matrix is None else _ARRAY_OUTCOME)
    design = ObservedDesign(records, stack, columns, options, wanted.dropout)
    numbers = {*design.numeric_identifiers, *design.flags.values(), *table.find_all(wanted.numbers)}
    unobserved_labels = [name for name in wanted.labels if not records.table.find(name)]
    labels = {*design.identifiers, *table.find_all(unobserved_labels)}

    if simulated.matrix is None:
        name = table.name
        if wanted.y_is_label:
            labels.add(columns.y)
        else:
            numbers.add(columns.y)
        if columns.replicate:
            labels.add(columns.replicate)
        folded = fold(stack, design, columns, numbers=numbers, labels=labels)
    else:
        name = _ARRAY_NAME
        folded = _hold_bound_array(stack, simulated.matrix, design, numbers=numbers, labels=labels)

    rows = np.flatnonzero(design.in_use & (folded.partners >= 0))
    partners = folded.partners[rows]
    pairing = Pairing(records.table, table, records.ids, columns.id, rows, partners, folded.first_replicates)
    pairing.confirm(
        strata=wanted.labels,
        endpoints=shared_endpoints(records.table, table, columns.tool),
        unrelated={columns.y, columns.replicate, *numbers},
    )
    for flag in design.flags.values():
        _refuse_varying_flag(table, flag, stack.columns[flag], partners)
    kinds = design.kinds(take(stack.columns, 0))
    return Aligned(name, table, stack, stack.outcome, folded.partners, kinds, tuple(design.notes))


def _refuse_varying_flag(table: Table, name: str, flags: Values, partners: Ints) -> None:
    """The first replicate's flags choose the records for all, so the others must have the same."""
    if len(flags) > 1 and np.ptp(np.nan_to_num(flags)[:, partners], axis=0).any():
        raise InputError(
            f"{table.where(name)} differs between replicates. If it marks dropout, state dropout={name!r}."
        )


def _hold_array(stack: Stack, matrix: Values) -> None:
    if not is_numeric(matrix):
        matrix = stack.encode(_ARRAY_OUTCOME, pd.Series(matrix.ravel())).reshape(matrix.shape)
    stack.columns[_ARRAY_OUTCOME] = matrix


def _hold_bound_array(
    stack: Stack, matrix: Values, design: ObservedDesign, *, numbers: set[str], labels: set[str]
) -> Folded:
    """Fill the stack with an array, whose bound table is the design of every replicate."""
    assert stack.table is not None
    n_rows = len(stack.table)
    if matrix.shape[1] != n_rows:
        raise InputError(f"The array has {matrix.shape[1]:,} columns and its table {n_rows:,} rows.")
    bound_rows = joined(stack.read(numbers, labels))
    for name, values in bound_rows.items():
        stack.columns[name] = values[None]
    _hold_array(stack, matrix)
    partners = design.partners(bound_rows)
    if not design.is_complete(partners):
        raise design.mismatch(bound_rows, 1)
    return Folded(partners, first_replicates=[np.arange(n_rows)])


def _by_position(records: Records, matrix: Values, name: str) -> Aligned:
    """For an array whose columns are all the observed rows, all but the comments, or the records in use."""
    every_row = np.arange(len(records.table))
    uncommented = np.flatnonzero(records.kinds != COMMENT)
    used = np.flatnonzero(records.kinds == USED)
    fitting = [rows for rows in (every_row, uncommented, used) if len(rows) == matrix.shape[1]]
    if not fitting:
        raise InputError(
            f"{name} has {matrix.shape[1]:,} columns, but there are {len(every_row):,} observed rows and "
            f"{len(used):,} records in use. It must be replicates × records; to filter the records, bind it "
            "first with Replicates(array, observed=...)."
        )
    rows = fitting[0]
    _refuse_if_sorted_since(records, matrix, rows)
    partners = np.full(len(every_row), ABSENT)
    partners[rows] = np.arange(len(rows))
    stack = Stack(outcome=_ARRAY_OUTCOME)
    _hold_array(stack, matrix)
    return Aligned(name, None, stack, _ARRAY_OUTCOME, partners, kinds=np.full(len(rows), USED, np.int8))


def _refuse_if_sorted_since(records: Records, matrix: Values, rows: Ints) -> None:
    """An array has no ids, but a sorted frame remembers its old order in its index.

    The array is accepted only if it follows the observations better in the present order than in the old.
    """
    index = records.table.frame.index[rows]
    if index.is_monotonic_increasing or not index.is_unique or matrix.dtype.kind not in "fi":
        return
    observed = np.where(records.kinds == USED, records.y, np.nan)[rows]
    typical = matrix[:_REPLICATES_FOR_TYPICAL_VALUES].mean(axis=0)
    old_position = np.argsort(index.argsort())
    in_present_order = _rank_correlation(observed, typical)
    in_old_order = _rank_correlation(observed, typical[old_position])
    if not in_present_order > in_old_order:  # Also where either is NaN.
        raise InputError(
            f"{records.table.name} has been sorted, and the simulated array seems to follow the earlier"
            " order. Bind the array to its records with Replicates(array, observed=...), or reset the index"
            " if the array does follow the present order."
        )


def _rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's correlation of the pairs in which neither value is missing."""
    ranks = pd.DataFrame({"first": first, "second": second}).dropna().rank()
    return float(ranks.corr().to_numpy()[0, 1])


def _pharmpy_matrix(table: Table, y: str) -> Values:
    """pharmpy numbers the replicates in SIM and the data set's rows in index."""
    replicate = table.complete_numbers("SIM", "replicate")
    row = table.complete_numbers("index", "row")
    order = np.lexsort((row, replicate))
    n_replicates = len(np.unique(replicate))
    if len(order) % n_replicates or np.ptp(row[order].reshape(n_replicates, -1), axis=0).any():
        raise InputError(
            f"{table.name}: the replicates do not all have the same index values; it is cut off."
        )
    return table.numbers(y)[order].reshape(n_replicates, -1)
