import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.nonparametric.smoothers_lowess import lowess

from predcheck.numerics.shared.smoothing import Scatter


@pytest.mark.parametrize(("n", "tolerance"), [(300, 1e-8), (6000, 2e-3)])
def test_smoother_equals_lowess_without_robustness_iterations(n, tolerance):
    generator = np.random.default_rng(2)
    x = generator.beta(2, 5, n)
    y = (generator.random(n) < x).astype(float)
    scatter = Scatter(x, y)
    curve = scatter.smooth(0.4, scatter.whole_grid())
    np.testing.assert_allclose(curve.y, lowess(y, x, frac=0.4, it=0, xvals=curve.x), atol=tolerance)


def test_the_error_and_size_of_a_weighted_curve_equal_the_literal_sandwich():
    generator = np.random.default_rng(3)
    x = generator.random(40).round(1)
    y = generator.normal(size=40)
    weights = generator.lognormal(size=40)
    grid = np.linspace(0, 1, 5)

    def leverages(point):
        """With a span of 1, the window reaches the furthest point."""
        kernel = weights * (1 - (np.abs(x - point) / np.abs(x - point).max()) ** 3) ** 3
        design = np.column_stack([np.ones(40), x - point])
        return np.linalg.solve(design.T * kernel @ design, design.T * kernel)[0]

    leverage = np.array([leverages(point) for point in grid])
    residuals = y - np.interp(x, grid, leverage @ y)
    expected = [grid, leverage @ y, np.sqrt(leverage**2 @ residuals**2), 1 / (leverage**2).sum(axis=1)]
    np.testing.assert_allclose(Scatter(x, y, weights).smooth(1, grid), expected)


def test_a_single_x_gives_the_mean():
    curve = Scatter(np.full(4, 2.0), np.array([1.0, 2, 3, 6])).smooth(0.5, np.array([2.0]))
    np.testing.assert_allclose(curve, [[2], [3], [np.sqrt(4 + 1 + 0 + 9) / 4], [4]])


def test_group_means_equal_weighted_regressions_on_a_constant():
    generator = np.random.default_rng(4)
    x = np.arange(12.0)
    y = generator.normal(size=12)
    weights = np.array([3.0, 1, 4, 1, 2, 1, 1, 2, 1, 2, 1, 5])
    scatter = Scatter(x, y, weights)
    means, counts = scatter.group_means(3)
    assert list(counts) == [3, 6, 3]
    for i, rows in enumerate(np.split(np.arange(12), [3, 9])):
        w = weights[rows]
        fit = sm.WLS(y[rows], np.ones(len(rows)), w).fit(cov_type="HC1")
        expected = [np.average(x[rows], weights=w), fit.params[0], fit.bse[0], w.sum() ** 2 / (w**2).sum()]
        np.testing.assert_allclose(np.array(means)[:, i], expected)
    assert scatter.mean(y) == pytest.approx(np.average(y, weights=weights))


def test_up_to_a_thousand_distinct_x_are_not_pooled():
    x = np.repeat(np.arange(1000.0), np.arange(1000) % 7 + 1)
    np.testing.assert_allclose(Scatter(x, x).run_x, np.arange(1000))


def test_more_are_pooled_at_a_thousand_equal_counts_and_two_hundred_equal_widths():
    x = np.sort(np.random.default_rng(5).lognormal(size=3000))
    by_count = np.arange(3000) // 3
    by_width = np.minimum((x - x[0]) / np.ptp(x) * 200, 199).astype(int)
    _, counts = np.unique(1000 * by_count + by_width, return_counts=True)
    assert list(Scatter(x, x).runs.counts) == list(counts)


def test_the_whole_grid_has_fifty_steps_of_rank_and_fifty_of_x():
    x = 1 + np.arange(99.0) ** 2
    expected = np.unique([*x[::2], *np.linspace(1, x[-1], 50)])
    np.testing.assert_allclose(Scatter(x, x).whole_grid(), expected)


def test_the_supported_grid_has_both_sides_of_each_gap_wider_than_a_tenth_of_the_range():
    x = np.concatenate([np.linspace(0, 10, 500), np.linspace(16.1, 50.5, 503), np.linspace(56.4, 60, 500)])
    scatter = Scatter(x, x)
    grid, segment = scatter.supported_grid()
    moved_up = {x[x >= point].min() for point in scatter.whole_grid()}
    assert list(grid) == sorted(moved_up | {10, 16.1})
    assert list(segment) == list(np.where(grid <= 10, 1, 2))
