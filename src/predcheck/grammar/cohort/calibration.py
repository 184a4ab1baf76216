"""Calibration curves in the grammar."""

from collections.abc import Mapping
from typing import Unpack

import pandas as pd
from mizani.breaks import breaks_extended
from plotnine import aes, ggplot

from predcheck.checks.cohort.calibration import CalibrationResult, SmoothOptions, calibration
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.cohort import marks
from predcheck.grammar.cohort.keywords import CohortSource, SmoothKeywords
from predcheck.grammar.cohort.stat import CELL_VARIABLES, CohortStat
from predcheck.grammar.cohort.titles import cohort_subtitle
from predcheck.grammar.figures.assembly import assemble_figure
from predcheck.grammar.figures.recipe import FigureRecipe, Panels, panels_by_strata
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.layers.definition import ScaleArguments
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import GREY
from predcheck.grammar.layers.parts import Marks, Part, with_legend_entry

# The spikes that show the distribution of predictions stand below 0. These are shares of the y axis.
_SPIKE_FOOT = -0.14
_SHORTEST_SPIKE = 0.008
_SPIKE_RANGE = 0.11

_ABOUT_N_TICKS = 4
_SHORTEST_AXIS = 1e-6


class CalibrationKeywords(SmoothKeywords, total=False):
    span: float | None


def _segments(result: CalibrationResult) -> pd.DataFrame:
    return marks.with_positions(marks.curve_segments(result, result.curves), x="predicted", y="observed")


def _curve(result: CalibrationResult) -> Marks:
    return marks.smooth_curve(_segments(result), result.options.span)


def _band(result: CalibrationResult) -> Marks:
    return marks.smooth_band(_segments(result), result.options.interval)


def _group_bars(result: CalibrationResult) -> Marks:
    return Marks(marks.with_positions(result.groups, x="predicted", y="observed"))


def _group_points(result: CalibrationResult) -> Marks:
    return with_legend_entry(_group_bars(result).table, "Risk group", shape="o")


def _panel_columns(result: CalibrationResult) -> list[str]:
    return [key.name for key in (*result.subgroup_keys, HORIZON, STATE)]


def _axis_ends(result: CalibrationResult) -> pd.DataFrame:
    """Give each panel's `x_end` and `y_end`: how far its marks go on each axis, over all models."""
    # The distribution counts too, since a few distinct predictions may leave no curve.
    drawn = pd.concat([result.curves, result.distribution], ignore_index=True)
    drawn = drawn.assign(x_end=drawn["predicted"], y_end=drawn[["predicted", "upper"]].max(axis=1))
    return drawn.groupby(_panel_columns(result), observed=True)[["x_end", "y_end"]].max().reset_index()


def _identity(result: CalibrationResult) -> Marks:
    panels = result.summary[_panel_columns(result)].drop_duplicates().merge(_axis_ends(result))
    starts = panels.assign(x=0.0, y=0.0)
    ends = panels.assign(x=panels["x_end"], y=panels["x_end"])
    return with_legend_entry(pd.concat([starts, ends]), "Perfect calibration", linetype="dashed")


def _spikes(result: CalibrationResult) -> Marks:
    """Give a spike at each prediction, whose height shows how many subjects have it."""
    table = result.distribution.merge(_axis_ends(result))
    cell_columns = [*result.strata, HORIZON.name, STATE.name]
    largest_count = table.groupby(cell_columns, observed=True)["n"].transform("max")
    foot = _SPIKE_FOOT * table["y_end"]
    height = table["y_end"] * (_SHORTEST_SPIKE + _SPIKE_RANGE * table["n"] / largest_count)
    return Marks(table.assign(x=table["predicted"], ymin=foot, ymax=foot + height))


def _probability_ticks(limits: tuple[float, float]) -> list[float]:
    """Give round probabilities only, although the spikes take the axis below 0."""
    round_values = breaks_extended(_ABOUT_N_TICKS)((0, max(limits[1], _SHORTEST_AXIS)))
    return [value for value in round_values if 0 <= value <= 1]


class stat_calibration(CohortStat[CalibrationResult]):
    """`calibration` of the plot's predictions, one panel a `state` and `horizon`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_horizon_error`.
    **keywords
        The options of `calibration`, and the other keywords of `stat_horizon_error`.
    """

    check = staticmethod(calibration)
    options_model = SmoothOptions
    panel_keys = (STATE, HORIZON)
    COMPUTED_VARIABLES = {
        **CELL_VARIABLES,
        "predicted": "a predicted probability",
        "observed": "the smooth estimate of the observed probability there",
        "lower": "the lower end of its pointwise band",
        "upper": "the upper end of its pointwise band",
    }
    parts = {
        "curve": Part(_curve, "line", marks.LINE_STYLE),
        "band": Part(_band, "ribbon", marks.BAND_STYLE),
        "bars": Part(_group_bars, "linerange", marks.GROUP_BAR_STYLE),
        "groups": Part(_group_points, "point", marks.GROUP_STYLE),
        "identity": Part(_identity, "line", marks.REFERENCE_STYLE, follows_groups=False),
        "distribution": Part(_spikes, "linerange", {"color": GREY, "size": 0.6, "show_legend": False}),
    }

    def __init__(
        self,
        source: CohortSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[CalibrationKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: CalibrationResult) -> Mapping[str, str]:
        return {"x": "Predicted probability", "y": "Observed probability"}

    def default_scales(self, result: CalibrationResult) -> Mapping[str, ScaleArguments]:
        return {"x": {"breaks": _probability_ticks}, "y": {"breaks": _probability_ticks}}


def geom_calibration(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[CalibrationKeywords],
) -> Layers:
    """The smooth curve, risk groups and distribution of predictions.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_calibration`.
    """
    parts = ["band", "identity", "distribution", "bars", "curve", "groups"]
    return stat_calibration.for_parts(parts, source, mapping, data, keywords)


def _figure(result: CalibrationResult, settings: FigureSettings, panels: Panels) -> ggplot:
    return assemble_figure(
        geom_calibration(result, only=panels.page_levels),
        settings,
        panels,
        subtitle=cohort_subtitle(result),
        free_axes={"x", "y"},
    )


FIGURES = {"curves": FigureRecipe(_figure, panels_by_strata(HORIZON, STATE))}
