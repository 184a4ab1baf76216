"""Pointwise and simultaneous intervals for probabilities."""

from statistics import NormalDist

import numpy as np

from predcheck.arrays import Floats, Ints

_DRAWS = 20_000
_NO_VARIANCE = 1e-20


def normal_critical_value(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def sup_t_critical_value(covariance: Floats, level: float, seed: int) -> float:
    """The quantile of the largest absolute standardised error; cells without variance are left out."""
    varies = np.flatnonzero(np.diag(covariance) > _NO_VARIANCE)
    pointwise = normal_critical_value(level)
    if len(varies) < 2:
        return pointwise
    sd = np.sqrt(np.diag(covariance)[varies])
    values, vectors = np.linalg.eigh(covariance[np.ix_(varies, varies)] / np.outer(sd, sd))
    # The symmetric root is unique, so the same draws give the same value on every machine.
    root = (vectors * np.sqrt(np.where(values > 1e-10, values, 0))) @ vectors.T
    generator = np.random.default_rng(seed)
    largest = [
        np.abs(root @ generator.standard_normal((len(sd), _DRAWS // 10))).max(axis=0) for _ in range(10)
    ]
    return max(pointwise, float(np.quantile(np.concatenate(largest), level)))


def effective_size(observed: Floats, se: Floats | float, otherwise: Floats | Ints | float) -> Floats:
    """o(1 − o)/SE²: the size of a sample whose plain proportion is as precise. `otherwise` at 0 and 1."""
    spread = observed * (1 - observed)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(spread > 1e-12, spread / np.square(se), otherwise)


def wilson(observed: Floats, size: Floats, critical: float) -> tuple[Floats, Floats]:
    """Wilson's score interval: (o + q/2 ± √(q·o(1 − o) + q²/4))/(1 + q), with q = z²/size."""
    q = critical**2 / np.maximum(size, 1e-12)
    centre = (observed + q / 2) / (1 + q)
    half = np.sqrt(q * observed * (1 - observed) + q**2 / 4) / (1 + q)
    return np.clip(centre - half, 0, observed), np.clip(centre + half, observed, 1)
