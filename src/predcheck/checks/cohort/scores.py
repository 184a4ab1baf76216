"""Brier score, scaled Brier score and AUC at each horizon."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from predcheck.checks.cohort.cells.account import account_of
from predcheck.checks.cohort.cells.cell import Cell, Columns, Rows
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.cohort.cells.result import CohortResult
from predcheck.checks.shared.keys import HORIZON, STATE, Key
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.errors import check_limit
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.cohort import scoring
from predcheck.numerics.cohort.intervals import normal_critical_value, two_sided_p_value
from predcheck.numerics.cohort.scoring import Score

SCORE = Key("score", label="", order="as listed", own_axis="y")

_RANGES = {"brier": (0, 1), "ipa": (-np.inf, 1), "auc": (0, 1)}
"""The values that each score can take, and so the ends of its interval."""
_DIFFERENCE_COLUMNS = (SCORE.name, "reference", "difference", "se", "lower", "upper", "p_value")

_Scores = dict[str, Score]
"""The scores of one cell, by name."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoresResult(CohortResult):
    """Accuracy and discrimination, for each horizon and state.

    Attributes
    ----------
    summary : DataFrame
        One row for each `horizon` and `state`. `brier` is the Brier score, with the standard error `brier_se`
        and an interval from `brier_lower` to `brier_upper`. `ipa` is the scaled Brier score, with `ipa_se`,
        `ipa_lower` and `ipa_upper`. `auc` is the area under the ROC curve, with `auc_se`, `auc_lower` and
        `auc_upper`.
    differences : DataFrame
        One row for each pair of models, `horizon`, `state` and `score`. `difference` is the score of `model`
        minus that of the earlier model `reference`. It has the paired standard error `se`, an interval from
        `lower` to `upper`, and a two-sided `p_value`. With one model there are no rows.
    censoring_states : tuple of str
        The states that each have a censoring hazard of their own, if there are several.
    """

    check: ClassVar[str] = "scores"
    own_keys = (HORIZON, STATE, SCORE)
    main_columns = ("brier", "ipa", "auc", "auc_lower", "auc_upper")
    aggregates = ("summary", "exclusions", "censoring", "differences")

    differences: pd.DataFrame
    censoring_states: tuple[str, ...]


@with_options(CohortOptions)
def scores(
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
) -> ScoresResult:
    """Accuracy and discrimination for each state and horizon, under censoring weights.

    Parameters
    ----------
    history, predictions
        As for `horizon_error`.
    """
    return _check(history, predictions, stated_options(CohortOptions, locals()))


def _check(history: HistoryLike, predictions: PredictionsLike, options: CohortOptions) -> ScoresResult:
    cohort = Cohort.of(history, predictions, options)
    models = cohort.predicted.models
    n_cells_a_model = cohort.n_cells // len(models)
    check_limit("pairs of models × cells", comb(len(models), 2) * n_cells_a_model, "The check")
    z = normal_critical_value(options.interval)

    summary: list[Rows] = []
    differences: list[Rows] = []
    for cells in cohort.cells_by_model():
        by_model = _scores_by_model(cells)
        for cell, cell_scores in zip(cells, by_model, strict=True):
            summary.append(cell.rows(_summary_columns(cell_scores, z)))
        for earlier, later in combinations(range(len(models)), 2):
            for name in _RANGES:
                difference = by_model[later][name].minus(by_model[earlier][name])
                differences.append(
                    cells[later].rows(_difference_columns(name, models[earlier], difference, z))
                )

    return ScoresResult(
        **account_of(cohort),
        options=cohort.options,
        summary=cohort.table(summary),
        differences=cohort.table(differences or [Rows.none(_DIFFERENCE_COLUMNS)]),
        censoring_states=cohort.censoring_states,
    )


def _scores_by_model(cells: Sequence[Cell]) -> list[_Scores]:
    """Score the cells of one horizon and state, which share their outcomes and so their null model."""
    outcome = cells[0].outcome
    weights = cells[0].censoring_weights
    null = scoring.null_brier(outcome, weights)
    by_model = []
    for cell in cells:
        brier = scoring.brier(cell.predicted, outcome, weights)
        auc = scoring.auc(cell.predicted, outcome, weights)
        by_model.append({"brier": brier, "ipa": scoring.scaled_brier(brier, null), "auc": auc})
    return by_model


def _summary_columns(cell_scores: _Scores, z: float) -> Columns:
    """Give each score with its standard error and its normal interval, kept within the score's range."""
    columns = {}
    for name, score in cell_scores.items():
        se = score.se
        lower, upper = np.clip([score.value - z * se, score.value + z * se], *_RANGES[name])
        columns[name] = score.value
        columns[f"{name}_se"] = se
        columns[f"{name}_lower"] = lower
        columns[f"{name}_upper"] = upper
    return columns


def _difference_columns(score_name: str, reference: str, difference: Score, z: float) -> Columns:
    """Give a paired difference with its normal interval and test."""
    se = difference.se
    return {
        SCORE.name: score_name,
        "reference": reference,
        "difference": difference.value,
        "se": se,
        "lower": difference.value - z * se,
        "upper": difference.value + z * se,
        "p_value": two_sided_p_value(difference.value, se),
    }
