"""Calibration by risk level at each horizon, from jackknife pseudo-values."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field

from predcheck.arrays import Floats, Ints
from predcheck.checks.cohort.cells.account import account_of
from predcheck.checks.cohort.cells.cell import Cell, Columns, Rows
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.shared import privacy
from predcheck.checks.shared.keys import HORIZON, STATE
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.cohort.calibration import (
    cohort_size,
    distances,
    guarded_band,
    normal_band,
    observed_over_expected,
)
from predcheck.numerics.cohort.intervals import effective_size, normal_critical_value, wilson
from predcheck.numerics.cohort.recalibration import SparsePoints, calibration_intercept, calibration_slope
from predcheck.numerics.shared.smoothing import Means, Scatter

EVENTS_A_FIT = 300
"""With fewer events in each local fit, noise alone gives a perfect model a notable ICI."""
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
        """Give the x at which the curve is drawn, and the unbroken segment that each belongs to."""
        if self.curve == "guarded":
            return scatter.supported_grid()
        grid = scatter.whole_grid()
        return grid, np.ones(len(grid), np.int64)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibrationResult(CohortResult):
    """Observed against predicted probability, for each horizon and state.

    Attributes
    ----------
    summary : DataFrame
        One row for each `horizon` and `state`. `observed` is the overall probability and `predicted` the
        mean prediction. `oe` is their ratio, with an interval from `oe_lower` to `oe_upper`. `intercept`
        (ideally 0) and `slope` (ideally 1) are on the complementary log-log scale, with the standard errors
        `intercept_se` and `slope_se`. `ici`, `e50` and `e90` are the mean, median and 90th percentile of the
        distance between the curve and the predictions, and `ici_perfect` is the mean that noise alone would
        give. `span` is the share of subjects in each local fit.
    curves : DataFrame
        The smooth curve of each `horizon` and `state`: at each `predicted` probability, the `observed` one,
        with a pointwise band from `lower` to `upper`. `segment` numbers the curve's unbroken stretches.
    groups : DataFrame
        One row for each `horizon`, `state` and group of similar predictions: its mean `predicted` and its
        `observed` probability, an interval for that from `lower` to `upper`, and its `n` subjects.
    distribution : DataFrame
        A histogram of the predictions for each `horizon` and `state`: `predicted` is the centre of a bin
        that has any, and `n` their number.
    """

    check: ClassVar[str] = "calibration"
    own_keys = (HORIZON, STATE)
    main_columns = ("observed", "predicted", "oe", "intercept", "slope", "ici")
    aggregates = ("summary", "exclusions", "censoring", "curves", "groups", "distribution")

    options: SmoothOptions
    curves: pd.DataFrame
    groups: pd.DataFrame
    distribution: pd.DataFrame

    def without_individuals(self) -> Self:
        """Move the curves and histograms to round values, and drop the groups of one subject."""
        keys = [key.name for key in self.keys]
        curves = privacy.curves_on_round_grid(self.curves, keys, "predicted", ["observed", "lower", "upper"])
        return replace(
            super().without_individuals(),
            curves=curves,
            groups=self.groups[self.groups["n"] > 1],
            distribution=privacy.histograms_on_round_steps(self.distribution, keys, "predicted"),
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
    return _check(history, predictions, stated_options(SmoothOptions, locals()))


class _Calibration(NamedTuple):
    """One cell's rows of each table."""

    summary: Rows
    curve: Rows
    groups: Rows
    distribution: Rows


def _check(history: HistoryLike, predictions: PredictionsLike, options: SmoothOptions) -> CalibrationResult:
    cohort = Cohort.of(history, predictions, options)
    by_cell = [_calibrate(cell, options) for cell in cohort.cells()]
    return CalibrationResult(
        **account_of(cohort),
        options=cohort.options,
        summary=cohort.table([rows.summary for rows in by_cell]),
        curves=cohort.table([rows.curve for rows in by_cell]),
        groups=cohort.table([rows.groups for rows in by_cell]),
        distribution=cohort.table([rows.distribution for rows in by_cell]),
    )


