"""Prediction correction. Every kind is a scale and a shift of each record's value.

An argument has one value for each record, or is replicates × records where it varies by replicate.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared.ratios import ratio

_CONSTANT_SHARE = 1e-18
"""Predictions are constant if their centred sum of squares is at most this share of the plain one."""


class Correction(NamedTuple):
    """The corrected value is scale · y + shift. None saves the work of a scale of 1 or a shift of 0."""

    scale: Floats | None = None
    shift: Floats | None = None

    def apply(self, block: Floats) -> Floats:
        """Correct a block of replicates × records in place, and return it."""
        if self.scale is not None:
            block *= self.scale
        if self.shift is not None:
            block += self.shift
        return block


def toward(reference: Floats, pred: Floats, lower_bound: Floats) -> Correction:
    """The proportional correction l + (y − l)(m − l)/(pred − l), for the reference m and the lower bound l.

    Without a bound (l = −∞), it is its limit, the additive correction y + m − pred.
    """
    is_additive = np.isinf(lower_bound)
    if is_additive.all():
        return Correction(shift=reference - pred)
    # The proportional formulas give NaN for the additive records, which do not use them.
    with np.errstate(invalid="ignore"):
        scale = np.where(is_additive, 1, (reference - lower_bound) / (pred - lower_bound))
        if not lower_bound.any():
            return Correction(scale=scale)
        shift = np.where(is_additive, reference - pred, lower_bound * (1 - scale))
    return Correction(scale, shift)


def variability(first: Correction, reference: Floats, stretch: Floats) -> Correction:
    """The correction m + (z − m) · stretch, for the reference m and the value z after the first correction.

    The stretch of a record is its bin's median SD of z over its own.
    """
    scale = stretch
    shift = reference * (1 - stretch)
    if first.scale is not None:
        scale = first.scale * stretch
    if first.shift is not None:
        shift = shift + first.shift * stretch
    return Correction(scale, shift)


def spread_elasticity(pred: Floats, spread: Floats, group: Ints) -> tuple[float, float]:
    """How the records' spread grows with their prediction, and the standard error of that.

    The growth is b · mean|pred|/mean(spread), with b the least-squares slope of spread on pred within groups.
    It is about 1 where the spread is proportional to the prediction, and 0 where it is constant. With x and
    y centred in their groups, b has the sandwich error √Σ x²(y − bx)² / Σ x². Both results are missing if
    the predictions do not vary, or nothing has any spread.
    """
    x = _centred_in_groups(pred, group)
    y = _centred_in_groups(spread, group)
    squares = x @ x
    if squares <= _CONSTANT_SHARE * (pred @ pred) or not spread.any():
        return np.nan, np.nan
    slope = (x @ y) / squares
    slope_se = np.linalg.norm(x * (y - slope * x)) / squares
    to_elasticity = np.abs(pred).mean() / spread.mean()
    return float(slope * to_elasticity), float(slope_se * to_elasticity)


def _centred_in_groups(values: Floats, group: Ints) -> Floats:
    """Each value minus the mean of its group."""
    means = ratio(np.bincount(group, values), np.bincount(group))
    return values - means[group]
