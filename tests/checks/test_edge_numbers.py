"""Numbers that only arise off the usual path: with strata, dropout, ties or extremes."""

import literal
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import censored_cohort, flat_predictions, matrix_of, one_bin, refused, stays
from literal_cohort import wilson

import predcheck as pc
from predcheck.checks.replicates.event_vpc import follow_up as event_follow_up
from predcheck.data.replicates.events import Outcomes
from predcheck.numerics.cohort.censoring import CoxModel, RiskSets
from predcheck.numerics.cohort.paths import Paths
from predcheck.numerics.replicates.correction import spread_elasticity
from predcheck.numerics.replicates.envelope import Extremeness
from predcheck.numerics.shared import binning
from predcheck.numerics.shared.smoothing import Scatter


def at_times(times, **columns):
    return pd.DataFrame({"TIME": times, "DV": 1.0, **columns})


def test_dropouts_count_in_neither_a_fraction_nor_a_spread(trial):
    observed, simulated = trial
    gone = np.random.default_rng(1).random((41, len(observed))) < 0.2
    tables = observed.assign(G=gone[0].astype(int)), simulated.assign(G=gone[1:].ravel().astype(int))
    fractions = pc.vpc(*tables, dropout="G", lloq=0.8, bins=1).censoring
    assert fractions["observed"][0] == (observed["DV"][~gone[0]] < 0.8).mean()
    with_gaps = simulated.assign(G=tables[1]["G"], DV=simulated["DV"].mask(tables[1]["G"] == 1))
    found = pc.vpc(observed, with_gaps, dropout="G", pred="PRED", correction="additive_variability", bins=1)
    sd = np.nanstd(np.where(gone[1:], np.nan, matrix_of(trial)), axis=0, ddof=1)
    expected = observed["PRED"].median() + (observed["DV"] - observed["PRED"]) * np.median(sd) / sd
    np.testing.assert_allclose(found.records["corrected"], expected)


def test_a_bin_shows_its_outermost_limits():
    found = pc.vpc(one_bin([0.5, 5, 5, 20], LOW=[1, 2, 1, 1], HIGH=[9, 9, 8, 9]), lloq="LOW", uloq="HIGH")
    assert list(found.censoring["limit"]) == [1, 9]


def test_given_references_go_to_the_bins_of_each_stratum():
    records = at_times([1, 2, 3, 1, 3], PRED=1.0, G=list("aaabb"))
    found = pc.vpc(records, pred="PRED", by="G", bins=[0, 1.5, 2.5, 4], reference=[10, 20, 30])
    assert list(found.records["corrected"]) == [10, 20, 30, 10, 30]


def test_a_lower_bound_and_base_ten():
    found = pc.vpc(one_bin([3, 5, 7], PRED=[2, 3, 5]), pred="PRED", lower_bound=1)
    assert list(found.records["corrected"]) == [5, 5, 4]
    assert list(pc.vpc(one_bin([0, 1, 2]), back_transform="exp10").records["y"]) == [1, 10, 100]


def test_merges_within_a_later_stratum():
    times = np.repeat([1, 2, 10, 11, 13, 20], [30, 30, 30, 3, 30, 30])
    records = at_times(times, G=np.where(times < 5, "a", "b"))
    row = pc.vpc(records, by="G", bins="TIME").bins.iloc[3]
    assert list(row[["merge_with", "merged_n", "merged_span"]]) == [1, 33, 1]
    merged = pc.vpc(
        at_times(np.repeat([0, 5, 6, 7, 11.5, 30], [9, 1, 1, 1, 9, 4])), bins="TIME", min_count=4
    ).bins
    assert merged[["n", "x_min", "x_max"]].to_numpy().tolist() == [[9, 0, 0], [12, 5, 11.5], [4, 30, 30]]


def test_a_jump_is_not_counted_between_strata():
    records = at_times([1, 1], G=["a", "b"]).assign(DV=[0, 50])
    matrix = np.linspace(-1, 1, 39)[:, None] * [1, 1]
    assert list(pc.vpc(records, matrix, by="G", quantiles=[0.5]).bins["jump"]) == ["", ""]


@pytest.mark.parametrize(("highest", "unstable"), [(100, ""), (180, "50th")])
def test_a_band_is_unstable_past_a_fifth_of_its_width(highest, unstable):
    """Of 80 replicates, the band runs from rank 2 to 78, and one SD of a rank is 2."""
    values = np.append(np.arange(79.0), highest)
    assert pc.vpc(one_bin([1]), values[:, None], quantiles=[0.5]).bins["unstable"][0] == unstable


