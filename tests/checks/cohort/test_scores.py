import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    HORIZON,
    PLAIN,
    columns_of,
    complete,
)
from helpers import censored_cohort, flat_predictions, stays
from literal_cohort import Z
from scipy import stats

import predcheck as pc
from predcheck import simulate
from predcheck.report.verification.cases import comparisons


def assert_scores(summary, statistic, weights, rtol):
    n = len(weights)
    se = np.linalg.norm(literal.derivatives(statistic, weights), axis=0) * np.sqrt(n / (n - 1))
    row = summary.iloc[0]
    np.testing.assert_allclose(list(row[["brier", "ipa", "auc"]]), statistic(weights), rtol=1e-7)
    np.testing.assert_allclose(list(row[["brier_se", "ipa_se", "auc_se"]]), se, rtol=rtol)
    for name in ("brier", "ipa", "auc"):
        ends = row[name] + np.array([-Z, Z]) * row[f"{name}_se"]
        assert [row[f"{name}_lower"], row[f"{name}_upper"]] == pytest.approx(ends)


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


@pytest.mark.parametrize(
    "options", [{}, PLAIN, {"censoring_by": "site"}, {"weights": "w"}, {"censoring_by": "site"} | PLAIN]
)
def test_scores_of_a_multi_state_model(options):
    """The errors follow riskRegression in dividing by Y where the exact derivative has Y − 1."""
    history = pc.simulate.illness_death(120, 4, 2).history
    waiting = np.random.default_rng(1).exponential(4, len(history))
    leaves = (history["from"] == "Ill") & (history["start"] + waiting < history["stop"])
    stays = history.assign(
        stop=history["stop"].mask(leaves, history["start"] + waiting),
        to=history["to"].mask(leaves),
        number=history["id"] - 1,
        site=history["id"] % 2,
        w=1 + history["id"] % 3,
    )
    predicted = np.random.default_rng(2).permutation(np.linspace(0.1, 0.5, 120)).round(2)
    found = pc.scores(stays, pc.Predictions(predicted, horizons=4, states="Ill"), **options)
    outcome = np.zeros(120, bool)
    outcome[stays.query("`from` == 'Ill' and start <= 4 < stop")["number"]] = True
    strata = 2 * stays["site"] * ("censoring_by" in options) + (stays["from"] == "Ill") * (
        "censoring" not in options
    )

    def statistic(weights):
        return literal.scores(predicted, outcome, literal.stay_weights(stays, strata, 4, weights), weights)

    weights = 1.0 + np.arange(1, 121) % 3 * ("weights" in options)
    assert_scores(found.summary, statistic, weights, 0.02)
    assert set(found.censoring_states) == (set() if "censoring" in options else {"Well", "Ill"})


def test_scores_under_a_cox_model_of_censoring():
    history, risks = censored_cohort(150, [3], ratio=1.8)
    history["arm"] = np.where(history["w"] > 1, np.where(history["w"] > 2, "C", "B"), "A")
    time, is_event, weights = columns_of(history, {})
    covariates = np.column_stack([history["score"], history["arm"] == "B", history["arm"] == "C"])
    found = pc.scores(history, pc.Predictions(risks, horizons=3), censoring_by=["score", "arm"])

    def statistic(weights):
        censoring_weights = literal.cox_weights(time, is_event, covariates, 3, weights)
        return literal.scores(risks[:, 0], is_event & (time <= 3), censoring_weights, weights)

    assert_scores(found.summary, statistic, weights, 1e-5)


def test_paired_differences():
    history, risks = censored_cohort(200, [HORIZON], dropout=1e-9)
    other = np.clip(risks + np.random.default_rng(7).normal(0, 0.1, risks.shape), 0, 1)
    models = {
        name: pc.Predictions(values, horizons=HORIZON) for name, values in {"a": risks, "b": other}.items()
    }
    found = pc.scores(history, models).differences
    outcome, weights = (history["time"] <= HORIZON).to_numpy(), np.ones(200)

    def difference(weights):
        first, second = (literal.scores(each[:, 0], outcome, weights, weights) for each in (risks, other))
        return second - first

    value = difference(weights)
    se = np.linalg.norm(literal.derivatives(difference, weights), axis=0) * np.sqrt(200 / 199)
    expected = [value, se, value - Z * se, value + Z * se, 2 * stats.norm.sf(np.abs(value) / se)]
    np.testing.assert_allclose(
        found[["difference", "se", "lower", "upper", "p_value"]].T, expected, rtol=1e-5
    )


def test_score_intervals_stay_within_their_range():
    history = pd.DataFrame({"time": [1, 2, 3, 9, 9, 9], "status": [1, 1, 1, 0, 0, 0]})
    row = pc.scores(history, pc.Predictions([0.99, 0.99, 0.3, 0.01, 0.01, 0.35], horizons=5)).summary.iloc[0]
    assert (row["brier_lower"], row["auc_upper"], row["ipa_upper"]) == (0, 1, 1)


def test_the_interval_of_a_brier_score_ends_at_one():
    history = pd.DataFrame({"time": [1, 2, 9], "status": [1, 1, 0]})
    row = pc.scores(history, pc.Predictions([0, 0, 0.1], horizons=5)).summary.iloc[0]
    assert (row["brier"], row["brier_upper"]) == (pytest.approx(0.67), 1)
