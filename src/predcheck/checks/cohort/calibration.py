"""Calibration by risk level at each horizon, from jackknife pseudo-values."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats, Ints
from predcheck.checks.cohort.cells.cohort import Cohort, CohortResult
from predcheck.checks.cohort.cells.group import PseudoCell
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.cohort.intervals import effective_size, normal_critical_value, wilson
from predcheck.numerics.cohort.recalibration import intercept_and_slope
from predcheck.numerics.shared.smoothing import Means, Scatter

EVENTS_A_FIT = 300
_LEAST_SPAN = 0.33
_HISTOGRAM_BINS = 40


class SmoothOptions(CohortOptions):
    span: float | None = Field(
        None,
        gt=0,
        le=1,
        description=f"The share of subjects in each local linear fit; by default enough for {EVENTS_A_FIT} "
        f"events, and at least {_LEAST_SPAN}.",
    )
    groups: int = Field(10, ge=1, le=100, description="The number of groups of about equal size.")
    curve: Literal["guarded", "plain"] = Field(
        "guarded",
        description="'guarded' keeps the curve to where there are subjects, and a calibration curve within 0 "
        "to 1 with a Wilson band. 'plain' is the bare smoother with a normal band.",
    )

    def grid(self, scatter: Scatter) -> tuple[Floats, Ints]:
        """Where the curve is given, and the unbroken segment that each point belongs to."""
        if self.curve == "guarded":
            return scatter.supported_grid()
        grid = scatter.whole_grid()
        return grid, np.ones(len(grid), np.int64)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibrationResult(CohortResult):
    """`summary` has the indices, `curves` the smooth curves, `groups` the risk groups and
    `distribution` a histogram of the predictions."""

    check: ClassVar[str] = "calibration"
    own_keys = (HORIZON, STATE)
    aggregates = ("summary", "exclusions", "censoring", "curves", "groups", "distribution")

    options: SmoothOptions
    curves: pd.DataFrame
    groups: pd.DataFrame
    distribution: pd.DataFrame

    def without_individuals(self) -> Self:
        keys = [*self.strata, "horizon", "state"]
        return replace(
            super().without_individuals(),
            curves=privacy.curves_on_round_grid(
                self.curves, keys, "predicted", ["observed", "lower", "upper"]
            ),
            groups=self.groups[self.groups["n"] > 1],
            distribution=privacy.histograms_on_round_steps(self.distribution, keys, "predicted"),
        )


class _Tables(NamedTuple):
    summary: dict[str, Any]
    curve: dict[str, Any]
    groups: dict[str, Any]
    distribution: dict[str, Any]


def _ratio_columns(scatter: Scatter, z: float) -> dict[str, float]:
    """O/E, with an interval on the log scale from each subject's influence y/O − p/E."""
    observed = scatter.mean(scatter.y)
    expected = scatter.mean(scatter.x)
    ratio = observed / expected if expected > 0 else np.nan
    log_se = np.nan
    if ratio > 1e-12:
        influence = scatter.weights * (scatter.y / observed - scatter.x / expected)
        log_se = np.linalg.norm(influence) / len(influence)
    ends = {"oe_lower": ratio * np.exp(-z * log_se), "oe_upper": ratio * np.exp(z * log_se)}
    return {"observed": observed, "predicted": expected, "oe": ratio, **ends}


def _cohort_size(scatter: Scatter) -> float:
    """How many fully followed subjects would estimate the overall probability as well."""
    observed = scatter.mean(scatter.y)
    se = np.linalg.norm(scatter.weights * (scatter.y - observed)) / len(scatter.y)
    return float(effective_size(np.array(observed), se, _kish_size(scatter)))


def _kish_size(scatter: Scatter) -> float:
    return len(scatter.y) / scatter.mean(scatter.weights)


def _automatic_span(scatter: Scatter) -> float:
    """A fit needs events, or for a probability above a half, subjects without one."""
    observed = scatter.mean(scatter.y)
    events = _cohort_size(scatter) * min(observed, 1 - observed)
    if not events > EVENTS_A_FIT:
        return 1.0
    return max(round(EVENTS_A_FIT / events, 2), _LEAST_SPAN)


