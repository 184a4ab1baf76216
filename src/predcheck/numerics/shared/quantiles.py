"""Quantiles whose ranks are computed in whole numbers.

In floating point 0.07 * 100 exceeds 7, which moves the 7th percentile of 100 values to rank 8.
"""

from fractions import Fraction
from math import lcm
from typing import Literal, NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats, Ints

Method = Literal[
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
    "psn",
]

HALF = Fraction(1, 2)
# Hyndman and Fan's (alpha, beta) of the interpolating rules.
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (Fraction(0), Fraction(1)),
    "hazen": (HALF, HALF),
    "weibull": (Fraction(0), Fraction(0)),
    "linear": (Fraction(1), Fraction(1)),
    "median_unbiased": (Fraction(1, 3), Fraction(1, 3)),
    "normal_unbiased": (Fraction(3, 8), Fraction(3, 8)),
}


class Position(NamedTuple):
    """A quantile is sorted[low] + weight * (sorted[high] - sorted[low])."""

    low: Ints
    high: Ints
    weight: Floats


def exact(level: float) -> Fraction:
    """The decimal that the user typed."""
    return Fraction(level).limit_denominator(10**8)


def _floor_and_rest(n: Ints, slope: Fraction, offset: Fraction) -> tuple[Ints, Floats]:
    denominator = lcm(slope.denominator, offset.denominator)
    whole, rest = np.divmod(n * int(slope * denominator) + int(offset * denominator), denominator)
    return whole, rest / denominator


def position(n: Ints, level: Fraction, method: Method) -> Position:
    """Where the quantile of n sorted values lies, counting from 0."""
    n = np.asarray(n, np.int64)
    if method == "psn" and level == HALF:
        method = "linear"
    weight: Floats = np.zeros(n.shape)
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        low, weight = _floor_and_rest(n, level, alpha + level * (1 - alpha - beta) - 1)
    elif method in ("inverted_cdf", "averaged_inverted_cdf"):
        low, rest = _floor_and_rest(n, level, Fraction(0))
        low = low - (rest == 0)
        if method == "averaged_inverted_cdf":
            weight = 0.5 * (rest == 0)
    elif method == "closest_observation":
        low, rest = _floor_and_rest(n, level, -HALF)
        low = low - ((rest == 0) & (low % 2 == 0))
    else:
        low, rest = _floor_and_rest(n, level, -level)
        if method == "midpoint":
            weight = 0.5 * (rest > 0)
        elif method == "higher":
            low = low + (rest > 0)
        elif method == "nearest":
            low = low + ((rest > 0.5) | ((rest == 0.5) & (low % 2 == 1)))
        elif method == "psn":
            low = low + (rest >= 0.5)
    last = np.maximum(n - 1, 0)
    return Position(np.clip(low, 0, last), np.clip(low + (weight > 0), 0, last), weight)


def between(low: Floats, high: Floats, weight: Floats) -> Floats:
    """Interpolate; a result that touches an infinite (censored) value is not finite either."""
    with np.errstate(invalid="ignore"):
        return np.where(low == high, low, low + weight * (high - low))


def interval_positions(n: Ints, level: float, method: Method) -> tuple[Position, Position]:
    """The ends of the central interval of n values."""
    tail = (1 - exact(level)) / 2
    if method != "psn":
        return position(n, tail, method), position(n, 1 - tail, method)
    last = np.maximum(np.asarray(n) - 1, 0)
    k, _ = _floor_and_rest(last, tail, HALF)
    mirrored = last - k if level > 0 else k
    return Position(k, k, np.zeros(k.shape)), Position(mirrored, mirrored, np.zeros(k.shape))


def pick(sorted_rows: Floats, at: Position) -> Floats:
    """One quantile of each sorted row."""
    rows = np.arange(len(sorted_rows))
    return between(sorted_rows[rows, at.low], sorted_rows[rows, at.high], at.weight)


def is_coarse(n: Ints, level: Fraction, method: Method) -> Bools:
    """Whether the quantile uses the smallest or the largest value."""
    at = position(n, level, method)
    return np.asarray((at.low == 0) | (at.high == n - 1))


def enough_records(levels: list[Fraction], method: Method) -> int:
    """The least count at and above which no level between 0 and 1 is coarse."""
    inner = [level for level in levels if 0 < level < 1] or [HALF]
    reach = min(int(3 / min(min(inner), 1 - max(inner))), 10**6)
    n = np.arange(1, reach + 3)
    return int(n[np.any([is_coarse(n, level, method) for level in inner], axis=0)].max()) + 1


def attained_coverage(replicates: int, level: float, method: Method) -> float:
    """The chance that one more replicate falls between the ranks of the band."""
    lower, upper = interval_positions(np.array([replicates]), level, method)
    ranks = [at.low + at.weight * (at.high - at.low) for at in (lower, upper)]
    return float((ranks[1] - ranks[0])[0] / (replicates + 1))
