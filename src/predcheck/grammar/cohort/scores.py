"""Scores across horizons in the grammar."""

from collections.abc import Mapping
from typing import Unpack

import pandas as pd
from plotnine import aes, ggplot

from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.scores import SCORE, ScoresResult, scores
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.grammar.cohort import marks
from predcheck.grammar.cohort.keywords import CohortKeywords, CohortSource
from predcheck.grammar.cohort.stat import CELL_VARIABLES, CohortStat, reachable_rows
from predcheck.grammar.cohort.titles import cohort_subtitle, horizon_title
from predcheck.grammar.figures.assembly import Design, assemble_figure
from predcheck.grammar.figures.recipe import (
    PANEL_LAYOUT,
    X_AXIS,
    Y_AXIS,
    FigureRecipe,
    Panels,
)
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.size import PanelShape
from predcheck.grammar.figures.switches import FigureParts
from predcheck.grammar.layers.keywords import LayerData, Layers
from predcheck.grammar.layers.palette import INK
from predcheck.grammar.layers.parts import Marks, Part, with_entry

_SCORE_NAMES = {"brier": "Brier score", "ipa": "Scaled Brier", "auc": "AUC"}


def _one_row_a_score(result: ScoresResult) -> pd.DataFrame:
    """Give each row of the summary once for each score, which is then at `y` with its interval."""
    table = reachable_rows(result)
    pieces = []
    for column, name in _SCORE_NAMES.items():
        piece = table.assign(
            x=table[HORIZON.name],
            y=table[column],
            ymin=table[f"{column}_lower"],
            ymax=table[f"{column}_upper"],
        )
        pieces.append(piece.assign(**{SCORE.name: name}))
    return pd.concat(pieces).sort_index(kind="stable")


def _estimates(result: ScoresResult) -> Marks:
    return Marks(_one_row_a_score(result))


def _points(result: ScoresResult) -> Marks:
    entry = marks.estimate_entry(result.options.interval, "confidence", shape="o")
    return with_entry(_one_row_a_score(result), entry)


class stat_scores(CohortStat[ScoresResult]):
    """`scores` of the plot's predictions, one panel a `state` and `score`.

    Parameters
    ----------
    source, mapping, data, part
        As for `stat_horizon_error`.
    **keywords
        The options of `scores`, and the other keywords of `stat_horizon_error`.
    """

    check = staticmethod(scores)
    options_model = CohortOptions
    panel_keys = (STATE, SCORE)
    COMPUTED_VARIABLES = {
        **CELL_VARIABLES,
        "score": "the name of the score that is at `y`",
        "brier": "the Brier score",
        "ipa": "the scaled Brier score",
        "auc": "the area under the ROC curve",
    }
    parts = {
        "line": Part(_estimates, "line", marks.LINE_STYLE | marks.SIDE_BY_SIDE),
        "bars": Part(_estimates, "linerange", marks.BAR_STYLE | marks.SIDE_BY_SIDE),
        "points": Part(_points, "point", {"color": INK, "size": 1.1} | marks.SIDE_BY_SIDE),
    }

    def __init__(
        self,
        source: CohortSource = None,
        mapping: aes | None = None,
        data: LayerData = None,
        *,
        part: str | None = None,
        **keywords: Unpack[CohortKeywords],
    ) -> None:
        super().__init__(source, mapping, data, part=part, **keywords)

    def key_table(self, result: ScoresResult) -> pd.DataFrame:
        return _one_row_a_score(result)

    def axis_titles(self, result: ScoresResult) -> Mapping[str, str]:
        return {"x": horizon_title(result), "y": "Score"}


def geom_scores(
    source: CohortSource = None,
    mapping: aes | None = None,
    data: LayerData = None,
    **keywords: Unpack[CohortKeywords],
) -> Layers:
    """Brier score, scaled Brier score and AUC at each horizon.

    Parameters
    ----------
    source, mapping, data, **keywords
        As for `stat_scores`.
    """
    parts = ["bars", "line", "points"]
    return stat_scores.for_parts(parts, source, mapping, data, keywords)


_PARTS = FigureParts(stat_scores, ["bars", "line", "points"], has_subtitle=True)


def _panels(result: ScoresResult, settings: FigureSettings) -> Panels:
    return Panels.of(_one_row_a_score(result), [*result.subgroup_keys, STATE, SCORE], settings)


def _figure(result: ScoresResult, settings: FigureSettings, panels: Panels) -> ggplot:
    design = Design(
        subtitle=cohort_subtitle(result, settings, "Scores of the predicted"),
        shape=PanelShape(in_sets_of=len(_SCORE_NAMES)),
        n_legend_keys=1,
    )
    return assemble_figure(_PARTS, result, settings, panels, design)


FIGURES = {
    "scores": FigureRecipe(
        description="the figure of the scores",
        build=_figure,
        panels=_panels,
        parts=_PARTS,
        accepts=X_AXIS | Y_AXIS | PANEL_LAYOUT,
        not_of_outcome=frozenset({"y_label", "log_y"}),
    )
}
