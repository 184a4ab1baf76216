"""Marks and stats for any summary that is set against its replicates."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from predcheck.checks.shared.result import Result
from predcheck.data.replicates.simulation import Replicates
from predcheck.errors import InputError
from predcheck.grammar.figures.theme import BLUE, FAINT, GREY, INK, ORANGE, VERMILION
from predcheck.grammar.layers.binding import ROW
from predcheck.grammar.layers.margins import geom_edge_text
from predcheck.grammar.layers.parts import Legend, Marks, Part, keyed
from predcheck.grammar.layers.stat import CheckStat
from predcheck.registry import CHECKS
from predcheck.words import capital, percent, percentiles

POINTWISE, GLOBAL = "Outside its interval", "Outside the global envelope"
MOST_VECTOR_POINTS = 3000
_EXTENTS: WeakKeyDictionary[Result, pd.DataFrame] = WeakKeyDictionary()


class SimulationStat(CheckStat):
    roles: ClassVar[Sequence[str]] = ("x", "y", "id")
    computable_roles: ClassVar[Sequence[str]] = ("x",)

    def call(
        self, frame: pd.DataFrame, whole: pd.DataFrame, roles: Mapping[str, str], options: dict[str, Any]
    ) -> Result:
        self.require_columns(frame, whole, roles)
        simulated = self.request.source
        if isinstance(simulated, Replicates) and simulated.table is None:
            simulated = simulated.matrix
        if isinstance(simulated, np.ndarray) and ROW in frame:
            if not whole.index.is_monotonic_increasing and whole.index.is_unique:
                raise InputError(
                    "The plot's data have been sorted. Bind the array with Replicates(array, observed=...)."
                )
            simulated = Replicates(simulated, observed=whole)
        return CHECKS[self.check].function(frame, simulated, **{**self.as_options(roles), **options})

    def as_options(self, roles: Mapping[str, str]) -> dict[str, str]:
        return dict(roles)


def _bin_keys(result: Any) -> list[str]:
    return [*result.strata, *(["against"] if "against" in result.bins else [])]


def _bin_extents(result: Any) -> pd.DataFrame:
    """The filled bins, each at least wide enough to be seen."""
    keys = _bin_keys(result)
    bins = result.bins.loc[result.bins["n"] > 0, [*keys, "bin", "x", "left", "right"]]
    x = bins["x"].groupby([bins[key] for key in keys] or np.zeros(len(bins)), observed=True)
    gap = np.fmin(x.diff(), -x.diff(-1)).fillna(np.maximum(bins["x"].abs(), 1) / 2)
    pad = np.where(bins["right"] > bins["left"], 0, 0.4 * gap)
    extents = {"xmin": bins["left"] - pad, "xmax": bins["right"] + pad, "is_alone": x.transform("size") == 1}
    return bins[[*keys, "bin"]].assign(**extents)


def cells(result: Any, table: pd.DataFrame | None = None) -> pd.DataFrame:
    """Summary rows with every position that a geom may ask for."""
    table = result.summary if table is None else table
    if hasattr(result, "bins"):
        if result not in _EXTENTS:
            _EXTENTS[result] = _bin_extents(result)
        table = table.merge(_EXTENTS[result])
    else:
        table = table.assign(x=table["time"], is_alone=False)
    series = table.get("quantile", table.get("side", 0))
    return table.assign(y=table["observed"], ymin=table["lower"], ymax=table["upper"], series=series)


def joined_up(table: pd.DataFrame) -> pd.DataFrame:
    """A stratum's only bin has no neighbour to draw a line to, so it spans its own width."""
    alone = table[table["is_alone"]]
    if not len(alone):
        return table
    return pd.concat(
        [table[~table["is_alone"]], alone.assign(x=alone["xmin"]), alone.assign(x=alone["xmax"])]
    )


def band_title(result: Any) -> str:
    return f"{percent(result.options.interval)} prediction interval"


def as_band(result: Any, table: pd.DataFrame) -> Marks:
    table = table[table["ymin"].notna()]
    if "quantile" not in table:
        return keyed(table, "fill", band_title(result), BLUE)
    outer = [level for level in result.options.quantiles if level != 0.5]
    outer_name = capital(percentiles(outer)) if len(outer) < 4 else "Other percentiles"
    values = {"Median": ORANGE} if 0.5 in result.options.quantiles else {}
    values |= {outer_name: BLUE} if outer else {}
    table = table.assign(band=np.where(table["quantile"] == 0.5, "Median", outer_name))
    return Marks(table, {"fill": Legend("band", values, band_title(result))})