def test_the_other_schemes_have_about_as_many_bins(trial):
    shifted = trial.observed.assign(DV=5 * trial.observed["DV"])
    table = pc.vpc(shifted, trial.simulated, by="SEX", bins="equal_count:6").sensitivity()
    assert set(table["scheme"]) == {"6 of equal count", "6 of equal width", "4 by k-means", "9 by k-means"}


def test_outer_edges_of_centres_and_equal_widths():
    assert list(binning.from_centres(np.array([2.0, 4]), np.array([1.0, 3.5]))) == [1, 3, 4]
    assert list(binning.from_centres(np.array([2.0, 4]), np.array([2.5, 9]))) == [2, 3, 9]
    assert list(pc.vpc(at_times(np.arange(-9, -2) / 3), bins="equal_width:6").bins["n"]) == [1] * 5 + [2]


@pytest.mark.parametrize(("n", "least"), [(100, 10), (300, 15), (1000, 21)])
def test_the_least_count_of_an_automatic_bin(n, least):
    times = np.append(np.linspace(0, 1, n - 1), 1000)
    assert pc.vpc(at_times(times), bins="kmeans").bins["n"].iloc[-1] == least


def test_classes_start_at_the_least_value_and_a_cumulative_check_omits_the_last():
    matrix = np.random.default_rng(1).poisson(3, (20, 5))
    found = pc.categorical_vpc(one_bin([0, 1, 2, 4, 30]), matrix, classes=[2, 5], cumulative=True).summary
    assert dict(zip(found["category"], found["observed"], strict=True)) == {"0–1": 0.4, "2–4": 0.8}


def test_an_absent_summary_is_never_extreme_and_the_others_keep_their_scale():
    values = np.random.default_rng(1).normal(size=10)
    least = Extremeness.of(np.append(values, [np.nan] * 5)[:, None]).least
    np.testing.assert_allclose(least, [*np.array(literal.centralities(values[:, None])[0]) * 1.5, *[7.5] * 5])


def test_the_growth_of_spread_equals_a_regression():
    generator = np.random.default_rng(1)
    pred, group = generator.normal(1, 2, 60), np.arange(60) % 3
    spread = 5 + 0.3 * pred + group + generator.normal(size=60)
    fit = sm.OLS(spread, np.column_stack([pred, np.eye(3)[group]])).fit(cov_type="HC0")
    scale = np.abs(pred).mean() / spread.mean()
    assert spread_elasticity(pred, spread, group) == pytest.approx(
        (fit.params[0] * scale, fit.bse[0] * scale)
    )


def test_npde_needs_two_more_replicates_than_records():
    rows = np.random.default_rng(1).normal(size=(8, 5))
    records = at_times(range(5), ID=1).assign(DV=rows[0])
    assert pc.npde(records, rows[1:], interval=0.8).n_replicates == 7
    with refused("at least 7 replicates"):
        pc.npde(records, rows[2:], interval=0.8)


def test_the_error_of_a_large_cohort_with_complete_follow_up():
    history, risks = censored_cohort(9000, [5], dropout=1e-9)
    found = pc.horizon_error(history, pc.Predictions(risks, horizons=5)).summary
    assert found["error_se"][0] == pytest.approx(np.std((history["time"] <= 5) - risks[:, 0]) / np.sqrt(9000))


def test_score_intervals_stay_within_their_range():
    history = pd.DataFrame({"time": [1, 2, 3, 9, 9, 9], "status": [1, 1, 1, 0, 0, 0]})
    row = pc.scores(history, pc.Predictions([0.99, 0.99, 0.3, 0.01, 0.01, 0.35], horizons=5)).summary.iloc[0]
    assert (row["brier_lower"], row["auc_upper"], row["ipa_upper"]) == (0, 1, 1)


def test_quartiles_are_named_by_their_range():
    history, risks = censored_cohort(16, [1])
    found = pc.subgroup_error(
        history.assign(age=50.25 + np.arange(16)), pc.Predictions(risks, horizons=1), subgroups="age"
    )
    assert list(found.summary["level"][1:3]) == ["50.25 to 53.25", "54.25 to 57.25"]


