"""Kaplan-Meier curves of all replicates at once. Inputs are replicates × subjects."""

import numpy as np

from predcheck.arrays import Bools, Floats


def _totals(times: Floats, grid: Floats, inclusive: bool, weights: Floats | None = None) -> Floats:
    """The count or weight of each replicate's times before each grid time."""
    width = len(grid) + 1
    cell = (
        np.searchsorted(grid, times, side="left" if inclusive else "right")
        + width * np.arange(len(times))[:, None]
    )
    flat = None if weights is None else np.broadcast_to(weights, times.shape).ravel()
    return np.bincount(cell.ravel(), flat, width * len(times)).reshape(-1, width).cumsum(axis=1)[:, :-1]


def survival(times: Floats, is_event: Bools, grid: Floats) -> Floats:
    """The curve at the grid times, carried forward after the last follow-up. Times are not negative."""
    # The bits of such floats sort as they do, which leaves one bit to put events before tied censorings.
    keys = (times + 0.0).view(np.uint64) << np.uint64(1) | ~is_event
    keys.sort(axis=1)
    n = times.shape[1]
    curve = np.ones((len(times), n + 1))
    np.cumprod(1 - (~keys & np.uint64(1)) / np.arange(n, 0, -1), axis=1, out=curve[:, 1:])
    passed = _totals((keys >> np.uint64(1)).view(float), grid, inclusive=True)
    return np.take_along_axis(curve, passed.astype(int), axis=1)


def at_risk(times: Floats, grid: Floats, weights: Floats | None = None) -> Floats:
    """The count, or total weight, of the subjects followed up to each grid time."""
    return np.asarray(
        (times.shape[1] if weights is None else weights.sum()) - _totals(times, grid, False, weights)
    )
