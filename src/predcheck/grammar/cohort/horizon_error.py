"""The horizon error in the grammar."""

from typing import Any

import numpy as np
import pandas as pd
from plotnine import ggplot

from predcheck.checks.cohort.horizon_error.check import HorizonResult
from predcheck.grammar.cohort import shared as cohort
from predcheck.grammar.cohort.shared import CohortStat, cohort_subtitle, horizon_title, panel_rows
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import BLUE, INK, VERMILION
from predcheck.grammar.layers.margins import geom_edge_text
from predcheck.grammar.layers.parts import Marks, Part, keyed
from predcheck.words import percent

_THIN_STYLE = {"color": INK, "fill": "white", "size": 1.8, "stroke": 0.5}


def _at_horizons(result: HorizonResult, y: str, prefix: str = "") -> pd.DataFrame:
    """Rows with `y` and the interval whose columns start with `prefix`."""
    table = result.summary[result.summary[y].notna()]
    return table.assign(
        x=table["horizon"], y=table[y], ymin=table[f"{prefix}lower"], ymax=table[f"{prefix}upper"]
    )


def _of_observed(result: HorizonResult, prefix: str) -> pd.DataFrame:
    """Models share their observed curve, so it is drawn once."""
    table = _at_horizons(result, "observed", prefix)
    if "model" in table and result.n_subjects:
        table = table[table["model"] == table["model"].iloc[0]].drop(columns="model")
    return table


def _band(result: HorizonResult, table: pd.DataFrame) -> Marks:
    table = table.dropna(subset="ymin")
    if table["x"].nunique() == 1:  # A ribbon needs two ends.
        table = pd.concat([table.assign(x=table["x"] * factor) for factor in (0.99, 1.01)])
    return keyed(table, "fill", f"{percent(result.options.interval)} simultaneous band", BLUE)


def _bars(result: HorizonResult, table: pd.DataFrame) -> Marks:
    return Marks(table.dropna(subset="ymin"))


def _points(result: HorizonResult, table: pd.DataFrame) -> Marks:
    with_bars = f" and {percent(result.options.interval)} pointwise interval" * bool(
        table["ymin"].notna().any()
    )
    return keyed(table[~table["thin"]], "shape", f"Estimate{with_bars}", "o")


def _thin(result: HorizonResult, table: pd.DataFrame) -> Marks:
    return keyed(table[table["thin"]], "shape", f"Fewer than {result.options.min_at_risk} at risk", "D")


def _at_risk(result: HorizonResult) -> Marks:
    table = _of_observed(result, "").dropna(subset="n_at_risk")
    return Marks(table.assign(y=-np.inf, label=table["n_at_risk"].astype(int)))


class stat_horizon_error(CohortStat):
    """The horizon error of the plot's predictions. Facets and colours on state or model share one
    cohort; on other columns they split it.

    Parameters
    ----------
    source : frame, path, History or result of `horizon_error`
        The event histories. Without them the plot's data are estimates made elsewhere.
    mapping : aes
        The horizon as `x`, the probability as `y`, and `subject`, `state` and `model`.
    geom : str, optional
        Any geom. It gets the error as `y` and its pointwise interval as `ymin` and `ymax`.
    **kwargs
        The options of `horizon_error`, and the geom's aesthetics and parameters.

    Notes
    -----
    Computed variables for `after_stat`: the columns of the result's `summary`.
    """

    check = "horizon_error"
    parts = {
        "line": Part(lambda r: Marks(_at_horizons(r, "error")), "line", {"color": INK, "size": 0.5}),
        "points": Part(
            lambda r: _points(r, _at_horizons(r, "error")), "point", {"color": INK, "size": 2.4, "stroke": 0}
        ),
        "bars": Part(
            lambda r: _bars(r, _at_horizons(r, "error")),
            "linerange",
            {"color": INK, "size": 0.35, "show_legend": False},
        ),
        "band": Part(lambda r: _band(r, _at_horizons(r, "error", "global_")), "ribbon", {"alpha": 0.2}),
        "thin": Part(lambda r: _thin(r, _at_horizons(r, "error")), "point", _THIN_STYLE),
        "zero": cohort.ZERO_LINE,
        "directions": cohort.DIRECTIONS,
    }

    def axis_titles(self, result: HorizonResult) -> dict[str, str]:
        return {"x": horizon_title(result), "y": cohort.ERROR_TITLE}


