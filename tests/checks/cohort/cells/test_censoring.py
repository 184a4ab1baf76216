from functools import partial

import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    HISTORY,
    LONG,
    cohort_of,
    every_check,
    inputs,
)
from helpers import (
    assert_same,
    censored_cohort,
    method_of,
    refused,
    stays,
)
from scipy import stats

import predcheck as pc

CHECKS = [
    pc.horizon_error,
    pc.calibration,
    pc.scores,
    partial(pc.subgroup_error, subgroups="w"),
    partial(pc.pseudo_residuals, covariate="score"),
]
each_check = pytest.mark.parametrize("check", CHECKS)


@pytest.mark.parametrize("weighting", [{}, {"weights": "w"}])
@pytest.mark.parametrize("states", [["Event"], ["Event-free"], ["Event-free", "Event"]])
def test_the_trend_test_equals_its_formula(weighting, states):
    history, risks = censored_cohort(200, [2, 5], ratio=1.2)
    history["time"], risks = np.ceil(history["time"]), risks.round(1)
    values = np.stack([risks if state == "Event" else 1 - risks for state in states], axis=2)
    found = pc.horizon_error(history, pc.Predictions(values, horizons=[2, 5], states=states), **weighting)
    weights = history["w"].to_numpy() ** bool(weighting)
    ranks = stats.rankdata(risks.mean(axis=1).round(9))
    expected = literal.trend_p_value(
        history["time"].to_numpy(), history["status"].to_numpy(), ranks, 5, weights
    )
    assert found.censoring["p_value"][0] == pytest.approx(expected)


@each_check
def test_independent_censoring_gives_the_plain_estimates(check):
    cohort = inputs(300)
    assert_same(check(*cohort).summary, check(*cohort, censoring="independent").summary)
    assert "did not show censoring to depend" in method_of(check(*cohort))


@pytest.mark.parametrize(("low", "adjustment"), [(True, "predicted risk"), (False, "none")])
def test_the_level_of_the_trend_test(low, adjustment):
    tables = (pc.horizon_error(*inputs(300, ratio=1.3, seed=seed)).censoring.iloc[0] for seed in range(100))
    row = next(
        row for row in tables if (0.005 < row["p_value"] < 0.01 if low else 0.01 < row["p_value"] < 0.02)
    )
    assert row["adjustment"] == adjustment


def test_a_continuous_censoring_by_removes_the_bias():
    history, predictions = inputs(20_000, ratio=2)
    history["noise"] = np.random.default_rng(1).normal(size=len(history))
    found = pc.horizon_error(history, predictions, censoring_by=["noise", "score", "w"])
    plain = pc.horizon_error(history, predictions, censoring="independent").summary
    assert abs(found.summary["error"][0]) < 0.008 < 0.025 < -plain["error"][0]
    assert "log-linear in noise and score" in found.notes[-1]
    assert "Cox model" in method_of(found)