def _calibrate(cell: Cell, options: SmoothOptions) -> _Calibration:
    """Set a cell's pseudo-values against its predictions."""
    z = normal_critical_value(options.interval)
    scatter = Scatter(cell.predicted, cell.pseudo_values, cell.sampling_weights)
    span = options.span or _automatic_span(scatter)
    grid, segment = options.grid(scatter)
    curve = scatter.smooth(span, grid)
    if options.curve == "guarded":
        curve = curve._replace(y=np.clip(curve.y, 0, 1))
        lower, upper = guarded_band(curve, scatter, z)
    else:
        lower, upper = normal_band(curve, z)
    points: Columns = {
        "predicted": curve.x,
        "observed": curve.y,
        "lower": lower,
        "upper": upper,
        "segment": segment,
    }
    return _Calibration(
        summary=cell.rows({**_indices(scatter, _sparse_points(cell), curve, z), "span": span}),
        curve=cell.rows(points),
        groups=cell.rows(_risk_groups(scatter, options.groups, z)),
        distribution=cell.rows(_histogram(scatter.x)),
    )


def _automatic_span(scatter: Scatter) -> float:
    """Give the share of subjects that holds enough events, or non-events if those are fewer."""
    observed = scatter.mean(scatter.y)
    n_events = cohort_size(scatter) * min(observed, 1 - observed)
    if n_events > EVENTS_A_FIT:
        return max(round(EVENTS_A_FIT / n_events, 2), _LEAST_SPAN)
    return 1.0


def _sparse_points(cell: Cell) -> list[SparsePoints]:
    """Give the points of each stratum of risk that has few left at risk."""
    if not cell.sparse_risk_strata:
        return []
    pseudo_values = cell.pseudo_values
    weights = len(cell.group) * cell.group.unfolded.shares
    return [
        SparsePoints(cell.predicted[subjects], pseudo_values[subjects], weights[subjects], chance_uncensored)
        for subjects, chance_uncensored in cell.sparse_risk_strata
    ]


def _indices(scatter: Scatter, sparse: list[SparsePoints], curve: Means, z: float) -> Columns:
    """Give the numbers that each sum up a cell's calibration."""
    ratio = observed_over_expected(scatter, z)
    intercept = calibration_intercept(scatter)
    slope = calibration_slope(scatter, sparse)
    distance = distances(curve, scatter)
    return {
        "observed": scatter.mean(scatter.y),
        "predicted": scatter.mean(scatter.x),
        "oe": ratio.value,
        "oe_lower": ratio.lower,
        "oe_upper": ratio.upper,
        "intercept": intercept.value,
        "intercept_se": intercept.se,
        "slope": slope.value,
        "slope_se": slope.se,
        "ici": distance.mean,
        "e50": distance.median,
        "e90": distance.ninetieth_percentile,
        "ici_perfect": distance.mean_from_noise,
    }


def _risk_groups(scatter: Scatter, n_groups: int, z: float) -> Columns:
    """Give the mean pseudo-value of groups of similar predictions, with Wilson's interval."""
    means, n_subjects = scatter.group_means(n_groups)
    observed = np.clip(means.y, 0, 1)
    lower, upper = wilson(observed, effective_size(observed, means.se, otherwise=means.size), z)
    return {"predicted": means.x, "observed": observed, "lower": lower, "upper": upper, "n": n_subjects}


def _histogram(ordered: Floats) -> Columns:
    """Count the increasing predictions in bins of equal width, and give the bins that have any."""
    edges = np.linspace(ordered[0], ordered[-1], _HISTOGRAM_BINS + 1)
    n_below_inner_edges = np.searchsorted(ordered, edges[1:-1])
    counts = np.diff(n_below_inner_edges, prepend=0, append=len(ordered))
    centres = (edges[1:] + edges[:-1]) / 2
    return {"predicted": centres[counts > 0], "n": counts[counts > 0]}
