import math
from fractions import Fraction

import numpy as np
import pytest

from predcheck.numerics.shared.lowess import local_line_coefficients, window_radius


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("span", ["0.001", "0.29", "1", "1.5"])
def test_a_window_is_the_least_that_holds_its_share_of_the_weight(span, is_weighted):
    generator = np.random.default_rng(1)
    x = np.sort(generator.lognormal(size=100).round(2))
    weights = generator.lognormal(size=100) if is_weighted else np.ones(100)
    weights /= weights.mean()
    grid = np.linspace(-1, x[-1] + 1, 60)
    needed = np.clip(math.floor(Fraction(span) * 100), 3, 100)

    def radius_at(point):
        distance = np.abs(x - point)
        return min(radius for radius in distance if weights[distance <= radius].sum() > needed - 1e-9)

    np.testing.assert_allclose(window_radius(x, weights, grid, float(span)), [radius_at(g) for g in grid])


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_coefficients_give_a_weighted_least_squares_line_in_any_unit(unit):
    generator = np.random.default_rng(2)
    x = np.sort(generator.random(30))
    y = generator.normal(size=30)
    weights = generator.lognormal(size=30)
    kernel = np.maximum(1 - np.abs((x - 0.1) / 0.4) ** 3, 0) ** 3
    line = np.polyfit(x, y, 1, w=np.sqrt(kernel * weights))
    coefficients = local_line_coefficients(x * unit, weights, np.array([0.1 * unit]), 0.4 * unit, unit)
    assert coefficients[0] @ (weights * y) == pytest.approx(np.polyval(line, 0.1))


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize(("point", "radius"), [(0, 0), (0.45, 0.45), (0.1, 0.3)])
def test_a_window_of_one_x_gives_its_mean(point, radius, unit):
    x = np.array([0, unit])
    coefficients = local_line_coefficients(x, np.array([4.0, 2]), point * x[1:], radius * unit, unit)
    np.testing.assert_allclose(coefficients, [[1 / 4, 0]])
