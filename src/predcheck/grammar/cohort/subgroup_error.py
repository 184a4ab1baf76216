"""The forest plot of the error by subgroup."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from plotnine import element_blank, ggplot, scale_y_continuous, theme

from predcheck.checks.cohort.subgroup_error import SubgroupResult
from predcheck.grammar.cohort import shared as cohort
from predcheck.grammar.cohort.shared import CohortStat, cohort_subtitle, panel_rows
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import INK
from predcheck.grammar.layers.parts import Marks, Part, keyed
from predcheck.words import percent


def _rows(result: SubgroupResult) -> pd.DataFrame:
    """The subgroups from the top down, with a gap between variables."""
    rows = result.summary[["variable", "level", "n"]].drop_duplicates(["variable", "level"])
    rows = rows.iloc[np.argsort(pd.factorize(rows["variable"])[0], kind="stable")]
    return rows.assign(row=-(np.arange(len(rows)) + 0.5 * pd.factorize(rows["variable"])[0]))


def _estimates(result: SubgroupResult) -> pd.DataFrame:
    table = result.summary.merge(_rows(result).drop(columns="n"))
    model, models = pd.factorize(table["model"]) if "model" in table else (0, [""])
    y = table["row"] - 0.6 * (model - (len(models) - 1) / 2) / len(models)
    return table.assign(y=y, yend=y, x=table["error"])


def _bars(result: SubgroupResult) -> Marks:
    table = _estimates(result)
    return Marks(table.assign(x=table["lower"], xend=table["upper"]))


def _row_scale(result: SubgroupResult, settings: FigureSettings) -> dict[str, Any]:
    rows, labels = _rows(result), []
    for variable, level, n in rows[["variable", "level", "n"]].itertuples(index=False):
        name = settings.subgroup(variable, level)
        size = "" if set(result.strata) - {"model"} else f" (n={n:,})"
        # Tick labels are made late, after the theme, so a dollar sign must be escaped here.
        labels.append(textwrap.fill(name + size, 36).replace("$", r"\$"))
    return {"breaks": list(rows["row"]), "labels": labels, "expand": (0, 0.6)}


class stat_subgroup_error(CohortStat):
    """`subgroup_error` of the plot's predictions, one row a subgroup.

    Arguments are as for `stat_horizon_error`.
    """

    check = "subgroup_error"
    panel_keys = ("state", "horizon")
    parts = {
        "points": Part(
            lambda r: keyed(
                _estimates(r), "shape", f"Estimate and {percent(r.options.interval)} pointwise interval", "s"
            ),
            "point",
            {"color": INK, "size": 1.4},
        ),
        "bars": Part(_bars, "segment", {"color": INK, "size": 0.4, "show_legend": False}),
        "zero": Part(
            lambda r: Marks(panel_rows(r, x=0.0, xend=0.0, y=-np.inf, yend=np.inf)),
            "segment",
            cohort.REFERENCE_STYLE,
            follows_groups=False,
        ),
    }

    def axis_titles(self, result: SubgroupResult) -> dict[str, str]:
        return {"x": "Observed − mean predicted (negative is overprediction)", "y": ""}

    def default_scales(self, result: SubgroupResult) -> dict[str, dict[str, Any]]:
        return {"y": _row_scale(result, FigureSettings())}


geom_subgroup_error = stat_subgroup_error.geom_of(
    ["zero", "bars", "points"], "A forest plot of the error in each subgroup."
)


def _figure(result: SubgroupResult, settings: FigureSettings, panels: Panels) -> ggplot:
    layers = [
        *geom_subgroup_error(result, only=panels.only),
        scale_y_continuous(minor_breaks=[], **_row_scale(result, settings)),
    ]
    extra = max(0.2 * len(_rows(result)) - 2, 0)
    plot = finish(
        layers, settings.without_axes(), panels, subtitle=cohort_subtitle(result), extra_height=extra
    )
    return plot + theme(axis_ticks_major_y=element_blank(), plot_title_position="plot")


FIGURES = {"forest": FigureRecipe(_figure, by_strata("horizon", "state"))}