def _normal_band(curve: Means, z: float) -> tuple[Floats, Floats]:
    return np.clip(curve.y - z * curve.se, 0, 1), np.clip(curve.y + z * curve.se, 0, 1)


def _guarded_band(curve: Means, scatter: Scatter, z: float) -> tuple[Floats, Floats]:
    """Wilson's band, widened to the normal one wherever that reaches further.

    Where events are few the sandwich error collapses, and Wilson's band at the smoother's own size does
    not. At the very end of the curve the noise comes from higher risks, which only the sandwich error sees.
    """
    own_size = curve.size * _cohort_size(scatter) / _kish_size(scatter)
    wilson_lower, wilson_upper = wilson(curve.y, own_size, z)
    lower, upper = _normal_band(curve, z)
    return np.minimum(lower, wilson_lower), np.maximum(upper, wilson_upper)


def _distance_columns(curve: Means, scatter: Scatter) -> dict[str, float]:
    """A perfect model's curve is still off by its noise, whose mean size is SE·√(2/π)."""
    distance = np.abs(np.interp(scatter.x, curve.x, curve.y) - scatter.x)
    if scatter.is_weighted and not np.isnan(distance).any():
        e50, e90 = np.quantile(distance, [0.5, 0.9], weights=scatter.weights, method="inverted_cdf")
    else:
        e50, e90 = np.quantile(distance, [0.5, 0.9])
    noise = scatter.mean(np.interp(scatter.x, curve.x, curve.se)) * np.sqrt(2 / np.pi)
    return {"ici": scatter.mean(distance), "e50": e50, "e90": e90, "ici_perfect": noise}


def _group_columns(scatter: Scatter, n_groups: int, z: float) -> dict[str, Any]:
    groups, n = scatter.group_means(n_groups)
    observed = np.clip(groups.y, 0, 1)
    lower, upper = wilson(observed, effective_size(observed, groups.se, groups.size), z)
    return {"predicted": groups.x, "observed": observed, "lower": lower, "upper": upper, "n": n}


def _histogram(ordered: Floats) -> dict[str, Any]:
    edges = np.linspace(ordered[0], ordered[-1], _HISTOGRAM_BINS + 1)
    counts = np.diff([0, *np.searchsorted(ordered, edges[1:-1]), len(ordered)])
    centres = (edges[1:] + edges[:-1]) / 2
    return {"predicted": centres[counts > 0], "n": counts[counts > 0]}


def _calibrate(cell: PseudoCell, options: SmoothOptions) -> _Tables:
    z = normal_critical_value(options.interval)
    scatter = Scatter(cell.predicted, cell.pseudo, cell.weights)
    span = options.span or _automatic_span(scatter)
    grid, segment = options.grid(scatter)
    curve = scatter.smooth(span, grid)
    if options.curve == "guarded":
        curve = curve._replace(y=np.clip(curve.y, 0, 1))
        lower, upper = _guarded_band(curve, scatter, z)
    else:
        lower, upper = _normal_band(curve, z)
    indices = _ratio_columns(scatter, z) | intercept_and_slope(scatter) | _distance_columns(curve, scatter)
    return _Tables(
        indices | {"span": span},
        {"predicted": curve.x, "observed": curve.y, "lower": lower, "upper": upper, "segment": segment},
        _group_columns(scatter, options.groups, z),
        _histogram(scatter.x),
    )


@with_options(SmoothOptions)
def calibration(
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
    span: float | None = None,
    groups: int = 10,
    curve: Literal["guarded", "plain"] = "guarded",
) -> CalibrationResult:
    """Observed against predicted probability, for each state and horizon.

    Parameters
    ----------
    history, predictions
        As for `horizon_error`.
    """
    settings = stated_options(SmoothOptions, locals())
    cohort = Cohort.of(history, predictions, settings)
    cells = [_calibrate(cell, settings) for cell in cohort.pseudo_cells()]
    summary, curves, groups, distribution = map(cohort.cell_table, zip(*cells, strict=True))
    return CalibrationResult(
        **cohort.result_fields(), summary=summary, curves=curves, groups=groups, distribution=distribution
    )
