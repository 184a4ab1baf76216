"""Scores across horizons in the grammar."""

import pandas as pd
from plotnine import ggplot

from predcheck.checks.cohort.scores import ScoresResult
from predcheck.grammar.cohort.shared import CohortStat, cohort_subtitle, horizon_title
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, finish
from predcheck.grammar.figures.settings import FigureSettings
from predcheck.grammar.figures.theme import INK
from predcheck.grammar.layers.parts import Marks, Part, keyed
from predcheck.words import percent

SCORE_NAMES = {"brier": "Brier score", "ipa": "Scaled Brier", "auc": "AUC"}


def _long(result: ScoresResult) -> pd.DataFrame:
    table = result.summary
    parts = [
        table.assign(
            score=title,
            x=table["horizon"],
            y=table[name],
            ymin=table[f"{name}_lower"],
            ymax=table[f"{name}_upper"],
        )
        for name, title in SCORE_NAMES.items()
    ]
    return pd.concat(parts).sort_index(kind="stable")


class stat_scores(CohortStat):
    """`scores` of the plot's predictions, one panel a `state` and `score`.

    Arguments are as for `stat_horizon_error`.
    """

    check = "scores"
    panel_keys = ("state", "score")
    parts = {
        "line": Part(lambda r: Marks(_long(r)), "line", {"color": INK, "size": 0.5}),
        "bars": Part(
            lambda r: Marks(_long(r)), "linerange", {"color": INK, "size": 0.35, "show_legend": False}
        ),
        "points": Part(
            lambda r: keyed(
                _long(r), "shape", f"Estimate and {percent(r.options.interval)} confidence interval", "o"
            ),
            "point",
            {"color": INK, "size": 1.4},
        ),
    }

    def key_table(self, result: ScoresResult) -> pd.DataFrame:
        return _long(result)

    def axis_titles(self, result: ScoresResult) -> dict[str, str]:
        return {"x": horizon_title(result), "y": "Score"}


geom_scores = stat_scores.geom_of(
    ["bars", "line", "points"], "Brier score, scaled Brier score and AUC at each horizon."
)


def _figure(result: ScoresResult, settings: FigureSettings, panels: Panels) -> ggplot:
    layers = geom_scores(result, only=panels.only)
    return finish(
        layers,
        settings,
        panels,
        x=settings.x_label,
        subtitle=cohort_subtitle(result),
        columns=3,
    )


FIGURES = {
    "scores": FigureRecipe(
        _figure, lambda r, settings: Panels.of(_long(r), [*r.strata, "state", "score"], settings)
    )
}
