"""The mean of y along x, by groups or as a smooth curve, in time linear in the points."""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared.binning import equal_count, equal_width
from predcheck.numerics.shared.lowess import local_line_coefficients, window_radius
from predcheck.numerics.shared.ratios import ratio
from predcheck.numerics.shared.runs import Runs

_MOST_DISTINCT_X = 1000
"""More are pooled, into this many runs of equal count."""
_EQUAL_WIDTH_RUNS = 200
"""Pooled runs are also cut at equal widths, which keeps them short in the tails."""
_GRID_POINTS = 50
_WIDE_GAP = 0.1
"""A share of the range of x. No curve is drawn across a wider gap."""


class Means(NamedTuple):
    """Estimates of the mean of y at some x. Each has the form Σ lᵢyᵢ, with Σ lᵢ = 1."""

    x: Floats
    y: Floats
    se: Floats
    size: Floats
    """1/Σ lᵢ²: the number of points whose plain mean would be as precise."""


class Scatter:
    """Weighted points, sorted by x. The weights are scaled to the mean 1.

    A fit treats each of the `runs` as one point at its weighted means `run_x` and `run_y`, with the weight
    `run_weights`. A run is the points of one x, or of neighbouring x if over 1,000 are distinct.
    """

    def __init__(self, x: Floats, y: Floats, weights: Floats | None = None) -> None:
        order = np.argsort(x)
        self.x = x[order]
        self.y = y[order]
        self.is_weighted = weights is not None
        self.weights = np.ones(len(x)) if weights is None else weights[order] / weights.mean()
        self.runs = self._runs_for_fits()
        self.run_weights = self.runs.total(self.weights)
        self.run_x = self.run_means(self.x)
        self.run_y = self.run_means(self.y)

    def _runs_for_fits(self) -> Runs:
        starts = np.flatnonzero(np.diff(self.x, prepend=-np.inf))
        if len(starts) <= _MOST_DISTINCT_X:
            return Runs(np.diff(starts, append=len(self.x)))
        by_count = equal_count(self.x, _MOST_DISTINCT_X)
        by_width = equal_width(self.x, _EQUAL_WIDTH_RUNS)
        return self._runs_between(np.concatenate([by_count, by_width]))

    def _runs_between(self, edges: Floats) -> Runs:
        """The points of each filled bin [a, b), the last of which is closed. The edges need no order."""
        starts = np.searchsorted(self.x, edges[edges < self.x[-1]])
        boundaries = np.unique([0, *starts, len(self.x)])
        return Runs(np.diff(boundaries))

    def run_means(self, values: Floats) -> Floats:
        """The weighted mean in each run, of one value for each sorted point."""
        return self.runs.total(self.weights * values) / self.run_weights

    def mean(self, values: Floats) -> float:
        """The weighted mean of one value for each sorted point."""
        return float((self.weights * values).mean())

    def group_means(self, k: int) -> tuple[Means, Ints]:
        """The means in up to k groups of about equal weight, and the groups' counts. Tied x stay together.

        With the shares l of the weight within a group of n points, SE² = Σ l²(y − ȳ)² · n/(n − 1).
        """
        groups = self._runs_between(equal_count(self.x, k, self.weights))
        n = groups.counts
        share = self.weights / groups.spread(groups.total(self.weights))
        mean_x = groups.total(share * self.x)
        mean_y = groups.total(share * self.y)
        squares = groups.total((share * (self.y - groups.spread(mean_y))) ** 2)
        se = np.sqrt(ratio(squares * n, n - 1))
        size = 1 / groups.total(share**2)
        return Means(mean_x, mean_y, se, size), n

    def whole_grid(self) -> Floats:
        """Where to compute a curve: 50 points at equal steps of rank, and 50 at equal steps of x."""
        indices = np.linspace(0, len(self.x) - 1, _GRID_POINTS).astype(int)
        evenly_spaced = np.linspace(self.x[0], self.x[-1], _GRID_POINTS)
        return np.union1d(self.x[indices], evenly_spaced)

    def supported_grid(self) -> tuple[Floats, Ints]:
        """A grid of only such x as occur, and the segment of each, from 1. Wide gaps part the segments.

        Each point of the whole grid moves up to the next x, and both sides of each wide gap are added.
        """
        next_points = np.searchsorted(self.x, self.whole_grid())
        before_gaps = np.flatnonzero(np.diff(self.x) > _WIDE_GAP * np.ptp(self.x))
        grid = np.unique(self.x[np.concatenate([next_points, before_gaps, before_gaps + 1])])
        n_gaps_below = np.searchsorted(self.x[before_gaps], grid)
        return grid, n_gaps_below + 1

    def smooth(self, span: float, grid: Floats) -> Means:
        """Lowess: at each x of an increasing grid, a weighted line through the nearest `span` of points.

        The fit is Σ lᵢyᵢ with lᵢ = cᵢwᵢ, and its sandwich error is SE² = Σ lᵢ²(yᵢ − ŷᵢ)². Here ŷ is the
        curve, interpolated between the grid points.
        """
        radius = window_radius(self.x, self.weights, grid, span)
        # Grid points × runs, since the points of a run share their c.
        coefficients = local_line_coefficients(
            self.run_x, self.run_weights, grid, radius, x_range=float(np.ptp(self.x))
        )
        fitted = (coefficients * self.run_weights) @ self.run_y

        residuals = self.y - self.runs.spread(np.interp(self.run_x, grid, fitted))
        squared_coefficients = coefficients**2
        se = np.sqrt(squared_coefficients @ self.runs.total((self.weights * residuals) ** 2))
        size = 1 / (squared_coefficients @ self.runs.total(self.weights**2))
        return Means(grid, fitted, se, size)
