import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    HORIZON,
    PLAIN,
    columns_of,
    complete,
    either_weighting,
    group_rows,
    inputs,
    pseudo_values,
)
from helpers import censored_cohort
from literal_cohort import Z
from scipy import optimize, stats

import predcheck as pc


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


@either_weighting
def test_observed_over_expected_intercept_and_slope(weighting):
    history, risks = censored_cohort(150, [HORIZON])
    predicted = risks[:, 0] ** 1.2
    pseudo, weights = pseudo_values(history, weighting)
    row = pc.calibration(
        history, pc.Predictions(predicted, horizons=HORIZON), **PLAIN, **weighting
    ).summary.iloc[0]

    def log_ratio(weights):
        return np.log((weights @ pseudo) / (weights @ predicted))

    reach = Z * np.linalg.norm(literal.derivatives(log_ratio, weights))
    assert list(row[["oe_lower", "oe", "oe_upper"]]) == pytest.approx(
        np.exp(log_ratio(weights) + reach * np.arange(-1, 2))
    )
    means = [np.average(values, weights=weights) for values in (pseudo, predicted)]
    assert list(row[["observed", "predicted"]]) == pytest.approx(means)
    score = np.log(-np.log1p(-predicted))
    for name, start in (("intercept", [0]), ("slope", [0, 1])):
        value, mean, leverage = literal.recalibration(score, pseudo, weights, start)
        se = np.linalg.norm(leverage * (pseudo - mean))
        assert list(row[[name, f"{name}_se"]]) == pytest.approx([value, se], rel=1e-4)


@pytest.mark.parametrize("curve", ["guarded", "plain"])
@either_weighting
def test_calibration_curve_band_and_distances(weighting, curve):
    history, risks = censored_cohort(150, [HORIZON], rate=0.03)
    predicted = risks[:, 0]
    pseudo, weights = pseudo_values(history, weighting)
    found = pc.calibration(
        history, pc.Predictions(risks, horizons=HORIZON), span=0.4, curve=curve, **PLAIN, **weighting
    )
    grid = found.curves["predicted"].to_numpy()
    fitted, se, size = literal.smooth(predicted, pseudo, grid, 0.4, weights)
    assert fitted.min() < 0
    if curve == "guarded":
        fitted = np.clip(fitted, 0, 1)
    lower, upper = np.clip([fitted - Z * se, fitted + Z * se], 0, 1)
    if curve == "guarded":
        observed = np.average(pseudo, weights=weights)
        inflation = np.average((pseudo - observed) ** 2, weights=weights**2) / (observed * (1 - observed))
        ends = np.array([literal.wilson(*pair) for pair in zip(fitted, size / inflation, strict=True)])
        lower, upper = np.minimum(lower, ends[:, 0]), np.maximum(upper, ends[:, 1])
    np.testing.assert_allclose(
        found.curves[["observed", "lower", "upper"]].T, [fitted, lower, upper], atol=1e-6
    )
    distance = np.abs(np.interp(predicted, grid, fitted) - predicted)
    repeated = np.repeat(distance, weights.astype(int))
    expected = [
        repeated.mean(),
        *np.quantile(repeated, [0.5, 0.9], method="inverted_cdf" if weighting else "linear"),
        np.average(stats.halfnorm.mean(scale=np.interp(predicted, grid, se)), weights=weights),
    ]
    assert list(found.summary.loc[0, ["ici", "e50", "e90", "ici_perfect"]]) == pytest.approx(
        expected, abs=1e-6
    )


@either_weighting
def test_risk_groups_and_the_histogram(weighting):
    history, risks = censored_cohort(150, [HORIZON], rate=0.03)
    pseudo, weights = pseudo_values(history, weighting)
    found = pc.calibration(history, pc.Predictions(risks, horizons=HORIZON), groups=20, **PLAIN, **weighting)
    expected = []
    for x, y, se, size in group_rows(risks[:, 0], pseudo, weights, found.groups["n"]):
        y = np.clip(y, 0, 1)
        expected.append([x, y, *literal.wilson(y, y * (1 - y) / se**2 if y else size)])
    assert min(row[1] for row in expected) == 0
    np.testing.assert_allclose(found.groups[["predicted", "observed", "lower", "upper"]], expected, atol=1e-6)
    totals = np.add.reduceat(weights[np.argsort(risks[:, 0])], found.groups["n"].cumsum() - found.groups["n"])
    assert np.abs(totals - weights.sum() / 20).max() <= 3
    counts, edges = np.histogram(risks, 40)
    centres = (edges[1:] + edges[:-1]) / 2
    np.testing.assert_allclose(
        found.distribution[["predicted", "n"]].T, [centres[counts > 0], counts[counts > 0]]
    )


@either_weighting
def test_a_stratum_of_risk_with_few_at_risk_widens_the_slopes_error(weighting):
    history, risks = censored_cohort(250, [1, HORIZON], dropout=0.11, ratio=1.8, seed=3)
    time, is_event, weights = columns_of(history, weighting)
    strata = pd.qcut(history["score"], 5, labels=False).to_numpy()
    predictions = pc.Predictions(risks, horizons=[1, HORIZON])
    row = pc.calibration(history, predictions, **weighting).summary.iloc[1]

    def risk(weights):
        return literal.risk_within_strata(time, is_event, HORIZON, weights, strata)

    pseudo = risk(weights) + literal.derivatives(risk, weights) * weights.sum() / weights
    score = np.log(-np.log1p(-risks[:, 1]))
    slope, mean, leverage = literal.recalibration(score, pseudo, weights, [0, 1])
    sandwich = np.bincount(strata, (leverage * (pseudo - mean)) ** 2)
    variance = sandwich.copy()
    for stratum in np.flatnonzero(np.bincount(strata, time >= HORIZON) < 10):
        rows = strata == stratum
        uncensored = literal.kaplan_meier(time[rows], ~is_event[rows], HORIZON, weights[rows])
        least = (leverage**2 * mean * (1 - mean))[rows].sum() / uncensored
        variance[stratum] = max(sandwich[stratum], least)
    assert variance.sum() > 1.05 * sandwich.sum()
    assert list(row[["slope", "slope_se"]]) == pytest.approx([slope, np.sqrt(variance.sum())], rel=1e-4)


@pytest.mark.parametrize("curve", ["guarded", "plain"])
def test_calibration_stays_below_one(curve):
    history, risks = censored_cohort(300, [5], rate=0.6, dropout=0.3)
    found = pc.calibration(history, pc.Predictions(risks, horizons=5), curve=curve, groups=30)
    assert (found.curves["upper"].max(), found.groups["observed"].max()) == (1, 1)
    given = pd.DataFrame({"horizon": [1], "observed": 0.99, "predicted": 0.9, "observed_se": 0.1})
    assert pc.horizon_error(given).summary["observed_upper"][0] == 1


def test_the_automatic_span_is_given_to_two_decimals():
    outcome = np.arange(1500) < 700
    history = pd.DataFrame({"time": np.where(outcome, 1, 9), "status": outcome})
    assert pc.calibration(history, pc.Predictions(np.full(1500, 0.4), horizons=5)).summary["span"][0] == 0.43


def test_without_individuals_a_risk_group_of_one_is_dropped():
    history = pd.DataFrame({"time": [1, 9, 9], "status": [1, 0, 0]})
    result = pc.calibration(history, pc.Predictions([0.7, 0.2, 0.2], horizons=5))
    assert list(result.without_individuals().groups["n"]) == [2]
