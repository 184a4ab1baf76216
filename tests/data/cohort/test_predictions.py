import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, flat_predictions, refused, stays
from sample_tables import summary

import predcheck as pc
from predcheck import simulate


def test_prediction_layouts(cohort):
    history, long = cohort
    expected, horizons = summary(*cohort), [2, 4, 6, 8]
    by_horizon = long.pivot(index=["id", "state"], columns="horizon", values="probability").reset_index()
    array = long["probability"].to_numpy().reshape(-1, 4, 3)
    for each in (
        long.sort_values(["state", "horizon", "id"]),
        long.sample(frac=1, random_state=1),
        long.astype({"state": "category", "id": str}),
        long.pivot(index=["id", "horizon"], columns="state", values="probability"),
        by_horizon,
        pc.Predictions(
            by_horizon.set_axis(["id", "state", *"abcd"], axis=1),
            horizons=dict(zip("abcd", horizons, strict=True)),
        ),
        pc.Predictions(long.set_axis(list("abcd"), axis=1), id="a", horizon="b", state="c", probability="d"),
        pc.Predictions(array, horizons=horizons, states=simulate.ILLNESS_STATES),
        pc.Predictions(
            array[::-1], ids=np.arange(150, 0, -1), horizons=horizons, states=simulate.ILLNESS_STATES
        ),
    ):
        assert_same(summary(history, each), expected)
    alone = summary(history, pc.Predictions(long[long["state"] == "Ill"].drop(columns="state"), states="Ill"))
    assert list(alone["error"]) == pytest.approx(list(expected.query("state == 'Ill'")["error"]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: p[p["id"] != 9], r"no prediction for 1 subject \(9\)"),
        (lambda p: p.drop(index=13), r"lacks predictions for 1 subject \(2\).*Ill at horizon 2"),
        (lambda p: pd.concat([p, p.iloc[[13]]]), r"more than one prediction.*\(2\)"),
        (lambda p: pd.concat([p, p]), "more than one prediction"),
        (lambda p: p.replace({"state": {"Dead": "Death"}}), "'Death'.*Did you mean 'Dead'"),
        (lambda p: p.replace({"state": {"Well": "Healthy"}}), "'Healthy'"),
        (lambda p: p.assign(probability=100 * p["probability"]), "Divide percentages by 100"),
        (lambda p: p.assign(horizon=p["horizon"] - 3), "before the origin"),
        (lambda p: p[p["state"] == "Ill"].drop(columns="state"), "does not say which"),
    ],
)
def test_broken_predictions(cohort, damage, message):
    with refused(message):
        summary(cohort.history, damage(cohort.predictions))


def test_survival_probabilities_are_not_taken_for_risks():
    history = pd.DataFrame({"time": [1, 5], "status": [1, 0]})
    survival = np.array([[0.9, 0.5], [0.95, 0.7]])
    with refused("like a survival probability"):
        summary(history, pc.Predictions(survival, horizons=[1, 2]))
    assert summary(history, pc.Predictions(survival, horizons=[1, 2], states="event-free"))["error"][
        1
    ] == pytest.approx(-0.1)


def test_too_many_horizons():
    with refused("horizons; the limit is 1,000"):
        summary(stays((1, 0, 3, "A", "B")), flat_predictions([1], np.linspace(1, 2, 1500), ["B"]))


def test_a_mistyped_state_is_never_a_new_destination(cohort):
    history, predictions = cohort
    first_death = history["to"].eq("Dead").idxmax()
    history.loc[first_death, "to"] = "dead."
    assert_same(summary(history, predictions), summary(*simulate.illness_death(150, seed=5, horizons=4)))
    history.loc[first_death, "to"] = "Daed"
    with refused("'Daed'.*sum to 1"):
        summary(history, predictions)
