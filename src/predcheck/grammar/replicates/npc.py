"""The coverage plot of the numerical predictive check."""

from typing import Any

import pandas as pd
from plotnine import ggplot

from predcheck.checks.replicates.npc import NpcResult
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.parts import Marks, Part
from predcheck.grammar.replicates import shared as banded
from predcheck.grammar.replicates.shared import SimulationStat, as_band, as_line, as_outside
from predcheck.words import percent

_SIDES = {"below": "Below the interval", "above": "Above the interval"}


def _ratios(result: NpcResult) -> pd.DataFrame:
    table = result.summary
    ratios = {
        axis: table[name] / table["expected"]
        for axis, name in (("y", "observed"), ("ymin", "lower"), ("ymax", "upper"))
    }
    return table.assign(x=table["level"], nominal=1.0, **ratios)


def _keys(result: NpcResult) -> list[str]:
    return [*result.strata, *["bin"] * bool(result.summary["bin"].max() > 1), "side"]


class stat_npc(SimulationStat):
    """`npc` of the plot's `x` and `y`, drawn against the interval's level.

    Arguments are as for `stat_vpc`.
    """

    check = "npc"
    panel_keys = ("bin", "side")
    parts = {
        "observed": Part(
            lambda r: as_line(_ratios(r), "y", "Observed", "solid"), "line", banded.OBSERVED_STYLE
        ),
        "nominal": Part(
            lambda r: as_line(_ratios(r), "nominal", "Nominal", "dashed"), "line", banded.SIMULATED_STYLE
        ),
        "ribbon": Part(lambda r: as_band(r, _ratios(r)), "ribbon", banded.BAND_STYLE),
        "knots": Part(lambda r: Marks(_ratios(r)), "point", banded.BINNED_PARTS["knots"].style),
        "outside": Part(
            lambda r: as_outside(_ratios(r)), "point", banded.OUTSIDE_STYLE, follows_groups=False
        ),
    }

    def axis_titles(self, result: NpcResult) -> dict[str, str]:
        return {
            "x": "Level of each record’s prediction interval",
            "y": "Records outside, over the nominal number",
        }

    def default_scales(self, result: NpcResult) -> dict[str, dict[str, Any]]:
        return {"x": {"labels": lambda breaks: [percent(level) for level in breaks]}}


geom_npc = stat_npc.geom_of(["ribbon", "nominal", "observed", "knots", "outside"], "The coverage plot.")


def _figure(result: NpcResult, settings: FigureSettings, panels: Panels) -> ggplot:
    names = {"value_labels": settings.value_labels | {"side": _SIDES}}
    columns = 2 if len(panels.keys) <= 6 else 4
    return finish(
        geom_npc(result, only=panels.only),
        settings.without_axes().model_copy(update=names),
        panels,
        columns=columns,
    )


FIGURES = {
    "coverage": FigureRecipe(
        _figure, lambda result, settings: Panels.of(result.summary, _keys(result), settings)
    )
}
