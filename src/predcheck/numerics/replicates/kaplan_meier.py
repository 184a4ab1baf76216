"""Kaplan-Meier curves and numbers at risk, for all replicates at once.

`times` is replicates × subjects, and none is negative. The grid is increasing. Results are replicates × grid.
"""

import numpy as np

from predcheck.arrays import Bools, Floats, Ints, Values

_ONE_BIT = np.uint64(1)


def survival(times: Floats, is_event: Bools, grid: Floats) -> Floats:
    """S(t) = Π (1 − dᵢ/nᵢ) over the times up to t, carried forward after the last follow-up.

    Subjects leave one at a time, events before tied censorings. So dᵢ is 0 or 1, and nᵢ counts down from the
    number of subjects. For tied events, the factors multiply to the usual 1 − d/n.
    """
    n_replicates, n_subjects = times.shape
    sorted_times, n_events = _in_order_of_leaving(times, is_event)
    n_at_risk = np.arange(n_subjects, 0, -1)
    # Column i is the curve once i subjects have left.
    curve = np.ones((n_replicates, n_subjects + 1))
    np.cumprod(1 - n_events / n_at_risk, axis=1, out=curve[:, 1:])

    first_grid_time_not_before = np.searchsorted(grid, sorted_times, side="left")
    n_left = _running_totals(first_grid_time_not_before, len(grid))
    return np.take_along_axis(curve, n_left, axis=1)


def at_risk(times: Floats, grid: Floats, weights: Floats | None = None) -> Floats:
    """The count of the subjects whose time is at or after each grid time, or the total of their `weights`."""
    everyone = times.shape[1] if weights is None else weights.sum()
    first_grid_time_after = np.searchsorted(grid, times, side="right")
    return np.asarray(everyone - _running_totals(first_grid_time_after, len(grid), weights))


def _in_order_of_leaving(times: Floats, is_event: Bools) -> tuple[Floats, Ints]:
    """Each replicate's sorted times, with events before tied censorings; and 1 for an event, else 0.

    One plain sort is much quicker than a sort by two keys. The bits of floats that are not negative sort as
    the floats do. Shifting out their sign bit leaves room for a last bit, which is 1 for a censoring.
    """
    bits = np.asarray(times, np.float64).view(np.uint64)
    keys = (bits << _ONE_BIT) | ~is_event
    keys.sort(axis=1)
    return (keys >> _ONE_BIT).view(np.float64), ~keys & _ONE_BIT


def _running_totals(first_index: Ints, n_grid: int, weights: Floats | None = None) -> Values:
    """At each grid index, the count or weight of each replicate's subjects whose `first_index` is reached."""
    n_replicates = len(first_index)
    # One count serves all replicates if each has its own slots. The last is for subjects beyond the grid.
    n_slots = n_grid + 1
    slots = first_index + n_slots * np.arange(n_replicates)[:, None]
    if weights is not None:
        weights = np.broadcast_to(weights, slots.shape).ravel()
    totals = np.bincount(slots.ravel(), weights, minlength=n_replicates * n_slots)
    return totals.reshape(n_replicates, n_slots).cumsum(axis=1)[:, :n_grid]
