"""Predictions that cannot be probabilities of one process."""

import numpy as np
import pandas as pd

from predcheck.arrays import Bools
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.words import listing

_NOISE = 1e-9
_ROUNDING = 2e-3
COLUMNS = ["model", "problem", "state", "n_subjects", "examples"]


def coherence(cohort: Cohort) -> pd.DataFrame:
    predicted, everyone = cohort.predicted, cohort.everyone
    never_falls = everyone.unfolded.absorbing[everyone.states] | everyone.ever_entered
    rows = []

    def report(model: str, problem: str, state: str, subjects: Bools) -> None:
        if subjects.any():
            rows.append(
                (model, problem, state, int(subjects.sum()), listing(cohort.members.ids[subjects][:3]))
            )

    for model, values in zip(predicted.models, predicted.values, strict=True):
        n = values.shape[-1]
        outside, falls = np.zeros((2, len(predicted.states), n), bool)
        off_total = np.zeros(n, bool)
        any_outside = values.min() < -_NOISE or values.max() > 1 + _NOISE
        for h, at_horizon in enumerate(values):
            if any_outside:
                outside |= (at_horizon < -_NOISE) | (at_horizon > 1 + _NOISE)
            for s in np.flatnonzero(never_falls).tolist() if h else ():
                falls[s] |= at_horizon[s] < values[h - 1, s] - _NOISE
            if not everyone.ever_entered:
                total = at_horizon.sum(axis=0)
                off_total |= (total > 1 + _ROUNDING) | (predicted.is_exhaustive & (total < 1 - _ROUNDING))
        for s, state in enumerate(predicted.states):
            report(model, "probability outside 0 to 1", state, outside[s])
            report(model, "probability falls although the state cannot be left", state, falls[s])
        if len(predicted.states) > 1:
            report(
                model,
                "states do not sum to 1" if predicted.is_exhaustive else "states sum to more than 1",
                "",
                off_total,
            )
    return pd.DataFrame(rows, columns=COLUMNS)
