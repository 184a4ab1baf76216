"""Predictions that cannot be probabilities of one process.

The predictions of one model are horizons × states × subjects. They are gone through one horizon at a time,
which needs no other array of that size.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from predcheck.arrays import Bools, Floats
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.checks.shared.keys import MODEL, STATE
from predcheck.words import listing

_NOISE = 1e-9
_TOTAL_ROUNDING = 2e-3
"""Four probabilities that were printed with three decimals may miss their total by this much."""
_N_EXAMPLES = 3
_COLUMNS = [MODEL.name, "problem", STATE.name, "n_subjects", "examples"]


class _Problem(NamedTuple):
    description: str
    state: str
    """Empty for a problem of the states' total."""
    has_it: Bools
    """For each subject."""


def empty_coherence_table() -> pd.DataFrame:
    """Give the table of a check that has no individual predictions."""
    return pd.DataFrame(columns=_COLUMNS)


def coherence_table(cohort: Cohort[CohortOptions]) -> pd.DataFrame:
    """List each problem that some subjects' predictions have, with their number and a few of their ids."""
    rows = []
    for model, values in zip(cohort.predicted.models, cohort.predicted.values, strict=True):
        for problem in _possible_problems(cohort, values):
            if problem.has_it.any():
                ids = cohort.members.ids[problem.has_it]
                rows.append((model, problem.description, problem.state, len(ids), listing(ids[:_N_EXAMPLES])))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _possible_problems(cohort: Cohort[CohortOptions], values: Floats) -> Iterator[_Problem]:
    """Yield each rule that one model's predictions should follow, with the subjects who break it."""
    predicted = cohort.predicted
    everyone = cohort.everyone
    for position, state in enumerate(predicted.states):
        of_state = values[:, position]
        yield _Problem("probability outside 0 to 1", state, _is_outside_0_1(of_state))
        if everyone.ever_entered or everyone.unfolded.absorbing[everyone.states[position]]:
            yield _Problem("probability falls although the state cannot be left", state, _falls(of_state))
    if everyone.ever_entered or len(predicted.states) == 1:
        return
    lowest, highest = _range_of_totals(values)
    is_above = highest > 1 + _TOTAL_ROUNDING
    if predicted.is_exhaustive:
        yield _Problem("states do not sum to 1", "", is_above | (lowest < 1 - _TOTAL_ROUNDING))
    else:
        yield _Problem("states sum to more than 1", "", is_above)


def _is_outside_0_1(of_state: Floats) -> Bools:
    return np.asarray((of_state.min(axis=0) < -_NOISE) | (of_state.max(axis=0) > 1 + _NOISE))


def _falls(of_state: Floats) -> Bools:
    falls = np.zeros(of_state.shape[1], bool)
    for earlier, later in pairwise(of_state):
        falls |= later < earlier - _NOISE
    return falls


def _range_of_totals(values: Floats) -> tuple[Floats, Floats]:
    """Give each subject's lowest and highest total of the states, over the horizons."""
    lowest = np.full(values.shape[-1], np.inf)
    highest = np.full(values.shape[-1], -np.inf)
    for at_horizon in values:
        total = at_horizon.sum(axis=0)
        np.minimum(lowest, total, out=lowest)
        np.maximum(highest, total, out=highest)
    return lowest, highest
