"""The variance that automatic bins credit to a single time, whose tied records have none of their own.

`times` are the distinct x, scaled to run from 0 to 1, and `counts` are their numbers of records.
"""

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared.distinct_values import lesser_on_either_side

_TIE_SD_SHARE = 0.05
"""The SD of tied times, as a share of the way to the next visit."""
_LEAST_DISTANCE = 1e-9
"""Times that the scaling rounds to one value would otherwise have no variance."""
_STEP_DECIMALS = 8
"""Steps between times are equal if they agree to so many decimals."""
_LEAST_CLOCK_STEPS = 10
"""A step that occurs so often is taken for the resolution of a clock."""


def tie_variances(times: Floats, time_since_zero: Floats, counts: Ints, min_count: int) -> Floats:
    """For each time, the square of a twentieth of the way to the next visit, on the nearer side.

    That visit lies as many records away as are tied, and at least `min_count`, so that a few late samples do
    not pass for it. It is never taken to be further away than time zero, or than the range of the times.
    """
    n_records_away = np.maximum(counts, min_count)
    count_through = counts.cumsum()
    first_record = count_through - counts
    last_record = count_through - 1

    def time_of(record: Ints) -> Floats:
        """The time of a record, by its index in order of time. Beyond the records it is infinite."""
        padded_times = np.concatenate([[-np.inf], times, [np.inf]])
        index = np.searchsorted(np.append(0, count_through), record, side="right")
        return np.asarray(padded_times[index])

    to_earlier_visit = times - time_of(first_record - n_records_away)
    to_later_visit = time_of(last_record + n_records_away) - times
    to_zero = np.where(time_since_zero == 0, np.inf, time_since_zero)
    distance = np.minimum.reduce([to_earlier_visit, to_later_visit, to_zero])
    sd = _TIE_SD_SHARE * np.clip(distance, _LEAST_DISTANCE, 1)
    return np.asarray(sd**2)


def rounding_variances(times: Floats) -> Floats:
    """For each time, step²/12 if a clock's step leads to it or from it, and else 0.

    That is the variance of an error spread evenly over one step. Of two such steps, the smaller counts.
    """
    steps = np.diff(times).round(_STEP_DECIMALS)
    _, kind_of_step, n_of_kind = np.unique(steps, return_inverse=True, return_counts=True)
    clock_steps = np.where(n_of_kind[kind_of_step] >= _LEAST_CLOCK_STEPS, steps, np.nan)
    step = np.nan_to_num(lesser_on_either_side(clock_steps))
    return np.asarray(step**2 / 12)
