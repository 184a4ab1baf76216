"""The horizon error in the grammar."""

from collections.abc import Mapping
from typing import Literal, Unpack

import numpy as np
import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.cohort.horizon_error.check import HorizonOptions, HorizonResult, horizon_error
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.cohort import marks
from predcheck.grammar.cohort.keywords import CohortSource, ErrorKeywords
from predcheck.grammar.cohort.stat import ERROR_VARIABLES, CohortStat
from predcheck.grammar.cohort.titles import cohort_subtitle, horizon_title
from predcheck.grammar.figures.assembly import assemble_figure
from predcheck.grammar.figures.recipe import FigureRecipe, Panels, panels_by_strata
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.edge_text import geom_edge_text
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import BLUE, INK, LIGHT_GREY, VERMILION
from predcheck.grammar.layers.parts import Marks, Part, with_legend_entry
from predcheck.words import percent

_THIN_STYLE = {"color": INK, "fill": "white", "size": 1.8, "stroke": 0.5}
_AROUND_A_SINGLE_HORIZON = (0.99, 1.01)
_AT_RISK_INCHES = 0.25


class HorizonKeywords(ErrorKeywords, total=False):
    findings: Literal["clear", "all"]


def _at_horizons(result: HorizonResult, column: str, interval_prefix: str = "") -> pd.DataFrame:
    """Put a column of the summary at `y`, with the interval whose two columns have this prefix."""
    table = result.summary[result.summary[column].notna()]
    return table.assign(
        x=table[HORIZON.name],
        y=table[column],
        ymin=table[f"{interval_prefix}lower"],
        ymax=table[f"{interval_prefix}upper"],
    )


def _observed_once(result: HorizonResult, interval_prefix: str = "observed_") -> pd.DataFrame:
    """Give the observed probabilities, which models share unless their estimates were made elsewhere."""
    table = _at_horizons(result, "observed", interval_prefix)
    if result.model_key is None or not result.n_subjects:
        return table
    models = table[result.model_key.name]
    first_model: pd.DataFrame = table[models == models.iloc[0]]
    return first_model.drop(columns=result.model_key.name)


def _band(result: HorizonResult, table: pd.DataFrame) -> Marks:
    table = table.dropna(subset="ymin")
    if table["x"].nunique() == 1:  # A ribbon needs two ends.
        table = pd.concat([table.assign(x=table["x"] * factor) for factor in _AROUND_A_SINGLE_HORIZON])
    return with_legend_entry(table, f"{percent(result.options.interval)} simultaneous band", fill=BLUE)


def _points(result: HorizonResult, table: pd.DataFrame) -> Marks:
    """Give the estimates that rest on enough subjects at risk."""
    entry = "Estimate"
    if table["ymin"].notna().any():
        entry += f" and {percent(result.options.interval)} pointwise interval"
    return with_legend_entry(table[~table["thin"]], entry, shape="o")


def _thin_points(result: HorizonResult, table: pd.DataFrame) -> Marks:
    entry = f"Fewer than {result.options.min_at_risk} at risk"
    return with_legend_entry(table[table["thin"]], entry, shape="D")


def _error_line(result: HorizonResult) -> Marks:
    return Marks(_at_horizons(result, "error"))


def _error_points(result: HorizonResult) -> Marks:
    return _points(result, _at_horizons(result, "error"))


def _error_thin_points(result: HorizonResult) -> Marks:
    return _thin_points(result, _at_horizons(result, "error"))


def _error_bars(result: HorizonResult) -> Marks:
    return Marks(_at_horizons(result, "error").dropna(subset="ymin"))


def _error_band(result: HorizonResult) -> Marks:
    return _band(result, _at_horizons(result, "error", "global_"))


def _observed_line(result: HorizonResult) -> Marks:
    return with_legend_entry(_observed_once(result), "Observed", linetype="solid")


def _observed_points(result: HorizonResult) -> Marks:
    return _points(result, _observed_once(result))


def _observed_thin_points(result: HorizonResult) -> Marks:
    return _thin_points(result, _observed_once(result))


def _observed_bars(result: HorizonResult) -> Marks:
    return Marks(_observed_once(result).dropna(subset="ymin"))


def _observed_band(result: HorizonResult) -> Marks:
    return _band(result, _observed_once(result, "observed_global_"))


def _predicted_line(result: HorizonResult) -> Marks:
    return with_legend_entry(_at_horizons(result, "predicted"), "Mean predicted", linetype="dashed")


def _predicted_points(result: HorizonResult) -> Marks:
    return Marks(_at_horizons(result, "predicted"))


def _whole_range(result: HorizonResult) -> Marks:
    """Give points at 0 and 1, which are not seen but make the y axis cover every probability."""
    panels = marks.panel_rows(result).assign(x=result.summary[HORIZON.name].min())
    return Marks(pd.concat([panels.assign(y=0.0), panels.assign(y=1.0)]))


def _at_risk(result: HorizonResult) -> Marks:
    table = _observed_once(result).dropna(subset="n_at_risk")
    return Marks(table.assign(y=-np.inf, label=table["n_at_risk"].astype(int)))


