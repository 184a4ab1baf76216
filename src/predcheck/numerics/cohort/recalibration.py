"""Calibration intercept and slope: least squares on pseudo-values, complementary log-log link."""

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.shared.smoothing import Scatter

_NEAR_CERTAIN = 1e-8


def _link(probability: Floats) -> Floats:
    return np.log(-np.log1p(-np.clip(probability, _NEAR_CERTAIN, 1 - _NEAR_CERTAIN)))


def _fitted(coefficients: Floats, score: Floats) -> tuple[Floats, Floats]:
    """The mean and its gradient; with one coefficient the slope is fixed at 1."""
    slope = coefficients[1] if len(coefficients) > 1 else 1
    hazard = np.exp(np.clip(coefficients[0] + slope * score, -50, 6))
    survival = np.exp(-hazard)
    hazard *= survival
    return 1 - survival, np.stack([hazard, hazard * score]) if len(coefficients) > 1 else hazard[None]


def _fit(scatter: Scatter, score: Floats, start: list[float]) -> tuple[float, float]:
    from scipy.optimize import least_squares

    run_score = scatter.run_means(score)
    root_n = np.sqrt(scatter.run_weights)
    rough = least_squares(
        lambda b: root_n * (_fitted(b, run_score)[0] - scatter.run_y),
        start,
        lambda b: (root_n * _fitted(b, run_score)[1]).T,
        method="lm",
        xtol=1e-10,
        ftol=1e-12,
    )
    # One Gauss-Newton step on all the points removes what pooling them cost.
    mean, gradient = _fitted(rough.x, score)
    information = (gradient * scatter.weights) @ gradient.T
    if not rough.success or np.abs(rough.x).max() > 50 or not np.linalg.eigvalsh(information)[0] > 1e-12:
        return np.nan, np.nan
    influence = np.linalg.inv(information)[-1] @ gradient * scatter.weights * (scatter.y - mean)
    return float(rough.x[-1] + influence.sum()), float(np.sqrt((influence**2).sum()))


def intercept_and_slope(scatter: Scatter) -> dict[str, float]:
    """Missing where all outcomes are alike; the slope also where all predictions are."""
    score = _link(scatter.x)
    can_fit = 1e-9 < scatter.mean(scatter.y) < 1 - 1e-9
    intercept = _fit(scatter, score, [0]) if can_fit else (np.nan, np.nan)
    slope = _fit(scatter, score, [0, 1]) if can_fit and score[-1] > score[0] else (np.nan, np.nan)
    return dict(zip(("intercept", "intercept_se", "slope", "slope_se"), (*intercept, *slope), strict=True))
