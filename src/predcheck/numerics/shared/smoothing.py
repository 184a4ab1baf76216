"""Local linear regression and group means with standard errors, in time linear in the points.

There are no robustness iterations: on pseudo-values they would discard the events.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared.binning import equal_count, equal_width
from predcheck.numerics.shared.ratios import ratio
from predcheck.numerics.shared.runs import Runs

_MOST_POINTS = 1000
_GRID_POINTS = 50
_WIDE_GAP = 0.1
"""A share of the range of x. No curve is drawn across a gap that wide."""


class Means(NamedTuple):
    """Estimates of the mean of y at some x, each of the form Σ lᵢyᵢ."""

    x: Floats
    y: Floats
    se: Floats
    size: Floats
    """1/Σ lᵢ²: the number of points whose plain mean would be as precise."""


class Scatter:
    """Weighted points, sorted by x. More than 1,000 distinct x are pooled into short runs of neighbours."""

    def __init__(self, x: Floats, y: Floats, weights: Floats | None = None) -> None:
        order = np.argsort(x)
        self.x = x[order]
        self.y = y[order]
        self.weights = np.ones(len(x)) if weights is None else weights[order] / weights.mean()
        self.is_weighted = weights is not None
        opens = np.flatnonzero(np.diff(self.x, prepend=-np.inf))
        if len(opens) > _MOST_POINTS:  # Cuts of equal width keep the runs short in the tails too.
            edges = np.concatenate([equal_count(self.x, _MOST_POINTS), equal_width(self.x, 200)])
            self.runs = self._split(edges)
        else:
            self.runs = Runs(np.diff(opens, append=len(x)))
        self.run_weights = self.runs.total(self.weights)
        self.run_x = self.run_means(self.x)
        self.run_y = self.run_means(self.y)

    def run_means(self, values: Floats) -> Floats:
        return self.runs.total(self.weights * values) / self.run_weights

    def mean(self, values: Floats) -> float:
        return float((self.weights * values).mean())

    def _split(self, edges: Floats) -> Runs:
        cuts = np.searchsorted(self.x, edges[edges < self.x[-1]])
        return Runs(np.diff(np.unique([0, *cuts, len(self.x)])))

    def group_means(self, k: int) -> tuple[Means, Ints]:
        """Up to k groups of about equal weight, and their counts. Tied x stay together.

        With shares l within a group of n, SE² = Σ l²(y − ȳ)²·n/(n − 1).
        """
        groups = self._split(equal_count(self.x, k, self.weights))
        n = groups.counts
        share = self.weights / groups.spread(groups.total(self.weights))
        mean = groups.total(share * self.y)
        squares = groups.total((share * (self.y - groups.spread(mean))) ** 2)
        se = np.sqrt(ratio(squares * n, n - 1))
        return Means(groups.total(share * self.x), mean, se, 1 / groups.total(share**2)), n

    def whole_grid(self) -> Floats:
        """Points of equal count and of equal width over the range of x."""
        by_rank = self.x[np.linspace(0, len(self.x) - 1, _GRID_POINTS).astype(int)]
        return np.unique([*by_rank, *np.linspace(self.x[0], self.x[-1], _GRID_POINTS)])

    def supported_grid(self) -> tuple[Floats, Ints]:
        """Only x that occur, with both sides of each wide gap; and the stretch between gaps of each."""
        following = np.searchsorted(self.x, self.whole_grid())
        gaps = np.flatnonzero(np.diff(self.x) > _WIDE_GAP * (self.x[-1] - self.x[0]))
        grid = np.unique(self.x[np.concatenate([following, gaps, gaps + 1])])
        return grid, np.searchsorted(self.x[gaps], grid) + 1

    def _reach(self, grid: Floats, span: float) -> Floats:
        """The distance from each grid point within which `span` of the weight lies."""
        n = len(self.x)
        size = min(max(int(span * n + 1e-9), 3), n)
        # A window of the nearest points is a run of the sorted ones: slide it while that narrows it.
        through = self.weights.cumsum()
        last = np.searchsorted(through, through - self.weights + size - 1e-6)
        lefts = self.x[last < n]
        rights = self.x[last[last < n]]
        slid = np.searchsorted((lefts + rights) / 2, grid)
        windows = np.clip([slid - 1, slid], 0, len(lefts) - 1)
        return np.asarray(np.maximum(grid - lefts[windows], rights[windows] - grid).min(axis=0))

    def smooth(self, span: float, grid: Floats) -> Means:
        """Tricube-weighted lines through the nearest `span` of the points (Cleveland's lowess).

        The sandwich error is SE² = Σ lᵢ²(yᵢ − fitted)². Matrices are grid points × runs.
        """
        offset = self.run_x - grid[:, None]
        nearest = 1.001 * np.abs(offset).min(axis=1) + 1e-12 * (np.ptp(self.x) or 1)
        reach = np.maximum(self._reach(grid, span), nearest)[:, None]
        kernel = (1 - np.minimum(np.abs(offset) / reach, 1) ** 3) ** 3
        kernel /= (kernel * self.run_weights).sum(axis=1, keepdims=True)
        share = kernel * self.run_weights
        centre = (share * offset).sum(axis=1, keepdims=True)
        variance = (share * (offset - centre) ** 2).sum(axis=1, keepdims=True)
        # A window of tied x has no slope, and gives its mean.
        variance[variance <= 1e-10 * reach**2] = np.inf
        leverage = kernel * (1 - centre * (offset - centre) / variance)
        fitted = (leverage * self.run_weights) @ self.run_y
        residuals = self.y - self.runs.spread(np.interp(self.run_x, grid, fitted))
        se = np.sqrt(leverage**2 @ self.runs.total((self.weights * residuals) ** 2))
        return Means(grid, fitted, se, 1 / (leverage**2 @ self.runs.total(self.weights**2)))
