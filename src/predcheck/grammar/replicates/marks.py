"""The lines, bands and warnings of any summary that is set against its replicates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from predcheck.checks.replicates.pipeline.comparison import OUTSIDE
from predcheck.checks.shared.keys import QUANTILE
from predcheck.grammar.layers.palette import BLUE, DARK_BLUE, GREY, INK, SKY_BLUE, VERMILION
from predcheck.grammar.layers.parts import SERIES, Entry, Marks, with_entries, with_entry
from predcheck.words import capital, ordinal, percent, percentiles

POINT_STYLE = {"color": GREY, "alpha": 0.4, "size": 1.0, "stroke": 0}
BAND_STYLE = {"alpha": 0.3}
OBSERVED_STYLE = {"color": INK, "size": 0.6}
SIMULATED_STYLE = {"color": DARK_BLUE, "size": 0.3}
REFERENCE_STYLE = {"color": INK, "size": 0.3}
KNOT_STYLE = {"color": INK, "size": 1.3, "stroke": 0, "show_legend": False}
OUTSIDE_STYLE = {"color": VERMILION, "fill": "none", "size": 2.6, "stroke": 0.6}

MOST_VECTOR_POINTS = 3000
"""More points than this are drawn as pixels, since they make a vector file slow to write and to open."""

_MEDIAN = 0.5
_MOST_NAMED_PERCENTILES = 2
_MOST_PERCENTILES_IN_A_SCALE_KEY = 3

# In greyscale the median has the heavier line and the darker band.
_MEDIAN_LINE = {"size": 0.75}
_OUTER_LINE = {"size": 0.38}
_MEDIAN_BAND = {"fill": BLUE, "alpha": 0.42}
_OUTER_BAND = {"fill": SKY_BLUE, "alpha": 0.3}


def line_entry(
    name: str, wording: str, linetype: str, *, scale_key: str | None = None, **look: object
) -> Entry:
    """Give a line's legend entry. A user's scale of line types knows it as `scale_key`, or by its wording."""
    return Entry(name, wording, {"linetype": linetype, **look}, scale_keys={"linetype": scale_key or wording})


_OBSERVED = line_entry("observed", "Observed", "solid")
_SIMULATED = replace(
    line_entry("simulated", "Simulated", "dashed"), drawn_within=("median_band", "outer_band", "band")
)
_ENVELOPE = replace(line_entry("envelope", "Global envelope", "dotted"), comes_last=True)
_OUTSIDE_INTERVAL = Entry(
    "outside_interval", "Outside its interval", {"shape": "o"}, scale_keys={"shape": "Outside its interval"}
)
_OUTSIDE_ENVELOPE = Entry(
    "outside_envelope",
    "Outside the envelope",
    {"shape": "D", "size": 2.1},
    scale_keys={"shape": "Outside the global envelope"},
)


def with_y_positions(table: pd.DataFrame) -> pd.DataFrame:
    """Put the observed value at `y`, and the ends of its band at `ymin` and `ymax`."""
    return table.assign(y=table["observed"], ymin=table["lower"], ymax=table["upper"])


def line(table: pd.DataFrame, column: str, entry: Entry) -> Marks:
    """Give a line through a column. One without any values has no marks, and so no entry in the legend."""
    table = table.assign(y=table[column])
    if table["y"].isna().all():
        table = table.iloc[:0]
    return with_entry(table, entry)


def observed_line(table: pd.DataFrame) -> Marks:
    return line(table, "y", _OBSERVED)


def simulated_line(table: pd.DataFrame) -> Marks:
    return line(table, "median", _SIMULATED)


def envelope_lines(table: pd.DataFrame) -> Marks:
    """Give two lines for each series: the lower and the upper end of the global envelope."""
    ends = []
    for end in ("global_lower", "global_upper"):
        ends.append(table.assign(y=table[end], series=table[SERIES].astype(str) + end))
    return line(pd.concat(ends), "y", _ENVELOPE)


def _band_wording(interval: float) -> str:
    """Name a band. To a pharmacometrician, "prediction interval" would be the range between percentiles."""
    return f"Simulated, {percent(interval)} interval"


def band(table: pd.DataFrame, interval: float) -> Marks:
    """Give bands of one colour."""
    scale_keys = {"fill": f"{percent(interval)} prediction interval"}
    entry = Entry("band", _band_wording(interval), {"fill": BLUE}, scale_keys=scale_keys)
    return with_entry(table[table["ymin"].notna()], entry)


def _outer_levels(quantiles: Sequence[float]) -> list[float]:
    return [level for level in quantiles if level != _MEDIAN]


def _outer_name(quantiles: Sequence[float]) -> str:
    """Name the quantiles other than the median, as in "5th/95th"."""
    outer = _outer_levels(quantiles)
    if len(outer) > _MOST_NAMED_PERCENTILES:
        return "percentiles"
    return "/".join(ordinal(level) for level in outer)


def _outer_scale_key(quantiles: Sequence[float]) -> str:
    """Give the level by which a user's scale of fills knows the outer bands."""
    outer = _outer_levels(quantiles)
    return (
        capital(percentiles(outer)) if len(outer) <= _MOST_PERCENTILES_IN_A_SCALE_KEY else "Other percentiles"
    )


def _median_or_outer(table: pd.DataFrame, median: Entry, outer: Entry) -> Marks:
    names = np.where(table[QUANTILE.name] == _MEDIAN, median.name, outer.name)
    return with_entries(table, names, [median, outer])


def observed_quantiles(table: pd.DataFrame, quantiles: Sequence[float]) -> Marks:
    """Give the median a heavier line than the other quantiles."""
    outer_wording = f"Observed {_outer_name(quantiles)}"
    return _median_or_outer(
        observed_line(table).table,
        line_entry("observed_median", "Observed median", "solid", scale_key="Observed", **_MEDIAN_LINE),
        line_entry("observed_outer", outer_wording, "solid", scale_key="Observed", **_OUTER_LINE),
    )


def quantile_bands(table: pd.DataFrame, interval: float, quantiles: Sequence[float]) -> Marks:
    """Give the median a darker band than the other quantiles."""
    median = Entry(
        "median_band",
        f"Simulated median, {percent(interval)} interval",
        _MEDIAN_BAND,
        scale_keys={"fill": "Median"},
        label_among_groups=_band_wording(interval),
    )
    outer = Entry(
        "outer_band",
        f"Simulated {_outer_name(quantiles)}, {percent(interval)} interval",
        _OUTER_BAND,
        scale_keys={"fill": _outer_scale_key(quantiles)},
        label_among_groups=_band_wording(interval),
    )
    return _median_or_outer(table[table["ymin"].notna()], median, outer)


def outside_points(table: pd.DataFrame) -> Marks:
    """Give a ring for each observed value outside its interval, and a diamond if outside the envelope."""
    is_outside_envelope = table["global_position"].isin(OUTSIDE)
    is_outside = is_outside_envelope | table["position"].isin(OUTSIDE)
    is_drawn = (is_outside & table["y"].notna()).to_numpy()
    names = np.where(is_outside_envelope, _OUTSIDE_ENVELOPE.name, _OUTSIDE_INTERVAL.name)
    return with_entries(table[is_drawn], names[is_drawn], [_OUTSIDE_INTERVAL, _OUTSIDE_ENVELOPE])
