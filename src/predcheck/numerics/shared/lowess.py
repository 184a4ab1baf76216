"""The two steps of Cleveland's lowess: the window around each grid point, and the line fitted within it.

There are no robustness iterations: on pseudo-values they would discard the events.
"""

import numpy as np

from predcheck.arrays import Floats

_FEWEST_IN_WINDOW = 3
_COUNT_NOISE = 1e-9
"""Keeps 0.29 × 100 from rounding down to 28 points."""
_WEIGHT_NOISE = 1e-6
"""The rounding error that a running sum of weights may have."""
_BEYOND_NEAREST = 1.001
_LEAST_RADIUS = 1e-12
"""As a share of the range of x."""
_TIED_VARIANCE = 1e-10
"""The variance of x, as a share of the squared radius, up to which a window holds a single x."""


def window_radius(x: Floats, weights: Floats, grid: Floats, span: float) -> Floats:
    """For each grid point, the least distance within which the points weigh ⌊span · n⌋, and at least 3.

    `x` is n sorted points, whose `weights` have the mean 1.
    """
    n = len(x)
    window_weight = min(max(int(span * n + _COUNT_NOISE), _FEWEST_IN_WINDOW), n)

    # The nearest points are consecutive ones. So list the shortest window that starts at each point.
    weight_through = weights.cumsum()
    weight_before = weight_through - weights
    last_point = np.searchsorted(weight_through, weight_before + window_weight - _WEIGHT_NOISE)
    is_complete = last_point < n
    lefts = x[is_complete]
    rights = x[last_point[is_complete]]

    # The best window is one of the two whose centres lie on either side of the grid point.
    first_above = np.searchsorted((lefts + rights) / 2, grid)
    candidates = np.clip([first_above - 1, first_above], 0, len(lefts) - 1)
    radii = np.maximum(grid - lefts[candidates], rights[candidates] - grid)
    return np.asarray(radii.min(axis=0))


def local_line_coefficients(
    x: Floats, weights: Floats, grid: Floats, radius: Floats, x_range: float
) -> Floats:
    """The matrix c, of grid points × points, with which the fit at a grid point is Σ cᵢwᵢyᵢ.

    With the offsets dᵢ of x from the grid point, the kernel is Kᵢ ∝ (1 − |dᵢ/radius|³)³ within the radius,
    scaled so that Σ Kᵢwᵢ = 1. Let d̄ and V be the mean and variance of d under Kw. The weighted least-squares
    line, read at d = 0, then has cᵢ = Kᵢ(1 − d̄(dᵢ − d̄)/V).
    """
    offset = x - grid[:, None]
    distance = np.abs(offset)
    # The kernel is 0 at the radius, so a window must reach a little beyond its nearest point.
    least_radius = _BEYOND_NEAREST * distance.min(axis=1) + _LEAST_RADIUS * (x_range or 1)
    radius = np.maximum(radius, least_radius)[:, None]

    kernel = (1 - np.minimum(distance / radius, 1) ** 3) ** 3
    kernel /= (kernel * weights).sum(axis=1, keepdims=True)
    share = kernel * weights
    mean_offset = (share * offset).sum(axis=1, keepdims=True)
    centred = offset - mean_offset
    variance = (share * centred**2).sum(axis=1, keepdims=True)
    # A window of tied x has no slope, and gives its mean.
    variance[variance <= _TIED_VARIANCE * radius**2] = np.inf
    return np.asarray(kernel * (1 - mean_offset * centred / variance))
