"""The overall level and spread of each data set, from each value's standing among its record's values."""

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.shared.ratios import ratio, ratio_or_zero

_FURTHEST = 3


def score_totals(values: Floats) -> Floats:
    """The count, sum and sum of squares of each data set's scores: 3 × data sets.

    `values` is data sets × records, with NaN where absent, and is overwritten. A score is
    (v − mean)/SD over the record's values, or over their logarithms if all are positive, held within ±3.
    That treats the data and the replicates alike, and is as powerful as normal scores without a sort.
    """
    lowest = np.fmin.reduce(values)
    varies = np.fmax.reduce(values) > lowest
    is_positive = lowest > 0
    np.log(values, out=values, where=True if is_positive.all() else is_positive)
    totals = values.sum(axis=0)
    if np.isnan(totals).any():
        is_present = ~np.isnan(values)
        values[~is_present] = 0
        n = is_present.sum(axis=0)
        values -= ratio_or_zero(values.sum(axis=0), n)
        values *= is_present
        counts = is_present[:, varies].sum(axis=1)
    else:
        n = len(values)
        values -= totals / n
        counts = np.full(len(values), varies.sum())
    variance = ratio_or_zero(np.einsum("ij,ij->j", values, values), n)
    values *= ratio_or_zero(varies, np.sqrt(variance))
    np.clip(values, -_FURTHEST, _FURTHEST, out=values)
    return np.stack([counts, values.sum(axis=1), np.einsum("ij,ij->i", values, values)])


def level_and_spread(totals: Floats) -> Floats:
    """The mean and SD of each data set's scores: data sets × 2."""
    n, sums, squares = totals
    mean = ratio(sums, n)
    return np.stack([mean, np.sqrt(np.maximum(ratio(squares, n) - mean**2, 0))], axis=1)
