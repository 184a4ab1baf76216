"""Pointwise prediction intervals of summaries over their replicates."""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared.quantiles import HALF, Method, Position, interval_positions, pick, position


class Band(NamedTuple):
    """Each field has one value for each summary."""

    lower: Floats
    median: Floats
    upper: Floats
    monte_carlo_error: Floats
    """The standard error of the less certain edge, from having only so many replicates."""
    inner_lower: Floats
    inner_upper: Floats
    """The values one rank inside the edges. A replicate beyond these is outside the band of the others."""


def band(replicates: Floats, level: float, method: Method) -> Band:
    """The central interval and median of each column of replicates × summaries, over the values present."""
    # Sorting is quickest along the rows of a copy. NaN sorts last.
    ordered = np.array(replicates.T, order="C")
    ordered.sort(axis=1)
    n = (~np.isnan(ordered)).sum(axis=1)
    lower, upper = interval_positions(n, level, method)
    lower_error = _monte_carlo_error(ordered, n, lower, level)
    upper_error = _monte_carlo_error(ordered, n, upper, level)
    return Band(
        lower=pick(ordered, lower),
        median=pick(ordered, position(n, HALF, method)),
        upper=pick(ordered, upper),
        monte_carlo_error=np.maximum(lower_error, upper_error),
        inner_lower=_value_at(ordered, n, lower.nearest_index + 1),
        inner_upper=_value_at(ordered, n, upper.nearest_index - 1),
    )


def _monte_carlo_error(ordered: Floats, n: Ints, edge: Position, level: float) -> Floats:
    """Half the distance between the values one SD of rank below an edge and above it.

    The number of replicates beyond the true quantile is binomial, with SD = √(n · tail · (1 − tail)).
    """
    tail = (1 - level) / 2
    rank_sd = np.ceil(np.sqrt(n * tail * (1 - tail))).astype(int)
    below = _value_at(ordered, n, edge.low - rank_sd)
    above = _value_at(ordered, n, edge.low + rank_sd)
    return (above - below) / 2


def _value_at(ordered: Floats, n: Ints, index: Ints) -> Floats:
    """One value of each sorted row, with the index held within the n that are present."""
    last = np.maximum(n - 1, 0)
    return ordered[np.arange(len(ordered)), np.clip(index, 0, last)]
