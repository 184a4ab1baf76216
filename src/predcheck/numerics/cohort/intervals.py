"""Pointwise and simultaneous intervals for probabilities."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from predcheck.arrays import Floats, Ints

BLOCK = 128
_DRAWS = 20_000
_NOISE = 1e-4
_NO_VARIANCE = 1e-20


def normal_critical_value(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def windows(n_cells: int) -> list[slice]:
    """Each block of cells, together with the block before it."""
    return [slice(max(first - BLOCK, 0), first + BLOCK) for first in range(0, n_cells, BLOCK)]


def _power(matrix: Floats, exponent: float) -> Floats:
    """The symmetric root is unique, so the same draws give the same value on every machine."""
    values, vectors = np.linalg.eigh(matrix)
    is_positive = values > 1e-10
    return np.asarray((vectors * is_positive * np.where(is_positive, values, 1) ** exponent) @ vectors.T)


def _conditional_draw(covariance: Floats, n_earlier: int, noise: float) -> tuple[Floats, Floats]:
    """A and B such that A·(the earlier block) + B·(new noise) has the right correlations."""
    varies = np.flatnonzero(np.diag(covariance) > _NO_VARIANCE)
    sd = np.sqrt(np.diag(covariance)[varies])
    correlation = covariance[np.ix_(varies, varies)] / np.outer(sd, sd) + noise * np.eye(len(sd))
    k = int(np.searchsorted(varies, n_earlier))
    regression = correlation[k:, :k] @ _power(correlation[:k, :k], -1)
    return regression, _power(correlation[k:, k:] - regression @ correlation[:k, k:], 0.5)


def sup_t_critical_value(covariances: Sequence[Floats], level: float, seed: int) -> float:
    """The quantile of the largest absolute standardised error; cells without variance are left out.

    `covariances` are those of the `windows`. Each block is drawn given only the one before it, since errors
    at later horizons depend on earlier ones through the latest. That keeps the cost linear in the horizons.
    """
    # States sum to 1, so a block is singular. Without some noise, rounding would grow from block to block.
    noise = _NOISE if len(covariances) > 1 else 0
    steps = [_conditional_draw(each, BLOCK if i else 0, noise) for i, each in enumerate(covariances)]
    pointwise = normal_critical_value(level)
    if sum(len(root) for _, root in steps) < 2:
        return pointwise
    generator = np.random.default_rng(seed)
    largest = np.zeros((10, _DRAWS // 10))
    for of_batch in largest:
        errors = np.empty((0, len(of_batch)))
        for regression, root in steps:
            innovation = root @ generator.standard_normal((len(root), len(of_batch)))
            errors = regression @ errors + innovation if len(errors) else innovation
            np.maximum(of_batch, np.abs(errors).max(axis=0, initial=0), out=of_batch)
    return max(pointwise, float(np.quantile(largest, level)))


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
