"""The overall level and spread of each data set, from each value's standing among its record's values.

A value's score is (v − mean)/SD over the values that all the data sets have for its record, held within ±3.
Logarithms are taken first if all those values are positive. The SD has the divisor n. This treats the data
and the replicates alike, and is as powerful as normal scores without needing a sort.
"""

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.numerics.shared.ratios import ratio, ratio_or_zero

_LARGEST_SCORE = 3
"""This keeps a few outlying values from deciding a data set's level or spread."""


def score_totals(values: Floats) -> Floats:
    """The count, sum and sum of squares of each data set's scores: 3 × data sets.

    `values` is data sets × records, with NaN where absent, and is overwritten. A record whose values are all
    equal has no scores. The totals of several blocks of records can be added up.
    """
    lowest = np.fmin.reduce(values)
    varies = np.fmax.reduce(values) > lowest
    _take_logarithms(values, is_positive=lowest > 0)
    n_of_record, n_scores = _centre(values, varies)

    variance = ratio_or_zero(np.einsum("dr,dr->r", values, values), n_of_record)
    # The factor is 1/SD, or 0 for a record that does not vary.
    values *= ratio_or_zero(varies, np.sqrt(variance))
    np.clip(values, -_LARGEST_SCORE, _LARGEST_SCORE, out=values)
    return np.stack([n_scores, values.sum(axis=1), np.einsum("dr,dr->d", values, values)])


def _take_logarithms(values: Floats, is_positive: Bools) -> None:
    """Replace the values of the positive records by their logarithms."""
    if is_positive.all():
        np.log(values, out=values)  # This is much quicker without a mask.
    else:
        np.log(values, out=values, where=is_positive)


def _centre(values: Floats, varies: Bools) -> tuple[Ints, Ints]:
    """Subtract each record's mean in place, and set absent values to 0, where they add nothing to a sum.

    Returns how many values each record has, and how many each data set has among the records that vary.
    """
    n_data_sets, n_records = values.shape
    totals = values.sum(axis=0)
    if not np.isnan(totals).any():
        values -= totals / n_data_sets
        return np.full(n_records, n_data_sets), np.full(n_data_sets, varies.sum())

    is_present = ~np.isnan(values)
    n_of_record = is_present.sum(axis=0)
    values[~is_present] = 0
    values -= ratio_or_zero(values.sum(axis=0), n_of_record)
    values *= is_present
    return n_of_record, is_present[:, varies].sum(axis=1)


def level_and_spread(totals: Floats) -> Floats:
    """The mean and SD (with the divisor n) of each data set's scores, from their totals: data sets × 2."""
    n, sums, squares = totals
    mean = ratio(sums, n)
    # Rounding can take a variance of 0 below 0.
    variance = np.maximum(ratio(squares, n) - mean**2, 0)
    return np.stack([mean, np.sqrt(variance)], axis=1)
