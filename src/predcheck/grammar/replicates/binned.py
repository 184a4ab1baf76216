"""The parts that all checks with bins share."""

from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from predcheck.checks.shared.keys import BIN, QUANTILE, SIDE, Key
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.visits import visit_scale_arguments
from predcheck.grammar.layers.margins.edge_text import geom_edge_text
from predcheck.grammar.layers.palette import FAINT
from predcheck.grammar.layers.parts import Marks, Part
from predcheck.grammar.layers.stat import CheckStat
from predcheck.grammar.replicates import marks


class BinnedResult(Protocol):
    """What these parts need of a result."""

    @property
    def summary(self) -> pd.DataFrame: ...

    @property
    def bins(self) -> pd.DataFrame: ...

    @property
    def options(self) -> Any:
        """They have an `x` and an `interval`, and for QUANTILE_PARTS `quantiles` too."""

    def keys_of(self, table: pd.DataFrame) -> tuple[Key, ...]: ...


_HALF_WIDTH_OF_A_VISIT = 0.4
"""As a share of the gap to the nearest bin. It is below a half, so that neighbours do not touch."""
_EXTENTS_BY_RESULT: WeakKeyDictionary[BinnedResult, pd.DataFrame] = WeakKeyDictionary()
"""Nearly every part needs them."""


def _binning_keys(result: BinnedResult) -> list[str]:
    """Give the keys whose levels each have their own set of bins."""
    return [key.name for key in result.keys_of(result.bins) if key != BIN]


def _filled_bins(result: BinnedResult) -> pd.DataFrame:
    return result.bins[result.bins["n"] > 0]


def _bin_extents(result: BinnedResult) -> pd.DataFrame:
    """Give each filled bin's `xmin` and `xmax`, and whether it is the only one of its stratum.

    A bin that holds a single value of x, such as a visit, is widened so that it can be seen.
    """
    keys = _binning_keys(result)
    bins = _filled_bins(result)
    stratum_columns = [bins[key] for key in keys]
    x = bins["x"].groupby(stratum_columns or np.zeros(len(bins)), observed=True)

    gap_without_neighbours = np.maximum(bins["x"].abs(), 1) / 2
    gap = pd.Series(np.fmin(x.diff(), -x.diff(-1))).fillna(pd.Series(gap_without_neighbours))
    padding = np.where(bins["right"] > bins["left"], 0, _HALF_WIDTH_OF_A_VISIT * gap)
    return bins[[*keys, BIN.name]].assign(
        xmin=bins["left"] - padding,
        xmax=bins["right"] + padding,
        is_alone=x.transform("size") == 1,
    )


def in_filled_bins(result: BinnedResult, table: pd.DataFrame) -> pd.DataFrame:
    """Give a table's rows in filled bins, with every position that a geom may ask for."""
    if result not in _EXTENTS_BY_RESULT:
        _EXTENTS_BY_RESULT[result] = _bin_extents(result)
    table = marks.with_y_positions(table.merge(_EXTENTS_BY_RESULT[result]))
    for key in (QUANTILE, SIDE):
        if key in result.keys_of(table):
            return table.assign(series=table[key.name])
    return table.assign(series=0)


def for_lines(result: BinnedResult, table: pd.DataFrame) -> pd.DataFrame:
    """As `in_filled_bins`, but a stratum's only bin, which has no neighbour to join, spans its own width."""
    table = in_filled_bins(result, table)
    lone_bins = table[table["is_alone"]]
    if not len(lone_bins):
        return table
    left_ends = lone_bins.assign(x=lone_bins["xmin"])
    right_ends = lone_bins.assign(x=lone_bins["xmax"])
    return pd.concat([table[~table["is_alone"]], left_ends, right_ends])


def _summary(result: BinnedResult) -> Marks:
    return Marks(in_filled_bins(result, result.summary))


def _observed(result: BinnedResult) -> Marks:
    return marks.observed_line(for_lines(result, result.summary))


def _observed_quantiles(result: BinnedResult) -> Marks:
    return marks.observed_quantiles(for_lines(result, result.summary), result.options.quantiles)


def _simulated(result: BinnedResult) -> Marks:
    return marks.simulated_line(for_lines(result, result.summary))


def _envelope(result: BinnedResult) -> Marks:
    return marks.envelope_lines(for_lines(result, result.summary))


