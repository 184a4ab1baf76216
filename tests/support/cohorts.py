"""Cohorts and settings that several files of tests share."""

from functools import partial

import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from helpers import (
    ANY_PREDICTIONS,
    censored_cohort,
    flat_predictions,
)

import predcheck as pc
from predcheck import simulate
from predcheck.arrays import STAYS
from predcheck.checks.cohort.cells.cohort import Cohort
from predcheck.checks.cohort.cells.options import CohortOptions
from predcheck.numerics.cohort.paths import Paths


def complete(n, seed=1):
    """Nobody is censored, so each pseudo-value is the outcome itself."""
    generator = np.random.default_rng(seed)
    risk = generator.beta(2, 4, n)
    outcome = generator.random(n) < risk**1.3
    history = pd.DataFrame({"time": np.where(outcome, 1, 5), "status": outcome, "risk": risk})
    return history, pc.Predictions(risk[:, None], horizons=[5]), risk, outcome


def inputs(n, horizons=(5,), **design):
    history, risks = censored_cohort(n, list(horizons), **design)
    return history, pc.Predictions(risks, horizons=horizons)


HORIZON = 5
PLAIN = {"censoring": "independent"}
either_weighting = pytest.mark.parametrize("weighting", [{}, {"weights": "w"}])


def columns_of(history, weighting):
    weights = history["w"].to_numpy(float) if weighting else np.ones(len(history))
    return history["time"].to_numpy(), history["status"].to_numpy(), weights


def pseudo_values(history, weighting):
    time, is_event, weights = columns_of(history, weighting)

    def risk(weights):
        return 1 - literal.kaplan_meier(time, is_event, HORIZON, weights)

    return risk(weights) + literal.derivatives(risk, weights) * weights.sum() / weights, weights


def group_rows(x, y, weights, counts):
    """Each group's mean x, mean y, its standard error and Kish's size."""
    for rows in np.split(np.argsort(x), np.cumsum(counts)[:-1]):
        w, n = weights[rows], len(rows)
        influence = literal.derivatives(lambda w, rows=rows: np.average(y[rows], weights=w), w)
        means = [np.average(values[rows], weights=w) for values in (x, y)]
        yield *means, np.linalg.norm(influence) * np.sqrt(n / (n - 1)), w.sum() ** 2 / (w**2).sum()


STATES = ["A", "B", "Dead"]


def observed(history, horizons, states, **options):
    summary = pc.horizon_error(
        history, flat_predictions(history["id"], horizons, states), **ANY_PREDICTIONS, **options
    ).summary
    return summary.pivot(index="horizon", columns="state", values="observed")[states].to_numpy()


every_check = pytest.mark.parametrize(
    "check",
    [
        pc.horizon_error,
        pc.calibration,
        pc.scores,
        partial(pc.subgroup_error, subgroups="sex"),
        partial(pc.pseudo_residuals, covariate="age"),
    ],
)
HORIZONS = [1, 3, 5]


def survival(n=300, seed=1, rate=0.15, spread=0.7):
    """A history, and the true cumulative hazards at the horizons."""
    generator = np.random.default_rng(seed)
    age = generator.standard_normal(n)
    hazard = rate * np.exp(spread * age)
    death, dropout = generator.exponential(1 / hazard), generator.uniform(0, 12, n)
    history = pd.DataFrame(
        {"id": np.arange(n) + 1, "time": np.minimum(death, dropout), "status": 1 * (death < dropout)}
    )
    return history.assign(age=age, sex=history["id"] % 2), np.outer(hazard, HORIZONS)


HISTORY, HAZARD = survival()
RISK = -np.expm1(-HAZARD)
LONG = pd.DataFrame({"id": np.repeat(HISTORY["id"], 3), "horizon": HORIZONS * 300, "risk": RISK.ravel()})
ILLNESS = simulate.illness_death(300, horizons=3, miscalibrated=False)


def summary(history, predictions, **options):
    return pc.horizon_error(history, predictions, **options).summary


def cohort_of(history, predictions, **options):
    """The cohort as the checks see it."""
    return Cohort.of(history, predictions, CohortOptions(**options))


def survival_paths(stop, is_event, sampling=None):
    """One stay a subject, from the tick 0 in state 0. An event leads to state 1."""
    zeros = np.zeros(len(stop), int)
    to = np.where(is_event, 1, STAYS)
    subject = np.arange(len(stop))
    return Paths(
        np.array([False, True]), zeros, subject, zeros, np.asarray(stop), zeros, to, sampling, sampling
    )


def random_paths(n, seed, longest=3):
    """Moves to and fro between the states 0 and 1, and on to 2. The weights change from stay to stay."""
    generator = np.random.default_rng(seed)
    rows = []
    for subject in range(n):
        time = 0
        state = subject % 2
        while state in (0, 1):
            stop = time + generator.integers(1, longest + 1)
            to = generator.choice([1 - state, 2, STAYS], p=[0.7, 0.15, 0.15])
            rows.append((subject, time, stop, state, to))
            time = stop
            state = to
    subject, start, stop, state, to = np.array(rows).T
    weight = generator.uniform(0.5, 2, len(rows))
    is_first = start == 0
    absorbing = np.array([False, False, True])
    return Paths(absorbing, state[is_first], subject, start, stop, state, to, weight, weight[is_first])
