"""The keywords of this family's stats and geoms, for editors and type checkers.

They mirror the checks' shared option models, and a test holds the two equal. The checks describe each option.
"""

from collections.abc import Callable
from typing import Literal

import pandas as pd
from plotnine import aes

from predcheck.checks.shared.result import Result
from predcheck.data.cohort.history import HistoryLike
from predcheck.data.cohort.predictions import PredictionsLike
from predcheck.grammar.layers.keywords import LayerKeywords
from predcheck.keywords import LevelsLike, NamesLike, NumbersLike

CohortSource = HistoryLike | Result | aes | None
"""The event histories, or a finished check to draw. As in plotnine, the mapping may come first instead."""


class CohortKeywords(LayerKeywords, total=False):
    history: CohortSource
    """Another name for `source`."""

    origin: float
    start_state: str | float | None
    estimand: Literal["occupation", "ever_entered"]
    by: NamesLike
    filter: NamesLike
    horizons: NumbersLike
    states: LevelsLike
    interval: float
    censoring: Literal["auto", "independent"]
    censoring_by: NamesLike
    weights: str | None
    time_unit: str | None
    missing_predictions: Literal["refuse", "omit"]
    allow: NamesLike


class ErrorKeywords(CohortKeywords, total=False):
    uncertainty: Literal["influence", "bootstrap"]
    resamples: int
    refit: Callable[[pd.DataFrame], PredictionsLike] | None
    seed: int
    min_at_risk: int


class SmoothKeywords(CohortKeywords, total=False):
    groups: int
    curve: Literal["guarded", "plain"]
