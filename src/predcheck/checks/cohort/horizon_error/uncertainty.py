"""The errors of one group, with their pointwise and simultaneous intervals.

The estimates of one model are in a flat array, by horizon and then by state. Their covariance is a list of
square matrices, one for each of the `windows` of that array, and usually only one.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from predcheck.arrays import Floats
from predcheck.checks.cohort.cells.cell import Columns
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.horizon_error.bootstrap import Refit, resampled_estimates
from predcheck.checks.shared.stacking import stacked
from predcheck.errors import UnusedOption
from predcheck.numerics.cohort.error_covariance import error_covariance
from predcheck.numerics.cohort.intervals import effective_size, normal_critical_value, wilson
from predcheck.numerics.cohort.simultaneous import BLOCK, sup_t_critical_value, windows


class ErrorOptions(CohortOptions):
    uncertainty: Literal["influence", "bootstrap"] = Field(
        "influence", description="Standard errors from influence values, or from resampling subjects."
    )
    resamples: int = Field(500, ge=20, le=100_000, description="The number of bootstrap resamples.")
    refit: SkipJsonSchema[Refit | None] = Field(
        None,
        description="Refits the model to a resampled history (with new ids) and returns its predictions.",
    )
    seed: int = Field(1, ge=0, description="The seed of the simultaneous band and of the bootstrap.")
    min_at_risk: int = Field(
        10, ge=0, description="A horizon with fewer at risk is marked as thin, and its intervals are widened."
    )

    def refuse_unused(self) -> None:
        if not self.is_bootstrap:
            self.refuse_stated(["resamples"], "without uncertainty='bootstrap'")
        if self.refit and "uncertainty" in self.model_fields_set and self.uncertainty == "influence":
            raise UnusedOption("uncertainty", "with refit, which always resamples")

    @property
    def is_bootstrap(self) -> bool:
        return self.uncertainty == "bootstrap" or self.refit is not None


class _Estimates(NamedTuple):
    """The observed probabilities, their covariance, and that of each model's errors."""

    observed: Floats
    observed_covariance: list[Floats]
    error_covariances: list[list[Floats]]


class _Intervals(NamedTuple):
    """Standard errors, with the ends of the pointwise and the simultaneous interval of each probability."""

    se: Floats
    lower: Floats
    upper: Floats
    global_lower: Floats
    global_upper: Floats


@dataclass(frozen=True, kw_only=True)
class _WilsonIntervals:
    """Makes intervals around the observed probabilities, at the effective sizes that a covariance gives."""

    observed: Floats
    size_at_0_or_1: Floats
    largest_size: Floats
    level: float
    seed: int

    def under(self, covariance: list[Floats]) -> _Intervals:
        is_known = ~np.isnan(self.observed)
        # Each later window begins with the block before its own.
        variances = [np.diag(covariance[0]), *(np.diag(matrix)[BLOCK:] for matrix in covariance[1:])]
        se = np.where(is_known, np.sqrt(np.concatenate(variances)), np.nan)
        size = np.minimum(effective_size(self.observed, se, self.size_at_0_or_1), self.largest_size)

        # An estimate past the last follow-up is given no variance, which leaves it out of the band.
        of_known = [
            np.nan_to_num(matrix) * np.outer(is_known[window], is_known[window])
            for matrix, window in zip(covariance, windows(len(se)), strict=True)
        ]
        pointwise = wilson(self.observed, size, normal_critical_value(self.level))
        simultaneous = wilson(self.observed, size, sup_t_critical_value(of_known, self.level, self.seed))
        return _Intervals(se, *pointwise, *simultaneous)


def error_columns(cohort: Cohort[ErrorOptions], group: Group) -> Columns:
    """Give the summary's columns, with a row for each model, horizon and state of a group."""
    options = cohort.options
    estimates = _by_bootstrap(cohort, group) if options.is_bootstrap else _by_influence(group)
    observed = estimates.observed
    counts = group.counts()
    is_thin = counts.at_risk.ravel() < options.min_at_risk
    largest_size = np.full(len(observed), np.inf)
    if is_thin.any():
        # The last few at risk carry the whole curve, and their own spread understates its error.
        largest_size[is_thin] = group.followed_sizes().ravel()[is_thin]
    # Unequal weights make the subjects whose state is known worth fewer.
    known_size = counts.known.ravel() / len(group) * group.unfolded.kish_size
    intervals = _WilsonIntervals(
        observed=observed,
        size_at_0_or_1=np.maximum(known_size, 1),
        largest_size=largest_size,
        level=options.interval,
        seed=options.seed,
    )

    of_observed = intervals.under(estimates.observed_covariance)
    by_model = []
    for covariance, mean_predicted in zip(estimates.error_covariances, group.mean_predicted, strict=True):
        predicted = mean_predicted.ravel()
        of_error = intervals.under(covariance)
        columns = {
            "observed": observed,
            "observed_se": of_observed.se,
            "predicted": predicted,
            "error": observed - predicted,
            "error_se": of_error.se,
            "lower": of_error.lower - predicted,
            "upper": of_error.upper - predicted,
            "global_lower": of_error.global_lower - predicted,
            "global_upper": of_error.global_upper - predicted,
            "n_at_risk": counts.at_risk.ravel(),
            "n_events": counts.events.ravel(),
            "thin": is_thin,
            "observed_lower": of_observed.lower,
            "observed_upper": of_observed.upper,
            "observed_global_lower": of_observed.global_lower,
            "observed_global_upper": of_observed.global_upper,
        }
        by_model.append(columns)
    return stacked(by_model)


def _by_influence(group: Group) -> _Estimates:
    """Give each covariance as the sum, over the subjects, of the products of their influences."""
    occupation = group.occupation(with_influence=True)
    observed = occupation.probability.ravel()
    influence = occupation.influence.reshape(len(observed), len(group))
    by_model = group.predicted.reshape(-1, *influence.shape)
    means_by_model = group.mean_predicted.reshape(-1, len(observed))
    shares = group.unfolded.shares

    all_windows = windows(len(observed))
    observed_covariance: list[Floats] = [influence[window] @ influence[window].T for window in all_windows]
    error_covariances = []
    for predicted, means in zip(by_model, means_by_model, strict=True):
        error_covariances.append(
            [
                error_covariance(influence[window], predicted[window], means[window], shares)
                for window in all_windows
            ]
        )
    return _Estimates(observed, observed_covariance, error_covariances)


def _by_bootstrap(cohort: Cohort[ErrorOptions], group: Group) -> _Estimates:
    """Give each covariance as that between resamples of the subjects."""
    options = cohort.options
    draws = resampled_estimates(
        cohort, group, n_resamples=options.resamples, seed=options.seed, refit=options.refit
    )
    return _Estimates(
        observed=group.occupation(with_influence=False).probability.ravel(),
        observed_covariance=_between_resamples(draws.observed),
        error_covariances=[_between_resamples(draws.observed - means) for means in draws.mean_predicted],
    )


def _between_resamples(draws: Floats) -> list[Floats]:
    """Give the covariance of draws that are resamples × estimates.

    A resample may end before a late horizon, so each pair of estimates uses the resamples that have both.
    """
    return [pd.DataFrame(draws[:, window]).cov().to_numpy() for window in windows(draws.shape[1])]
