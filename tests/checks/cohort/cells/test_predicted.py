from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from cohorts import HISTORY, HORIZONS, LONG, RISK, cohort_of, every_check, summary
from helpers import assert_same, censored_cohort, refused

import predcheck as pc
from predcheck.checks.cohort.cells import plausibility


def test_two_columns_for_one_role():
    expected = summary(HISTORY, LONG)
    with refused("both probability and risk"):
        summary(HISTORY, LONG.assign(probability=LONG["risk"] / 2))
    with refused("both horizon and time"):
        summary(HISTORY, LONG.assign(time=LONG["horizon"] + 1))
    wide = pd.DataFrame(RISK, columns=HORIZONS).assign(id=HISTORY["id"])
    for table in (
        LONG.merge(HISTORY),
        wide.merge(HISTORY),
        LONG.rename(columns={"risk": "probability"}).assign(risk="high"),
    ):
        assert_same(summary(HISTORY, table), expected)


@every_check
def test_a_landmark_column_gives_the_origins_rows(check):
    later = LONG.assign(horizon=LONG["horizon"] + 2, risk=LONG["risk"] / 2)
    both = pd.concat([LONG.assign(landmark=0), later.assign(landmark=2)])
    assert_same(check(HISTORY, both).summary, check(HISTORY, LONG).summary)
    assert_same(check(HISTORY, both, origin=2).summary, check(HISTORY, later, origin=2).summary)
    with refused("State origin as one of 0 or 2"):
        check(HISTORY, both, origin=0.5)


@every_check
def test_missing_predictions_are_left_out_on_request(check):
    models = {
        "a": LONG[LONG["id"] != 7],
        "b": LONG.assign(risk=LONG["risk"].mask((LONG["id"] == 9) & (LONG["horizon"] == 5))),
    }
    with refused("missing_predictions='omit'"):
        check(HISTORY, models)
    result = check(HISTORY, models, missing_predictions="omit")
    assert_same(result.summary, check(HISTORY.query("id not in (7, 9)"), models).summary)
    assert result.exclusions.to_numpy().tolist() == [["no prediction", 2]]


def test_the_first_lacking_prediction_is_named():
    predictions = LONG.assign(risk=LONG["risk"].mask((LONG["id"] == 9) & (LONG["horizon"] == 3)))
    with refused("1 subject .9. of the cohort, first for Event at horizon 3"):
        cohort_of(HISTORY, predictions)


@pytest.mark.parametrize("omitted", [0.3, np.nan])
@pytest.mark.parametrize(
    ("value", "is_refused"), [(-0.004, False), (-0.006, True), (1.004, False), (1.006, True)]
)
def test_the_range_is_checked_beyond_the_sample(monkeypatch, omitted, value, is_refused):
    monkeypatch.setattr(plausibility, "MOST_SUBJECTS", 1)
    predictions = pc.Predictions([0.2, value, omitted], horizons=3)
    with refused("not probabilities") if is_refused else nullcontext():
        cohort_of(HISTORY[:3], predictions, missing_predictions="omit")


def test_many_subjects_in_another_order():
    history, risks = censored_cohort(4500, [5])
    predictions = pc.Predictions(risks[::-1], horizons=5, ids=np.arange(4500, 0, -1))
    assert list(cohort_of(history, predictions).predicted.values.ravel()) == list(risks.ravel())


def test_the_members_are_the_first_of_the_predicted_subjects():
    assert list(cohort_of(HISTORY[:5], LONG, horizons=3).predicted.values.ravel()) == list(RISK[:5, 1])
