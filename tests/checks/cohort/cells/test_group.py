import numpy as np
import pandas as pd
import pytest
from cohorts import STATES, cohort_of
from helpers import ANY_PREDICTIONS, flat_predictions, stays

import predcheck as pc

MIXED = stays((1, 0, 1, "A", "Dead"), (2, 0, 9, "B", None), (3, 0, 2, "A", "B"), (3, 2, 9, "B", None))


@pytest.mark.parametrize(
    ("states", "risks"),
    [(["A"], [0.7, 0.3, 0.7]), (["B", "Dead"], [0.6, 0.3, 0.6]), (STATES, [0.6, 0.6, 0.6])],
)
def test_risk_is_the_chance_of_being_elsewhere(states, risks):
    predictions = flat_predictions([1, 2, 3], [2, 4], states)
    predictions["probability"] = predictions["horizon"] / 10
    assert list(cohort_of(MIXED, predictions, **ANY_PREDICTIONS).everyone.risk()) == risks


def test_equal_risks_stay_tied():
    values = [[0.1, 0.2, 0.3], [0.3, 0.2, 0.1], [0.2, 0.2, 0.2]]
    predictions = pc.Predictions(values, horizons=[1, 2, 3], states="Dead")
    assert set(cohort_of(MIXED, predictions, **ANY_PREDICTIONS).everyone.risk()) == {0.2}


def test_the_influences_on_ever_entering_with_complete_follow_up():
    predictions = flat_predictions([1, 2, 3], [5], ["B", "Dead"])
    group = cohort_of(MIXED, predictions, estimand="ever_entered").everyone
    outcomes = np.array([[[0, 1, 1], [1, 0, 0]]])
    expected = (outcomes - outcomes.mean(axis=-1, keepdims=True)) / 3
    np.testing.assert_allclose(group.occupation(with_influence=True).influence, expected)


def test_someone_censored_just_before_a_horizon_is_not_known():
    history = pd.DataFrame({"time": [1, 2, 9], "status": [1, 0, 0]})
    counts = cohort_of(history, pc.Predictions(np.full((3, 2), 0.3), horizons=[2, 3])).everyone.counts()
    assert counts.known.tolist() == [[3], [2]]


def test_someone_censored_just_after_an_event_at_the_origin_is_not_known():
    history = stays((1, 0, 0, "A", "B"), (1, 0, 0, "B", None), (2, 0, 1, "A", "B"), (2, 1, 9, "B", None))
    assert cohort_of(history, flat_predictions([1, 2], [0.5], ["B"])).everyone.counts().known.tolist() == [
        [1]
    ]
