"""Brier score and AUC under censoring weights, with their influence functions, as in riskRegression.

Every array has one value for each of the n subjects. W is the censoring weight, Y the outcome and p the
prediction. An influence is scaled so that the score's error is about its mean.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats, Ints
from predcheck.numerics.cohort.censoring_weights import CensoringWeights

_NO_ERROR = 1e-15
"""A Brier score this small is 0 but for rounding."""


class Score(NamedTuple):
    """An estimate, and each subject's influence on it."""

    value: float
    influence: Floats

    @classmethod
    def missing(cls, n_subjects: int) -> "Score":
        return cls(np.nan, np.full(n_subjects, np.nan))

    @property
    def se(self) -> float:
        """The standard error, sd(influence)/√n."""
        n = len(self.influence)
        if n == 1:
            return np.nan
        return float(self.influence.std(ddof=1) / np.sqrt(n))

    def minus(self, other: "Score") -> "Score":
        """Give the paired difference. The scores share subjects, so their influences are subtracted too."""
        return Score(self.value - other.value, self.influence - other.influence)


def brier(predicted: Floats | float, outcome: Bools, weights: CensoringWeights) -> Score:
    """Give the Brier score, the mean of W·(Y − p)²."""
    terms = weights.values * (outcome - predicted) ** 2
    value = float(terms.mean())
    return Score(value, weights.with_influence(terms) - value * weights.sampling)


def null_brier(outcome: Bools, weights: CensoringWeights) -> Score:
    """Give Brier₀, the score of predicting the observed probability ΣWY/ΣW for everyone.

    That prediction minimises the score, so having estimated it adds no influence.
    """
    observed = (weights.values * outcome).sum() / weights.values.sum()
    return brier(float(observed), outcome, weights)


def scaled_brier(model: Score, null: Score) -> Score:
    """Give 1 − Brier/Brier₀, with its influence by the delta method. It needs outcomes of both kinds."""
    if not null.value > _NO_ERROR:
        return Score.missing(len(model.influence))
    ratio = model.value / null.value
    return Score(1 - ratio, (ratio * null.influence - model.influence) / null.value)


def auc(predicted: Floats, outcome: Bools, weights: CensoringWeights) -> Score:
    """Give Σ WᵢWⱼ[pᵢ > pⱼ] / Σ WᵢWⱼ over the cases i and the controls j. Tied predictions count half."""
    cases = weights.values * outcome
    controls = weights.values - cases
    case_total = cases.sum()
    control_total = controls.sum()
    if not (case_total > 0 and control_total > 0):
        return Score.missing(len(outcome))

    rank = np.unique(predicted, return_inverse=True)[1]
    controls_below = _share_below(controls, rank)
    cases_above = 1 - _share_below(cases, rank)
    value = float((cases * controls_below).sum() / case_total)

    as_case = cases * (controls_below - value) / case_total
    as_control = controls * (cases_above - value) / control_total
    return Score(value, len(outcome) * weights.with_influence(as_case + as_control))


def _share_below(weights: Floats, rank: Ints) -> Floats:
    """Give, for each subject, the share of the weights at lower ranks, plus half that at their own."""
    by_rank = np.bincount(rank, weights)
    below = by_rank.cumsum() - by_rank / 2
    return np.asarray((below / weights.sum())[rank])
