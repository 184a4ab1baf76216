"""From histories and predictions to the error at each horizon."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import pandas as pd
from pydantic import Field

from predcheck.checks.cohort.cells.account import account_of
from predcheck.checks.cohort.cells.cell import group_rows
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.cohort.horizon_error.coherence import coherence_table, empty_coherence_table
from predcheck.checks.cohort.horizon_error.findings import findings_table
from predcheck.checks.cohort.horizon_error.given import given_estimates
from predcheck.checks.cohort.horizon_error.spans import span_table
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions, error_columns
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options


class HorizonOptions(ErrorOptions):
    findings: Literal["clear", "all"] = Field(
        "clear", description="Describe only the patterns that chance does not explain, or all that show."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class HorizonResult(CohortResult):
    """The error of the mean prediction at each horizon.

    Attributes
    ----------
    summary : DataFrame
        One row for each `horizon` and `state`. `observed` is the Aalen-Johansen estimate, `predicted` the
        mean prediction, and `error` the first minus the second. `observed_se` and `error_se` are their
        standard errors. The error's pointwise interval runs from `lower` to `upper`, and its simultaneous
        band from `global_lower` to `global_upper`. Those of the observed probability are `observed_lower`,
        `observed_upper`, `observed_global_lower` and `observed_global_upper`. `n_at_risk` counts the subjects
        still followed outside an absorbing state, and `n_events` the moves into the state so far. `thin`
        marks fewer at risk than the option min_at_risk.
    spans : DataFrame
        One row for each span of time, from `start` (the origin or a horizon) to `end` (the next horizon).
        `at_risk` counts the subjects at risk just after its start, a column `to STATE` for each destination
        the moves within it, and `censored` the subjects censored within it. It is empty for given estimates.
    coherence : DataFrame
        One row for each way in which predictions cannot be right: the `model`, the `problem`, the `state`
        (empty if it concerns their total), `n_subjects` who have it, and the ids of up to three `examples`.
    findings : DataFrame
        One row for each pattern in the errors: its `kind`, the `state` (empty if it concerns several), and
        a `sentence` that describes it.
    """

    check: ClassVar[str] = "horizon_error"
    own_keys = (HORIZON, STATE)
    main_columns = ("observed", "predicted", "error", "lower", "upper", "n_at_risk")
    aggregates = ("summary", "exclusions", "censoring", "spans", "coherence", "findings")

    options: HorizonOptions
    spans: pd.DataFrame
    coherence: pd.DataFrame
    findings: pd.DataFrame

    def without_individuals(self) -> Self:
        """Drop the ids of the subjects whose predictions are incoherent."""
        return replace(super().without_individuals(), coherence=self.coherence.drop(columns="examples"))


@with_options(HorizonOptions)
def horizon_error(
    history: HistoryLike,
    predictions: PredictionsLike | None = None,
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
    uncertainty: Literal["influence", "bootstrap"] = "influence",
    resamples: int = 500,
    refit: Callable[[pd.DataFrame], PredictionsLike] | None = None,
    seed: int = 1,
    min_at_risk: int = 10,
    findings: Literal["clear", "all"] = "clear",
) -> HorizonResult:
    """Observed (Aalen-Johansen) minus mean predicted probability; negative means overprediction.

    Parameters
    ----------
    history : frame, path or History
        Event histories. Without predictions: a table of estimates with the columns horizon, observed
        and predicted, and optionally state, model, lower and upper, or observed_lower and observed_upper.
    predictions : frame, path, Predictions, or a mapping of model names to these
        Each subject's probability of each state at each horizon.
    """
    return _check(history, predictions, stated_options(HorizonOptions, locals()))


def _check(
    history: HistoryLike, predictions: PredictionsLike | None, options: HorizonOptions
) -> HorizonResult:
    if predictions is None:
        summary, account = given_estimates(history, options)
        spans = pd.DataFrame()
        coherence = empty_coherence_table()
    else:
        cohort = Cohort.of(history, predictions, options)
        options = cohort.options
        summary = cohort.table([group_rows(group, error_columns(cohort, group)) for group in cohort.groups])
        account = account_of(cohort)
        spans = span_table(cohort)
        coherence = coherence_table(cohort)
    findings = findings_table(
        summary, account["stratum_keys"], account["start_states"], only_clear=options.findings == "clear"
    )
    return HorizonResult(
        **account, options=options, summary=summary, spans=spans, coherence=coherence, findings=findings
    )
