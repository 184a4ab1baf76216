"""The placing of a result's raw values on whatever x and y scales the plot has."""

from collections.abc import Set

import numpy as np
import pandas as pd
from plotnine import ggplot

from predcheck.grammar.layers.plotnine_internals.building import AxisScale

POSITIONS_BY_AXIS = {"x": ("x", "xmin", "xmax", "xend"), "y": ("y", "ymin", "ymax", "yend")}
POSITION_AES = (*POSITIONS_BY_AXIS["x"], *POSITIONS_BY_AXIS["y"])

_HALF_WIDTH_OF_A_VERTEX = 0.02
"""On the transformed axis. On a log axis it is about 5% of the value."""

_BEYOND_LIMIT = "_beyond_limit_"
"""Starts the name of a column with the true positions of the marks that wait at a limit."""


def onto_axes(
    marks: pd.DataFrame, plot: ggplot, geom_aes: Set[str], *, are_points: bool
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Transform the positions that the geom takes, and drop the others.

    A value that has no place, such as a band's negative end on a log scale, goes to the panel's lower edge.
    A point or a line's vertex would show a value there that it does not have, so it is left out. The values
    that were left out of each axis are given too.
    """
    # plotnine takes `lower` and `upper` for positions of a box plot, and would train the y scale on them.
    marks = marks.rename(columns={"lower": "raw_lower", "upper": "raw_upper"})
    is_drawable = np.ones(len(marks), bool)
    left_out = {}
    for axis, aesthetics in POSITIONS_BY_AXIS.items():
        scale = AxisScale(plot, axis)
        for aesthetic in aesthetics:
            if aesthetic not in marks:
                continue
            raw = marks.pop(aesthetic).astype(float)
            if aesthetic not in geom_aes:
                continue

            placed = scale.transform(raw.to_numpy())
            is_vertex_x = aesthetic == "x" and "xend" not in geom_aes
            has_no_place = np.isfinite(raw.to_numpy()) & ~np.isfinite(placed)
            if (are_points or is_vertex_x) and has_no_place.any():
                left_out[axis] = raw[has_no_place & is_drawable]
                is_drawable &= ~has_no_place
            marks[aesthetic] = np.where(np.isnan(placed) & raw.notna(), -np.inf, placed)
    return marks[is_drawable].reset_index(drop=True), left_out


def with_lone_vertices_widened(marks: pd.DataFrame) -> pd.DataFrame:
    """Give some length to a line or a ribbon that the axis has left one vertex, or it would not be seen."""
    is_alone = marks.groupby("group")["x"].transform("size") == 1
    lone = marks[is_alone]
    ends = [lone.assign(x=lone["x"] + side * _HALF_WIDTH_OF_A_VERTEX) for side in (-1, 1)]
    return pd.concat([marks[~is_alone], *ends], ignore_index=True)


def _limits(scale: AxisScale) -> tuple[float, float]:
    """Give the lowest and highest position that a scale keeps."""
    first, second = scale.stated_limits
    if np.isfinite(first) and np.isfinite(second):
        return min(first, second), max(first, second)
    low = -np.inf if np.isnan(first) else first
    high = np.inf if np.isnan(second) else second
    return low, high


def held_within_limits(marks: pd.DataFrame, plot: ggplot) -> pd.DataFrame:
    """Have the marks beyond a scale's limits wait there until `restore_positions`. It would delete them."""
    for axis, aesthetics in POSITIONS_BY_AXIS.items():
        low, high = _limits(AxisScale(plot, axis))
        if np.isinf(low) and np.isinf(high):
            continue
        for aesthetic in aesthetics:
            if aesthetic in marks:
                placed = marks[aesthetic].to_numpy()
                held = np.where(np.isfinite(placed), np.clip(placed, low, high), placed)
                true_places = np.where(held == placed, np.nan, placed)
                marks = marks.assign(**{aesthetic: held, _BEYOND_LIMIT + aesthetic: true_places})
    return marks


def restore_positions(marks: pd.DataFrame) -> pd.DataFrame:
    """Move marks back beyond the limits, so that the panel cuts them. Left there, they would bend lines."""
    for aesthetic in POSITION_AES:
        if _BEYOND_LIMIT + aesthetic in marks:
            marks[aesthetic] = marks.pop(_BEYOND_LIMIT + aesthetic).fillna(marks[aesthetic])
    return marks