def _outside(result: BinnedResult) -> Marks:
    return marks.outside_points(in_filled_bins(result, result.summary))


def _ribbon(result: BinnedResult) -> Marks:
    return marks.band(for_lines(result, result.summary), result.options.interval)


def _boxes(result: BinnedResult) -> Marks:
    return marks.band(in_filled_bins(result, result.summary), result.options.interval)


def _quantile_ribbons(result: BinnedResult) -> Marks:
    table = for_lines(result, result.summary)
    return marks.quantile_bands(table, result.options.interval, result.options.quantiles)


def _quantile_boxes(result: BinnedResult) -> Marks:
    table = in_filled_bins(result, result.summary)
    return marks.quantile_bands(table, result.options.interval, result.options.quantiles)


def _edges(result: BinnedResult) -> Marks:
    """Give a line from the foot to the top of the panel at each edge, also of an empty bin."""
    keys = _binning_keys(result)
    both_ends = result.bins[[*keys, "left", "right"]].melt(keys, value_name="x")
    edges = both_ends[[*keys, "x"]].drop_duplicates()
    return Marks(edges.assign(xend=edges["x"], y=-np.inf, yend=np.inf))


def _counts(result: BinnedResult) -> Marks:
    """Give the number of records above each bin."""
    bins = _filled_bins(result)[[*_binning_keys(result), BIN.name, "x", "n"]]
    return Marks(bins.assign(y=np.inf, label=bins["n"].astype(str)))


BINNED_PARTS = {
    "observed": Part(_observed, "line", marks.OBSERVED_STYLE),
    "simulated": Part(_simulated, "line", marks.SIMULATED_STYLE),
    "summary": Part(_summary, "pointrange"),
    "knots": Part(_summary, "point", marks.KNOT_STYLE),
    "ribbon": Part(_ribbon, "ribbon", marks.BAND_STYLE),
    "box": Part(_boxes, "rect", marks.BAND_STYLE),
    "outside": Part(_outside, "point", marks.OUTSIDE_STYLE, follows_groups=False),
    "envelope": Part(_envelope, "line", marks.SIMULATED_STYLE),
    "edges": Part(_edges, "segment", {"color": FAINT, "size": 0.25}, follows_groups=False),
    "counts": Part(_counts, geom_edge_text, {"prefix": "n=", "show_legend": False}),
}
QUANTILE_PARTS = BINNED_PARTS | {
    "observed": Part(_observed_quantiles, "line", marks.OBSERVED_STYLE),
    "ribbon": Part(_quantile_ribbons, "ribbon", marks.BAND_STYLE),
    "box": Part(_quantile_boxes, "rect", marks.BAND_STYLE),
}
"""For a check with several quantiles in each bin."""


COUNTS_INCHES = 0.15
BINNED_SETTINGS = frozenset({"bands", "envelope", "style"})
"""What every figure with bins accepts."""
_BIN_NAME = "bin_name"
"""A column of `bins`, which is there only if they came from a column of text."""


def rasterise_many_points(stat: CheckStat[Any], *, n_points: int) -> None:
    """Have the part "points" drawn as pixels, if it has too many for a vector file."""
    if stat.part_name == "points" and n_points > marks.MOST_VECTOR_POINTS:
        stat.layer_arguments["raster"] = True


def reasons_to_refuse(result: BinnedResult) -> dict[str, str]:
    """Say which settings the result gives nothing to draw for."""
    reasons = {}
    if _BIN_NAME not in result.bins:
        reasons["visits"] = "unless the bins come from a column of text"
    if result.summary["lower"].isna().all():
        reasons["bands"] = "without replicates"
    if result.summary["global_lower"].isna().all():
        reasons["envelope"] = "without both observations and replicates"
    return reasons


def visit_axis(result: BinnedResult, settings: FigureSettings) -> dict[str, dict[str, Any]]:
    """Give the arguments of an x scale that names the bins, if the settings ask for one."""
    if not settings.visits:
        return {}
    bins = _filled_bins(result)
    return {"x": visit_scale_arguments(bins[_BIN_NAME], bins["x"])}


def x_title(result: BinnedResult, settings: FigureSettings) -> str:
    """Visits are not in the unit of x, so they do not take its name."""
    if settings.visits:
        return settings.x_label or "Visit"
    return settings.x_title(result.options.x)
