import math
from fractions import Fraction
from typing import get_args

import numpy as np
import pytest

from predcheck.numerics.shared import quantiles
from predcheck.numerics.shared.quantiles import exact

NUMPY_METHODS = sorted(set(get_args(quantiles.Method)) - {"psn"})


def quantile(values, level, method):
    at = quantiles.position(np.array([len(values)]), exact(level), method)
    return quantiles.pick(np.sort(values)[None], at)[0]


@pytest.mark.parametrize("method", NUMPY_METHODS)
def test_quantile_rules_equal_numpy_at_levels_that_floats_hold_exactly(method):
    levels = [0, 0.125, 0.25, 0.5, 0.875, 1]
    for n in range(1, 20):
        values = np.random.default_rng(n).normal(size=n)
        actual = [quantile(values, level, method) for level in levels]
        np.testing.assert_allclose(actual, np.quantile(values, levels, method=method), atol=1e-12)


def test_the_seventh_percentile_of_a_hundred_is_the_seventh_value():
    assert quantile(np.arange(1.0, 101), 0.07, "inverted_cdf") == 7


def test_a_decimal_of_eight_places_is_recovered():
    assert exact(0.12345679) == Fraction(12345679, 10**8)


@pytest.mark.parametrize(
    ("n", "level", "rank"), [(11, 0.05, 2), (10, 0.05, 1), (11, 0.95, 11), (13, 0.9, 12), (4, 0.5, 2.5)]
)
def test_psn_takes_the_nearest_rank_and_the_ordinary_median(n, level, rank):
    assert quantile(np.arange(1.0, n + 1), level, "psn") == rank


@pytest.mark.parametrize(
    ("n", "level", "method", "ranks"),
    [
        (100, 0.9, "inverted_cdf", [5, 95]),
        (11, 0.9, "linear", [1.5, 10.5]),
        (100, 0.9, "psn", [6, 95]),
        (11, 0.9, "psn", [2, 10]),
        (4, 0, "psn", [3, 3]),
        (1, 0.9, "psn", [1, 1]),
    ],
)
def test_the_ends_of_an_interval(n, level, method, ranks):
    ends = quantiles.interval_positions(np.array([n]), level, method)
    assert [quantiles.pick(np.arange(1.0, n + 1)[None], at)[0] for at in ends] == ranks


def test_a_quantile_that_uses_a_censored_value_is_not_finite():
    values = np.array([-np.inf, -np.inf, 1, 2, np.inf])
    actual = [quantile(values, level, "linear") for level in (0.125, 0.375, 0.5, 0.75, 0.875)]
    assert list(np.isfinite(actual)) == [False, False, True, True, False]


@pytest.mark.parametrize("method", NUMPY_METHODS)
@pytest.mark.parametrize("levels", [[0.125, 0.5], [0, 0.5, 0.96875], [0.5]])
def test_enough_records_is_the_count_from_which_no_extreme_value_is_used(levels, method):
    inner_levels = [level for level in levels if level > 0]

    def uses_an_extreme(n):
        values = np.arange(n)
        values[[0, -1]] = -1000, 3000
        with_extremes_moved = np.quantile(values, inner_levels, method=method)
        return not np.allclose(with_extremes_moved, np.quantile(np.arange(n), inner_levels, method=method))

    expected = max(n for n in range(1, 100) if uses_an_extreme(n)) + 1
    assert quantiles.enough_records([exact(level) for level in levels], method) == expected


@pytest.mark.parametrize(
    ("levels", "method", "enough"),
    [
        ([0.05, 0.95], "inverted_cdf", 21),
        ([0.5, 0.999], "linear", 1001),
        ([0, 1], "inverted_cdf", 3),
    ],
)
def test_enough_records_in_worked_cases(levels, method, enough):
    assert quantiles.enough_records([exact(level) for level in levels], method) == enough


def test_enough_records_for_a_very_thin_tail():
    assert quantiles.enough_records([exact(2e-6)], "inverted_cdf") == math.floor(1 / Fraction("2e-6")) + 1


def test_attained_coverage_is_the_share_of_the_gaps_inside_the_band():
    assert quantiles.attained_coverage(100, 0.9, "inverted_cdf") == pytest.approx(90 / 101)
    assert quantiles.attained_coverage(50, 0.9, "linear") == pytest.approx(0.9 * 49 / 51)
