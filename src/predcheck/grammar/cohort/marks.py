"""The reference lines, smooth curves and styles that the figures of a cohort share."""

import numpy as np
import pandas as pd

from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.checks.shared.result import Result
from predcheck.grammar.layers.margins.edge_text import geom_edge_text
from predcheck.grammar.layers.palette import BLUE, GREY, INK
from predcheck.grammar.layers.parts import SERIES, Entry, Marks, Part, with_entry
from predcheck.words import label, percent

REFERENCE_STYLE = {"color": GREY, "size": 0.35}
LINE_STYLE = {"color": INK, "size": 0.5}
BAND_STYLE = {"alpha": 0.2}
BAR_STYLE = {"color": INK, "size": 0.35, "show_legend": False}
GROUP_STYLE = {"color": INK, "size": 1}
GROUP_BAR_STYLE = {"color": GREY, "size": 0.3, "show_legend": False}
SIDE_BY_SIDE = {"position": "dodge"}
"""For marks at the same x, where one model's would hide another's."""


def legend_entry(name: str, wording: str, *, scale_key: str | None = None, **look: str) -> Entry:
    """Give a legend entry. A user's scale of its look knows it as `scale_key`, or by its wording."""
    return Entry(name, wording, look, scale_keys=dict.fromkeys(look, scale_key or wording))


def estimate_entry(interval: float, kind: str, *, shape: str) -> Entry:
    """Give the legend entry of a point with a bar, whose `kind` is "pointwise" or "confidence"."""
    scale_key = f"Estimate and {percent(interval)} {kind} interval"
    return legend_entry("points", f"Estimate, {percent(interval)} interval", scale_key=scale_key, shape=shape)


def panel_rows(result: Result) -> pd.DataFrame:
    """Give one row for each subgroup and state. Marks made of them are the same for every model."""
    names = [key.name for key in (*result.subgroup_keys, STATE)]
    return result.summary[names].drop_duplicates()


def _zero_line(result: Result) -> Marks:
    return Marks(panel_rows(result).assign(x=-np.inf, xend=np.inf, y=0.0, yend=0.0))


def _directions(result: Result) -> Marks:
    """Say in the two left corners what the sign of an error means."""
    panels = panel_rows(result)
    above = panels.assign(x=-np.inf, y=np.inf, label="↑ Underprediction")
    below = panels.assign(x=-np.inf, y=-np.inf, label="↓ Overprediction")
    return Marks(pd.concat([above, below]))


ZERO_LINE = Part(_zero_line, "segment", REFERENCE_STYLE, follows_groups=False)
DIRECTIONS = Part(_directions, geom_edge_text, {"show_legend": False}, follows_groups=False)


def with_positions(table: pd.DataFrame, *, x: str, y: str) -> pd.DataFrame:
    """Put these two columns at `x` and `y`, and the table's interval at `ymin` and `ymax`."""
    return table.assign(x=table[x], y=table[y], ymin=table["lower"], ymax=table["upper"])


def curve_segments(result: Result, curves: pd.DataFrame) -> pd.DataFrame:
    """Make each unbroken segment of a smooth curve a series. A lone point between two gaps is dropped."""
    segment_keys = [*result.strata, HORIZON.name, STATE.name, "segment"]
    n_points = curves.groupby(segment_keys, observed=True)["segment"].transform("size")
    return curves[n_points > 1].rename(columns={"segment": SERIES})


def smooth_curve(segments: pd.DataFrame, span: float | None) -> Marks:
    scale_key = f"Local linear smooth, span {label(span)}" if span else "Local linear smooth"
    return with_entry(segments, legend_entry("curve", "Smooth", scale_key=scale_key, linetype="solid"))


def smooth_band(segments: pd.DataFrame, interval: float) -> Marks:
    return with_entry(segments, legend_entry("band", f"{percent(interval)} pointwise band", fill=BLUE))
