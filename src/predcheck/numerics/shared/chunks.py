"""Large arrays in pieces that fit the processor's cache, and on several cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.shared.runs import Runs

_CACHE_VALUES = 2**18


def row_chunks(n_rows: int, n_columns: int, n_cells: int = 1) -> Iterator[slice]:
    """Rows in pieces that stay in the processor's cache, but outweigh the cost of a call per cell."""
    step = max(1, max(_CACHE_VALUES, 4000 * n_cells) // max(n_columns, 1))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def in_threads(work: Callable[[slice], Floats], chunks: list[slice]) -> list[Floats]:
    """numpy lets other threads run while it computes, so the chunks share the cores."""
    if len(chunks) < 3:
        return list(map(work, chunks))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return list(pool.map(work, chunks))


def over_replicates(n_replicates: int, cells: Runs, summarise: Callable[[slice], Floats]) -> Floats:
    chunks = list(row_chunks(n_replicates, int(cells.counts.sum()), len(cells.counts)))
    return np.concatenate(in_threads(summarise, chunks))
