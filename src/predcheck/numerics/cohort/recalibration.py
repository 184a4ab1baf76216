"""Calibration intercept and slope, by least squares on pseudo-values with a complementary log-log link.

The mean of the pseudo-value y is μ = 1 − exp(−exp(a + b·s)), where s = log(−log(1 − p)) is the score of the
prediction p. In each `Scatter`, x is the prediction and y the pseudo-value.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.shared.smoothing import Scatter

_NEAR_CERTAIN = 1e-8
"""Predictions are kept this far from 0 and 1, where the score is infinite."""
_LOG_HAZARD_RANGE = (-50, 6)
"""Beyond these, μ is 0 or 1 to rounding, and the exponential could overflow."""
_DIVERGED = 50
"""A coefficient larger than this is on its way to infinity."""
_NO_INFORMATION = 1e-12
_ROUNDING = 1e-9


class Coefficient(NamedTuple):
    """An estimate with its standard error. Both are missing where it cannot be fitted."""

    value: float = np.nan
    se: float = np.nan


def calibration_intercept(scatter: Scatter) -> Coefficient:
    """Fit a, with b fixed at 1."""
    return _last_coefficient(scatter, start=[0])


def calibration_slope(scatter: Scatter) -> Coefficient:
    """Fit a and b, and give b. It needs predictions that differ."""
    lowest, highest = _score(scatter.x[[0, -1]])
    if lowest == highest:
        return Coefficient()
    return _last_coefficient(scatter, start=[0, 1])


def _score(probability: Floats) -> Floats:
    return np.log(-np.log1p(-np.clip(probability, _NEAR_CERTAIN, 1 - _NEAR_CERTAIN)))


def _mean_and_gradient(coefficients: Floats, score: Floats) -> tuple[Floats, Floats]:
    """Give μ for each score, and its gradient g: coefficients × scores. Given only a, b is 1."""
    has_slope = len(coefficients) > 1
    slope = coefficients[1] if has_slope else 1
    hazard = np.exp(np.clip(coefficients[0] + slope * score, *_LOG_HAZARD_RANGE))
    survival = np.exp(-hazard)
    by_intercept = hazard * survival
    if has_slope:
        return 1 - survival, np.stack([by_intercept, by_intercept * score])
    return 1 - survival, by_intercept[None]


def _pooled_fit(scatter: Scatter, score: Floats, start: list[float]) -> Floats | None:
    """Minimise Σ w·(y − μ)² over the scatter's runs of neighbours, which are far fewer than its points."""
    from scipy.optimize import least_squares  # It is slow to import, and only this check needs it.

    run_score = scatter.run_means(score)
    root_weights = np.sqrt(scatter.run_weights)

    def residuals(coefficients: Floats) -> Floats:
        mean, _ = _mean_and_gradient(coefficients, run_score)
        return np.asarray(root_weights * (mean - scatter.run_y))

    def jacobian(coefficients: Floats) -> Floats:
        _, gradient = _mean_and_gradient(coefficients, run_score)
        return np.asarray(root_weights * gradient).T

    fit = least_squares(residuals, start, jacobian, method="lm", xtol=1e-10, ftol=1e-12)
    if not fit.success or np.abs(fit.x).max() > _DIVERGED:
        return None
    return fit.x


def _last_coefficient(scatter: Scatter, start: list[float]) -> Coefficient:
    """Fit as many coefficients as `start` has, and give the last. It needs outcomes of both kinds.

    Point i's influence is lᵢ·(yᵢ − μᵢ), where lᵢ is the last entry of (Σ w·g·gᵀ)⁻¹·wᵢ·gᵢ. The sandwich
    variance is the sum of the squared influences.
    """
    if not _ROUNDING < scatter.mean(scatter.y) < 1 - _ROUNDING:
        return Coefficient()
    score = _score(scatter.x)
    coefficients = _pooled_fit(scatter, score, start)
    if coefficients is None:
        return Coefficient()
    mean, gradient = _mean_and_gradient(coefficients, score)
    information = (gradient * scatter.weights) @ gradient.T
    if not np.linalg.eigvalsh(information).min() > _NO_INFORMATION:
        return Coefficient()
    leverage = np.linalg.inv(information)[-1] @ gradient * scatter.weights
    influence = leverage * (scatter.y - mean)
    # The influences add up to one Gauss-Newton step on all the points, which removes what pooling cost.
    value = coefficients[-1] + influence.sum()
    return Coefficient(float(value), float(np.sqrt((influence**2).sum())))
