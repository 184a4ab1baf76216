"""Who is mispredicted: pseudo-value minus prediction, against a covariate."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import pandas as pd
from pydantic import Field

from predcheck.checks.cohort.calibration import SmoothOptions
from predcheck.checks.cohort.cells.account import account_of
from predcheck.checks.cohort.cells.cell import Columns, Rows
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.result import CohortResult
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
    """The mean residual, pseudo-value minus prediction, along a covariate.

    Attributes
    ----------
    summary : DataFrame
        One row for each `horizon`, `state` and group of subjects with similar values of the covariate: their
        mean value `x`, their mean residual `error`, its interval from `lower` to `upper`, and their number
        `n`.
    curves : DataFrame
        The smooth curve of each `horizon` and `state`: at each value `x` of the covariate, the mean residual
        `error`, with a pointwise band from `lower` to `upper`. `segment` numbers its unbroken stretches.
    """

    check: ClassVar[str] = "pseudo_residuals"
    own_keys = (HORIZON, STATE)
    aggregates = ("summary", "exclusions", "censoring", "curves")

    options: ResidualOptions
    curves: pd.DataFrame

    def without_individuals(self) -> Self:
        """Move the curves to round values, and drop the groups of one subject."""
        keys = [key.name for key in self.keys]
        return replace(
            super().without_individuals(),
            curves=privacy.curves_on_round_grid(self.curves, keys, "x", ["error", "lower", "upper"]),
            summary=self.summary[self.summary["n"] > 1],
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
    return _check(history, predictions, stated_options(ResidualOptions, locals()))


def _check(history: HistoryLike, predictions: PredictionsLike, options: ResidualOptions) -> ResidualResult:
    cohort = Cohort.of(history, predictions, options, needed=[options.covariate])
    column = cohort.members.column(options.covariate, "covariate")
    covariate = as_numbers(column, f"The covariate {options.covariate}")
    z = normal_critical_value(options.interval)

    groups: list[Rows] = []
    curves: list[Rows] = []
    for cell in cohort.cells():
        residuals = cell.pseudo_values - cell.predicted
        scatter = Scatter(covariate[cell.group.members], residuals, cell.sampling_weights)
        means, n_subjects = scatter.group_means(options.groups)
        groups.append(cell.rows({**_with_intervals(means, z), "n": n_subjects}))
        grid, segment = options.grid(scatter)
        curve = scatter.smooth(options.span, grid)
        curves.append(cell.rows({**_with_intervals(curve, z), "segment": segment}))

    return ResidualResult(
        **account_of(cohort),
        options=cohort.options,
        summary=cohort.table(groups),
        curves=cohort.table(curves),
    )


def _with_intervals(means: Means, z: float) -> Columns:
    """Give mean residuals with their normal intervals."""
    return {"x": means.x, "error": means.y, "lower": means.y - z * means.se, "upper": means.y + z * means.se}
