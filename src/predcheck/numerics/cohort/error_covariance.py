"""The covariance of observed minus mean predicted probabilities."""

import numpy as np

from predcheck.arrays import Floats

_SUBJECTS_A_CHUNK = 4096
"""The terms of this many subjects stay in the processor's cache."""


def error_covariance(influence: Floats, predicted: Floats, mean_predicted: Floats, shares: Floats) -> Floats:
    """Give Σ DᵢDᵢᵀ, estimates × estimates, where Dᵢ = Uᵢ − shareᵢ·(pᵢ − p̄) is subject i's influence.

    The observed and the mean predicted probability share their subjects, so their influences are subtracted
    before squaring. The `influence` U and the `predicted` p are estimates × subjects.
    """
    covariance = np.zeros((len(influence), len(influence)))
    for first in range(0, len(shares), _SUBJECTS_A_CHUNK):
        subjects = slice(first, first + _SUBJECTS_A_CHUNK)
        on_error = mean_predicted[:, None] - predicted[:, subjects]
        on_error *= shares[subjects]
        on_error += influence[:, subjects]
        covariance += on_error @ on_error.T
    return covariance
