"""The placing of a result's raw values on whatever x and y scales the plot has."""

from collections.abc import Set

import numpy as np
import pandas as pd
from plotnine import ggplot

from predcheck.grammar.layers.plotnine_internals import AxisScale

_POSITIONS_BY_AXIS = {"x": ("x", "xmin", "xmax", "xend"), "y": ("y", "ymin", "ymax", "yend")}
POSITION_AES = (*_POSITIONS_BY_AXIS["x"], *_POSITIONS_BY_AXIS["y"])

_BEYOND_LIMIT = "_beyond_limit_"
"""Starts the name of a column with the true positions of the marks that wait at a limit."""


def _limits(scale: AxisScale) -> tuple[float, float]:
    """Give the lowest and highest position that a scale keeps."""
    first, second = scale.stated_limits
    if np.isfinite(first) and np.isfinite(second):
        return min(first, second), max(first, second)
    low = -np.inf if np.isnan(first) else first
    high = np.inf if np.isnan(second) else second
    return low, high


def onto_axes(marks: pd.DataFrame, plot: ggplot, geom_aes: Set[str], *, are_points: bool) -> pd.DataFrame:
    """Transform the positions that the geom takes, and drop the others.

    A value that has no place, such as a band's negative end on a log scale, goes to the panel's lower edge.
    A value beyond a scale's limits waits at the limit until `restore_positions`, as the scale would delete
    it.
    """
    # plotnine takes `lower` and `upper` for positions of a box plot, and would train the y scale on them.
    marks = marks.rename(columns={"lower": "raw_lower", "upper": "raw_upper"})
    is_drawable = np.ones(len(marks), bool)
    for axis, aesthetics in _POSITIONS_BY_AXIS.items():
        scale = AxisScale(plot, axis)
        low, high = _limits(scale)
        for aesthetic in aesthetics:
            if aesthetic not in marks:
                continue
            raw = marks.pop(aesthetic).to_numpy(float)
            if aesthetic not in geom_aes:
                continue

            placed = scale.transform(raw)
            # At the edge, a point or a line's vertex would show a value that it does not have.
            is_vertex_x = aesthetic == "x" and "xend" not in geom_aes
            if are_points or is_vertex_x:
                is_drawable &= np.isfinite(placed) | ~np.isfinite(raw)
            placed = np.where(np.isnan(placed) & ~np.isnan(raw), -np.inf, placed)

            within_limits = np.where(np.isfinite(placed), np.clip(placed, low, high), placed)
            marks[aesthetic] = within_limits
            if np.isfinite(low) or np.isfinite(high):
                marks[_BEYOND_LIMIT + aesthetic] = np.where(within_limits == placed, np.nan, placed)
    return marks[is_drawable].reset_index(drop=True)


def restore_positions(marks: pd.DataFrame) -> pd.DataFrame:
    """Move marks back beyond the limits, so that the panel cuts them. Left there, they would bend lines."""
    for aesthetic in POSITION_AES:
        if _BEYOND_LIMIT + aesthetic in marks:
            marks[aesthetic] = marks.pop(_BEYOND_LIMIT + aesthetic).fillna(marks[aesthetic])
    return marks
