"""What the cohort checks do by default about censoring, weights, curves and chance patterns."""

from functools import partial

import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, censored_cohort, method_of, refused, stays
from scipy import stats

import predcheck as pc

CHECKS = [
    pc.horizon_error,
    pc.calibration,
    pc.scores,
    partial(pc.subgroup_error, subgroups="w"),
    partial(pc.pseudo_residuals, covariate="score"),
]
every_check = pytest.mark.parametrize("check", CHECKS)


def inputs(n, horizons=(5,), **design):
    history, risks = censored_cohort(n, list(horizons), **design)
    return history, pc.Predictions(risks, horizons=horizons)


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


@every_check
def test_independent_censoring_gives_the_plain_estimates(check):
    cohort = inputs(300)
    assert_same(check(*cohort).summary, check(*cohort, censoring="independent").summary)
    assert "did not show censoring to depend" in method_of(check(*cohort))


@pytest.mark.parametrize(("n", "n_strata"), [(400, 5), (700, 7), (3000, 10), (36_000, 12)])
@pytest.mark.parametrize("check", [pc.horizon_error, pc.calibration, pc.scores])
def test_dependent_censoring_is_estimated_within_strata_of_risk(check, n, n_strata):
    history, predictions = inputs(n, [3], ratio=1.8)
    found = check(history, predictions)
    strata = history.assign(stratum=pd.qcut(history["score"], n_strata, labels=False))
    assert_same(found.summary, check(strata, predictions, censoring_by="factor(stratum)").summary)
    assert list(found.censoring.loc[0, ["adjustment", "n_strata"]]) == ["predicted risk", n_strata]
    assert f"{n_strata} strata of that risk" in method_of(found)
    assert "censoring='independent'" in found.notes[-1]
    assert not found.summary.equals(check(history, predictions, censoring="independent").summary)


@pytest.mark.parametrize(("low", "adjustment"), [(True, "predicted risk"), (False, "none")])
def test_the_level_of_the_trend_test(low, adjustment):
    tables = (pc.horizon_error(*inputs(300, ratio=1.3, seed=seed)).censoring.iloc[0] for seed in range(100))
    row = next(
        row for row in tables if (0.005 < row["p_value"] < 0.01 if low else 0.01 < row["p_value"] < 0.02)
    )
    assert row["adjustment"] == adjustment


def test_a_stratum_is_merged_only_from_the_horizon_at_which_it_has_run_out():
    history, risks = censored_cohort(400, [1, 5], dropout=0.02)
    fifth = pd.qcut(history["score"], 5, labels=False)
    end = np.select([fifth == 3, fifth == 4], [np.linspace(0.5, 2, 400), np.linspace(0.5, 12, 400)], np.inf)
    history = history.assign(
        status=history["status"] & (history["time"] < end), time=np.minimum(history["time"], end)
    )
    predictions = pc.Predictions(risks, horizons=[1, 5])
    for check in (pc.horizon_error, pc.scores):
        found = check(history, predictions).summary.filter(regex="^(?!.*global)")
        for row, strata in enumerate([fifth, fifth.clip(upper=3)]):
            expected = check(history.assign(s=strata), predictions, censoring_by="s").summary
            assert_same(found.iloc[[row]], expected.iloc[[row]][list(found)])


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


def test_a_bootstrap_keeps_the_weights():
    cohort = inputs(200)
    usual = pc.horizon_error(*cohort, weights="w").summary
    resampled = pc.horizon_error(*cohort, weights="w", uncertainty="bootstrap", resamples=300).summary
    np.testing.assert_allclose(resampled["error_se"], usual["error_se"], rtol=0.12)


@pytest.mark.parametrize(("n", "rate"), [(500, 0.1), (1500, 0.1), (1500, 0.4), (6000, 0.1)])
def test_the_span_follows_the_number_of_events(n, rate):
    history, predictions = inputs(n, rate=rate, dropout=1e-9)
    events = (history["time"] <= 5).sum()
    expected = np.clip(300 / min(events, n - events), 0.33, 1)
    assert pc.calibration(history, predictions).summary["span"][0] == pytest.approx(expected, abs=0.005)


def test_a_curve_is_drawn_only_where_there_are_subjects():
    history, _ = censored_cohort(300, [5])
    risk = np.where(history["score"] > 0.5, 0.6, 0.25) + history["score"] / 100
    predictions = pc.Predictions(risk, horizons=5)
    found = pc.calibration(history.assign(risk=risk), predictions, span=0.33)
    ends = found.curves.groupby("segment")["predicted"].agg(["min", "max"])
    np.testing.assert_array_equal(ends, pd.Series(risk).groupby(risk > 0.5).agg(["min", "max"]))
    assert found.curves["predicted"].isin(risk).all()
    residuals = pc.pseudo_residuals(history.assign(risk=risk), predictions, covariate="risk").curves
    assert list(residuals["x"]) == list(found.curves["predicted"])
    plain = pc.calibration(history, predictions, span=0.33, curve="plain").curves
    assert plain["predicted"].between(0.3, 0.55).sum() > 20


@pytest.mark.parametrize(("gap", "n_segments"), [(0.09, 1), (0.11, 2)])
def test_a_tenth_of_the_range_is_a_gap(gap, n_segments):
    history, predictions = inputs(100)
    x = np.append(np.linspace(0, 0.5, 50), np.linspace(0.5 + gap, 1, 50)) + 3
    assert (
        pc.pseudo_residuals(history.assign(x=x), predictions, covariate="x").curves["segment"].max()
        == n_segments
    )


@pytest.mark.parametrize(
    ("reach", "options", "kinds"),
    [
        (0.05, {}, {"cancelling errors", "hidden by the last horizon", "sign change"}),
        (0.12, {}, set()),
        (0.12, {"findings": "all"}, {"cancelling errors", "hidden by the last horizon", "sign change"}),
    ],
)
def test_patterns_are_described_only_beyond_the_simultaneous_band(reach, options, kinds):
    error = np.array([0.1, -0.015, -0.1, 0.015])
    table = pd.DataFrame(
        {"horizon": [1, 2] * 2, "state": list("AABB"), "predicted": 0.3, "observed": 0.3 + error}
    )
    table = table.assign(
        lower=error - 0.04, upper=error + 0.04, global_lower=error - reach, global_upper=error + reach
    )
    assert set(pc.horizon_error(table, **options).findings["kind"]) == kinds


@pytest.mark.parametrize(("n_left", "n_strata"), [(5, 5), (4, 4)])
@pytest.mark.parametrize("n", [100, 150, 200, 225])
def test_a_stratum_that_is_worth_exactly_five_is_not_merged(n, n_left, n_strata):
    """All but `n_left` of the highest fifth are censored early, and then one of those has the event."""
    size = n // 5
    fifth, place = np.divmod(np.arange(n), size)
    is_highest = fifth == 4
    status = np.where(is_highest, place == size - 1, place % 4 == 0)
    time = np.where(status, 2 + place / size, 9)
    time = np.where(is_highest & (place < size - n_left), 0.1 + place / size, time)
    history = pd.DataFrame({"time": time, "status": status})
    expected = literal.risk_within_strata(time, status, 5, np.ones(n), fifth.clip(max=n_strata - 1))
    summary = pc.horizon_error(history, pc.Predictions(0.1 + fifth / 10, horizons=5)).summary
    assert summary["observed"][0] == pytest.approx(expected)
