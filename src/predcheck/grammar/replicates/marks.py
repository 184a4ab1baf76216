"""The lines, bands and warnings of any summary that is set against its replicates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from predcheck.checks.shared.keys import QUANTILE
from predcheck.grammar.layers.palette import BLUE, GREY, INK, ORANGE, VERMILION
from predcheck.grammar.layers.parts import SERIES, Legend, Marks, with_legend_entry
from predcheck.words import capital, percent, percentiles

POINT_STYLE = {"color": GREY, "alpha": 0.35, "size": 1.0, "stroke": 0}
BAND_STYLE = {"alpha": 0.3}
OBSERVED_STYLE = {"color": INK, "size": 0.7}
SIMULATED_STYLE = {"color": INK, "size": 0.35}
KNOT_STYLE = {"color": INK, "size": 1.3, "stroke": 0, "show_legend": False}
OUTSIDE_STYLE = {"color": VERMILION, "fill": "none", "size": 2.6, "stroke": 0.7}

MOST_VECTOR_POINTS = 3000
"""More points than this are drawn as pixels, since they make a vector file slow to write and to open."""

_MEDIAN = 0.5
_MOST_NAMED_PERCENTILES = 3
_OUTSIDE_POSITIONS = ("below", "above")
_OUTSIDE_INTERVAL = "Outside its interval"
_OUTSIDE_ENVELOPE = "Outside the global envelope"
_OUTSIDE_SHAPES = {_OUTSIDE_INTERVAL: "o", _OUTSIDE_ENVELOPE: "D"}


def with_y_positions(table: pd.DataFrame) -> pd.DataFrame:
    """Put the observed value at `y`, and the ends of its band at `ymin` and `ymax`."""
    return table.assign(y=table["observed"], ymin=table["lower"], ymax=table["upper"])


def line(table: pd.DataFrame, column: str, entry: str, linetype: str) -> Marks:
    """Give a line through a column. One without any values has no marks, and so no entry in the legend."""
    table = table.assign(y=table[column])
    if table["y"].isna().all():
        table = table.iloc[:0]
    return with_legend_entry(table, entry, linetype=linetype)


def observed_line(table: pd.DataFrame) -> Marks:
    return line(table, "y", "Observed", "solid")


def simulated_line(table: pd.DataFrame) -> Marks:
    return line(table, "median", "Simulated", "dashed")


def envelope_lines(table: pd.DataFrame) -> Marks:
    """Give two lines for each series: the lower and the upper end of the global envelope."""
    ends = []
    for end in ("global_lower", "global_upper"):
        ends.append(table.assign(y=table[end], series=table[SERIES].astype(str) + end))
    return line(pd.concat(ends), "y", "Global envelope", "dotted")


def _band_title(interval: float) -> str:
    return f"{percent(interval)} prediction interval"


def band(table: pd.DataFrame, interval: float) -> Marks:
    """Give bands of one colour."""
    return with_legend_entry(table[table["ymin"].notna()], _band_title(interval), fill=BLUE)


def quantile_bands(table: pd.DataFrame, interval: float, quantiles: Sequence[float]) -> Marks:
    """Give the median's band one colour, and those of all other quantiles another."""
    outer = [level for level in quantiles if level != _MEDIAN]
    outer_entry = "Other percentiles"
    if len(outer) <= _MOST_NAMED_PERCENTILES:
        outer_entry = capital(percentiles(outer))
    colours = {}
    if _MEDIAN in quantiles:
        colours["Median"] = ORANGE
    if outer:
        colours[outer_entry] = BLUE

    table = table[table["ymin"].notna()]
    table = table.assign(band=np.where(table[QUANTILE.name] == _MEDIAN, "Median", outer_entry))
    return Marks(table, {"fill": Legend("band", colours, _band_title(interval))})


def outside_points(table: pd.DataFrame) -> Marks:
    """Give a ring for each observed value outside its interval, and a diamond if outside the envelope."""
    is_outside_envelope = table["global_position"].isin(_OUTSIDE_POSITIONS)
    is_outside = is_outside_envelope | table["position"].isin(_OUTSIDE_POSITIONS)
    table = table.assign(outside=np.where(is_outside_envelope, _OUTSIDE_ENVELOPE, _OUTSIDE_INTERVAL))
    table = table[is_outside & table["y"].notna()]

    drawn_entries = set(table["outside"])
    shapes = {entry: shape for entry, shape in _OUTSIDE_SHAPES.items() if entry in drawn_entries}
    return Marks(table, {"shape": Legend("outside", shapes)})
