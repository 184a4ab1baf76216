"""The error of one group, with its pointwise and simultaneous intervals."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from predcheck.arrays import Floats, Values
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.group import Group
from predcheck.checks.cohort.cells.options import ALLOWANCES, CohortOptions
from predcheck.checks.shared.result import stacked
from predcheck.data.tables.reading import as_table
from predcheck.errors import InputError, UnusedOption, check_limit
from predcheck.numerics.cohort.intervals import (
    BLOCK,
    effective_size,
    normal_critical_value,
    sup_t_critical_value,
    wilson,
    windows,
)


class ErrorOptions(CohortOptions):
    uncertainty: Literal["influence", "bootstrap"] = Field(
        "influence", description="Standard errors from influence values, or from resampling subjects."
    )
    resamples: int = Field(500, ge=20, le=100_000, description="The number of bootstrap resamples.")
    refit: SkipJsonSchema[Callable[[Any], Any] | None] = Field(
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


def _influence_covariances(group: Group, influence: Floats, means: Floats, cells: slice) -> list[Floats]:
    """Of some cells' observed values, then of each model's error, which shares its subjects with them.

    A subject's influence on the error is Dᵢ = Uᵢ − shareᵢ·(pᵢ − p̄).
    """
    n = len(group)
    shares = group.unfolded.shares
    u = influence.reshape(-1, n)[cells]
    covariances: list[Floats] = [u @ u.T]
    for predicted, mean in zip(group.predicted, means, strict=True):
        total = np.zeros(covariances[0].shape)
        for first in range(0, n, 4096):
            block = slice(first, first + 4096)
            d = mean.reshape(-1, 1)[cells] - predicted.reshape(-1, n)[cells, block]
            d *= shares[block]
            d += u[:, block]
            total += d @ d.T
        covariances.append(total)
    return covariances


def _refitted_means(cohort: Cohort, options: ErrorOptions, members: Values) -> Floats:
    assert options.refit is not None
    history = cohort.members.history
    frame, id_column = history.table.frame, history.id_column
    rows_of = history.rows_by_subject
    drawn = [rows_of[subject] for subject in cohort.members.entry.subjects[members]]
    resample = frame.take(np.concatenate(drawn)).reset_index(drop=True)
    resample[id_column or "id"] = np.repeat(np.arange(1, len(drawn) + 1), list(map(len, drawn)))
    same_cells = {
        "by": (),
        "filter": (),
        "allow": ALLOWANCES,
        "horizons": cohort.predicted.horizons.tolist(),
        "states": cohort.predicted.states,
    }
    refitted = Cohort.of(
        history.with_table(as_table(resample, "resample")),
        options.refit(resample.copy()),
        options.model_copy(update=same_cells),
    )
    if len(refitted.predicted.models) != len(cohort.predicted.models):
        raise InputError("refit must return predictions for as many models as were given.")
    order = pd.Index(refitted.predicted.states).get_indexer(cohort.predicted.states)
    return np.asarray(refitted.everyone.mean_predicted[:, :, order])


def _bootstrap_draws(cohort: Cohort, group: Group, options: ErrorOptions) -> Floats:
    """(the observed values and each model's error) × resamples × cells"""
    check_limit("resamples × cells", options.resamples * cohort.n_cells, "The bootstrap")
    check_limit("resamples × subjects", options.resamples * len(cohort.everyone), "The bootstrap")
    generator = np.random.default_rng(options.seed)
    # Drawing from subjects in the order of their ids makes the result independent of row order.
    by_id = np.argsort(cohort.members.ids[group.members].astype(str))
    draws = []
    for _ in range(options.resamples):
        resample = group.of_subjects(by_id[generator.integers(len(group), size=len(group))])
        observed = resample.occupation(with_influence=False).probability
        means = (
            _refitted_means(cohort, options, resample.members) if options.refit else resample.mean_predicted
        )
        draws.append(np.concatenate([observed[None], observed - means]).reshape(len(means) + 1, -1))
    return np.swapaxes(draws, 0, 1)


def _covariances(
    cohort: Cohort, group: Group, options: ErrorOptions
) -> tuple[Floats, list[Sequence[Floats]]]:
    """The observed probabilities; and for them and then each model's error, the covariance of each window."""
    probability, influence = group.occupation(with_influence=not options.is_bootstrap)
    if options.is_bootstrap:
        # A resample may end before a late horizon; each pair of cells uses the resamples that reach both.
        return probability, [
            [pd.DataFrame(draws[:, cells]).cov().to_numpy() for cells in windows(probability.size)]
            for draws in _bootstrap_draws(cohort, group, options)
        ]
    means = group.mean_predicted
    by_window = [
        _influence_covariances(group, influence, means, cells) for cells in windows(probability.size)
    ]
    return probability, list(zip(*by_window, strict=True))


def error_columns(cohort: Cohort, group: Group, options: ErrorOptions) -> dict[str, Values]:
    """The summary's columns for each model, horizon and state."""
    probability, covariances = _covariances(cohort, group, options)
    means = group.mean_predicted
    observed, counts = probability.ravel(), {name: values.ravel() for name, values in group.counts().items()}
    n_known, is_known = counts.pop("n_known"), ~np.isnan(observed)
    is_thin = counts["n_at_risk"] < options.min_at_risk
    # The last few at risk carry the whole curve, and their own spread understates its error.
    largest_size = np.where(is_thin, group.followed_sizes().ravel(), np.inf) if is_thin.any() else np.inf
    # Unequal weights make the subjects whose state is known worth fewer.
    known_size = np.maximum(n_known / len(group) / (group.unfolded.shares**2).sum(), 1)

    def intervals(by_window: Sequence[Floats], shift: Floats | float) -> list[Floats]:
        variances = np.concatenate([np.diag(each)[BLOCK if i else 0 :] for i, each in enumerate(by_window)])
        se = np.where(is_known, np.sqrt(variances), np.nan)
        known = [
            np.nan_to_num(each) * np.outer(is_known[cells], is_known[cells])
            for each, cells in zip(by_window, windows(len(observed)), strict=True)
        ]
        criticals = (
            normal_critical_value(options.interval),
            sup_t_critical_value(known, options.interval, options.seed),
        )
        size = np.minimum(effective_size(observed, se, known_size), largest_size)
        return [se, *(end - shift for critical in criticals for end in wilson(observed, size, critical))]

    ends = ("lower", "upper", "global_lower", "global_upper")
    observed_se, *observed_ends = intervals(covariances[0], 0)
    by_model = []
    for covariance, mean in zip(covariances[1:], means.reshape(len(means), -1), strict=True):
        error_se, *error_ends = intervals(covariance, mean)
        by_model.append(
            {"observed": observed, "observed_se": observed_se, "predicted": mean, "error": observed - mean}
            | {"error_se": error_se, **dict(zip(ends, error_ends, strict=True)), **counts}
            | {"thin": is_thin}
            | {f"observed_{name}": values for name, values in zip(ends, observed_ends, strict=True)}
        )
    return stacked(by_model)