@pytest.mark.parametrize(
    ("codes", "term", "adjustment"),
    [
        (np.arange(600) % 12, "c", "strata"),
        (np.minimum(np.arange(600), 7), "c", "strata"),
        (np.minimum(np.arange(600) // 9, 8), "c", "Cox model"),
        (np.minimum(np.arange(600) // 10, 8), "c", "strata"),
        (np.minimum(np.arange(600), 8), "factor(c)", "strata"),
    ],
)
def test_numbers_are_strata_while_they_can_be(codes, term, adjustment):
    history, predictions = inputs(600, [1])
    assert (
        pc.scores(history.assign(c=codes), predictions, censoring_by=term).censoring["adjustment"][0]
        == adjustment
    )


def test_a_number_whose_stratum_ends_early_is_continuous():
    history, predictions = inputs(600)
    year = np.arange(600) % 10
    history = history.assign(
        year=year,
        time=np.minimum(history["time"], year + 1),
        status=history["status"] & (history["time"] < year + 1),
    )
    assert pc.scores(history, predictions, censoring_by="year").summary["brier"].notna().all()
    assert pc.scores(history, predictions, censoring_by="factor(year)").summary["brier"].isna().all()
    with refused("infinite"):
        pc.scores(
            history.assign(year=history["score"].mask(year == 0, np.inf)), predictions, censoring_by="year"
        )


@pytest.mark.parametrize(
    ("check", "columns"),
    [
        (pc.horizon_error, ["observed", "predicted", "error"]),
        (pc.scores, ["brier", "ipa", "auc"]),
        (partial(pc.calibration, span=1), ["oe", "intercept", "slope"]),
        (CHECKS[3], ["error"]),
    ],
)
@pytest.mark.parametrize("estimand", ["occupation", "ever_entered"])
def test_whole_weights_equal_repeated_subjects(check, columns, estimand):
    history, predictions = pc.simulate.illness_death(90, 2, 2)
    history["w"] = history["id"] % 3
    copies = [
        pd.concat(table[table["id"] % 3 > i].assign(id=lambda t, i=i: t["id"] + 300 * i) for i in (0, 1))
        for table in (history, predictions)
    ]
    options = {"origin": 1, "estimand": estimand, "states": ["Ill", "Dead"], "allow": "like_survival"}
    found = check(history, predictions, weights="w", censoring="independent", **options)
    assert_same(
        found.summary[columns], check(*copies, censoring="independent", **options).summary[columns], 1e-5
    )
    assert "w is 0 at the origin" in list(found.exclusions["reason"])
    assert "sampling weight" in method_of(found)


def test_a_weight_that_changes_is_a_censoring_weight():
    history = stays(
        (1, 0, 1, "A", None),
        (2, 0, 1, "A", None),
        (2, 1, 2, "A", "B"),
        (3, 0, 9, "A", None),
        (4, 0, 9, "A", None),
    ).assign(w=[1, 1, 2, 1, 1])
    predictions = pc.Predictions([0.5, 0.8, 0.1, 0.3], horizons=5, states="B")
    error = pc.horizon_error(history, predictions, weights="w")
    assert list(error.summary.loc[0, ["observed", "predicted"]]) == pytest.approx([0.5, 0.425])
    scored = pc.scores(history, predictions, weights="w")
    assert scored.summary["brier"][0] == pytest.approx((2 * 0.2**2 + 0.1**2 + 0.3**2) / 4)
    assert "treated as known" in method_of(scored)


def test_weights_within_strata_equal_inverse_censoring_weights():
    generator = np.random.default_rng(1)
    frail = np.arange(400) % 2 == 0
    death, dropout = (
        generator.exponential(np.where(frail, 2, 20)),
        generator.exponential(np.where(frail, 3, 40)),
    )
    history = pd.DataFrame(
        {"time": np.minimum(death, dropout), "status": death < dropout, "frail": frail}
    ).sort_values("time")
    step = 1 - ~history["status"] / (history.groupby("frail").cumcount(ascending=False) + 1)
    weight = 1 / step.groupby(history["frail"]).cumprod()
    result = pc.horizon_error(history, pc.Predictions(np.zeros((400, 1)), horizons=[3]), censoring_by="frail")
    assert result.summary["observed"][0] == pytest.approx(
        weight[history["status"] & (history["time"] <= 3)].sum() / 400
    )


@every_check
def test_weights_and_censoring_by_exclude_each_other(check):
    with refused("weights"):
        check(HISTORY.assign(w=1), LONG, weights="w", censoring_by="sex")


def test_dropout_of_those_at_low_risk_is_found_too():
    history, risks = censored_cohort(400, [5], ratio=0.5)
    assert 0 < pc.horizon_error(history, pc.Predictions(risks, horizons=5)).censoring["p_value"][0] < 0.001


def test_the_covariates_of_the_cox_model_are_standardised():
    history, predictions = inputs(60)
    censoring = cohort_of(history, predictions, censoring_by=["score", "w"]).everyone.censoring
    design = np.array([history["score"], history["w"] == 2, history["w"] == 3])
    np.testing.assert_allclose(censoring.covariates, stats.zscore(design, axis=1))


@pytest.mark.parametrize(("n_censored_early", "adjustment"), [(5, "none"), (7, "predicted risk")])
def test_a_trend_counts_from_one_percent(n_censored_early, adjustment):
    risk = np.linspace(0.1, 0.3, 60)
    time = np.where(np.arange(60) >= 60 - n_censored_early, 1, 9)
    time[30] = 2
    p_value = literal.trend_p_value(time, time == 2, np.arange(60), 5, np.ones(60))
    assert 0.002 < p_value < 0.02
    history = pd.DataFrame({"time": time, "status": time == 2})
    censoring = cohort_of(history, pc.Predictions(risk, horizons=5)).groups[0].censoring
    assert (censoring.method, censoring.p_value) == (adjustment, pytest.approx(p_value))


def test_the_note_counts_the_groups_that_were_adjusted():
    history, predictions = inputs(600, ratio=2)
    assert (
        "in 2 of 2 groups"
        in pc.scores(history.assign(half=history.index % 2), predictions, by="half").notes[-1]
    )
