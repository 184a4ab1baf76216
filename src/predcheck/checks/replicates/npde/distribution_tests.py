"""Tests that the NPDE are standard normal: of their mean, their variance, their shape, and all three.

The textbook tests take the scores for independent and exactly normal. From a few hundred replicates, or
from counts, they are neither, so each statistic is ranked among those of the replicates instead.
"""

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.replicates.envelope import n_at_most, two_sided_p_values
from predcheck.numerics.shared.ratios import ratio

_MOST_FOR_SHAPIRO = 5000
"""Beyond this, scipy warns that its p-value may be inaccurate."""
_FEWEST_RECORDS = 3
_TIE_DECIMALS = 11
"""Statistics are rounded, so that the order of summing cannot part two that are equal."""
_UNTESTED = [np.nan, np.nan, np.nan, np.nan]


def _textbook_p_values(scores: Floats) -> list[float]:
    """Student's t, chi-squared, Shapiro-Wilk (or D'Agostino-Pearson), and Bonferroni's over the three."""
    from scipy import stats

    n = len(scores)
    if n < _FEWEST_RECORDS or np.ptp(scores) == 0:
        return _UNTESTED
    of_mean = float(stats.ttest_1samp(scores, 0).pvalue)
    lower_tail = float(stats.chi2.cdf((n - 1) * scores.var(ddof=1), n - 1))
    of_variance = 2 * min(lower_tail, 1 - lower_tail)
    if n <= _MOST_FOR_SHAPIRO:
        of_shape = float(stats.shapiro(scores).pvalue)
    else:
        of_shape = float(stats.normaltest(scores).pvalue)
    of_all_three = min(3 * min(of_mean, of_variance, of_shape), 1)
    return [of_mean, of_variance, of_shape, of_all_three]


def _straightness(scores: Floats) -> Floats:
    """Shapiro and Francia's statistic of each row: its squared correlation, sorted, with normal quantiles.

    The quantiles are Blom's, Φ⁻¹((i − ⅜)/(n + ¼)). Equal scores get 0.
    """
    from scipy.special import ndtri

    n = scores.shape[1]
    normal = ndtri((np.arange(1, n + 1) - 3 / 8) / (n + 1 / 4))
    cross_product = np.sort(scores, axis=1) @ normal
    sum_of_squares = n * scores.var(axis=1)
    return np.nan_to_num(ratio(cross_product**2, sum_of_squares * (normal @ normal)))


def _share_at_most(statistic: Floats) -> Floats:
    """For each data set, the share of them whose statistic is no larger."""
    return n_at_most(statistic.round(_TIE_DECIMALS)) / len(statistic)


def _ranked_p_values(scores: Floats) -> list[float]:
    """The data's p-values among all data sets. The last ranks its least p-value among those of the others."""
    n_data_sets, n_records = scores.shape
    if n_records < _FEWEST_RECORDS:
        return _UNTESTED
    by_test = [
        two_sided_p_values(scores.mean(axis=1).round(_TIE_DECIMALS)),
        two_sided_p_values(scores.var(axis=1).round(_TIE_DECIMALS)),
        _share_at_most(_straightness(scores)),
    ]
    least_rank = np.min(by_test, axis=0) * n_data_sets
    # Few replicates tie the least ranks. The product of the three, kept under one rank, then decides.
    tie_breaker = np.prod(by_test, axis=0) / 2
    of_all_three = _share_at_most(least_rank + tie_breaker)
    return [float(p_values[0]) for p_values in (*by_test, of_all_three)]


def distribution_tests(scores: Floats) -> dict[str, list[str] | list[float]]:
    """The columns of one stratum's tests. `scores` is data sets × records, with the data first."""
    data = scores[0]
    normality = "Shapiro-Wilk" if len(data) <= _MOST_FOR_SHAPIRO else "D’Agostino-Pearson"
    variance = float(data.var(ddof=1)) if len(data) > 1 else np.nan
    return {
        "test": [
            "mean is 0 (t)",
            "variance is 1 (chi-squared)",
            f"normality ({normality})",
            "all three (Bonferroni)",
        ],
        "estimate": [float(data.mean()), variance, np.nan, np.nan],
        "p_value": _ranked_p_values(scores),
        "textbook_p_value": _textbook_p_values(data),
    }