def as_line(table: pd.DataFrame, column: str, name: str, linetype: str) -> Marks:
    return keyed(
        table.assign(y=table[column])[: len(table) * table[column].notna().any()], "linetype", name, linetype
    )


def as_outside(table: pd.DataFrame) -> Marks:
    is_global = table["global_position"].isin(("below", "above"))
    table = table.assign(outside=np.where(is_global, GLOBAL, POINTWISE))
    table = table[(is_global | table["position"].isin(("below", "above"))) & table["y"].notna()]
    shapes = {
        name: shape for name, shape in ((POINTWISE, "o"), (GLOBAL, "D")) if name in set(table["outside"])
    }
    return Marks(table, {"shape": Legend("outside", shapes)})


def as_envelope(table: pd.DataFrame) -> Marks:
    sides = [
        table.assign(y=table[end], series=table["series"].astype(str) + end)
        for end in ("global_lower", "global_upper")
    ]
    return as_line(pd.concat(sides), "y", "Global envelope", "dotted")


def _edges(result: Any) -> Marks:
    keys = _bin_keys(result)
    edges = result.bins[[*keys, "left", "right"]].melt(keys, value_name="x")[[*keys, "x"]].drop_duplicates()
    return Marks(edges.assign(xend=edges["x"], y=-np.inf, yend=np.inf))


def _counts(result: Any) -> Marks:
    bins = result.bins.loc[result.bins["n"] > 0, [*_bin_keys(result), "bin", "x", "n"]]
    is_first = ~bins.duplicated(_bin_keys(result)) if _bin_keys(result) else np.arange(len(bins)) == 0
    return Marks(bins.assign(y=np.inf, label=np.where(is_first, "n=", "") + bins["n"].astype(str)))


POINT_STYLE = {"color": GREY, "alpha": 0.35, "size": 1.0, "stroke": 0}
BAND_STYLE = {"alpha": 0.3}
OBSERVED_STYLE = {"color": INK, "size": 0.7}
SIMULATED_STYLE = {"color": INK, "size": 0.35}
OUTSIDE_STYLE = {"color": VERMILION, "fill": "none", "size": 2.6, "stroke": 0.7}
BINNED_PARTS = {
    "observed": Part(
        lambda r: as_line(joined_up(cells(r)), "observed", "Observed", "solid"), "line", OBSERVED_STYLE
    ),
    "simulated": Part(
        lambda r: as_line(joined_up(cells(r)), "median", "Simulated", "dashed"), "line", SIMULATED_STYLE
    ),
    "summary": Part(lambda r: Marks(cells(r)), "pointrange"),
    "knots": Part(
        lambda r: Marks(cells(r)), "point", {"color": INK, "size": 1.3, "stroke": 0, "show_legend": False}
    ),
    "ribbon": Part(lambda r: as_band(r, joined_up(cells(r))), "ribbon", BAND_STYLE),
    "box": Part(lambda r: as_band(r, cells(r)), "rect", BAND_STYLE),
    "outside": Part(lambda r: as_outside(cells(r)), "point", OUTSIDE_STYLE, follows_groups=False),
    "envelope": Part(lambda r: as_envelope(joined_up(cells(r))), "line", SIMULATED_STYLE),
    "edges": Part(_edges, "segment", {"color": FAINT, "size": 0.25}, follows_groups=False),
    "counts": Part(_counts, geom_edge_text, {"stagger": True, "show_legend": False}),
}


def usual_parts(
    bands: str,
    points: bool = False,
    edges: bool = True,
    counts: bool = True,
    envelope: bool = False,
    outside: bool = True,
) -> list[str]:
    wanted = {"edges": edges, "points": points, bands: True, "envelope": envelope, "simulated": True}
    wanted |= {"observed": True, "knots": True, "outside": outside, "counts": counts}
    return [part for part, is_wanted in wanted.items() if is_wanted]


def rasterise_many(layers: list[Any], n_points: int) -> list[Any]:
    """Thousands of points make a vector file slow to write and to open."""
    for layer in layers:
        if n_points > MOST_VECTOR_POINTS and layer.part_name == "points":
            layer.layer_arguments["raster"] = True
    return layers
