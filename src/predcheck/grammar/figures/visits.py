"""An x axis of named visits, which are evenly spaced whatever their times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from mizani.transforms import trans
from numpy.typing import ArrayLike

from predcheck.arrays import Floats
from predcheck.errors import InputError


def _along_broken_line(values: ArrayLike, knots: Floats, heights: Floats) -> Floats:
    """Interpolate linearly between knots, and carry the first and last pieces on beyond them."""
    values = np.asarray(values, float)
    piece = np.clip(np.searchsorted(knots, values) - 1, 0, len(knots) - 2)
    slopes = np.diff(heights) / np.diff(knots)
    placed: Floats = heights[piece] + slopes[piece] * (values - knots[piece])
    return placed


@dataclass(kw_only=True, eq=False)
class _EvenlySpaced(trans):  # type: ignore[no-untyped-call]
    """Puts the times of the visits at 0, 1, 2 and so on."""

    times: Floats

    def transform(self, x: Any) -> Any:
        return _along_broken_line(x, self.times, np.arange(len(self.times), dtype=float))

    def inverse(self, x: Any) -> Any:
        return _along_broken_line(x, np.arange(len(self.times), dtype=float), self.times)


def visit_scale_arguments(names: pd.Series, x: pd.Series) -> dict[str, Any]:
    """Give a scale with a tick for each name, from each bin's name and place in every stratum."""
    places = x.groupby(names.to_numpy()).median().sort_values()
    places = places[places.index != ""]  # A report without individual data hides the names of tiny bins.
    if not places.is_unique:
        raise InputError("Two visits have the same value of x, so they cannot each have a tick.")
    arguments: dict[str, Any] = {"breaks": list(places), "labels": list(places.index)}
    if len(places) > 1:
        arguments["trans"] = _EvenlySpaced(times=places.to_numpy(float))
    return arguments