def test_a_state_that_is_entered_late_and_a_probability_that_rounds_to_one():
    history = stays(
        (1, 0, 1, "A", "B"),
        (1, 1, 4, "B", "C"),
        (2, 0, 3, "A", "B"),
        (2, 3, 5, "B", "C"),
        (3, 0, 2, "A", "C"),
    )
    predictions = flat_predictions([1, 2, 3], [2, 4.5, 6], ["C"], np.tile([0.3, 0.6, 0.9], 3))
    found = pc.horizon_error(history, predictions).summary
    assert list(found["observed"]) == [pytest.approx(1 / 3), pytest.approx(2 / 3), 1]
    assert list(found["observed_se"][:2]) == pytest.approx([np.sqrt(2 / 27)] * 2)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("errors", "sentences"),
    [
        ([0.02, 0.09, -0.06, -0.04], ["from 0.090 at 2 to 0.060 at 3, though not beyond"]),
        ([0.09, 0.02], ["(0.020 at 2) hides an earlier error of 0.090 at 1"]),
        ([0.09, 0.04], []),
        ([0.005, 0.001], []),
    ],
)
def test_sentences_quote_the_largest_errors(sign, errors, sentences):
    error = sign * np.array(errors)
    table = pd.DataFrame({"horizon": 1 + np.arange(len(error)), "predicted": 0.5, "observed": 0.5 + error})
    found = pc.horizon_error(table.assign(lower=error - 0.07, upper=error + 0.07)).findings["sentence"]
    unsigned = found.str.replace("[+−]", "", regex=True)
    assert [expected in text for expected, text in zip(sentences, unsigned, strict=True)] == [True] * len(
        sentences
    )


@pytest.mark.parametrize("errors", [(0.1, -0.03), (0.03, -0.1)])
def test_unequal_errors_do_not_cancel(errors):
    table = pd.DataFrame(
        {"horizon": 1, "state": ["A", "B"], "predicted": 0.3, "observed": 0.3 + np.array(errors)}
    )
    assert pc.horizon_error(table).findings.empty


def test_a_sustained_departure_names_its_direction_and_the_start_state_cancels_nothing():
    history, risks = censored_cohort(2000, [3, 5])
    values = np.stack([1 - risks / 2, risks / 2], axis=2)
    found = pc.horizon_error(
        history, pc.Predictions(values, horizons=[3, 5], states=["Event-free", "Event"])
    ).findings
    assert [text.split(" at every")[0] for text in found["sentence"]] == [
        "Event-free is overpredicted",
        "Event is underpredicted",
    ]


def test_dropout_of_those_at_low_risk_is_found_too():
    history, risks = censored_cohort(400, [5], ratio=0.5)
    assert 0 < pc.horizon_error(history, pc.Predictions(risks, horizons=5)).censoring["p_value"][0] < 0.001


def test_a_cox_model_of_tied_censorings_equals_statsmodels():
    history, _ = censored_cohort(200, [5], ratio=2)
    stop = np.ceil(history["time"]).to_numpy(int) * 2 - history["status"].to_numpy()
    zeros = np.zeros(200, int)
    paths = Paths(
        np.array([False, True]), zeros, np.arange(200), zeros, stop, zeros, np.where(history["status"], 1, -1)
    )
    found = CoxModel.fitted(RiskSets(paths), history[["score"]].to_numpy().T)
    fit = sm.PHReg(stop, history[["score"]], status=~history["status"], ties="breslow").fit()
    assert [found.coefficients[0], found.inverse_information[0, 0]] == pytest.approx(
        [fit.params[0], fit.bse[0] ** 2], rel=1e-5
    )


@pytest.mark.parametrize(("thinner", "merged"), [(1, [0, 1, 1, 3, 4]), (3, [0, 1, 2, 2, 4])])
def test_a_stratum_that_runs_out_joins_its_thinner_neighbour(thinner, merged):
    history, risks = censored_cohort(500, [5], rate=0.02, dropout=1e-9)
    fifth = pd.qcut(history["score"], 5, labels=False)
    spread = np.linspace(0.1, 1, 500)
    end = np.select(
        [fifth == 2, fifth == thinner, fifth == 2 * thinner - 2],
        [2 * spread, 8 * spread, 14 * spread],
        np.inf,
    )
    history = history.assign(
        status=history["status"] & (history["time"] < end), time=np.minimum(history["time"], end)
    )
    predictions = pc.Predictions(risks, horizons=5)
    expected = pc.horizon_error(history.assign(s=np.take(merged, fifth)), predictions, censoring_by="s")
    assert pc.horizon_error(history, predictions).summary["observed"][0] == pytest.approx(
        expected.summary["observed"][0]
    )


