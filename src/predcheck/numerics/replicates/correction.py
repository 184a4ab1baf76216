"""Prediction correction. Every kind is a scale and a shift of each record's value."""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Floats, Ints


class Correction(NamedTuple):
    scale: Floats | None = None
    shift: Floats | None = None

    def apply(self, block: Floats) -> Floats:
        """Correct a block in place."""
        if self.scale is not None:
            block *= self.scale
        if self.shift is not None:
            block += self.shift
        return block


def spread_elasticity(pred: Floats, spread: Floats, group: Ints) -> tuple[float, float]:
    """b·mean|pred|/mean(spread) and its sandwich error, with b the slope of spread on pred within groups.

    It is about 1 where the spread is proportional to the prediction, and 0 where it is constant.
    """
    n = np.maximum(np.bincount(group), 1)
    x = pred - (np.bincount(group, pred) / n)[group]
    y = spread - (np.bincount(group, spread) / n)[group]
    squares = x @ x
    if squares <= 1e-18 * (pred @ pred) or not spread.any():
        return np.nan, np.nan
    slope = (x @ y) / squares
    se = np.linalg.norm(x * (y - slope * x)) / squares
    scale = np.abs(pred).mean() / spread.mean()
    return float(slope * scale), float(se * scale)


def toward(reference: Floats, pred: Floats, lower_bound: Floats) -> Correction:
    """l + (y − l)(m − l)/(pred − l), for the reference m and the lower bound l.

    Without a bound (l = −∞) that is the additive correction y + m − pred.
    """
    is_additive = np.isinf(lower_bound)
    if is_additive.all():
        return Correction(None, reference - pred)
    with np.errstate(invalid="ignore"):
        scale = np.where(is_additive, 1, (reference - lower_bound) / (pred - lower_bound))
        shift = np.where(is_additive, reference - pred, lower_bound * (1 - scale))
    return Correction(scale, shift if lower_bound.any() else None)


def variability(first: Correction, reference: Floats, stretch: Floats) -> Correction:
    """After the first correction, stretch each record's distance from the reference."""
    scale = stretch if first.scale is None else first.scale * stretch
    shift = reference * (1 - stretch)
    return Correction(scale, shift if first.shift is None else shift + first.shift * stretch)
