"""Who is mispredicted: pseudo-value minus prediction, against a covariate."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import pandas as pd
from pydantic import Field

from predcheck.checks import privacy
from predcheck.checks.calibration import SmoothOptions
from predcheck.checks.cohort.cohort import Cohort, CohortResult
from predcheck.checks.result import Check
from predcheck.data.columns import as_numbers
from predcheck.numerics.intervals import normal_critical_value
from predcheck.numerics.smoothing import Means, Scatter
from predcheck.options import documented, validated


class ResidualOptions(SmoothOptions):
    covariate: str = Field(description="A numeric column that describes the subjects at the origin.")
    span: float = Field(0.75, gt=0, le=1, description="The share of subjects in each local linear fit.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResidualResult(CohortResult):
    """`summary` has the mean residual of groups along the covariate, and `curves` its smooth."""

    check: ClassVar[str] = "pseudo_residuals"
    aggregates = ("summary", "exclusions", "censoring", "curves")

    options: ResidualOptions
    curves: pd.DataFrame

    def without_individuals(self) -> Self:
        keys = [*self.strata, "horizon", "state"]
        curves = privacy.curves_on_round_grid(self.curves, keys, "x", ["error", "lower", "upper"])
        return replace(
            super().without_individuals(), curves=curves, summary=self.summary[self.summary["n"] > 1]
        )


@documented(ResidualOptions)
def pseudo_residuals(history: Any, predictions: Any, **options: Any) -> ResidualResult:
    """Observed minus predicted probability along a covariate; negative means overprediction.

    Parameters
    ----------
    history, predictions
        As for `horizon_error`.
    """
    settings = validated(ResidualOptions, options)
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


CHECK = Check(pseudo_residuals, ResidualOptions, ("history", "predictions"))
