"""Records beyond a limit of quantification that were removed before modelling (Beal's M1).

Each record that is left is known to lie within the limit, so its replicates must too. Dropping their values
beyond it would not do: that thins the records of low doses a second time, and only on the simulated side.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.data.replicates.study import Draws, Study
from predcheck.numerics.shared.chunks import row_chunks

NEARLY_ALL = 0.95
_FEWEST_WITHIN = 2


Detector = Callable[[Ints, int, Floats], bool]
"""Whether the simulation of some records goes beyond their limits on one side in nearly every replicate."""


def reached_by_replicates(simulated: Draws, records: Ints, side: int, limit: Floats) -> bool:
    draws = simulated.select(records)
    is_beyond = np.less if side > 0 else np.greater
    reaches = [
        is_beyond(draws.copy(rows), limit).any(axis=1) for rows in row_chunks(len(draws.matrix), len(records))
    ]
    return bool(np.concatenate(reaches).mean() >= NEARLY_ALL)


def within_limits(
    study: Study, limits: Mapping[int, Floats], generator: np.random.Generator | None = None
) -> Study:
    """With each record's replicates drawn from its simulated values within the limits; NaN is no limit.

    The replicate at rank r of K takes the value at the same relative rank among the m within the limits,
    which keeps a subject's high values together. With a `generator`, only the values beyond a limit change,
    each to a random one within. A record with fewer than two values within is left as it is.
    """
    draws = study.simulated
    matrix = draws.matrix.astype(float)
    k = len(matrix)
    has_limit = np.any([~np.isnan(limit) for limit in limits.values()], axis=0)
    limited = np.flatnonzero(has_limit & (draws.columns >= 0))
    for batch in row_chunks(len(limited), k):
        records = limited[batch]
        values = np.ascontiguousarray(draws.select(records).copy().T)
        beyond = [side * values < side * limit[records, None] for side, limit in limits.items()]
        is_beyond = np.any(beyond, axis=0)
        n_within = k - is_beyond.sum(axis=1)
        changed = (n_within >= _FEWEST_WITHIN) & (n_within < k)
        drawn = _drawn_within(values[changed], is_beyond[changed], n_within[changed, None], generator)
        matrix[:, draws.columns[records[changed]]] = drawn.T
    return replace(study, conditioned=matrix)


def _drawn_within(
    values: Floats, is_beyond: Bools, n_within: Ints, generator: np.random.Generator | None
) -> Floats:
    """All arrays have one row for each record."""
    within = np.sort(np.where(is_beyond, np.inf, values), axis=1)
    if generator:
        drawn = np.take_along_axis(within, generator.integers(n_within, size=values.shape), axis=1)
        return np.where(is_beyond, drawn, values)
    k = values.shape[1]
    by_rank = np.take_along_axis(within, (2 * np.arange(k) + 1) * n_within // (2 * k), axis=1)
    drawn = np.empty(values.shape)
    np.put_along_axis(drawn, np.argsort(values, axis=1, kind="stable"), by_rank, axis=1)
    return drawn
