"""The columns of a result's table, from the parts that its strata or cells give."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from predcheck.arrays import Ints, Values


def _n_rows(part: Mapping[str, Any]) -> int:
    """The length of a part's columns; 1 if it has only single values."""
    return next((len(column) for column in part.values() if np.ndim(column)), 1)


def stacked(parts: Sequence[Mapping[str, Any]]) -> dict[str, Values]:
    """The columns of a table from its consecutive parts. A single value fills its part."""
    sizes = [_n_rows(part) for part in parts]
    columns = {}
    for name in parts[0]:
        pieces = [np.broadcast_to(part[name], size) for part, size in zip(parts, sizes, strict=True)]
        columns[name] = np.concatenate(pieces)
    return columns


def part_numbers(parts: Sequence[Mapping[str, Any]]) -> Ints:
    """The part that each row of `stacked` came from."""
    return np.repeat(np.arange(len(parts)), [_n_rows(part) for part in parts])
