"""Predictions are read and checked once, in the same way for every check on a cohort."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_same, refused

import predcheck as pc
from predcheck import simulate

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
CUBE = ILLNESS.predictions["probability"].to_numpy().reshape(300, 3, 3)
WIDE = ILLNESS.predictions.pivot(index=["id", "horizon"], columns="state", values="probability").reset_index()


def summary(history, predictions, **options):
    return pc.horizon_error(history, predictions, **options).summary


@every_check
@pytest.mark.parametrize(
    ("values", "horizons", "options", "cause", "allowance"),
    [
        (np.log(HAZARD), HORIZONS, {}, "linear predictor", "outside_0_1"),
        (HAZARD, HORIZONS, {}, "cumulative hazard", "outside_0_1"),
        (HAZARD / 4, HORIZONS, {"horizons": [1]}, "cumulative hazard", "outside_0_1"),
        (100 * RISK, HORIZONS, {}, "percentages", "outside_0_1"),
        (1 - RISK, HORIZONS, {}, "like a survival probability", "like_survival"),
        (1 - RISK, HORIZONS, {"horizons": [3]}, "like a survival probability", "like_survival"),
        (1 - RISK[:, 1], [3], {}, "like a survival probability", "like_survival"),
        (RISK, HORIZONS, {"origin": 1}, "which is the origin", "risk_at_origin"),
        (RISK, np.divide(HORIZONS, 365), {}, "days and years", "other_time_scale"),
        (RISK, np.divide(HORIZONS, 12), {}, "days and years", "other_time_scale"),
        (RISK, np.multiply(HORIZONS, 365), {}, "days and years", "other_time_scale"),
    ],
)
def test_numbers_that_are_probably_something_else(check, values, horizons, options, cause, allowance):
    predictions = pc.Predictions(values, horizons=horizons)
    with refused(f"{cause}.*allow='{allowance}'"):
        check(HISTORY, predictions, **options)
    assert check(HISTORY, predictions, allow=allowance, **options).n_subjects > 200


def test_a_named_state_is_checked_too():
    with refused("falls with the horizon for Event"):
        summary(HISTORY, pc.Predictions(1 - RISK, horizons=HORIZONS, states="Event"))
    for values, horizons in ((RISK, HORIZONS), (RISK[:, 1], [3])):
        with refused("for Event-free"):
            summary(HISTORY, pc.Predictions(values, horizons=horizons, states="Event-free"))


@pytest.mark.parametrize("states", [[], ["Ill"]])
def test_a_transposed_array(states):
    predictions = pc.Predictions(
        CUBE.swapaxes(1, 2), horizons=[8 / 3, 16 / 3, 8], states=simulate.ILLNESS_STATES
    )
    with refused("sum to .*transposed"):
        summary(ILLNESS.history, predictions, states=states)


def test_rounded_or_poor_predictions_are_not_refused():
    assert summary(ILLNESS.history, ILLNESS.predictions.round(2))["error"].abs().max() < 0.1
    assert (
        summary(HISTORY, pc.Predictions(np.where(RISK > 0.99, 1.0004, RISK), horizons=HORIZONS))["error"]
        .abs()
        .max()
        < 0.1
    )
    for seed in range(40):
        history, hazard = survival([30, 300][seed % 2], seed, [0.02, 0.25, 1][seed % 3], seed % 5 / 4 + 0.1)
        for factor in (0.4, 1, 2.5):
            result = pc.scores(history, -np.expm1(-factor * hazard[:, 1]), horizons=[3])
            assert result.n_subjects == len(history)


def test_vectors_of_risks():
    expected, risks = summary(HISTORY, LONG, horizons=[3]), RISK[:, 1]
    by_id = pd.Series(risks, HISTORY["id"]).iloc[::-1]
    one_column = pd.DataFrame({"id": HISTORY["id"], "risk": risks})
    for vector in (risks, list(risks), pd.Series(risks), pl.Series(risks), by_id, one_column):
        assert_same(summary(HISTORY, pc.Predictions(vector, horizons=[3])), expected)
        assert_same(summary(HISTORY, vector, horizons=[3]), expected)
    assert list(summary(HISTORY, {"a": risks, "b": risks / 2}, horizons=3)["model"]) == ["a", "b"]
    with refused("one has been sorted"):
        summary(HISTORY.sort_values("time"), pd.Series(risks), horizons=[3])


def test_states_as_mstate_and_survival_name_them():
    history, names = ILLNESS.history, list(simulate.ILLNESS_STATES)
    expected = summary(*ILLNESS)
    numbered = WIDE[["id", "horizon", *names]].set_axis(
        ["id", "time", "pstate1", "pstate2", "pstate3"], axis=1
    )
    numbered = numbered.assign(se1=numbered["pstate1"] / 9)
    codes = {name: code for code, name in enumerate(names, 1)}
    coded = pc.History(
        history.assign(**{side: history[side].map(codes) for side in ("from", "to")}), states=names
    )
    for inputs in (
        (history, pc.Predictions(numbered, states=names)),
        (history, pc.Predictions(numbered, states={"pstate3": "Dead", "pstate1": "Well", "pstate2": "Ill"})),
        (coded, numbered),
        (coded, pc.Predictions(numbered, states=["pstate1", "pstate2", "pstate3"])),
        (coded, ILLNESS.predictions.assign(state=ILLNESS.predictions["state"].map(codes))),
        (history, WIDE.rename(columns={"Well": "(s0)"})),
        (history, WIDE.rename(columns={"Well": "X.s0."})),
        (history, ILLNESS.predictions.replace({"state": {"Well": "(s0)"}})),
    ):
        assert_same(summary(*inputs), expected)


def test_a_column_that_matches_no_state_or_horizon():
    misspelt = WIDE.rename(columns={"Dead": "Death"})
    with refused("column Death holds probabilities"):
        summary(ILLNESS.history, misspelt)
    assert set(summary(ILLNESS.history, pc.Predictions(misspelt, states=["Ill"]))["state"]) == {"Ill"}
    assert_same(
        summary(ILLNESS.history, WIDE.assign(score=WIDE["id"] / 301, treated=WIDE["id"] % 2)),
        summary(*ILLNESS),
    )
    with refused("column 5y holds probabilities"):
        summary(HISTORY, pd.DataFrame(RISK, columns=["1", "3", "5y"]).assign(id=HISTORY["id"]))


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


@every_check
@pytest.mark.parametrize("name", ["state", "model"])
def test_a_real_column_called_state_or_model(check, name):
    with refused(f"column '{name}' of its own"):
        check(HISTORY.assign(**{name: HISTORY["sex"]}), LONG, by=name)


@every_check
def test_weights_and_censoring_by_exclude_each_other(check):
    with refused("weights"):
        check(HISTORY.assign(w=1), LONG, weights="w", censoring_by="sex")


@every_check
@pytest.mark.parametrize("backend", ["pyarrow", "numpy_nullable"])
def test_frames_with_other_backends(check, backend):
    tables = ILLNESS.history.assign(sex=ILLNESS.history["id"] % 2 == 0), ILLNESS.predictions
    options = {"by": "stage", "filter": "age > 40"}
    converted = [table.convert_dtypes(dtype_backend=backend) for table in tables]
    assert_same(check(*converted, **options).summary, check(*tables, **options).summary)


def test_a_state_keeps_its_commonest_spelling(cohort):
    history, predictions = cohort
    slipped = predictions.assign(state=predictions["state"].mask(predictions.index == 0, "Well."))
    assert_same(pc.horizon_error(history, slipped).summary, pc.horizon_error(*cohort).summary)
