"""Brier score and AUC under censoring weights, with their influence functions, as in riskRegression.

Every array has one value for each subject. W is the censoring weight, Y the outcome and p the prediction.
"""

from typing import NamedTuple

import numpy as np

from predcheck.arrays import Bools, Floats
from predcheck.numerics.cohort.censoring_weights import WeightsAtHorizon


class Score(NamedTuple):
    value: float
    influence: Floats

    @property
    def se(self) -> float:
        """sd(influence)/√n"""
        n = len(self.influence)
        return float(self.influence.std(ddof=1) / np.sqrt(n)) if n > 1 else np.nan


def brier(predicted: Floats | float, outcome: Bools, weights: WeightsAtHorizon) -> Score:
    """The mean of W(Y − p)²."""
    terms = weights.values * (outcome - predicted) ** 2
    value = float(terms.mean())
    return Score(value, weights.with_influence(terms) - value * weights.sampling)


def null_brier(outcome: Bools, weights: WeightsAtHorizon) -> Score:
    """Of the model that predicts the observed probability for everyone."""
    observed = (weights.values * outcome).sum() / weights.values.sum()
    return brier(float(observed), outcome, weights)


def scaled_brier(model: Score, null: Score) -> Score:
    """1 − Brier/Brier₀"""
    if not null.value > 1e-15:
        return Score(np.nan, model.influence * np.nan)
    share = model.value / null.value
    return Score(1 - share, (share * null.influence - model.influence) / null.value)


def auc(predicted: Floats, outcome: Bools, weights: WeightsAtHorizon) -> Score:
    """Σ WᵢWⱼ[pᵢ > pⱼ] / Σ WᵢWⱼ over cases i and controls j; ties count half."""
    cases = weights.values * outcome
    controls = weights.values - cases
    n_cases = cases.sum()
    n_controls = controls.sum()
    if not n_cases * n_controls > 0:
        return Score(np.nan, cases * np.nan)
    rank = np.unique(predicted, return_inverse=True)[1]

    def share_below(mass: Floats) -> Floats:
        by_rank = np.bincount(rank, mass)
        return np.asarray(((by_rank.cumsum() - by_rank / 2) / mass.sum())[rank])

    controls_below = share_below(controls)
    cases_above = 1 - share_below(cases)
    value = float((cases * controls_below).sum() / n_cases)
    terms = cases * (controls_below - value) / n_cases + controls * (cases_above - value) / n_controls
    return Score(value, len(terms) * weights.with_influence(terms))
