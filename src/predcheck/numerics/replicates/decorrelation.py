"""Prediction discrepancies of subjects who have the same number of records."""

import numpy as np

from predcheck.arrays import Floats, Ints

_DECIMALS = 10


class SingularSubject(Exception):
    """Its argument is the subject whose replicates have a singular covariance."""


def whiten(observed: Floats, replicates: Floats) -> tuple[Floats, Floats, Floats]:
    """Decorrelate subjects × records by the Cholesky factor of subjects × records × replicates.

    The third array has each replicate as it would be had it, like the data, been left out of the
    mean and covariance. Row j of the factor is a regression on earlier records, so that is a
    deleted residual and needs no refit.
    """
    k = replicates.shape[2]
    mean = replicates.mean(axis=2, keepdims=True)
    centred = replicates - mean
    sd = np.sqrt(np.einsum("srk,srk->sr", centred, centred) / (k - 1))[..., None]
    sd[sd == 0] = 1
    centred /= sd
    correlation = centred @ centred.transpose(0, 2, 1) / (k - 1)
    smallest = np.linalg.eigvalsh(correlation)[:, 0]
    if smallest.min() < 1e-12:
        raise SingularSubject(int(smallest.argmin()))
    inverse = np.linalg.inv(np.linalg.cholesky(correlation))
    z = inverse @ centred
    share = z**2 / (k - 1)
    free = 1 - 1 / k - (share.cumsum(axis=1) - share)
    left_out = z / np.sqrt(np.maximum(free * (free - share), 1e-300) * ((k - 1) / (k - 2)))
    of_data = (inverse @ ((observed[..., None] - mean) / sd))[..., 0]
    # Counts give equal values, which rounding keeps equal.
    return of_data.round(_DECIMALS), z.round(_DECIMALS), left_out


def share_below(observed: Floats, replicates: Floats) -> Floats:
    """For records × replicates: the share strictly below, kept off 0 and 1."""
    k = replicates.shape[-1]
    return np.asarray(
        np.clip((replicates < observed[..., None]).sum(axis=-1) / k, 1 / (2 * k), 1 - 1 / (2 * k))
    )


def shares_among_others(left_out: Floats, replicates: Floats) -> Floats:
    """The same share for each replicate, among the other replicates of its record."""
    n, k = replicates.shape
    order = np.argsort(left_out, axis=1) + k * np.arange(n)[:, None]
    queries, ordered = left_out.take(order), np.sort(replicates, axis=1)
    below = np.empty(n * k)
    below[order] = [np.searchsorted(row, query) for row, query in zip(ordered, queries, strict=True)]
    # Leaving a replicate out moves it past its own value, and past those that are tied with it.
    n_passed = _n_equal(replicates, ordered) * (replicates < left_out)
    return np.asarray(np.clip((below.reshape(n, k) - n_passed) / (k - 1), 1 / (2 * k), 1 - 1 / (2 * k)))


def _n_equal(values: Floats, ordered: Floats) -> Ints:
    """How many values of its row equal each, itself included."""
    counts = np.ones(values.shape, np.int32)
    for i in np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).any(axis=1)):
        counts[i] = np.searchsorted(ordered[i], values[i], "right") - np.searchsorted(ordered[i], values[i])
    return counts