def test_with_nobody_censored_yet_a_thin_horizon_has_the_whole_cohort():
    history = pd.DataFrame({"time": [1, 2, 3, 9, 9], "status": [1, 1, 1, 0, 0]})
    row = pc.horizon_error(history, pc.Predictions([0.9, 0.9, 0.9, 0.1, 0.1], horizons=5)).summary.iloc[0]
    assert [row["lower"] + 0.58, row["upper"] + 0.58] == pytest.approx(wilson(0.6, 5))


@pytest.mark.parametrize("curve", ["guarded", "plain"])
def test_calibration_stays_below_one(curve):
    history, risks = censored_cohort(300, [5], rate=0.6, dropout=0.3)
    found = pc.calibration(history, pc.Predictions(risks, horizons=5), curve=curve, groups=30)
    assert (found.curves["upper"].max(), found.groups["observed"].max()) == (1, 1)
    given = pd.DataFrame({"horizon": [1], "observed": 0.99, "predicted": 0.9, "observed_se": 0.1})
    assert pc.horizon_error(given).summary["observed_upper"][0] == 1


def test_both_sides_of_a_gap_are_on_the_curve():
    x = np.concatenate([np.linspace(0, 10, 500), np.linspace(40, 50.5, 503), np.linspace(53, 60, 500)])
    grid, segment = Scatter(x, x).supported_grid()
    assert (grid[segment == 1].max(), grid[segment == 2].min(), segment.max()) == (10, 40, 2)


def test_a_negative_probability_is_incoherent_and_a_probability_of_one_is_not():
    history = stays((1, 0, 1, "A", "B"), (2, 0, 9, "A", None))
    assert pc.horizon_error(history, pc.Predictions([1, 0.1], horizons=5)).coherence.empty
    assert list(pc.horizon_error(history, pc.Predictions([1, -0.001], horizons=5)).coherence["examples"]) == [
        "2"
    ]


def test_the_default_grid_ends_with_the_data():
    observed, simulated = pc.simulate.event_study(30, 20)
    short = observed.assign(TIME=observed["TIME"].clip(upper=20))
    assert pc.event_vpc(short, simulated).summary["time"].max() == 20


def test_planned_ends_and_the_dropout_that_replicates_have():
    model = Outcomes(np.array([[3.0, 1, 2], [3, 7, 1]]), np.array([[0, 1, 1], [0, 0, 1]], bool))
    assert list(event_follow_up._planned_ends(model)) == [3, 7, np.inf]
    to_the_end = Outcomes(np.full((1, 3), 9.0), np.zeros((1, 3), bool))
    assert not event_follow_up._is_censored_less(to_the_end, model)
    time, is_event = np.array([1.0, 1, 3]), np.array([True, True, False])
    assert list(event_follow_up._unplanned_censoring(time, is_event, np.array([5, 6, 3]))) == [False] * 3


def test_bonferroni_is_at_most_one():
    rows = np.random.default_rng(1).normal(size=(201, 100))
    rows[0] = np.quantile(rows[1:], (np.arange(100) + 0.5) / 100, axis=0).diagonal()
    assert pc.npde(one_bin(rows[0]), rows[1:]).tests["textbook_p_value"][3] == 1


def test_another_design_with_limits_of_its_own(trial):
    observed, simulated = (table.assign(LOW=np.where(table["ID"] % 2, 0.5, 1)) for table in trial)
    options = {"lloq": "LOW", "bins": 1}
    usual = pc.vpc(observed, simulated, **options).censoring
    assert pc.vpc(observed, simulated, design="other", **options).censoring["median"][0] == usual["median"][0]
    with refused("limit varies within a bin"):
        pc.vpc(observed, simulated.drop(columns="LOW"), design="other", **options)


def test_a_wholly_censored_bin_takes_its_own_predictions(trial):
    late = trial.observed["TIME"] > 20
    observed = trial.observed.assign(DV=trial.observed["DV"].mask(late, 0))
    found = pc.vpc(observed, matrix_of(trial), pred="PRED", lloq=0.01, bins=[0, 20, 30])
    assert found.bins["reference"][1] == observed.loc[late, "PRED"].median()


def test_a_record_without_a_limit_is_not_held_at_one(trial):
    shifted = [table.assign(DV=table["DV"] - 2, CMT=1 + table["ID"] % 2) for table in trial]
    unlimited, far = (pc.vpc(*shifted, lloq={1: -1} | other).parts for other in ({}, {2: -99}))
    assert list(unlimited["observed"][1:]) == list(far["observed"][1:])
