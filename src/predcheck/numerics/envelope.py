"""The global area-rank envelope of Myllymäki and Mrkvička."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.quantiles import exact


class Envelope(NamedTuple):
    lower: Floats
    upper: Floats
    p_value: float
    p_by_part: Floats


def _continuous_ranks(ordered: Floats) -> Floats:
    """Ranks between 0 and s within each sorted row of s values, none missing."""
    s = ordered.shape[1]
    gaps = np.diff(ordered, axis=1)
    ranks = np.empty(ordered.shape)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ranks[:, 1:-1] = np.arange(1, s - 1) + gaps[:, :-1] / (gaps[:, :-1] + gaps[:, 1:])
        ranks[:, 0] = np.exp(-gaps[:, 0] / (ordered[:, -1] - ordered[:, 1]))
        ranks[:, -1] = s - np.exp(-gaps[:, -1] / (ordered[:, -2] - ordered[:, 0]))
    tied_rows = np.flatnonzero((gaps == 0).any(axis=1))
    if len(tied_rows):
        opens_run = np.insert(gaps[tied_rows] != 0, 0, True, axis=1)
        starts = np.flatnonzero(opens_run)
        lengths = np.diff(starts, append=opens_run.size)
        middle = np.repeat(starts % s + lengths / 2, lengths).reshape(opens_run.shape)
        tied = np.repeat(lengths > 1, lengths).reshape(opens_run.shape)
        ranks[tied_rows] = np.where(tied, middle, ranks[tied_rows])
    return ranks


def _centrality(cells: Floats) -> Floats:
    """Each value's two-sided rank in its cell (row). An absent value is never extreme."""
    s = cells.shape[1]
    order = np.argsort(np.where(np.isnan(cells), np.inf, cells), axis=1)
    order += s * np.arange(len(cells))[:, None]
    ordered = cells.take(order)
    sizes = s - np.isnan(cells).sum(axis=1)
    centrality = np.full(cells.size, s / 2)
    for size in np.unique(sizes[sizes > 2]):
        rows = sizes == size
        ranks = _continuous_ranks(ordered[rows, :size])
        centrality[order[rows, :size]] = np.minimum(ranks, size - ranks) * (s / size)
    return centrality.reshape(cells.shape)


def _area_measure(centrality: Floats) -> Floats:
    """R − mean(max(R − c, 0)) over the cells, with R = ⌈min c⌉; smaller is more extreme."""
    extreme_rank = np.ceil(centrality.min(axis=0))
    measure = extreme_rank - np.maximum(extreme_rank - centrality, 0).mean(axis=0)
    return np.asarray(measure.round(11))  # Rounding keeps tied measures tied.


def _n_as_extreme(measure: Floats) -> Ints:
    return np.searchsorted(np.sort(measure), measure, side="right")


def global_envelope(parts: Sequence[Floats], level: float) -> Envelope:
    """Test the first row against the others. Each part is data sets × cells, and gets an equal share.

    A data set is as extreme as its most extreme part. Ranking that among the data sets keeps the size
    exact, however the parts are correlated. The envelope is the range of the sets that are not rejected.
    """
    cells = np.ascontiguousarray(np.hstack(parts).T)
    centrality = _centrality(cells)
    ends = np.cumsum([part.shape[1] for part in parts])
    by_part = np.array([_n_as_extreme(_area_measure(each)) for each in np.split(centrality, ends[:-1])])
    s = cells.shape[1]
    measure = by_part.min(axis=0).astype(float)
    if len(parts) > 1:  # Between the leaders of two parts, the one further out comes first.
        measure += centrality.min(axis=0).round(9) / s
    kept = cells[:, measure >= np.sort(measure)[s - ceil(exact(level) * s)]]
    p_value = float(_n_as_extreme(measure)[0] / s)
    return Envelope(np.fmin.reduce(kept, axis=1), np.fmax.reduce(kept, axis=1), p_value, by_part[:, 0] / s)


def two_sided_p_values(statistic: Floats) -> Floats:
    """For each data set, the share of them whose statistic is at least as extreme, in either direction."""
    return np.asarray(_n_as_extreme(_area_measure(_centrality(statistic[None]))) / len(statistic))
