"""The prediction discrepancies behind NPDE, for subjects who have the same number of records.

Throughout, k is the number of replicates.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints

_DECIMALS = 10
"""Counts give equal values, which stay equal after decorrelation only if they are rounded."""
_LEAST_EIGENVALUE = 1e-12
"""A correlation matrix with a smaller one is singular but for rounding."""
_LEAST_VARIANCE = 1e-300
"""Where all the other replicates agree, a left-out one is very far out, and not infinitely so."""


class SingularSubject(Exception):
    """Its argument is the index of a subject whose replicates have a singular covariance."""


class Decorrelated(NamedTuple):
    observed: Floats
    """subjects × records"""
    replicates: Floats
    """subjects × records × replicates"""
    left_out: Floats
    """Each replicate as it would be had it, like the data, been left out of the mean and covariance."""


def whiten(observed: Floats, replicates: Floats) -> Decorrelated:
    """z = L⁻¹(y − ȳ) for each subject, with ȳ the mean and LLᵀ the covariance of the subject's replicates.

    `observed` is subjects × records, and `replicates` is subjects × records × replicates. L is the Cholesky
    factor. The records are standardised first, which gives the same z, and makes the test for a singular
    covariance independent of their units.
    """
    k = replicates.shape[2]
    mean = replicates.mean(axis=2, keepdims=True)
    standardised = replicates - mean
    squares = np.einsum("srk,srk->sr", standardised, standardised)
    sd = np.sqrt(squares / (k - 1))[..., None]
    # A constant record stays at 0, and so shows as singular below.
    sd[sd == 0] = 1
    standardised /= sd

    correlation = standardised @ standardised.transpose(0, 2, 1) / (k - 1)
    least_eigenvalue = np.linalg.eigvalsh(correlation)[:, 0]
    if least_eigenvalue.min() < _LEAST_EIGENVALUE:
        raise SingularSubject(int(least_eigenvalue.argmin()))
    inverse_factor = np.linalg.inv(np.linalg.cholesky(correlation))

    z_replicates = inverse_factor @ standardised
    z_observed = inverse_factor @ ((observed[..., None] - mean) / sd)
    return Decorrelated(
        observed=z_observed[..., 0].round(_DECIMALS),
        replicates=z_replicates.round(_DECIMALS),
        left_out=_left_out(z_replicates),
    )


def _left_out(z: Floats) -> Floats:
    """Decorrelate each replicate by the mean and covariance of the others, without a refit.

    The z of a record is its standardised residual from a regression, over the replicates, on the subject's
    earlier records. Let q = z²/(k − 1) be a replicate's share of the residual sum of squares, and h its
    leverage, which is 1/k plus its q at the earlier records. Without that replicate in the fit, its residual
    is 1/(1 − h) times as large, and the residual variance (1 − q/(1 − h))(k − 1)/(k − 2) times. That gives

        z / √((1 − h)(1 − h − q)(k − 1)/(k − 2)).
    """
    k = z.shape[2]
    share = z**2 / (k - 1)
    one_minus_leverage = 1 - 1 / k - (share.cumsum(axis=1) - share)
    variance = np.maximum(one_minus_leverage * (one_minus_leverage - share), _LEAST_VARIANCE)
    variance *= (k - 1) / (k - 2)
    return np.asarray(z / np.sqrt(variance))


def share_below(observed: Floats, replicates: Floats) -> Floats:
    """The share of each record's replicates strictly below its observed value, kept off 0 and 1.

    `replicates` has the shape of `observed`, and then an axis of replicates.
    """
    k = replicates.shape[-1]
    n_below = (replicates < observed[..., None]).sum(axis=-1)
    return _off_the_ends(n_below / k, k)


def shares_among_others(left_out: Floats, replicates: Floats) -> Floats:
    """The same share for each left-out replicate, among the k − 1 others. Arrays are records × replicates."""
    k = replicates.shape[1]
    ordered = np.sort(replicates, axis=1)
    n_below = _n_below(left_out, ordered)
    # Leaving a replicate out moves it past its own value, and past those that are tied with it. None of
    # these is below it in truth.
    n_passed = _n_equal(replicates, ordered) * (replicates < left_out)
    return _off_the_ends((n_below - n_passed) / (k - 1), k)


def _off_the_ends(share: Floats, k: int) -> Floats:
    """Hold a share at least 1/2k from 0 and from 1, so that its probit is finite."""
    margin = 1 / (2 * k)
    return np.asarray(np.clip(share, margin, 1 - margin))


def _n_below(values: Floats, ordered: Floats) -> Floats:
    """For each value, how many of the same row of `ordered` are strictly below it."""
    n_rows, n_columns = values.shape
    # A search for increasing values is much the quicker. The order indexes the flattened array.
    order = np.argsort(values, axis=1) + n_columns * np.arange(n_rows)[:, None]
    increasing = values.take(order)
    counts = np.empty(values.size)
    counts[order] = [np.searchsorted(row, sought) for row, sought in zip(ordered, increasing, strict=True)]
    return counts.reshape(values.shape)


def _n_equal(values: Floats, ordered: Floats) -> Ints:
    """For each value, how many of its row equal it, itself included. `ordered` has the rows sorted."""
    counts = np.ones(values.shape, np.int32)
    has_ties = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    for row in np.flatnonzero(has_ties):
        n_up_to = np.searchsorted(ordered[row], values[row], side="right")
        n_below = np.searchsorted(ordered[row], values[row], side="left")
        counts[row] = n_up_to - n_below
    return counts
