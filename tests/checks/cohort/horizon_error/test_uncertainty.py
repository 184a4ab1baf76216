import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    HORIZON,
    PLAIN,
    columns_of,
    either_weighting,
    summary,
)
from helpers import censored_cohort, flat_predictions, stays
from literal_cohort import Z, wilson
from scipy import optimize, stats

import predcheck as pc


@either_weighting
def test_error_and_its_pointwise_and_simultaneous_intervals(weighting):
    horizons = [1, 3, 6]
    history, risks = censored_cohort(150, horizons)
    time, is_event, weights = columns_of(history, weighting)
    found = pc.horizon_error(history, pc.Predictions(risks, horizons=horizons), **PLAIN, **weighting).summary

    def observed(weights):
        return np.array([1 - literal.kaplan_meier(time, is_event, h, weights) for h in horizons])

    def error(weights):
        return observed(weights) - np.average(risks, axis=0, weights=weights)

    o = observed(weights)
    for name, prefix, statistic in (("observed", "observed_", observed), ("error", "", error)):
        influence = literal.derivatives(statistic, weights)
        se = np.linalg.norm(influence, axis=0)
        np.testing.assert_allclose(found[[name, f"{name}_se"]].T, [statistic(weights), se], rtol=1e-6)
        joint = stats.multivariate_normal(cov=np.corrcoef(influence.T), seed=1)
        sup_t = optimize.brentq(
            lambda c, joint=joint: joint.cdf([c] * 3, lower_limit=[-c] * 3) - 0.95, 2, 3, xtol=1e-3
        )
        shift = (statistic(weights) - o)[:, None]
        for kind, z, tolerance in (("", Z, 1e-7), ("global_", sup_t, 2e-3)):
            ends = [literal.wilson(p, p * (1 - p) / s**2, z) for p, s in zip(o, se, strict=True)]
            columns = [f"{prefix}{kind}lower", f"{prefix}{kind}upper"]
            np.testing.assert_allclose(found[columns], ends + shift, atol=tolerance)


@either_weighting
def test_censoring_by_includes_the_variation_between_strata(weighting):
    history, risks = censored_cohort(120, [HORIZON], ratio=3 if weighting else 1)
    time, is_event, weights = columns_of(history, weighting)
    strata = (history["score"] > 0).to_numpy()
    predictions = pc.Predictions(0.2 + 0.3 * strata + 0 * risks[:, 0], horizons=HORIZON)
    # With weights, the same strata come from the test for a trend in predicted risk.
    options = weighting or {"censoring_by": "high"}
    found = pc.horizon_error(history.assign(high=strata), predictions, **options)

    def observed(weights):
        parts = [
            1 - literal.kaplan_meier(time[s], is_event[s], HORIZON, weights[s]) for s in (strata, ~strata)
        ]
        return np.average(parts, weights=[weights[strata].sum(), weights[~strata].sum()])

    assert found.censoring["n_strata"][0] == 2
    expected = [observed(weights), np.linalg.norm(literal.derivatives(observed, weights))]
    assert list(found.summary.loc[0, ["observed", "observed_se"]]) == pytest.approx(expected)


@pytest.mark.parametrize("weight", [1, [1, 2]])
def test_a_thin_risk_set_caps_the_effective_size(weight):
    history = pd.DataFrame(
        {"time": np.arange(1.0, 21), "status": np.arange(20) % 4 == 3, "w": np.resize(weight, 20)}
    )
    inputs = (history, pc.Predictions(np.full((20, 3), 0.5), horizons=[5, 15, 20]))
    found = pc.horizon_error(*inputs, weights="w").summary
    uncapped = pc.horizon_error(*inputs, weights="w", min_at_risk=0).summary
    time, is_event, weights = columns_of(history, True)
    assert list(found["thin"]) == [False, True, True]
    assert found.loc[0, "lower"] == uncapped.loc[0, "lower"]
    for _, row in found[1:].iterrows():
        uncensored = literal.kaplan_meier(time, ~is_event, row["horizon"] - 0.5, weights)
        size = weights.sum() ** 2 / (weights**2).sum() * uncensored
        assert [row["observed_lower"], row["observed_upper"]] == pytest.approx(
            literal.wilson(row["observed"], size)
        )


def test_no_events_under_unequal_weights_use_kishs_size():
    history = pd.DataFrame({"time": np.repeat([1, 9], [10, 30]), "status": 0, "w": [1, 3] * 20})
    found = pc.horizon_error(history, pc.Predictions(np.full(40, 0.1), horizons=5), weights="w").summary
    assert found["observed_upper"][0] == pytest.approx(literal.wilson(0, 0.75 * 80**2 / 200)[1])


def test_everyone_censored():
    history = stays(*[(i, 0, 5 + i, "A", None) for i in range(10)])
    row = pc.horizon_error(history, flat_predictions(range(10), [7], ["Dead"])).summary.iloc[0]
    assert (row["observed"], row["error"], row["lower"]) == (0, -0.25, -0.25)
    assert row["observed_upper"] == pytest.approx(1.959964**2 / (8 + 1.959964**2))


def test_the_error_of_a_large_cohort_with_complete_follow_up():
    history, risks = censored_cohort(9000, [5], dropout=1e-9)
    found = pc.horizon_error(history, pc.Predictions(risks, horizons=5)).summary
    assert found["error_se"][0] == pytest.approx(np.std((history["time"] <= 5) - risks[:, 0]) / np.sqrt(9000))


def test_with_nobody_censored_yet_a_thin_horizon_has_the_whole_cohort():
    history = pd.DataFrame({"time": [1, 2, 3, 9, 9], "status": [1, 1, 1, 0, 0]})
    row = pc.horizon_error(history, pc.Predictions([0.9, 0.9, 0.9, 0.1, 0.1], horizons=5)).summary.iloc[0]
    assert [row["lower"] + 0.58, row["upper"] + 0.58] == pytest.approx(wilson(0.6, 5))


def test_the_standard_errors_of_more_estimates_than_one_block():
    history, risks = censored_cohort(30, np.linspace(1, 5, 130), dropout=1e-9)
    table = summary(history, pc.Predictions(risks, horizons=np.linspace(1, 5, 130)))
    outcomes = history["time"].to_numpy()[:, None] <= np.linspace(1, 5, 130)
    np.testing.assert_allclose(table["error_se"], (outcomes - risks).std(axis=0) / np.sqrt(30))


def test_without_events_a_cohort_is_worth_at_least_one_subject():
    history = pd.DataFrame({"time": [1, 1, 9], "status": 0, "w": [1, 1, 9]})
    table = summary(history, pc.Predictions([0.1] * 3, horizons=5), weights="w", min_at_risk=0)
    assert table["observed_upper"][0] == pytest.approx(literal.wilson(0, 1)[1])
