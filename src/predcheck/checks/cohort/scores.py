"""Brier score, scaled Brier score and AUC at each horizon."""

from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from predcheck.checks.cohort.cells.cohort import Cohort, CohortResult
from predcheck.checks.cohort.cells.group import WeightedCell
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.shared.keys import HORIZON, STATE, Key
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.errors import check_limit
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike, stated_options, with_options
from predcheck.numerics.cohort import scoring
from predcheck.numerics.cohort.intervals import normal_critical_value
from predcheck.numerics.cohort.scoring import Score

_RANGES = {"brier": (0, 1), "ipa": (-np.inf, 1), "auc": (0, 1)}
_CONTRAST_COLUMNS = ["cell", "score", "reference", "difference", "se", "lower", "upper", "p_value"]

SCORE = Key("score", label="", order="as listed", own_axis="y")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoresResult(CohortResult):
    """`summary` has the scores, and `differences` each model's minus each earlier one's."""

    check: ClassVar[str] = "scores"
    own_keys = (HORIZON, STATE, SCORE)
    aggregates = ("summary", "exclusions", "censoring", "differences")

    differences: pd.DataFrame
    censoring_states: tuple[str, ...]
    """The states that each have a censoring hazard of their own, if there are several."""


def _scores_by_model(cell: WeightedCell) -> list[dict[str, Score]]:
    null = scoring.null_brier(cell.outcome, cell.weights)
    by_model = []
    for predicted in cell.predicted:
        brier = scoring.brier(predicted, cell.outcome, cell.weights)
        auc = scoring.auc(predicted, cell.outcome, cell.weights)
        by_model.append({"brier": brier, "ipa": scoring.scaled_brier(brier, null), "auc": auc})
    return by_model


def _columns(scores: dict[str, Score], z: float) -> dict[str, float]:
    columns: dict[str, float] = {}
    for name, score in scores.items():
        se = score.se
        lower, upper = np.clip([score.value - z * se, score.value + z * se], *_RANGES[name])
        columns |= {name: score.value, f"{name}_se": se, f"{name}_lower": lower, f"{name}_upper": upper}
    return columns


def _contrast(score: Score, reference: Score, z: float) -> list[float]:
    """The two scores share subjects, so their influences are subtracted before squaring."""
    difference = score.value - reference.value
    se = Score(difference, score.influence - reference.influence).se
    p_value = 2 * NormalDist().cdf(-abs(difference) / se) if se > 0 else np.nan
    return [difference, se, difference - z * se, difference + z * se, p_value]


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
    settings = stated_options(CohortOptions, locals())
    cohort = Cohort.of(history, predictions, settings)
    models = cohort.predicted.models
    check_limit("pairs of models × cells", cohort.n_cells * (len(models) - 1) // 2, "The check")
    z = normal_critical_value(settings.interval)
    censoring_states = cohort.censoring_states
    rows: dict[int, dict[str, float]] = {}
    contrasts: list[list[Any]] = []
    for subgroup, group in enumerate(cohort.groups):
        for cell in group.weighted_cells(by_state=bool(censoring_states)):
            by_model = _scores_by_model(cell)
            numbers = [cohort.cell_number(subgroup, m, cell.horizon, cell.state) for m in range(len(models))]
            rows |= {number: _columns(each, z) for number, each in zip(numbers, by_model, strict=True)}
            for earlier, later in combinations(range(len(models)), 2):
                for name in _RANGES:
                    contrast = _contrast(by_model[later][name], by_model[earlier][name], z)
                    contrasts.append([numbers[later], name, models[earlier], *contrast])
    paired = pd.DataFrame(sorted(contrasts, key=lambda row: row[0]), columns=_CONTRAST_COLUMNS)
    return ScoresResult(
        **cohort.result_fields(),
        summary=cohort.cell_table([rows[number] for number in sorted(rows)]),
        differences=cohort.table(paired.pop("cell").to_numpy(int), dict(paired.items())),
        censoring_states=censoring_states,
    )
