"""Check every replicate against the observed subjects and times, and line its values up with them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints, Values
from predcheck.data.replicates.observed_design import ObservedDesign, shared_endpoints
from predcheck.data.replicates.records import RecordOptions, Records
from predcheck.data.replicates.row_rules import COMMENT, USED
from predcheck.data.replicates.simulation import PHARMPY, Replicates
from predcheck.data.replicates.stacking import Folded, Stack, fold, joined
from predcheck.data.tables.pairing import Pairing
from predcheck.data.tables.table import Table
from predcheck.errors import InputError

_ARRAY = "simulated values"


@dataclass(frozen=True)
class Aligned:
    name: str
    table: Table | None
    stack: Stack
    y: str
    partners: Ints
    """The stack's column for each observed row; negative where it has none."""
    kinds: Ints
    notes: tuple[str, ...] = ()

    def values(self, name: str) -> Values | None:
        found = self.table.find(name) if self.table else None
        return self.stack.columns.get(found or "")


def _rank_correlation(first: Floats, second: Floats) -> float:
    ranks = pd.DataFrame({"first": first, "second": second}).dropna().rank()
    return float(ranks.corr().iloc[0, 1])


def _refuse_if_sorted_since(records: Records, matrix: Values, rows: Ints) -> None:
    """An array has no keys, but a sorted frame remembers its old order in its index."""
    index = records.table.frame.index[rows]
    if index.is_monotonic_increasing or not index.is_unique or matrix.dtype.kind not in "fi":
        return
    typical = matrix[:50].mean(axis=0)
    y = np.where(records.kinds == USED, records.y, np.nan)[rows]
    now, before = (_rank_correlation(y, t) for t in (typical, typical[np.argsort(index.argsort())]))
    if not now > before:
        raise InputError(
            f"{records.table.name} has been sorted, and the simulated array seems to follow the earlier"
            " order. Bind the array to its records with Replicates(array, observed=...), or reset the index"
            " if the array does follow the present order."
        )


def _by_position(records: Records, name: str, matrix: Values, table: Table | None = None) -> Aligned:
    used = np.flatnonzero(records.kinds == USED)
    every = np.arange(len(records.table))
    uncommented = np.flatnonzero(records.kinds != COMMENT)
    rows = {len(used): used, len(uncommented): uncommented, len(every): every}.get(matrix.shape[1])
    if rows is None:
        raise InputError(
            f"{name} has {matrix.shape[1]:,} columns, but there are {len(every):,} observed rows and "
            f"{len(used):,} records in use. It must be replicates × records; to filter the records, bind it "
            "first with Replicates(array, observed=...)."
        )
    _refuse_if_sorted_since(records, matrix, rows)
    partners = np.full(len(every), -1)
    partners[rows] = np.arange(len(rows))
    stack = Stack(outcome=_ARRAY)
    return Aligned(name, table, stack, _hold(stack, matrix), partners, np.zeros(len(rows), np.int8))


def _hold(stack: Stack, matrix: Values) -> str:
    name = _ARRAY
    text = matrix.dtype.kind not in "fiub"
    stack.columns[name] = (
        stack.encode(name, pd.Series(matrix.ravel())).reshape(matrix.shape) if text else matrix
    )
    return name


def _pharmpy_matrix(table: Table, y: str) -> Values:
    replicate, index = table.complete_numbers("SIM", "replicate"), table.complete_numbers("index", "row")
    order = np.lexsort((index, replicate))
    k = len(np.unique(replicate))
    if len(order) % k or np.ptp(index[order].reshape(k, -1), axis=0).any():
        raise InputError(
            f"{table.name}: the replicates do not all have the same index values; it is cut off."
        )
    return table.numbers(y)[order].reshape(k, -1)


def align(
    records: Records,
    simulated: Replicates,
    options: RecordOptions,
    y: str,
    numbers: Iterable[str],
    labels: Sequence[str],
    y_is_label: bool,
    dropout: str | None,
) -> Aligned:
    table, matrix = simulated.table, simulated.matrix
    if table is None:
        assert matrix is not None
        return _by_position(records, "The simulated array", matrix)
    own = simulated.columns(options.x, y, options.id, records.table)
    notes = [f"{table.name} was read as the output of {own.tool}."] if own.tool else []
    if own.tool == PHARMPY:
        return replace(
            _by_position(records, table.name, _pharmpy_matrix(table, own.y), table), notes=tuple(notes)
        )
    if simulated.layout.id and records.ids is None:
        records.table.require(options.id, "id", "Name it with id.")
    stack = Stack(table, own.y if matrix is None else _ARRAY)
    design = ObservedDesign(records, options, table, own, stack)
    design.flags = {name: found for name, found in design.flags.items() if name != (dropout or "").upper()}
    as_numbers = {*design.times, *design.row_keys, *design.flags.values(), *table.find_all(numbers)}
    as_labels = {*design.key_names, *table.find_all(name for name in labels if not records.table.find(name))}
    if matrix is None:
        (as_labels if y_is_label else as_numbers).add(own.y)
        as_labels.update(filter(None, [own.replicate]))
        held, folded = own.y, fold(stack, as_numbers, as_labels, design, own.replicate, own.y)
    else:
        if matrix.shape[1] != len(table):
            raise InputError(f"The array has {matrix.shape[1]:,} columns and its table {len(table):,} rows.")
        bound = joined(stack.read(as_numbers, as_labels))
        stack.columns.update({name: values[None] for name, values in bound.items()})
        held, folded = _hold(stack, matrix), Folded(design.partners(bound), [np.arange(len(table))])
        if design.missing(folded.partners).any():
            raise design.mismatch(bound, "1")
    partners = folded.partners
    paired = np.flatnonzero(design.in_use & (partners >= 0))
    Pairing(
        records.table, table, records.ids, own.id, paired, partners[paired], folded.first_replicates
    ).confirm(
        strata=labels,
        endpoints=shared_endpoints(records.table, table, own.tool),
        unrelated={own.y, own.replicate, *as_numbers},
    )
    in_use = partners[paired]
    for flag in design.flags.values():
        values = np.nan_to_num(stack.columns[flag])
        if len(values) > 1 and np.ptp(values[:, in_use], axis=0).any():
            raise InputError(
                f"{table.where(flag)} differs between replicates. If it marks dropout, state"
                f" dropout={flag!r}."
            )
    kinds = design.kinds({name: values[0] for name, values in stack.columns.items()})
    name = table.name if matrix is None else "The simulated array"
    return Aligned(name, table, stack, held, partners, kinds, (*notes, *design.notes))