class _HorizonStat(CohortStat[HorizonResult]):
    """What the three stats of `horizon_error` share."""

    check = staticmethod(horizon_error)
    options_model = HorizonOptions
    INPUT_AES = {
        **CohortStat.INPUT_AES,
        "observed": "the observed probability, in estimates made elsewhere; `y` does as well",
        "predicted": "the mean predicted probability, in estimates made elsewhere",
    }
    COMPUTED_VARIABLES = ERROR_VARIABLES

    def __init__(
        self,
        source: CohortSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[HorizonKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)


class stat_horizon_error(_HorizonStat):
    """The horizon error of the plot's predictions.

    Facets and colours on the state or the model share one cohort. On any other column they split it.

    Parameters
    ----------
    source : frame, path, History or result of `horizon_error`
        The event histories, or a finished check to draw. It may also be given as `history`. Without it, the
        plot's data are estimates made elsewhere.
    mapping : aes, optional
        The input's columns, any groups, and anything that follows a computed variable.
    data : frame or function, optional
        The predictions, if they are not the plot's data.
    part : str, optional
        What to draw. By default it is the first of the parts below.
    geom : str, optional
        Any geom. It gets the error as `y` and its pointwise interval as `ymin` and `ymax`.
    only : frame, optional
        The strata and states to draw, one a row. The check still covers the others.
    **keywords
        The options of `horizon_error`, and the geom's aesthetics and parameters.
    """

    parts = {
        "line": Part(_error_line, "line", marks.LINE_STYLE),
        "points": Part(_error_points, "point", {"color": INK, "size": 2.4, "stroke": 0}),
        "bars": Part(_error_bars, "linerange", marks.BAR_STYLE),
        "band": Part(_error_band, "ribbon", marks.BAND_STYLE),
        "thin": Part(_error_thin_points, "point", _THIN_STYLE),
        "zero": marks.ZERO_LINE,
        "directions": marks.DIRECTIONS,
    }

    def axis_titles(self, result: HorizonResult) -> Mapping[str, str]:
        return {"x": horizon_title(result), "y": "Observed − mean predicted probability"}


class stat_horizon_curves(_HorizonStat):
    """The observed and mean predicted probabilities behind `stat_horizon_error`.

    Parameters
    ----------
    source, mapping, data, part, **keywords
        As for `stat_horizon_error`.
    """

    parts = {
        "observed": Part(_observed_line, "line", marks.LINE_STYLE),
        "predicted": Part(_predicted_line, "line", marks.LINE_STYLE),
        "predicted_points": Part(
            _predicted_points, "point", {"color": VERMILION, "shape": "^", "size": 1.2, "show_legend": False}
        ),
        "points": Part(_observed_points, "point", {"color": INK, "size": 2, "stroke": 0}),
        "bars": Part(_observed_bars, "linerange", marks.BAR_STYLE),
        "band": Part(_observed_band, "ribbon", {**marks.BAND_STYLE, "fill": LIGHT_GREY}),
        "thin": Part(_observed_thin_points, "point", _THIN_STYLE),
        "range": Part(_whole_range, "point", {"alpha": 0, "show_legend": False}, follows_groups=False),
    }

    def axis_titles(self, result: HorizonResult) -> Mapping[str, str]:
        return {"x": horizon_title(result), "y": "Probability"}


class stat_at_risk(_HorizonStat):
    """The number at risk at each horizon.

    Parameters
    ----------
    source, mapping, data, part, **keywords
        As for `stat_horizon_error`.
    """

    parts = {
        "at_risk": Part(
            _at_risk, geom_edge_text, {"heading": "At risk", "stagger": True, "show_legend": False}
        )
    }


def geom_horizon_error(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[HorizonKeywords],
) -> Layers:
    """The error at each horizon, with both intervals and a zero line.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_horizon_error`.
    """
    parts = ["band", "zero", "bars", "line", "points", "thin", "directions"]
    return stat_horizon_error.for_parts(parts, source, mapping, data, keywords)


def geom_horizon_curves(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[HorizonKeywords],
) -> Layers:
    """Observed and mean predicted probability, from 0 to 1.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_horizon_curves`.
    """
    parts = ["range", "band", "bars", "predicted", "predicted_points", "observed", "points", "thin"]
    return stat_horizon_curves.for_parts(parts, source, mapping, data, keywords)


def geom_at_risk(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[HorizonKeywords],
) -> Layers:
    """The numbers at risk, under each panel's data.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_horizon_error`.
    """
    return stat_at_risk.for_parts(["at_risk"], source, mapping, data, keywords)


def _with_numbers_at_risk(
    layers: Layers, result: HorizonResult, settings: FigureSettings, panels: Panels
) -> ggplot:
    return assemble_figure(
        [*layers, *geom_at_risk(result, only=panels.page_levels)],
        settings,
        panels,
        x_title=settings.x_label,
        y_title=settings.y_label,
        subtitle=cohort_subtitle(result),
        extra_height=_AT_RISK_INCHES,
    )


def _error_figure(result: HorizonResult, settings: FigureSettings, panels: Panels) -> ggplot:
    layers = geom_horizon_error(result, only=panels.page_levels)
    return _with_numbers_at_risk(layers, result, settings, panels)


def _curves_figure(result: HorizonResult, settings: FigureSettings, panels: Panels) -> ggplot:
    layers = geom_horizon_curves(result, only=panels.page_levels)
    # A report gives both figures the same settings, whose y axis is that of the error.
    settings = settings.model_copy(update={"y_limits": None, "y_label": None})
    return _with_numbers_at_risk(layers, result, settings, panels)


FIGURES = {
    "error": FigureRecipe(_error_figure, panels_by_strata(STATE)),
    "curves": FigureRecipe(_curves_figure, panels_by_strata(STATE)),
}
