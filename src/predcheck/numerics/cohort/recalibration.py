"""Calibration intercept and slope, by least squares on pseudo-values with a complementary log-log link.

The mean of the pseudo-value y is μ = 1 − exp(−exp(a + b·s)), where s = log(−log(1 − p)) is the score of the
prediction p. In each `Scatter`, x is the prediction and y the pseudo-value.
"""

from collections.abc import Sequence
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


class SparsePoints(NamedTuple):
    """The points of a stratum in which few are left at risk at the horizon t."""

    x: Floats
    y: Floats
    weights: Floats
    """On the scale of the whole scatter's."""
    chance_uncensored: float
    """The stratum's G(t−)."""


def calibration_intercept(scatter: Scatter) -> Coefficient:
    """Fit a, with b fixed at 1."""
    return _last_coefficient(scatter, sparse=[], start=[0])


def calibration_slope(scatter: Scatter, sparse: Sequence[SparsePoints]) -> Coefficient:
    """Fit a and b, and give b. It needs predictions that differ.

    The slope leans on the extremes of risk, where follow-up runs out first, so its standard error allows for
    the `sparse` strata.
    """
    lowest, highest = _score(scatter.x[[0, -1]])
    if lowest == highest:
        return Coefficient()
    return _last_coefficient(scatter, sparse, start=[0, 1])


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


def _last_coefficient(scatter: Scatter, sparse: Sequence[SparsePoints], start: list[float]) -> Coefficient:
    """Fit as many coefficients as `start` has, and give the last. It needs outcomes of both kinds.

    Point i's influence is lᵢ·(yᵢ − μᵢ), where lᵢ is the last entry of (Σ w·g·gᵀ)⁻¹·wᵢ·gᵢ. The sandwich
    variance is the sum of the squared influences, plus what that misses in the `sparse` strata.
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
    last_row = np.linalg.inv(information)[-1]
    leverage = last_row @ gradient * scatter.weights
    influence = leverage * (scatter.y - mean)
    # The influences add up to one Gauss-Newton step on all the points, which removes what pooling cost.
    value = coefficients[-1] + influence.sum()
    variance = (influence**2).sum()
    for points in sparse:
        variance += _missed_variance(points, coefficients, last_row)
    return Coefficient(float(value), float(np.sqrt(variance)))


def _missed_variance(points: SparsePoints, coefficients: Floats, last_row: Floats) -> float:
    """Give what raises a sparse stratum's part of the sandwich variance to Σ l²·μ(1 − μ)/G(t−).

    The last few at risk carry the stratum's estimate, and their own spread understates its error: if the
    last has the event, every pseudo-value is 1. So the stratum is taken to be worth at most n·G(t−) outcomes
    with the fitted variance, as the intervals of the horizon error do.
    """
    mean, gradient = _mean_and_gradient(coefficients, _score(points.x))
    squared_leverage = (last_row @ gradient * points.weights) ** 2
    sandwich = squared_leverage @ (points.y - mean) ** 2
    least = squared_leverage @ (mean * (1 - mean)) / points.chance_uncensored
    return max(float(least - sandwich), 0)
