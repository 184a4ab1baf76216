"""From histories and predictions to the error at each horizon."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.checks.cohort.cells.cohort import Cohort, CohortResult
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.horizon_error import coherence
from predcheck.checks.cohort.horizon_error.findings import find_patterns
from predcheck.checks.cohort.horizon_error.given import given_estimates
from predcheck.checks.cohort.horizon_error.uncertainty import ErrorOptions, error_columns
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.checks.shared.result import stacked
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options


class HorizonOptions(ErrorOptions):
    findings: Literal["clear", "all"] = Field(
        "clear", description="Describe only the patterns that chance does not explain, or all that show."
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class HorizonResult(CohortResult):
    """`summary` has the errors, `spans` the counts between horizons, `coherence` the predictions
    that cannot be right, and `findings` sentences on patterns in the errors."""

    check: ClassVar[str] = "horizon_error"
    own_keys = (HORIZON, STATE)
    aggregates = ("summary", "exclusions", "censoring", "spans", "coherence", "findings")

    options: HorizonOptions
    spans: pd.DataFrame
    coherence: pd.DataFrame
    findings: pd.DataFrame

    def without_individuals(self) -> Self:
        return replace(super().without_individuals(), coherence=self.coherence.drop(columns="examples"))


def _span_columns(cohort: Cohort, group: Group) -> dict[str, Any]:
    paths, horizons = group.paths, cohort.predicted.horizons
    moves = np.diff(paths.n_moves_by(group.horizons), axis=0, prepend=0)
    everyone = cohort.everyone.paths
    destinations = np.flatnonzero(np.bincount(everyone.to + 1)[1:]).tolist()
    entered = sorted(destinations, key=lambda code: (everyone.absorbing[code], cohort.state_names[code]))
    return {
        "start": np.append(cohort.options.origin, horizons[:-1]),
        "end": horizons,
        "at_risk": paths.n_at_risk(
            np.append(cohort.members.entry.origin, group.horizons[:-1]), just_after=True
        ),
        **{f"to {cohort.state_names[code]}": moves[:, code] for code in entered},
        "censored": np.diff(paths.n_censored_by(group.horizons), prepend=0),
    }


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
    settings = stated_options(HorizonOptions, locals())
    if predictions is None:
        fields = given_estimates(history, settings)
        fields |= {"spans": pd.DataFrame(), "coherence": pd.DataFrame(columns=coherence.COLUMNS)}
    else:
        cohort = Cohort.of(history, predictions, settings)
        parts = [(error_columns(cohort, g, settings), _span_columns(cohort, g)) for g in cohort.groups]
        errors, spans = (stacked(side) for side in zip(*parts, strict=True))
        fields = cohort.result_fields() | {
            "summary": cohort.table(np.arange(len(errors["error"])), errors),
            "spans": cohort.subgroups.table(
                np.repeat(np.arange(len(parts)), len(cohort.predicted.horizons)), spans
            ),
            "coherence": coherence.coherence(cohort),
        }
    patterns = find_patterns(
        fields["summary"],
        [key.name for key in fields["stratum_keys"]],
        fields["start_states"],
        settings.findings == "all",
    )
    return HorizonResult(**fields, findings=patterns)
