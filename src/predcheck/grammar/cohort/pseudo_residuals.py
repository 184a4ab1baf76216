"""Pseudo-value residuals in the grammar."""

from collections.abc import Mapping
from typing import Unpack

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.cohort.pseudo_residuals import ResidualOptions, ResidualResult, pseudo_residuals
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.cohort import marks
from predcheck.grammar.cohort.keywords import CohortSource, SmoothKeywords
from predcheck.grammar.cohort.stat import CELL_VARIABLES, CohortStat, panels_by_state
from predcheck.grammar.cohort.titles import cohort_subtitle, quantity
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.recipe import (
    LINEAR_Y,
    PANEL_LAYOUT,
    X_AXIS,
    FigureRecipe,
    Panels,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import BAND, FigureParts
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.parts import Marks, Part, with_entry


class ResidualKeywords(SmoothKeywords, total=False):
    span: float
    covariate: str


def _segments(result: ResidualResult) -> pd.DataFrame:
    return marks.with_positions(marks.curve_segments(result, result.curves), x="x", y="error")


def _curve(result: ResidualResult) -> Marks:
    return marks.smooth_curve(_segments(result), result.options.span)


def _band(result: ResidualResult) -> Marks:
    return marks.smooth_band(_segments(result), result.options.interval)


def _group_bars(result: ResidualResult) -> Marks:
    return Marks(marks.with_positions(result.summary, x="x", y="error"))


def _group_points(result: ResidualResult) -> Marks:
    return with_entry(_group_bars(result).table, marks.legend_entry("groups", "Group mean", shape="o"))


class stat_pseudo_residuals(CohortStat[ResidualResult]):
    """`pseudo_residuals` of the plot's predictions against `covariate`, one panel a `state` and `horizon`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_horizon_error`.
    **keywords
        The options of `pseudo_residuals`, and the other keywords of `stat_horizon_error`.
    """

    check = staticmethod(pseudo_residuals)
    options_model = ResidualOptions
    panel_keys = (STATE, HORIZON)
    COMPUTED_VARIABLES = {
        **CELL_VARIABLES,
        "error": "the smooth estimate of observed minus predicted probability, at a value of the covariate",
        "lower": "the lower end of its pointwise band",
        "upper": "the upper end of its pointwise band",
    }
    parts = {
        "curve": Part(_curve, "line", marks.LINE_STYLE),
        "band": Part(_band, "ribbon", marks.BAND_STYLE),
        "bars": Part(_group_bars, "linerange", marks.GROUP_BAR_STYLE | marks.SIDE_BY_SIDE),
        "groups": Part(_group_points, "point", marks.GROUP_STYLE | marks.SIDE_BY_SIDE),
        "zero": marks.ZERO_LINE,
        "directions": marks.DIRECTIONS,
    }

    def __init__(
        self,
        source: CohortSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[ResidualKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: ResidualResult) -> Mapping[str, str]:
        return {"x": result.options.covariate, "y": f"Observed − predicted {quantity(result)}"}


def geom_pseudo_residuals(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[ResidualKeywords],
) -> Layers:
    """The error along a covariate, smoothed and in groups.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_pseudo_residuals`.
    """
    parts = ["band", "zero", "bars", "curve", "groups", "directions"]
    return stat_pseudo_residuals.for_parts(parts, source, mapping, data, keywords)


_PARTS = FigureParts(
    stat_pseudo_residuals, [BAND, "zero", "bars", "curve", "groups", "directions"], has_subtitle=True
)


def _figure(result: ResidualResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(
        x_title=settings.x_title(result.options.covariate),
        subtitle=cohort_subtitle(result, settings, "Error in the predicted"),
        shape=PanelShape(in_sets_of=panels.n_levels(STATE)),
        units={HORIZON: result.options.time_unit},
    )
    return assemble_figure(_PARTS, result, settings, panels, design)


FIGURES = {
    "residuals": FigureRecipe(
        description="the figure of the residuals",
        build=_figure,
        panels=panels_by_state(HORIZON),
        parts=_PARTS,
        accepts=X_AXIS | LINEAR_Y | PANEL_LAYOUT,
        not_of_outcome=frozenset({"y_label"}),
    )
}
