"""How central each data set's value of a summary is among all s data sets, by continuous ranks.

These are the ranks of Myllymäki and Mrkvička. Unlike plain ranks, they register how far beyond all the others
a value lies.
"""

import numpy as np

from predcheck.arrays import Bools, Floats

_FEWEST_TO_RANK = 3
"""The rank of the outermost value needs the range of at least two others."""


def centrality(values: Floats) -> Floats:
    """c = min(r, s − r) for the continuous rank r within each row of summaries × data sets.

    It runs from 0, far outside the others, to s/2. If only m values of a row are present, they are ranked
    among themselves and their c is multiplied by s/m. An absent value is never extreme, and gets s/2.
    """
    n_summaries, s = values.shape
    is_absent = np.isnan(values)
    # Absent values go last. Sorting is quicker with infinity in their place.
    order = np.argsort(np.where(is_absent, np.inf, values), axis=1)
    order += s * np.arange(n_summaries)[:, None]  # It now indexes the flattened array.
    ordered = values.take(order)

    n_present = s - is_absent.sum(axis=1)
    centralities = np.full(values.size, s / 2)
    for m in np.unique(n_present[n_present >= _FEWEST_TO_RANK]):
        rows = n_present == m
        ranks = _continuous_ranks(ordered[rows, :m])
        centralities[order[rows, :m]] = np.minimum(ranks, m - ranks) * (s / m)
    return centralities.reshape(values.shape)


def _continuous_ranks(ordered: Floats) -> Floats:
    """The rank, between 0 and s, of each value in the sorted rows v₁ … vₛ. None is missing.

    first:   exp(−(v₂ − v₁)/(vₛ − v₂))
    inside:  j − 1 + (vⱼ − vⱼ₋₁)/(vⱼ₊₁ − vⱼ₋₁)
    last:    s − exp(−(vₛ − vₛ₋₁)/(vₛ₋₁ − v₁))
    tied:    their mean plain rank − ½
    """
    s = ordered.shape[1]
    gaps = np.diff(ordered, axis=1)
    gap_below = gaps[:, :-1]
    gap_above = gaps[:, 1:]
    ranks = np.empty(ordered.shape)
    # Ties give 0/0, which is replaced below. If all the others are tied, exp(−∞) = 0 is the right limit.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ranks[:, 0] = np.exp(-gaps[:, 0] / (ordered[:, -1] - ordered[:, 1]))
        ranks[:, 1:-1] = np.arange(1, s - 1) + gap_below / (gap_below + gap_above)
        ranks[:, -1] = s - np.exp(-gaps[:, -1] / (ordered[:, -2] - ordered[:, 0]))

    tied_rows = np.flatnonzero((gaps == 0).any(axis=1))
    if len(tied_rows):
        is_tied, middle_ranks = _ties(gaps[tied_rows])
        ranks[tied_rows] = np.where(is_tied, middle_ranks, ranks[tied_rows])
    return ranks


def _ties(gaps: Floats) -> tuple[Bools, Floats]:
    """From the gaps within sorted rows: which values are tied, and the mean rank − ½ of each one's equals."""
    is_new_value = np.insert(gaps != 0, 0, True, axis=1)
    shape = is_new_value.shape
    # Each row opens with a new value, so no run of equal values in the flattened array spans two rows.
    starts = np.flatnonzero(is_new_value)
    lengths = np.diff(starts, append=is_new_value.size)
    n_below = starts % shape[1]
    is_tied = np.repeat(lengths > 1, lengths)
    middle_ranks = np.repeat(n_below + lengths / 2, lengths)
    return is_tied.reshape(shape), middle_ranks.reshape(shape)
