"""Who is mispredicted: pseudo-value minus prediction, against a covariate."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import Field

from predcheck.checks.cohort.calibration import SmoothOptions
from predcheck.checks.cohort.cells.cohort import Cohort, CohortResult
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.data.tables.columns import as_numbers
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.cohort.intervals import normal_critical_value
from predcheck.numerics.shared.smoothing import Means, Scatter


class ResidualOptions(SmoothOptions):
    covariate: str = Field(description="A numeric column that describes the subjects at the origin.")
    span: float = Field(0.75, gt=0, le=1, description="The share of subjects in each local linear fit.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResidualResult(CohortResult):
    """`summary` has the mean residual of groups along the covariate, and `curves` its smooth."""

    check: ClassVar[str] = "pseudo_residuals"
    own_keys = (HORIZON, STATE)
    aggregates = ("summary", "exclusions", "censoring", "curves")

    options: ResidualOptions
    curves: pd.DataFrame

    def without_individuals(self) -> Self:
        keys = [*self.strata, "horizon", "state"]
        curves = privacy.curves_on_round_grid(self.curves, keys, "x", ["error", "lower", "upper"])
        return replace(
            super().without_individuals(), curves=curves, summary=self.summary[self.summary["n"] > 1]
        )


@with_options(ResidualOptions)
def pseudo_residuals(
    history: HistoryLike,
    predictions: PredictionsLike,
    *,
    origin: float = 0.0,
    start_state: str | float | None = None,
    estimand: Literal["occupation", "ever_entered"] = "occupation",
    by: NamesLike = (),
    filter: NamesLike = (),
    horizons: NumbersLike = (),
    states: LevelsLike = (),
    interval: float = 0.95,
    censoring: Literal["auto", "independent"] = "auto",
    censoring_by: NamesLike = (),
    weights: str | None = None,
    time_unit: str | None = None,
    missing_predictions: Literal["refuse", "omit"] = "refuse",
    allow: NamesLike = (),
    span: float = 0.75,
    groups: int = 10,
    curve: Literal["guarded", "plain"] = "guarded",
    covariate: str,
) -> ResidualResult:
    """Observed minus predicted probability along a covariate; negative means overprediction.

    Parameters
    ----------
    history, predictions
        As for `horizon_error`.
    """
    settings = stated_options(ResidualOptions, locals())
    cohort = Cohort.of(history, predictions, settings, needed=[settings.covariate])
    covariate = as_numbers(
        cohort.members.column(settings.covariate, "covariate"), f"The covariate {settings.covariate}"
    )
    z = normal_critical_value(settings.interval)

    def columns(curve: Means) -> dict[str, Any]:
        return {
            "x": curve.x,
            "error": curve.y,
            "lower": curve.y - z * curve.se,
            "upper": curve.y + z * curve.se,
        }

    groups, curves = [], []
    for cell in cohort.pseudo_cells():
        scatter = Scatter(covariate[cell.members], cell.pseudo - cell.predicted, cell.weights)
        means, n = scatter.group_means(settings.groups)
        groups.append(columns(means) | {"n": n})
        grid, segment = settings.grid(scatter)
        curves.append(columns(scatter.smooth(settings.span, grid)) | {"segment": segment})
    return ResidualResult(
        **cohort.result_fields(), summary=cohort.cell_table(groups), curves=cohort.cell_table(curves)
    )
