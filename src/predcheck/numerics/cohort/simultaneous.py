"""The critical value of a band that holds for many estimates at once (sup-t)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats
from predcheck.numerics.cohort.intervals import normal_critical_value

BLOCK = 128
"""The errors of this many estimates are drawn together, for a simultaneous band."""
_N_BATCHES = 10
_DRAWS_A_BATCH = 2000
_STEADYING_VARIANCE = 1e-4
"""States sum to 1, so a block is singular. Without this much noise, rounding grows from block to block."""
_NO_VARIANCE = 1e-20
_NO_EIGENVALUE = 1e-10


def windows(n_estimates: int) -> list[slice]:
    """Give each block of the estimates, together with the block before it."""
    return [slice(max(first - BLOCK, 0), first + BLOCK) for first in range(0, n_estimates, BLOCK)]


def sup_t_critical_value(covariances: Sequence[Floats], level: float, seed: int) -> float:
    """Give the `level` quantile of the largest absolute standardised error, from normal draws.

    `covariances` are the square matrices of the `windows`, and estimates without variance are left out. Each
    block is drawn given only the one before it, since errors at later horizons depend on earlier ones
    through the latest. That keeps the cost linear in the horizons.
    """
    added_variance = _STEADYING_VARIANCE if len(covariances) > 1 else 0
    blocks = [_conditional_block(covariances[0], 0, added_variance)]
    blocks += [_conditional_block(covariance, BLOCK, added_variance) for covariance in covariances[1:]]
    pointwise = normal_critical_value(level)
    if sum(len(block.root) for block in blocks) <= 1:
        return pointwise
    generator = np.random.default_rng(seed)
    largest = [_largest_errors(blocks, generator) for _ in range(_N_BATCHES)]
    # The chance of the draws must not make the band narrower than a pointwise one.
    return max(pointwise, float(np.quantile(largest, level)))


class _Block(NamedTuple):
    """A block's standardised errors are regression·(those of the block before) + root·(new normal draws)."""

    regression: Floats
    root: Floats


def _conditional_block(covariance: Floats, n_earlier: int, added_variance: float) -> _Block:
    """Condition a window's block on its first `n_earlier` estimates.

    With the correlations R, the regression is R₂₁R₁₁⁻¹, and the root is (R₂₂ − R₂₁R₁₁⁻¹R₁₂)^½.
    """
    varying = np.flatnonzero(np.diag(covariance) > _NO_VARIANCE)
    sd = np.sqrt(np.diag(covariance)[varying])
    correlation = covariance[np.ix_(varying, varying)] / np.outer(sd, sd) + added_variance * np.eye(len(sd))
    n_earlier_varying = int(np.searchsorted(varying, n_earlier))
    earlier = slice(None, n_earlier_varying)
    later = slice(n_earlier_varying, None)
    regression = correlation[later, earlier] @ _power(correlation[earlier, earlier], -1)
    unexplained = correlation[later, later] - regression @ correlation[earlier, later]
    return _Block(regression, _power(unexplained, 0.5))


def _power(matrix: Floats, exponent: float) -> Floats:
    """Raise a symmetric matrix's positive eigenvalues to a power, and set the others to 0.

    Unlike the eigenvectors, this power is unique, so the same draws give the same value on every machine.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    is_positive = eigenvalues > _NO_EIGENVALUE
    powers = np.zeros(len(eigenvalues))
    powers[is_positive] = eigenvalues[is_positive] ** exponent
    return np.asarray((eigenvectors * powers) @ eigenvectors.T)


def _largest_errors(blocks: Sequence[_Block], generator: np.random.Generator) -> Floats:
    """Draw a batch of all the standardised errors, and give the largest absolute one of each draw."""
    largest: Floats = np.zeros(_DRAWS_A_BATCH)
    earlier: Floats = np.empty((0, _DRAWS_A_BATCH))
    for block in blocks:
        errors = block.root @ generator.standard_normal((len(block.root), _DRAWS_A_BATCH))
        if len(earlier):
            errors += block.regression @ earlier
        largest = np.maximum(largest, np.abs(errors).max(axis=0, initial=0))
        earlier = errors
    return largest
