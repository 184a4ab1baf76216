"""Work on large arrays in chunks of rows that fit the processor's cache, and on several cores.

No setting here changes a result.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.shared.runs import Runs

_CACHE_VALUES = 262_144
"""That is 2 MB of floats."""
_LEAST_VALUES_A_RUN = 4000
"""Each run of a chunk costs a call to numpy, which this many values outweigh."""
_FEWEST_CHUNKS_FOR_THREADS = 3
_MOST_THREADS = 4


def row_chunks(n_rows: int, n_columns: int, n_runs: int = 1) -> Iterator[slice]:
    """Consecutive slices of an array's rows. They are larger if each of `n_runs` takes its own call."""
    values_a_chunk = max(_CACHE_VALUES, _LEAST_VALUES_A_RUN * n_runs)
    rows_a_chunk = max(values_a_chunk // max(n_columns, 1), 1)
    for start in range(0, n_rows, rows_a_chunk):
        yield slice(start, min(start + rows_a_chunk, n_rows))


def in_threads(work: Callable[[slice], Floats], chunks: list[slice]) -> list[Floats]:
    """The result of `work` for each chunk, in order. numpy lets other threads run while it computes."""
    if len(chunks) < _FEWEST_CHUNKS_FOR_THREADS:
        return [work(chunk) for chunk in chunks]
    n_threads = min(os.cpu_count() or 1, _MOST_THREADS)
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, chunks))


def over_replicates(n_replicates: int, runs: Runs, summarise: Callable[[slice], Floats]) -> Floats:
    """The summaries of all replicates, one a row. `summarise` gives those of a slice of the replicates."""
    chunks = row_chunks(n_replicates, n_columns=int(runs.counts.sum()), n_runs=len(runs.counts))
    return np.concatenate(in_threads(summarise, list(chunks)))
