"""Pointwise intervals and tests."""

from statistics import NormalDist

import numpy as np

from predcheck.arrays import Floats, Ints

_ROUNDING = 1e-12


def normal_critical_value(level: float) -> float:
    """Give the z for which a standard normal value lies within ±z with the chance `level`."""
    return NormalDist().inv_cdf((1 + level) / 2)


def two_sided_p_value(estimate: float, se: float) -> float:
    """Give 2·Φ(−|estimate|/SE), which is missing without a positive standard error."""
    if not se > 0:
        return np.nan
    return 2 * NormalDist().cdf(-abs(estimate) / se)


def effective_size(observed: Floats, se: Floats | float, otherwise: Floats | Ints | float) -> Floats:
    """Give o(1 − o)/SE²: the size of a sample whose plain proportion is as precise as each observed o.

    Where o is 0 or 1, the size is `otherwise`.
    """
    binomial_variance = observed * (1 - observed)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(binomial_variance > _ROUNDING, binomial_variance / np.square(se), otherwise)


def wilson(observed: Floats, size: Floats, critical: float) -> tuple[Floats, Floats]:
    """Give the lower and upper ends of Wilson's score interval for each observed o.

    They are (o + q/2 ± √(q·o(1 − o) + q²/4))/(1 + q), with q = z²/size.
    """
    q = critical**2 / np.maximum(size, _ROUNDING)
    centre = (observed + q / 2) / (1 + q)
    half_width = np.sqrt(q * observed * (1 - observed) + q**2 / 4) / (1 + q)
    # Only rounding could put an end outside 0 to 1, or on the wrong side of o.
    return np.clip(centre - half_width, 0, observed), np.clip(centre + half_width, observed, 1)
