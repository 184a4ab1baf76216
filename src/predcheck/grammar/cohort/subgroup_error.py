"""The forest plot of the error by subgroup."""

import textwrap
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd
from plotnine import aes, element_blank, element_text, ggplot, theme

from predcheck.checks.cohort.subgroup_error import (
    LEVEL,
    VARIABLE,
    SubgroupOptions,
    SubgroupResult,
    subgroup_error,
)
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.cohort import marks
from predcheck.grammar.cohort.keywords import CohortSource, ErrorKeywords
from predcheck.grammar.cohort.stat import ERROR_VARIABLES, CohortStat, panels_by_state
from predcheck.grammar.cohort.titles import cohort_subtitle
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.recipe import (
    LINEAR_X,
    FigureRecipe,
    Panels,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import FigureParts
from predcheck.grammar.layers.definition import ScaleArguments
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import INK
from predcheck.grammar.layers.parts import Marks, Part, with_entry
from predcheck.keywords import NamesLike

# On the y axis, where rows are 1 apart.
_GAP_BETWEEN_VARIABLES = 0.5
_ROOM_FOR_MODELS = 0.6
_ROOM_AT_EACH_END = 0.6

_LONGEST_LABEL_LINE = 36
_INCHES_PER_ROW = 0.2
_LABELS_INCHES = 0.9
_LEAST_PANEL_INCHES = 0.9


class SubgroupKeywords(ErrorKeywords, total=False):
    subgroups: NamesLike


def _rows(result: SubgroupResult) -> pd.DataFrame:
    """Give each subgroup's place on the y axis as `row`: from the top down, one variable after another."""
    subgroup_columns = [VARIABLE.name, LEVEL.name]
    rows = result.summary[[*subgroup_columns, "n"]].drop_duplicates(subgroup_columns)
    variable_numbers, _ = pd.factorize(rows[VARIABLE.name])
    order = np.argsort(variable_numbers, kind="stable")
    depths = np.arange(len(rows)) + _GAP_BETWEEN_VARIABLES * variable_numbers[order]
    return rows.iloc[order].assign(row=-depths)


def _estimates(result: SubgroupResult) -> pd.DataFrame:
    """Give each error at `x`, in its subgroup's row. Several models lie one under another around it."""
    table = result.summary.merge(_rows(result).drop(columns="n"))
    y = table["row"]
    if result.model_key is not None:
        model_numbers, models = pd.factorize(table[result.model_key.name])
        middle = (len(models) - 1) / 2
        y = y - _ROOM_FOR_MODELS * (model_numbers - middle) / len(models)
    return table.assign(x=table["error"], y=y, yend=y)


def _points(result: SubgroupResult) -> Marks:
    return with_entry(
        _estimates(result), marks.estimate_entry(result.options.interval, "pointwise", shape="s")
    )


def _bars(result: SubgroupResult) -> Marks:
    table = _estimates(result)
    return Marks(table.assign(x=table["lower"], xend=table["upper"]))


def _zero_line(result: SubgroupResult) -> Marks:
    return Marks(marks.panel_rows(result).assign(x=0.0, xend=0.0, y=-np.inf, yend=np.inf))


def _row_scale(result: SubgroupResult, settings: FigureSettings) -> dict[str, Any]:
    """Give the arguments of a y scale that names the subgroups."""
    rows = _rows(result)
    labels = []
    for variable, level, n_subjects in rows[[VARIABLE.name, LEVEL.name, "n"]].itertuples(index=False):
        text = settings.subgroup(variable, level)
        if not result.subgroup_keys:  # Strata share the axis, but differ in size.
            text += f" (n={n_subjects:,})"
        # Tick labels are made late, after the theme, so a dollar sign must be escaped here.
        labels.append(textwrap.fill(text, _LONGEST_LABEL_LINE).replace("$", r"\$"))
    return {"breaks": list(rows["row"]), "labels": labels, "expand": (0, _ROOM_AT_EACH_END)}


class stat_subgroup_error(CohortStat[SubgroupResult]):
    """`subgroup_error` of the plot's predictions, one row a subgroup and one panel a `state` and `horizon`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_horizon_error`.
    **keywords
        The options of `subgroup_error`, and the other keywords of `stat_horizon_error`.
    """

    check = staticmethod(subgroup_error)
    options_model = SubgroupOptions
    panel_keys = (STATE, HORIZON)
    DODGE_AXIS = "y"
    COMPUTED_VARIABLES = {
        "variable": "the column that defines the subgroup",
        "level": "its level in the subgroup",
        "n": "the number of subjects in the subgroup",
        **ERROR_VARIABLES,
    }
    parts = {
        "points": Part(_points, "point", {"color": INK, "size": 1.4}),
        "bars": Part(_bars, "segment", {"color": INK, "size": 0.4, "show_legend": False}),
        "zero": Part(_zero_line, "segment", marks.REFERENCE_STYLE, follows_groups=False),
    }

    def __init__(
        self,
        source: CohortSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[SubgroupKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def axis_titles(self, result: SubgroupResult) -> Mapping[str, str]:
        return {"x": "Observed − mean predicted (negative is overprediction)", "y": ""}

    def default_scales(self, result: SubgroupResult) -> Mapping[str, ScaleArguments]:
        return {"y": _row_scale(result, FigureSettings())}


def geom_subgroup_error(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[SubgroupKeywords],
) -> Layers:
    """A forest plot of the error in each subgroup.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_subgroup_error`.
    """
    parts = ["zero", "bars", "points"]
    return stat_subgroup_error.for_parts(parts, source, mapping, data, keywords)


_PARTS = FigureParts(stat_subgroup_error, ["zero", "bars", "points"], has_subtitle=True)


def _figure(result: SubgroupResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(
        subtitle=cohort_subtitle(result, settings, "Error in the predicted"),
        scale_arguments={"y": _row_scale(result, settings)},
        shape=PanelShape(
            least_width=_LEAST_PANEL_INCHES,
            in_sets_of=panels.n_levels(STATE),
            least_height=_INCHES_PER_ROW * len(_rows(result)),
            side_labels=_LABELS_INCHES,
        ),
        units={HORIZON: result.options.time_unit},
        n_legend_keys=1,
    )
    figure = assemble_figure(_PARTS, result, settings, panels, design)
    return figure + theme(axis_ticks_major_y=element_blank(), axis_text_y=element_text(margin={"r": 4}))


FIGURES = {
    "forest": FigureRecipe(
        description="the forest plot",
        build=_figure,
        panels=panels_by_state(HORIZON),
        parts=_PARTS,
        accepts=LINEAR_X | {"y_label", "free_x", "grid"},
        not_of_outcome=LINEAR_X | {"y_label"},
    )
}
