"""The horizon error in the grammar."""

from collections.abc import Mapping
from typing import Literal, Unpack

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.cohort.horizon_error.check import HorizonOptions, HorizonResult, horizon_error
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.cohort import marks
from predcheck.grammar.cohort.keywords import CohortSource, ErrorKeywords
from predcheck.grammar.cohort.stat import ERROR_VARIABLES, CohortStat, panels_by_state
from predcheck.grammar.cohort.titles import cohort_subtitle, horizon_title, quantity
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.recipe import (
    LINEAR_Y,
    PANEL_LAYOUT,
    X_AXIS,
    Y_AXIS,
    FigureRecipe,
    Panels,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import BAND, RANGE, FigureParts
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.margins.risk_rows import at_risk_marks
from predcheck.grammar.layers.margins.risk_table import geom_risk_table
from predcheck.grammar.layers.palette import BLUE, INK, LIGHT_GREY, VERMILION
from predcheck.grammar.layers.parts import Entry, Marks, Part, with_entry
from predcheck.words import capital, percent

_POINT_STYLE = {"color": INK, "size": 2, "stroke": 0}
_THIN_STYLE = {"color": INK, "fill": "white", "size": 1.8, "stroke": 0.5}
_AROUND_A_SINGLE_HORIZON = (0.99, 1.01)
_LEAST_PANEL_INCHES = 1.45
_DIRECTIONS_INCHES = 0.15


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
    wording = f"{percent(result.options.interval)} simultaneous band"
    return with_entry(table, marks.legend_entry("band", wording, fill=BLUE))


def _points(result: HorizonResult, table: pd.DataFrame) -> Marks:
    """Give the estimates that rest on enough subjects at risk."""
    entry = marks.legend_entry("points", "Estimate", shape="o")
    if table["ymin"].notna().any():
        entry = marks.estimate_entry(result.options.interval, "pointwise", shape="o")
    return with_entry(table[~table["thin"]], entry)


def _thin_points(result: HorizonResult, table: pd.DataFrame) -> Marks:
    wording = f"Fewer than {result.options.min_at_risk} at risk"
    return with_entry(table[table["thin"]], marks.legend_entry("thin", wording, shape="D"))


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
    return with_entry(_observed_once(result), marks.legend_entry("observed", "Observed", linetype="solid"))


def _observed_points(result: HorizonResult) -> Marks:
    return _points(result, _observed_once(result))


def _observed_thin_points(result: HorizonResult) -> Marks:
    return _thin_points(result, _observed_once(result))


def _observed_bars(result: HorizonResult) -> Marks:
    return Marks(_observed_once(result).dropna(subset="ymin"))


def _observed_band(result: HorizonResult) -> Marks:
    return _band(result, _observed_once(result, "observed_global_"))


def _predicted_line(result: HorizonResult) -> Marks:
    entry = marks.legend_entry("predicted", "Mean predicted", linetype="dashed")
    return with_entry(_at_horizons(result, "predicted"), entry)


def _predicted_points(result: HorizonResult) -> Marks:
    """They are of the same entry as their line, so the two share a key and are restyled together."""
    return with_entry(_at_horizons(result, "predicted"), Entry("predicted", "Mean predicted"))


def _whole_range(result: HorizonResult) -> Marks:
    """Give points at 0 and 1, which are not seen but make the y axis cover every probability."""
    panels = marks.panel_rows(result).assign(x=result.summary[HORIZON.name].min())
    return Marks(pd.concat([panels.assign(y=0.0), panels.assign(y=1.0)]))


def _at_risk(result: HorizonResult) -> Marks:
    table = _observed_once(result).dropna(subset="n_at_risk")
    keys = [key for key in result.keys_of(table) if key != HORIZON]
    return at_risk_marks(table, keys, time=HORIZON.name, number="n_at_risk", is_curve=False)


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
        "line": Part(_error_line, "line", marks.LINE_STYLE | marks.SIDE_BY_SIDE),
        "points": Part(_error_points, "point", _POINT_STYLE | marks.SIDE_BY_SIDE),
        "bars": Part(_error_bars, "linerange", marks.BAR_STYLE | marks.SIDE_BY_SIDE),
        "band": Part(_error_band, "ribbon", marks.BAND_STYLE),
        "thin": Part(_error_thin_points, "point", _THIN_STYLE | marks.SIDE_BY_SIDE),
        "zero": marks.ZERO_LINE,
        "directions": marks.DIRECTIONS,
    }

    def axis_titles(self, result: HorizonResult) -> Mapping[str, str]:
        return {"x": horizon_title(result), "y": f"Observed − mean predicted {quantity(result)}"}


