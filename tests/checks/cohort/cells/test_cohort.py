from functools import partial

import numpy as np
import pandas as pd
import pytest
from cohorts import HISTORY, HORIZONS, ILLNESS, LONG, RISK, cohort_of, observed
from helpers import assert_same, refused, stays

import predcheck as pc
from predcheck.errors import LIMITS


def test_subgroups_and_models(cohort):
    history, predictions = cohort
    shrunk = predictions.assign(probability=(predictions["probability"] + 1 / 3) / 2)
    both = pc.horizon_error(history, {"full": predictions, "shrunk": shrunk}, by="stage").summary
    alone = pc.horizon_error(history[history["stage"] == "II"], shrunk).summary
    assert_same(both.query("stage == 'II' and model == 'shrunk'")[list(alone)].reset_index(drop=True), alone)
    long = pd.concat([predictions.assign(model="full"), shrunk.assign(model="shrunk")]).merge(
        history[["id", "stage"]].drop_duplicates()
    )
    assert_same(pc.horizon_error(history.drop(columns="stage"), long, by="stage").summary, both)


def test_states_that_nobody_entered_are_observed_never():
    history = stays((1, 0, 1, "A", "Dead"), (2, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [5], ["A", "Dead", "X", "Y"]), [[0.5, 0.5, 0, 0]])


def test_each_occupied_state_has_a_censoring_hazard_if_there_are_several():
    assert set(cohort_of(*ILLNESS).censoring_states) == {"Well", "Ill"}
    assert cohort_of(HISTORY, LONG).censoring_states == ()


def test_the_unit_of_dates_cannot_be_renamed():
    dates = pd.DataFrame({"first": "2020-01-01", "time": ["2020-01-03", "2020-01-20"], "status": [1, 0]})
    history = pc.History(dates, origin_date="first", unit="days")
    predictions = pc.Predictions([0.6, 0.4], horizons=5)
    assert cohort_of(history, predictions).options.time_unit == "days"
    assert cohort_of(history, predictions, time_unit="Day").options.time_unit == "Day"
    with refused("converted to days"):
        cohort_of(history, predictions, time_unit="years")


@pytest.mark.parametrize(
    ("limit", "size", "check"),
    [
        ("subjects × states", 12 * 2, pc.scores),
        ("predicted probabilities", 12 * 3 * 3, pc.scores),
        ("cells", 2 * 3 * 3, pc.scores),
        ("cells", 18 * 4, partial(pc.subgroup_error, subgroups="sex")),  # Everyone, each sex, and missing.
        ("pairs of models × cells", 3 * 2 * 3, pc.scores),
        ("resamples × cells", 20 * 18, partial(pc.horizon_error, uncertainty="bootstrap", resamples=20)),
        ("resamples × subjects", 20 * 12, partial(pc.horizon_error, uncertainty="bootstrap", resamples=20)),
    ],
)
def test_what_each_limit_counts(monkeypatch, limit, size, check):
    models = dict.fromkeys("abc", pc.Predictions(RISK[:12], horizons=HORIZONS))
    monkeypatch.setitem(LIMITS, limit, size - 1)
    with refused(f"{size} {limit}; the limit is"):
        check(HISTORY[:12], models, by="sex")
