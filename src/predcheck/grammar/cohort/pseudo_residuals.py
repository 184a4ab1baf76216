"""Pseudo-value residuals in the grammar."""

from plotnine import ggplot

from predcheck.checks.cohort.pseudo_residuals import ResidualResult
from predcheck.grammar.cohort import shared as cohort
from predcheck.grammar.cohort.calibration import smooth_parts
from predcheck.grammar.cohort.shared import CohortStat, cohort_subtitle
from predcheck.grammar.figures.assembly import FigureRecipe, Panels, by_strata, finish
from predcheck.grammar.figures.settings import FigureSettings


class stat_pseudo_residuals(CohortStat):
    """`pseudo_residuals` of the plot's predictions against `covariate`.

    Arguments are as for `stat_horizon_error`.
    """

    check = "pseudo_residuals"
    panel_keys = ("state", "horizon")
    parts = smooth_parts(lambda r: r.curves, lambda r: r.summary, "x", "error", "Group mean") | {
        "zero": cohort.ZERO_LINE,
        "directions": cohort.DIRECTIONS,
    }

    def axis_titles(self, result: ResidualResult) -> dict[str, str]:
        return {"x": result.options.covariate, "y": "Observed − predicted probability"}


geom_pseudo_residuals = stat_pseudo_residuals.geom_of(
    ["band", "zero", "bars", "curve", "groups", "directions"],
    "The error along a covariate, smoothed and in groups.",
)


def _figure(result: ResidualResult, settings: FigureSettings, panels: Panels) -> ggplot:
    x = settings.x_label or settings.name_of(result.options.covariate)
    return finish(
        geom_pseudo_residuals(result, only=panels.only),
        settings,
        panels,
        x=x,
        subtitle=cohort_subtitle(result),
    )


FIGURES = {"residuals": FigureRecipe(_figure, by_strata("horizon", "state"))}