class stat_horizon_curves(_HorizonStat):
    """The observed and mean predicted probabilities behind `stat_horizon_error`.

    Parameters
    ----------
    source, mapping, data, part, **keywords
        As for `stat_horizon_error`.
    """

    parts = {
        "observed": Part(_observed_line, "line", marks.LINE_STYLE),
        "predicted": Part(_predicted_line, "line", {**marks.LINE_STYLE, "color": VERMILION}),
        "predicted_points": Part(_predicted_points, "point", {"color": VERMILION, "shape": "^", "size": 1.2}),
        "points": Part(_observed_points, "point", _POINT_STYLE),
        "bars": Part(_observed_bars, "linerange", marks.BAR_STYLE),
        "band": Part(_observed_band, "ribbon", {**marks.BAND_STYLE, "fill": LIGHT_GREY}),
        "thin": Part(_observed_thin_points, "point", _THIN_STYLE),
        "range": Part(_whole_range, "point", {"alpha": 0, "show_legend": False}, follows_groups=False),
    }

    def axis_titles(self, result: HorizonResult) -> Mapping[str, str]:
        return {"x": horizon_title(result), "y": capital(quantity(result))}


class stat_at_risk(_HorizonStat):
    """The number at risk at each horizon.

    Parameters
    ----------
    source, mapping, data, part, **keywords
        As for `stat_horizon_error`.
    """

    parts = {"at_risk": Part(_at_risk, geom_risk_table, {"show_legend": False})}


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
    """The numbers at risk, in a table under the axis.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_horizon_error`.
    """
    return stat_at_risk.for_parts(["at_risk"], source, mapping, data, keywords)


_ERROR_PARTS = FigureParts(
    stat_horizon_error,
    [BAND, "zero", "bars", "line", "points", "thin", "directions", "at_risk"],
    has_subtitle=True,
    other_stats={"at_risk": stat_at_risk},
)
_CURVES_PARTS = FigureParts(
    stat_horizon_curves,
    [RANGE, BAND, "bars", "predicted", "predicted_points", "observed", "points", "thin", "at_risk"],
    has_subtitle=True,
    other_stats={"at_risk": stat_at_risk},
)


def _lines_at_risk(result: HorizonResult, settings: FigureSettings, panels: Panels) -> int:
    """Count the lines of the table of numbers at risk: a heading, and a row for each stratum."""
    if "at_risk" in settings.hide or result.summary["n_at_risk"].isna().all():
        return 0
    return 1 + panels.n_levels(*result.subgroup_keys)


def _error_figure(result: HorizonResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(
        subtitle=cohort_subtitle(result, settings, "Error in the predicted"),
        shape=PanelShape(
            least_width=_LEAST_PANEL_INCHES, in_sets_of=panels.n_levels(STATE), margins=_DIRECTIONS_INCHES
        ),
        n_legend_keys=2,
        n_lines_under_axis=_lines_at_risk(result, settings, panels),
    )
    return assemble_figure(_ERROR_PARTS, result, settings, panels, design)


def _curves_figure(result: HorizonResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(
        subtitle=cohort_subtitle(result, settings, "Observed and predicted"),
        shape=PanelShape(least_width=_LEAST_PANEL_INCHES, in_sets_of=panels.n_levels(STATE)),
        n_legend_keys=4,
        n_lines_under_axis=_lines_at_risk(result, settings, panels),
    )
    return assemble_figure(_CURVES_PARTS, result, settings, panels, design)


# In a report, the name and the logarithm of y are the probability's, and its limits are the error's.
FIGURES = {
    "error": FigureRecipe(
        description="the figure of the error",
        build=_error_figure,
        panels=panels_by_state(),
        parts=_ERROR_PARTS,
        accepts=X_AXIS | LINEAR_Y | PANEL_LAYOUT,
        not_of_outcome=frozenset({"y_label"}),
    ),
    "curves": FigureRecipe(
        description="the figure of the curves",
        build=_curves_figure,
        panels=panels_by_state(),
        parts=_CURVES_PARTS,
        accepts=X_AXIS | Y_AXIS | PANEL_LAYOUT,
        not_of_outcome=frozenset({"y_limits", "y_breaks"}),
    ),
}
