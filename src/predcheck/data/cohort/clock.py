"""Times as whole numbers of ticks, so that ties are exact.

The distinct times of a history are at ticks 4, 8, 12 and so on, whatever the distances between them.
"""

from dataclasses import dataclass

import numpy as np

from predcheck.arrays import Floats, Ints

TICKS = 4
"""Ticks between two times in the data, which leaves room for "just after" and "between"."""
# Times this close, relative to their usual size, are one time. R's survival uses the same tolerance.
_NOISE = 1.5e-8
# The range of the times counts as at least this share of the largest, in case all are nearly equal.
_LEAST_RANGE = 1e-6


@dataclass(frozen=True)
class Clock:
    """The times at which something happens in a history."""

    times: Floats
    """Distinct and in ascending order."""
    tolerance: float

    def ticks(self, times: Floats) -> Ints:
        """The ticks of any times. One that is not in the data lies halfway between its neighbours' ticks."""
        n_reached = np.searchsorted(self.times, times + self.tolerance, side="right")
        last_reached = self.times[n_reached - 1]
        is_in_data = (n_reached > 0) & (np.abs(last_reached - times) <= self.tolerance)
        return TICKS * n_reached + np.where(is_in_data, 0, TICKS // 2)


def on_clock(start: Floats, stop: Floats) -> tuple[Clock, Ints, Ints]:
    """The clock of some stays, and their starts and stops in its ticks."""
    n_stays = len(stop)
    if start.min() == start.max():  # As with one row a subject. It halves the sorting.
        start = start[:1]
    times, position = np.unique(np.concatenate([start, stop]), return_inverse=True)
    tolerance = _tolerance(times)
    is_new_time = np.diff(times, prepend=-np.inf) > tolerance
    ticks = (TICKS * np.cumsum(is_new_time))[position]
    start_ticks = np.broadcast_to(ticks[: len(start)], n_stays)
    return Clock(times[is_new_time], tolerance), start_ticks, ticks[len(start) :]


def _tolerance(times: Floats) -> float:
    """The usual size is the mean, or the range where that is smaller, as for calendar times."""
    sizes = np.abs(times)
    time_range = max(float(np.ptp(times)), _LEAST_RANGE * float(sizes.max()))
    return _NOISE * min(float(sizes.mean()), time_range)
