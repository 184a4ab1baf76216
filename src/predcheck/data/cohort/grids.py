"""Rows with keys as a dense array, one axis a key."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import TypeAlias

import numpy as np
import pandas as pd

from predcheck.arrays import Floats
from predcheck.data.cohort.stays import some_subjects, state_key
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit

Axis: TypeAlias = pd.Series
_LIMITED = {"horizon": "horizons", "state": "states"}


def _equal(first: pd.Series, second: pd.Series) -> bool:
    if isinstance(first.dtype, np.dtype):
        return np.array_equal(first.to_numpy(), second.to_numpy())
    return bool(first.array.equals(second.array))


def _first_change(column: pd.Series, to_same: bool) -> int:
    """The first later row that equals (or differs from) the first one, or the length."""
    reach = 256
    while True:
        head = column.iloc[1:reach]
        found = np.flatnonzero((head == column.iloc[0]).to_numpy(bool, na_value=False) == to_same)
        if len(found) or reach >= len(column):
            return int(found[0]) + 1 if len(found) else len(column)
        reach *= 16


def _cycle(column: pd.Series) -> tuple[int, Axis] | None:
    """The run length and levels of a column that repeats like an axis of a full array."""
    run = _first_change(column, to_same=False)
    levels = column.iloc[::run] if run > 1 else column
    levels = levels.iloc[: _first_change(levels, to_same=True)]
    period = run * len(levels)
    if len(column) % period or levels.hasnans or not levels.is_unique:
        return None
    first = column.iloc[:period]
    if isinstance(column.dtype, np.dtype):
        has_runs = bool((first.to_numpy().reshape(-1, run) == levels.to_numpy()[:, None]).all())
    else:
        has_runs = _equal(first, levels.repeat(run))
    repeats = has_runs and _equal(column.iloc[period:], column.iloc[: len(column) - period])
    return (run, levels.reset_index(drop=True)) if repeats else None


def _reshaped(keys: Mapping[str, pd.Series], values: Sequence[Floats]) -> tuple[list[Axis], Floats] | None:
    """Tables written from an array, as most are, need no look-up of any key."""
    cycles = []
    for column in keys.values():
        cycle = _cycle(column)
        if cycle is None:
            return None
        cycles.append(cycle)
    nesting = sorted(range(len(cycles)), key=lambda i: -cycles[i][0])
    shape = [len(cycles[i][1]) for i in nesting]
    strides = [prod(shape[k + 1 :]) for k in range(len(shape))]
    if prod(shape) != len(values[0]) or any(
        cycles[i][0] != s for i, s, n in zip(nesting, strides, shape, strict=True) if n > 1
    ):
        return None
    stacked = values[0][None] if len(values) == 1 else np.stack(values)
    return [levels for _, levels in cycles], stacked.reshape(-1, *shape).transpose(
        0, *(1 + np.argsort(nesting))
    )


def _looked_up(
    table: Table, keys: Mapping[str, pd.Series], values: Sequence[Floats]
) -> tuple[list[Axis], Floats]:
    axes, cell = [], np.zeros(len(values[0]), np.int64)
    for role, column in keys.items():
        codes, levels = pd.factorize(column)
        table.refuse_rows(codes < 0, str(column.name), "is empty")
        if role in _LIMITED:  # Rounding noise and letter case make no new level.
            same = levels.map(
                lambda level: float(f"{level:.10g}") if isinstance(level, float) else state_key(str(level))
            )
            merged, _ = pd.factorize(same)
            if merged.max() + 1 < len(levels):
                commonest_first = np.argsort(-np.bincount(codes), kind="stable")
                levels = levels[commonest_first[np.unique(merged[commonest_first], return_index=True)[1]]]
                codes = merged[codes]
            check_limit(_LIMITED[role], len(levels), table.name)
        axes.append(pd.Series(levels))
        cell *= len(levels)
        cell += codes
    size = prod(map(len, axes))
    check_limit("predicted probabilities", size * len(values), table.name)
    is_filled = np.zeros(size, bool)
    is_filled[cell] = True
    if is_filled.sum() < len(cell):
        twice = keys["subject"][pd.Series(cell).duplicated().to_numpy()]
        raise InputError(
            f"{table.name} has more than one prediction for the same horizon and state for"
            f" {some_subjects(twice)}. Remove the repeats or, if they are different models, name their column"
            " with model=."
        )
    dense = np.full((len(values), size), np.nan)
    for row, column_values in zip(dense, values, strict=True):
        row[cell] = column_values
    return axes, dense.reshape(-1, *map(len, axes))


def arrange(
    table: Table, keys: Mapping[str, pd.Series], values: Sequence[Floats]
) -> tuple[list[Axis], Floats]:
    """The levels of each key, and a value columns × keys array that is missing where no row was."""
    return _reshaped(keys, values) or _looked_up(table, keys, values)
