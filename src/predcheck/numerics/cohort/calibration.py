"""Summaries of pseudo-values against predictions, and the bands of their smooth curve.

In each `Scatter`, x is the prediction and y the pseudo-value of n subjects, whose weights w have a mean of 1.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.cohort.intervals import effective_size, wilson
from predcheck.numerics.shared.smoothing import Means, Scatter

_ROUNDING = 1e-12


class Ratio(NamedTuple):
    """An estimate of O/E, with the ends of its interval."""

    value: float
    lower: float = np.nan
    upper: float = np.nan


class Distances(NamedTuple):
    """How far the curve lies from the subjects' predictions."""

    mean: float
    """The integrated calibration index, ICI."""
    median: float
    ninetieth_percentile: float
    mean_from_noise: float
    """The ICI that a perfect model would show."""


def observed_over_expected(scatter: Scatter, z: float) -> Ratio:
    """Give O/E, the mean of y over that of x, with a normal interval on the log scale.

    Subject i's influence on log(O/E) is wᵢ·(yᵢ/O − xᵢ/E)/n.
    """
    observed = scatter.mean(scatter.y)
    expected = scatter.mean(scatter.x)
    if not expected > 0:
        return Ratio(np.nan)
    ratio = observed / expected
    if not ratio > _ROUNDING:
        return Ratio(ratio)
    terms = scatter.weights * (scatter.y / observed - scatter.x / expected)
    log_se = np.linalg.norm(terms) / len(terms)
    return Ratio(ratio, ratio * np.exp(-z * log_se), ratio * np.exp(z * log_se))


def cohort_size(scatter: Scatter) -> float:
    """Give O(1 − O)/SE²: how many fully followed subjects would estimate the overall probability as well."""
    observed = scatter.mean(scatter.y)
    se = float(np.linalg.norm(scatter.weights * (scatter.y - observed))) / len(scatter.y)
    return float(effective_size(np.array(observed), se, otherwise=_kish_size(scatter)))


def _kish_size(scatter: Scatter) -> float:
    """Give (Σw)²/Σw²."""
    return len(scatter.y) / scatter.mean(scatter.weights)


def normal_band(curve: Means, z: float) -> tuple[Floats, Floats]:
    """Give the curve ± z sandwich errors at each of its points, within 0 to 1."""
    return np.clip(curve.y - z * curve.se, 0, 1), np.clip(curve.y + z * curve.se, 0, 1)


def guarded_band(curve: Means, scatter: Scatter, z: float) -> tuple[Floats, Floats]:
    """Give Wilson's band at each point of the curve, widened to the normal one wherever that reaches further.

    Where events are few the sandwich error collapses, and Wilson's band at the smoother's own size does
    not. At the very end of the curve the noise comes from higher risks, which only the sandwich error sees.
    """
    # Censoring takes the same share from the smoother's size as from the cohort's.
    size = curve.size * cohort_size(scatter) / _kish_size(scatter)
    wilson_lower, wilson_upper = wilson(curve.y, size, z)
    normal_lower, normal_upper = normal_band(curve, z)
    return np.minimum(normal_lower, wilson_lower), np.maximum(normal_upper, wilson_upper)


def distances(curve: Means, scatter: Scatter) -> Distances:
    """Summarise |curve(xᵢ) − xᵢ| over the subjects.

    A perfect model's curve is still off by its noise, whose mean absolute size is SE·√(2/π).
    """
    distance = np.abs(np.interp(scatter.x, curve.x, curve.y) - scatter.x)
    levels = [0.5, 0.9]
    if scatter.is_weighted and not np.isnan(distance).any():
        # This is the only rule for which numpy takes weights.
        median, ninetieth = np.quantile(distance, levels, weights=scatter.weights, method="inverted_cdf")
    else:
        median, ninetieth = np.quantile(distance, levels)
    mean_se = scatter.mean(np.interp(scatter.x, curve.x, curve.se))
    return Distances(scatter.mean(distance), median, ninetieth, mean_se * np.sqrt(2 / np.pi))
