import numpy as np
import pytest
import statsmodels.api as sm

from predcheck.numerics.replicates.correction import spread_elasticity, toward, variability


@pytest.mark.parametrize("bounds", [[0, 0], [-1, 0.5], [-np.inf, -np.inf], [-np.inf, 0.5]])
def test_corrections_equal_their_formulas(bounds):
    y = np.array([3.0, 11])
    pred = np.array([2.0, 7])
    m = np.array([5.0, 4])
    stretch = np.array([0.7, 1.6])

    def corrected(i):
        if bounds[i] == -np.inf:
            return y[i] + m[i] - pred[i]
        return bounds[i] + (y[i] - bounds[i]) * (m[i] - bounds[i]) / (pred[i] - bounds[i])

    z = np.array([corrected(0), corrected(1)])
    first = toward(m, pred, np.array(bounds, float))
    np.testing.assert_allclose(first.apply(y.copy()), z)
    np.testing.assert_allclose(variability(first, m, stretch).apply(y.copy()), m + (z - m) * stretch)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_the_growth_of_spread_equals_a_regression_in_any_unit(unit):
    generator = np.random.default_rng(1)
    pred = generator.normal(1, 2, 60)
    group = np.arange(60) % 3
    spread = 5 + 0.3 * pred + group + generator.normal(size=60)
    fit = sm.OLS(spread, np.column_stack([pred, np.eye(3)[group]])).fit(cov_type="HC0")
    expected = np.array([fit.params[0], fit.bse[0]]) * np.abs(pred).mean() / spread.mean()
    np.testing.assert_allclose(spread_elasticity(pred * unit, spread * unit, 2 * group), expected)


def test_the_growth_is_missing_without_variation_or_without_spread():
    group = np.zeros(3, int)
    assert np.isnan(spread_elasticity(np.full(3, 0.1), np.arange(3.0), group)).all()
    assert np.isnan(spread_elasticity(np.arange(3.0), np.zeros(3), group)).all()
