"""Pointwise prediction intervals of a summary over its replicates."""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared.quantiles import HALF, Method, interval_positions, pick, position


class Band(NamedTuple):
    lower: Floats
    median: Floats
    upper: Floats
    monte_carlo_error: Floats
    inner_lower: Floats
    inner_upper: Floats
    """One rank further in. A replicate beyond these is outside the band of the others."""


def band(replicates: Floats, level: float, method: Method) -> Band:
    """The band of each column of a replicates × cells array, over the values that are present."""
    ordered = np.array(replicates.T, order="C")
    ordered.sort(axis=1)
    n = (~np.isnan(ordered)).sum(axis=1)
    ends = interval_positions(n, level, method)
    # The rank of a tail quantile is binomial; one standard deviation of it, in units of the value.
    tail = (1 - level) / 2
    reach = np.ceil(np.sqrt(n * tail * (1 - tail))).astype(int)

    def at_rank(rank: Ints) -> Floats:
        return ordered[np.arange(len(ordered)), np.clip(rank, 0, np.maximum(n - 1, 0))]

    error = np.maximum(*[(at_rank(at.low + reach) - at_rank(at.low - reach)) / 2 for at in ends])
    lower, upper = (pick(ordered, at) for at in ends)
    lower_rank, upper_rank = (np.where(at.weight > 0.5, at.high, at.low) for at in ends)
    median = pick(ordered, position(n, HALF, method))
    return Band(lower, median, upper, error, at_rank(lower_rank + 1), at_rank(upper_rank - 1))