class stat_horizon_curves(CohortStat):
    """The observed and mean predicted probabilities behind `stat_horizon_error`, with its arguments."""

    check = "horizon_error"
    parts = {
        "observed": Part(
            lambda r: keyed(_of_observed(r, "observed_"), "linetype", "Observed", "solid"),
            "line",
            {"color": INK, "size": 0.5},
        ),
        "predicted": Part(
            lambda r: keyed(_at_horizons(r, "predicted"), "linetype", "Mean predicted", "dashed"),
            "line",
            {"color": INK, "size": 0.5},
        ),
        "predicted_points": Part(
            lambda r: Marks(_at_horizons(r, "predicted")),
            "point",
            {"color": VERMILION, "shape": "^", "size": 1.2, "show_legend": False},
        ),
        "points": Part(
            lambda r: _points(r, _of_observed(r, "observed_")),
            "point",
            {"color": INK, "size": 2, "stroke": 0},
        ),
        "bars": Part(
            lambda r: _bars(r, _of_observed(r, "observed_")),
            "linerange",
            {"color": INK, "size": 0.35, "show_legend": False},
        ),
        "band": Part(
            lambda r: _band(r, _of_observed(r, "observed_global_")),
            "ribbon",
            {"alpha": 0.2, "fill": "#999999"},
        ),
        "thin": Part(lambda r: _thin(r, _of_observed(r, "observed_")), "point", _THIN_STYLE),
        "range": Part(
            lambda r: Marks(pd.concat(panel_rows(r, x=r.summary["horizon"].min(), y=y) for y in (0.0, 1.0))),
            "point",
            {"alpha": 0, "show_legend": False},
            follows_groups=False,
        ),
    }

    def axis_titles(self, result: HorizonResult) -> dict[str, str]:
        return {"x": horizon_title(result), "y": "Probability"}


class stat_at_risk(CohortStat):
    """The number at risk at each horizon, with the arguments of `stat_horizon_error`."""

    check = "horizon_error"
    parts = {
        "at_risk": Part(
            _at_risk, geom_edge_text, {"heading": "At risk", "stagger": True, "show_legend": False}
        )
    }


geom_horizon_error = stat_horizon_error.geom_of(
    ["band", "zero", "bars", "line", "points", "thin", "directions"],
    "The error at each horizon, with both intervals and a zero line.",
)
geom_horizon_curves = stat_horizon_curves.geom_of(
    ["range", "band", "bars", "predicted", "predicted_points", "observed", "points", "thin"],
    "Observed and mean predicted probability, from 0 to 1.",
)
geom_at_risk = stat_at_risk.geom_of(["at_risk"], "The numbers at risk, under each panel's data.")


def _figure_of(geom: Any) -> FigureRecipe:
    def build(result: HorizonResult, settings: FigureSettings, panels: Panels) -> ggplot:
        layers = [*geom(result, only=panels.only), *geom_at_risk(result, only=panels.only)]
        settings = (
            settings
            if geom is geom_horizon_error
            else settings.model_copy(update={"y_limits": None, "y_label": None})
        )
        return finish(
            layers,
            settings,
            panels,
            x=settings.x_label,
            y=settings.y_label,
            subtitle=cohort_subtitle(result),
            extra_height=0.25,
        )

    return FigureRecipe(build, by_strata("state"))


FIGURES = {"error": _figure_of(geom_horizon_error), "curves": _figure_of(geom_horizon_curves)}
