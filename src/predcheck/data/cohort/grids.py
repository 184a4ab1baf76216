"""The rows of a long table as a dense array, with one axis for each key column.

The keys come by their roles: model, horizon, state and subject.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Floats, Ints
from predcheck.data.cohort.state_names import state_key
from predcheck.data.tables.subjects import some_subjects
from predcheck.data.tables.table import Table
from predcheck.errors import InputError, check_limit

_LIMITS = {"horizon": "horizons", "state": "states"}
"""The roles that have few levels, with the name of the limit on their number."""
# A search for the end of a run starts with this many rows, and widens by this factor.
_FIRST_REACH = 256
_REACH_FACTOR = 16


class Grid(NamedTuple):
    levels: dict[str, pd.Series]
    """Of each key, in the order in which they first come."""
    values: Floats
    """Value columns × the levels of each key. It is NaN where the table has no row."""


def arrange(table: Table, keys: Mapping[str, pd.Series], values: Sequence[Floats]) -> Grid:
    """Arrange some columns of values by the key columns. Two rows with the same keys are refused."""
    grid = _reshaped(keys, values)
    if grid is None:
        grid = _looked_up(table, keys, values)
    return grid


# Tables that were written from an array, as most are, need no look-up of any key.


class _Cycle(NamedTuple):
    """A column that repeats like an axis of a flattened array, such as a a b b c c a a b b c c."""

    run_length: int
    levels: pd.Series


def _reshaped(keys: Mapping[str, pd.Series], values: Sequence[Floats]) -> Grid | None:
    """The grid, or None unless the rows are those of a full array in some order of its axes."""
    cycles = {}
    for role, column in keys.items():
        cycle = _cycle(column)
        if cycle is None:
            return None
        cycles[role] = cycle
    slowest_first = sorted(cycles, key=lambda role: -cycles[role].run_length)
    shape = [len(cycles[role].levels) for role in slowest_first]
    if prod(shape) != len(values[0]):
        return None
    for axis, role in enumerate(slowest_first):
        # Each run of one axis must hold exactly one round of all the faster ones.
        if shape[axis] > 1 and cycles[role].run_length != prod(shape[axis + 1 :]):
            return None
    stacked = values[0][None] if len(values) == 1 else np.stack(values)  # One column needs no copy.
    key_axes = [1 + slowest_first.index(role) for role in keys]
    levels = {role: cycle.levels for role, cycle in cycles.items()}
    return Grid(levels, stacked.reshape(-1, *shape).transpose(0, *key_axes))


def _cycle(column: pd.Series) -> _Cycle | None:
    """Guess the cycle from the first rows, and then test it on all."""
    run_length = _first_later_row(column, equal_to_first=False)
    run_starts = column.iloc[::run_length] if run_length > 1 else column
    levels = run_starts.iloc[: _first_later_row(run_starts, equal_to_first=True)]
    period = run_length * len(levels)
    if len(column) % period or levels.hasnans or not levels.is_unique:
        return None
    if not _consists_of_runs(column.iloc[:period], levels, run_length):
        return None
    if not _equal(column.iloc[period:], column.iloc[: len(column) - period]):
        return None
    return _Cycle(run_length, levels.reset_index(drop=True))


def _first_later_row(column: pd.Series, *, equal_to_first: bool) -> int:
    """The first later row that equals (or differs from) the first one, or else the length."""
    reach = _FIRST_REACH
    while True:
        is_equal = (column.iloc[1:reach] == column.iloc[0]).to_numpy(bool, na_value=False)
        hits = np.flatnonzero(is_equal == equal_to_first)
        if len(hits):
            return int(hits[0]) + 1
        if reach >= len(column):
            return len(column)
        reach *= _REACH_FACTOR


def _consists_of_runs(rows: pd.Series, levels: pd.Series, run_length: int) -> bool:
    if isinstance(rows.dtype, np.dtype):
        return bool((rows.to_numpy().reshape(-1, run_length) == levels.to_numpy()[:, None]).all())
    return _equal(rows, levels.repeat(run_length))


def _equal(first: pd.Series, second: pd.Series) -> bool:
    """Whether they have the same values. Text and categories are compared without making Python objects."""
    if isinstance(first.dtype, np.dtype):
        return np.array_equal(first.to_numpy(), second.to_numpy())
    return bool(first.array.equals(second.array))


# Any other table.


def _looked_up(table: Table, keys: Mapping[str, pd.Series], values: Sequence[Floats]) -> Grid:
    levels_by_role = {}
    position = np.zeros(len(values[0]), np.int64)  # Of each row, in the flattened grid.
    for role, column in keys.items():
        codes: Ints
        codes, levels = pd.factorize(column)
        table.refuse_rows(codes < 0, str(column.name), "is empty")
        if role in _LIMITS:
            codes, levels = _merge_variants(codes, levels)
            check_limit(_LIMITS[role], len(levels), table.name)
        levels_by_role[role] = pd.Series(levels)
        position *= len(levels)
        position += codes
    shape = [len(levels) for levels in levels_by_role.values()]
    size = prod(shape)
    check_limit("predicted probabilities", size * len(values), table.name)

    is_filled = np.zeros(size, bool)
    is_filled[position] = True
    if is_filled.sum() < len(position):
        repeated = keys["subject"][pd.Series(position).duplicated().to_numpy()]
        raise InputError(
            f"{table.name} has more than one prediction for the same horizon and state for "
            f"{some_subjects(repeated)}. Remove the repeats or, if they are different models, name their "
            "column with model=."
        )
    dense = np.full((len(values), size), np.nan)
    for flat_grid, column_values in zip(dense, values, strict=True):
        flat_grid[position] = column_values
    return Grid(levels_by_role, dense.reshape(-1, *shape))


def _merge_variants(codes: Ints, levels: pd.Index) -> tuple[Ints, pd.Index]:
    """Rounding noise and letter case make no new level. The commonest variant stands for the others."""
    merged_code, merged = pd.factorize(levels.map(_level_key))
    if len(merged) == len(levels):
        return codes, levels
    commonest_first = np.argsort(-np.bincount(codes), kind="stable")
    _, first_variant = np.unique(merged_code[commonest_first], return_index=True)
    return merged_code[codes], levels[commonest_first[first_variant]]


def _level_key(level: object) -> float | str:
    if isinstance(level, float):
        return float(f"{level:.10g}")
    return state_key(str(level))
