"""Division, element by element, where the divisor may be 0."""

import numpy as np

from predcheck.arrays import Bools, Floats, Ints


def ratio(part: Floats | Ints, whole: Floats | Ints) -> Floats:
    """part / whole, missing where the whole is 0."""
    return np.asarray(part / np.where(whole == 0, np.nan, whole))


def ratio_or_zero(part: Floats | Bools, whole: Floats | Ints | int) -> Floats:
    """part / whole, and 0 where the whole is not positive."""
    # Dividing by infinity gives that 0 without a warning.
    return np.asarray(part / np.where(whole > 0, whole, np.inf))
