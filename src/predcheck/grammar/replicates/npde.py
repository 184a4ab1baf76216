"""NPDE in the grammar."""

from typing import Any

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.replicates.npde.check import NpdeResult
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import GREEN, INK
from predcheck.grammar.layers.parts import Marks, Part, keyed
from predcheck.grammar.replicates import shared as banded
from predcheck.grammar.replicates.shared import BINNED_PARTS, SimulationStat, as_band, as_line


def _records(result: NpdeResult, imputed: bool) -> pd.DataFrame:
    rows = result.records[result.records["imputed"] == imputed]
    rows = rows.assign(y=rows[result.options.metric])
    return pd.concat([rows.assign(against="x"), rows.assign(against="prediction", x=rows["prediction"])])


def _qq(result: NpdeResult) -> pd.DataFrame:
    qq = result.qq
    return qq.assign(y=qq["observed"], ymin=qq["lower"], ymax=qq["upper"])


class stat_npde(SimulationStat):
    """`npde` of the plot's `x` and `y`; `against` is 'x' or 'prediction'. Arguments are as for `stat_vpc`."""

    check = "npde"
    panel_keys = ("against",)
    parts = BINNED_PARTS | {
        "points": Part(lambda r: Marks(_records(r, False)), "point", banded.POINT_STYLE),
        "imputed": Part(
            lambda r: keyed(_records(r, True), "color", "Censored, imputed", GREEN),
            "point",
            {"size": 1.4, "shape": "x", "stroke": 0.3},
            follows_groups=False,
        ),
    }

    def axis_titles(self, result: NpdeResult) -> dict[str, str]:
        return {"x": result.options.x, "y": result.options.metric.upper()}


class stat_npde_qq(SimulationStat):
    """The ordered NPDE against normal quantiles. Arguments are as for `stat_vpc`."""

    check = "npde"
    parts = {
        "points": Part(lambda r: Marks(_qq(r)), "point", {"color": INK, "size": 1, "stroke": 0}),
        "observed": Part(lambda r: as_line(_qq(r), "y", "Observed", "solid"), "line", banded.OBSERVED_STYLE),
        "ribbon": Part(lambda r: as_band(r, _qq(r)), "ribbon", banded.BAND_STYLE),
        "identity": Part(
            lambda r: as_line(_qq(r), "x", "Standard normal", "dashed"), "line", banded.SIMULATED_STYLE
        ),
    }

    def axis_titles(self, result: NpdeResult) -> dict[str, str]:
        return {"x": "Standard normal quantile", "y": f"Ordered {result.options.metric.upper()}"}


def geom_npde(
    simulated: Any,
    mapping: aes | None = None,
    data: Any = None,
    *,
    against: str | None = "x",
    bands: str = "ribbon",
    points: bool = True,
    envelope: bool = False,
    **options: Any,
) -> list[Any]:
    """NPDE with binned quantile bands against 'x' or 'prediction', or None for both; see `stat_npde`."""
    parts = banded.usual_parts(bands, points, envelope=envelope)
    parts[2:2] = ["imputed"] * points
    only = {"only": pd.DataFrame({"against": [against]})} if against else {}
    return stat_npde.layers(parts, simulated, mapping, data, **options, **only)


geom_npde_qq = stat_npde_qq.geom_of(
    ["ribbon", "identity", "points"], "A normal QQ plot of the NPDE, with its band."
)


def _bands(result: NpdeResult, settings: FigureSettings, panels: Panels) -> ggplot:
    options = result.options
    layers = geom_npde(
        result,
        against=None,
        bands=settings.bands,
        points=settings.points,
        envelope=settings.envelope,
        only=panels.only,
    )
    x, y = settings.x_label or settings.name_of(options.x), settings.y_label or settings.name_of(options.y)
    headings = {"against": {"x": f"Against {x}", "prediction": "Against the prediction"}}
    settings = settings.model_copy(
        update={"value_labels": settings.value_labels | headings, "log_y": False, "y_limits": None}
    )
    layers = banded.rasterise_many(layers, 2 * len(result.records))
    return finish(
        layers,
        settings,
        panels,
        x=f"{x}, or mean simulated {y}",
        columns=2,
        extra_height=0.4,
    )


def _qq_figure(result: NpdeResult, settings: FigureSettings, panels: Panels) -> ggplot:
    parts = ["ribbon", "identity", "points" if settings.points else "observed"]
    return finish(
        stat_npde_qq.layers(parts, result, None, None, only=panels.only), settings.without_axes(), panels
    )


FIGURES = {
    "bands": FigureRecipe(_bands, by_strata("against", per_page=6)),
    "qq": FigureRecipe(_qq_figure, by_strata()),
}
