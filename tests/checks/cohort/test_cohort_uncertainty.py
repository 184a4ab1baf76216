"""Every standard error, interval and p-value of the cohort checks, against an independent value."""

import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from helpers import censored_cohort
from literal_cohort import Z
from scipy import optimize, stats

import predcheck as pc

HORIZON = 5
PLAIN = {"censoring": "independent"}
either_weighting = pytest.mark.parametrize("weighting", [{}, {"weights": "w"}])


def columns_of(history, weighting):
    weights = history["w"].to_numpy(float) if weighting else np.ones(len(history))
    return history["time"].to_numpy(), history["status"].to_numpy(), weights


def pseudo_values(history, weighting):
    time, is_event, weights = columns_of(history, weighting)

    def risk(weights):
        return 1 - literal.kaplan_meier(time, is_event, HORIZON, weights)

    return risk(weights) + literal.derivatives(risk, weights) * weights.sum() / weights, weights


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


def assert_scores(summary, statistic, weights, rtol):
    n = len(weights)
    se = np.linalg.norm(literal.derivatives(statistic, weights), axis=0) * np.sqrt(n / (n - 1))
    row = summary.iloc[0]
    np.testing.assert_allclose(list(row[["brier", "ipa", "auc"]]), statistic(weights), rtol=1e-7)
    np.testing.assert_allclose(list(row[["brier_se", "ipa_se", "auc_se"]]), se, rtol=rtol)
    for name in ("brier", "ipa", "auc"):
        ends = row[name] + np.array([-Z, Z]) * row[f"{name}_se"]
        assert [row[f"{name}_lower"], row[f"{name}_upper"]] == pytest.approx(ends)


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


def group_rows(x, y, weights, counts):
    """Each group's mean x, mean y, its standard error and Kish's size."""
    for rows in np.split(np.argsort(x), np.cumsum(counts)[:-1]):
        w, n = weights[rows], len(rows)
        influence = literal.derivatives(lambda w, rows=rows: np.average(y[rows], weights=w), w)
        means = [np.average(values[rows], weights=w) for values in (x, y)]
        yield *means, np.linalg.norm(influence) * np.sqrt(n / (n - 1)), w.sum() ** 2 / (w**2).sum()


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
def test_residuals_against_a_covariate(weighting):
    history, risks = censored_cohort(150, [HORIZON])
    pseudo, weights = pseudo_values(history, weighting)
    x, y = history["score"].to_numpy(), pseudo - risks[:, 0]
    found = pc.pseudo_residuals(
        history, pc.Predictions(risks, horizons=HORIZON), covariate="score", **PLAIN, **weighting
    )
    fitted, se, _ = literal.smooth(x, y, found.curves["x"], 0.75, weights)
    np.testing.assert_allclose(
        found.curves[["error", "lower", "upper"]].T, [fitted, fitted - Z * se, fitted + Z * se], atol=1e-6
    )
    expected = [
        [x, y, y - Z * se, y + Z * se] for x, y, se, _ in group_rows(x, y, weights, found.summary["n"])
    ]
    np.testing.assert_allclose(found.summary[["x", "error", "lower", "upper"]], expected, atol=1e-6)


def test_intervals_of_given_estimates():
    table = pd.DataFrame({"horizon": [1, 2], "observed": [0.02, 0.4], "predicted": 0.1, "observed_se": 0.05})
    found = pc.horizon_error(table.assign(n_at_risk=[10, 9])).summary
    lower, upper = np.array([0, 0.4 - 0.05 * Z]), table["observed"] + 0.05 * Z
    columns = ["observed_lower", "observed_upper", "lower", "upper"]
    np.testing.assert_allclose(found[columns].T, [lower, upper, lower - 0.1, upper - 0.1])
    assert list(found["thin"]) == [False, True]
    own = pc.horizon_error(table.assign(error_se=0.01)).summary
    np.testing.assert_allclose(own[["lower", "upper"]].T, [own["error"] - 0.01 * Z, own["error"] + 0.01 * Z])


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
