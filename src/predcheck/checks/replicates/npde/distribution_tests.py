"""Tests that the NPDE are standard normal.

The textbook tests take the scores for independent and exactly normal. From a few hundred replicates, or
from counts, they are neither, so each statistic is ranked among those of the replicates instead.
"""

from typing import Any

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.replicates.envelope import n_at_most, two_sided_p_values
from predcheck.numerics.shared.ratios import ratio

_MOST_FOR_SHAPIRO = 5000
_FEWEST = 3


def _textbook_p_values(values: Floats) -> list[float]:
    """Student's t, chi-squared, Shapiro-Wilk (or D'Agostino-Pearson), and Bonferroni's over the three."""
    from scipy import stats

    n = len(values)
    if n < _FEWEST or np.ptp(values) == 0:
        return [np.nan] * 4
    below = stats.chi2.cdf((n - 1) * values.var(ddof=1), n - 1)
    normality = stats.shapiro if n <= _MOST_FOR_SHAPIRO else stats.normaltest
    p_values = [stats.ttest_1samp(values, 0).pvalue, 2 * min(below, 1 - below), normality(values).pvalue]
    return [*p_values, min(3 * min(p_values), 1)]


def _straightness(scores: Floats) -> Floats:
    """Shapiro and Francia's statistic: the squared correlation of the sorted scores with normal quantiles."""
    from scipy.special import ndtri

    n = scores.shape[1]
    normal = ndtri((np.arange(1, n + 1) - 3 / 8) / (n + 1 / 4))
    covariance = np.sort(scores, axis=1) @ normal
    return np.nan_to_num(ratio(covariance**2, n * scores.var(axis=1) * (normal @ normal)))


def _share_at_most(statistic: Floats) -> Floats:
    rounded = statistic.round(11)  # Rounding keeps tied statistics tied.
    return n_at_most(rounded) / len(rounded)


def _ranked_p_values(scores: Floats) -> list[float]:
    """The last ranks each data set's least p-value among those of the others."""
    if scores.shape[1] < _FEWEST:
        return [np.nan] * 4
    by_test = [
        two_sided_p_values(scores.mean(axis=1).round(11)),
        two_sided_p_values(scores.var(axis=1).round(11)),
        _share_at_most(_straightness(scores)),
    ]
    # Few replicates tie the least p-values; the product of all three then decides.
    least = np.min(by_test, axis=0) * len(scores) + np.prod(by_test, axis=0) / 2
    return [float(p[0]) for p in (*by_test, _share_at_most(least))]


def distribution_tests(scores: Floats) -> dict[str, Any]:
    """`scores` is data sets × records, with the data first."""
    data = scores[0]
    normality = "Shapiro-Wilk" if len(data) <= _MOST_FOR_SHAPIRO else "D’Agostino-Pearson"
    return {
        "test": [
            "mean is 0 (t)",
            "variance is 1 (chi-squared)",
            f"normality ({normality})",
            "all three (Bonferroni)",
        ],
        "estimate": [data.mean(), data.var(ddof=1) if len(data) > 1 else np.nan, np.nan, np.nan],
        "p_value": _ranked_p_values(scores),
        "textbook_p_value": _textbook_p_values(data),
    }
