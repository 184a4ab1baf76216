import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, flat_predictions, stays
from scipy import optimize, stats

import predcheck as pc
from predcheck import simulate
from predcheck.report.verification.cases import comparisons


def complete(n, seed=1):
    """Nobody is censored, so each pseudo-value is the outcome itself."""
    generator = np.random.default_rng(seed)
    risk = generator.beta(2, 4, n)
    outcome = generator.random(n) < risk**1.3
    history = pd.DataFrame({"time": np.where(outcome, 1, 5), "status": outcome, "risk": risk})
    return history, pc.Predictions(risk[:, None], horizons=[5]), risk, outcome


def test_the_shipped_cases_agree_with_r():
    compared = comparisons()
    assert compared["case"].str.contains("riskRegression").sum() == 30
    assert compared[~compared["agrees"]].empty


def test_scores_without_censoring_are_the_plain_ones():
    history, predictions, risk, outcome = complete(300)
    row = pc.scores(history, predictions).summary.iloc[0]
    loss = (outcome - risk) ** 2
    auc = stats.mannwhitneyu(risk[outcome], risk[~outcome]).statistic / (outcome.sum() * (~outcome).sum())
    assert row[["brier", "brier_se", "ipa", "auc"]].tolist() == pytest.approx(
        [loss.mean(), stats.sem(loss), 1 - loss.mean() / outcome.var(), auc]
    )


def test_paired_difference():
    history, predictions, risk, outcome = complete(300)
    result = pc.scores(history, {"a": predictions, "b": pc.Predictions(risk[:, None] / 2, horizons=[5])})
    change = (outcome - risk / 2) ** 2 - (outcome - risk) ** 2
    rows = result.differences.set_index("score")
    assert rows.loc["brier", ["model", "reference", "difference", "se"]].tolist() == [
        "b",
        "a",
        pytest.approx(change.mean()),
        pytest.approx(stats.sem(change)),
    ]
    assert rows.loc["auc", "difference"] == 0


def test_standard_errors_of_a_transient_state_match_the_spread_between_studies():
    rows = pd.concat(
        pc.scores(*simulate.illness_death(400, seed, 2), states="Ill", horizons=[4]).summary
        for seed in range(500)
    )
    for name in ("brier", "ipa", "auc"):
        assert rows[f"{name}_se"].mean() == pytest.approx(rows[name].std(), rel=0.1)


@pytest.mark.parametrize("check", [pc.scores, pc.calibration])
def test_horizons_without_events_or_follow_up_are_missing_not_wrong(check):
    history = stays(*[(i, 0, 2 + i, "A", "B" if i % 2 == 0 else None) for i in range(10)])
    predictions = flat_predictions(range(10), [1, 6, 20], ["B"], np.linspace(0.1, 0.9, 30))
    summary = check(history, predictions).summary
    assert list(summary["auc" if check is pc.scores else "slope"].isna()) == [True, False, True]
    assert list(summary["brier" if check is pc.scores else "ici"].isna()) == [False, False, True]


@pytest.mark.parametrize("n", [400, 20_000])
def test_calibration_indices_equal_a_direct_fit(n):
    history, predictions, risk, outcome = complete(n)
    result = pc.calibration(history, predictions)
    score = np.log(-np.log(1 - risk))
    slope = optimize.curve_fit(
        lambda s, a, b: 1 - np.exp(-np.exp(a + b * s)), score, outcome, [0, 1], ftol=1e-14
    )[0][1]
    intercept = optimize.curve_fit(
        lambda s, a: 1 - np.exp(-np.exp(a + s)), score, outcome, [0.1], ftol=1e-14
    )[0][0]
    assert result.summary.loc[0, ["oe", "intercept", "slope"]].tolist() == pytest.approx(
        [outcome.mean() / risk.mean(), intercept, slope], abs=2e-5
    )
    assert list(result.groups["observed"]) == pytest.approx(
        list(pd.Series(outcome).groupby(pd.qcut(risk, 10), observed=True).mean())
    )
    assert result.distribution["n"].sum() == n


def test_residuals_in_groups():
    history, predictions, risk, outcome = complete(400)
    summary = pc.pseudo_residuals(history, predictions, covariate="risk", groups=4).summary
    assert list(summary["error"]) == pytest.approx(
        list(pd.Series(outcome - risk).groupby(pd.qcut(risk, 4), observed=True).mean())
    )


def test_subgroups_equal_separate_checks(cohort):
    summary = pc.subgroup_error(*cohort, subgroups=["stage", "age"], horizons=[4]).summary
    alone = pc.horizon_error(*cohort, filter="stage == II", horizons=[4]).summary
    assert_same(summary[summary["level"] == "II"][list(alone)].reset_index(drop=True), alone)
    assert summary.query("state == 'Ill'").groupby("variable")["n"].agg(
        ["size", "sum"]
    ).to_numpy().tolist() == [[1, 150], [4, 150], [3, 150]]
