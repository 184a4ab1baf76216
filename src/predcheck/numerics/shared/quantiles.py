"""Quantiles whose ranks are computed in whole numbers.

In floating point 0.07 * 100 exceeds 7, which moves the 7th percentile of 100 values to rank 8. So a level p
is a `Fraction` here. A rank counts from 1 and an index from 0. `n` is an array of sample sizes, and results
have its shape. The rules have numpy's names and meanings; "psn" is the rule of PsN.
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

_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (Fraction(0), Fraction(1)),
    "hazen": (HALF, HALF),
    "weibull": (Fraction(0), Fraction(0)),
    "linear": (Fraction(1), Fraction(1)),
    "median_unbiased": (Fraction(1, 3), Fraction(1, 3)),
    "normal_unbiased": (Fraction(3, 8), Fraction(3, 8)),
}
"""Hyndman and Fan's (alpha, beta) of the interpolating rules."""

_LARGEST_DENOMINATOR = 100_000_000
"""Any decimal of up to 8 places is recovered, and n times the numerator still fits in 64 bits."""
_MOST_RECORDS_TRIED = 1_000_000
"""The search for enough records gives up near here, which only tails below a millionth need."""


class Position(NamedTuple):
    """A quantile is sorted[low] + weight · (sorted[high] − sorted[low]). With weight 0, high equals low."""

    low: Ints
    high: Ints
    weight: Floats

    @property
    def fractional_index(self) -> Floats:
        """The quantile of the indices themselves."""
        return np.asarray(self.low + self.weight * (self.high - self.low), float)

    @property
    def nearest_index(self) -> Ints:
        """The index of the value with the greater weight; the lower one in a tie."""
        return np.where(self.weight > 0.5, self.high, self.low)


def exact(level: float) -> Fraction:
    """The decimal that the user typed: 7/100 for 0.07."""
    return Fraction(level).limit_denominator(_LARGEST_DENOMINATOR)


def position(n: Ints, level: Fraction, method: Method) -> Position:
    """Where the quantile at `level` lies among n sorted values."""
    n = np.asarray(n, np.int64)
    index, weight = _index_and_weight(n, level, method)
    # A rule may point beyond the sample, whose end is then the quantile.
    last = np.maximum(n - 1, 0)
    low = np.clip(index, 0, last)
    high = np.clip(index + (weight > 0), 0, last)
    return Position(low, high, weight)


def _index_and_weight(n: Ints, level: Fraction, method: Method) -> tuple[Ints, Floats]:
    """The index at or below the quantile, and the weight of the value after it."""
    if method == "psn" and level == HALF:
        method = "linear"  # PsN takes the ordinary median.

    if method in _PLOTTING_POSITIONS:
        # The rank is np + alpha + p(1 − alpha − beta), and the index is one less.
        alpha, beta = _PLOTTING_POSITIONS[method]
        return _floor_and_rest(n, level, offset=alpha + level * (1 - alpha - beta) - 1)

    no_weight = np.zeros(n.shape)
    if method in ("inverted_cdf", "averaged_inverted_cdf"):
        # The rank is ⌈np⌉. Where np is whole, the second rule averages that value with the next.
        floor, rest = _floor_and_rest(n, level, offset=Fraction(0))
        is_whole = rest == 0
        index = np.where(is_whole, floor - 1, floor)
        if method == "inverted_cdf":
            return index, no_weight
        return index, np.where(is_whole, 0.5, 0.0)

    if method == "closest_observation":
        # The rank is the nearest to np. In a tie it is the even rank, which has an odd index.
        index, rest = _floor_and_rest(n, level, offset=-HALF)
        steps_down = (rest == 0) & (index % 2 == 0)
        return index - steps_down, no_weight

    # The remaining rules start from the index (n − 1)p of the linear rule.
    index, rest = _floor_and_rest(n, level, offset=-level)
    if method == "midpoint":
        return index, np.where(rest > 0, 0.5, 0.0)
    if method == "higher":
        return index + (rest > 0), no_weight
    if method == "nearest":  # A tie goes to the even index.
        steps_up = (rest > 0.5) | ((rest == 0.5) & (index % 2 == 1))
        return index + steps_up, no_weight
    if method == "psn":  # A tie goes up.
        return index + (rest >= 0.5), no_weight
    return index, no_weight  # The rule "lower".


def _floor_and_rest(n: Ints, level: Fraction, offset: Fraction) -> tuple[Ints, Floats]:
    """The whole part of n · level + offset, and the rest. Both are exact where the rest is 0 or ½."""
    denominator = lcm(level.denominator, offset.denominator)
    numerator = n * int(level * denominator) + int(offset * denominator)
    floor, remainder = np.divmod(numerator, denominator)
    return floor, remainder / denominator


def interval_positions(n: Ints, level: float, method: Method) -> tuple[Position, Position]:
    """Where the ends of the central interval lie: the quantiles at (1 − level)/2 and (1 + level)/2."""
    tail = (1 - exact(level)) / 2
    if method != "psn":
        return position(n, tail, method), position(n, 1 - tail, method)

    # PsN rounds the lower index (n − 1) · tail, and counts as many values in from the top.
    last = np.maximum(np.asarray(n) - 1, 0)
    lower, _ = _floor_and_rest(last, tail, offset=HALF)
    # At level 0 and an even n, that would put the upper end below the lower one.
    upper = last - lower if level > 0 else lower
    no_weight = np.zeros(lower.shape)
    return Position(lower, lower, no_weight), Position(upper, upper, no_weight)


def between(low: Floats, high: Floats, weight: Floats) -> Floats:
    """low + weight · (high − low). A result that uses an infinite (censored) value is not finite."""
    with np.errstate(invalid="ignore"):
        return np.where(low == high, low, low + weight * (high - low))


def pick(sorted_rows: Floats, at: Position) -> Floats:
    """One quantile of each row of a sorted array of rows × values. `at` has one position for each row."""
    rows = np.arange(len(sorted_rows))
    return between(sorted_rows[rows, at.low], sorted_rows[rows, at.high], at.weight)


def is_coarse(n: Ints, level: Fraction, method: Method) -> Bools:
    """Whether the quantile uses the smallest or the largest of n values."""
    at = position(n, level, method)
    return np.asarray((at.low == 0) | (at.high == n - 1))


def enough_records(levels: list[Fraction], method: Method) -> int:
    """The least count at and above which none of the quantiles is coarse.

    Levels 0 and 1 always are, so they do not count. Without any other level, the median stands in.
    """
    inner_levels = [level for level in levels if 0 < level < 1] or [HALF]
    thinnest_tail = min(min(level, 1 - level) for level in inner_levels)
    # No rule uses an extreme value once each tail holds three records.
    surely_enough = min(int(3 / thinnest_tail), _MOST_RECORDS_TRIED)
    n = np.arange(surely_enough + 3)
    any_is_coarse = np.any([is_coarse(n, level, method) for level in inner_levels], axis=0)
    return int(n[any_is_coarse].max()) + 1


def attained_coverage(replicates: int, level: float, method: Method) -> float:
    """The chance that one more replicate falls inside the band of K: (upper rank − lower rank)/(K + 1)."""
    lower, upper = interval_positions(np.array([replicates]), level, method)
    ranks_apart = upper.fractional_index - lower.fractional_index
    return float(ranks_apart[0] / (replicates + 1))
