"""Automatic bins and the bin diagnostics, against their formulas."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, matrix_of, one_bin
from scipy import stats
from statsmodels.nonparametric.smoothers_lowess import lowess

import predcheck as pc
from predcheck.numerics.replicates import bands, visits
from predcheck.numerics.shared import quantiles


def mixture_cost(x, floors, n):
    return len(x) * (np.log(x.var() + floors.mean()) / 2 - np.log(len(x) / n))


@pytest.mark.parametrize("seed", range(12))
def test_visits_are_the_best_of_all_splits(seed, monkeypatch):
    generator = np.random.default_rng(seed)
    values = np.cumsum(generator.lognormal(0, 1, 8))
    counts = generator.integers(1, 7, 8)
    x, n = np.repeat(values, counts), counts.sum()

    def tie_sd(value, count):
        reach = max(count, 3)
        beside = [value - x[x < value][::-1], x[x > value] - value]
        return min(value, np.ptp(x), *(side[reach - 1] for side in beside if len(side) >= reach)) / 20

    floors = np.repeat([tie_sd(*pair) ** 2 for pair in zip(values, counts, strict=True)], counts)

    def total(cuts):
        parts = [slice(*ends) for ends in pairwise([0, *cuts, n])]
        if min(part.stop - part.start for part in parts) < 3:
            return np.inf
        return sum(mixture_cost(x[part], floors[part], n) + 1.5 * np.log(n) for part in parts)

    best = min((cuts for k in range(8) for cuts in combinations(counts.cumsum()[:-1], k)), key=total)
    monkeypatch.setattr(visits, "_split_large_bins", lambda x, subjects, edges, *counts: edges)
    assert list(np.searchsorted(x, visits.automatic_edges(x, np.arange(n), 3)[1:-1])) == list(best)


def test_the_cost_of_a_bin_of_several_runs():
    times = np.sort(np.random.default_rng(1).random(12))
    counts, floors, starts = np.arange(1, 13), np.linspace(0, 0.01, 12), np.array([0, 3, 7, 10])
    costs = visits._bin_costs(times, counts, floors, starts, 7)
    own = [np.repeat(values[3:10], counts[3:10]) for values in (times, floors)]
    assert (costs[1, 2], costs[0, 0]) == (pytest.approx(mixture_cost(*own, 78)), np.inf)


def test_only_a_recurring_step_is_rounding():
    times = np.append(np.arange(11) / 100, [0.3, 1])
    np.testing.assert_allclose(visits._rounding_variances(times), [1e-4 / 12] * 11 + [0, 0])


@pytest.mark.parametrize(
    ("n", "level", "rank"), [(11, 0.05, 2), (10, 0.05, 1), (11, 0.95, 11), (4, 0.5, 2.5)]
)
def test_psns_ranks(n, level, rank):
    found = pc.vpc(one_bin(np.arange(1, n + 1)), quantiles=[level], convention="psn")
    assert (found.summary["observed"][0], found.bins["ranks"][0]) == (rank, str(rank))


def test_psns_band_and_pooled_line():
    matrix = np.arange(1.0, 101)[:, None] * [1, 2]
    row = pc.vpc(one_bin([1, 2]), matrix, quantiles=[0], convention="psn", interval=0.9).summary.iloc[0]
    assert list(row[["lower", "median", "upper"]]) == [6, 1, 95]


def test_counts_and_coverage_under_linear_quantiles():
    assert quantiles.attained_coverage(50, 0.9, "linear") == pytest.approx(0.9 * 49 / 51)
    assert quantiles.enough_records([quantiles.exact(0.5), quantiles.exact(0.999)], "linear") == 1001
    assert quantiles.enough_records([quantiles.exact(0.001), quantiles.exact(0.5)], "inverted_cdf") == 1001


def test_monte_carlo_error_is_one_binomial_sd_of_the_rank():
    values = np.arange(1.0, 1001) ** 2
    reach = int(np.ceil(stats.binom.std(1000, 0.025)))
    found = bands.band(values[:, None], 0.95, "inverted_cdf").monte_carlo_error
    assert found[0] == ((975 + reach) ** 2 - (975 - reach) ** 2) / 2


@pytest.mark.parametrize("correction", [None, "proportional", "additive"])
def test_the_table_of_bins(trial, correction):
    observed = trial.observed
    options = {"pred": "PRED", "correction": correction} if correction else {}
    if correction == "proportional":
        options["lower_bound"] = -1
    found = pc.vpc(*trial, bins=EDGES, **options)
    observed = observed.assign(
        corrected=found.records["corrected"], typical=matrix_of(trial)[:20].mean(axis=0)
    )
    for (_, rows), (_, row) in zip(
        observed.groupby(found.records["bin"]), found.bins.iterrows(), strict=True
    ):
        x = rows["TIME"]
        expected = [len(rows), rows["ID"].nunique(), x.median(), x.min(), x.max(), x.max() - x.min()]
        assert list(row[["n", "n_subjects", "x", "x_min", "x_max", "span"]]) == pytest.approx(expected)
        line = stats.linregress(x, rows["PRED" if correction else "typical"])
        scale = {
            None: rows["typical"].median(),
            "proportional": rows["PRED"].median() + 1,
            "additive": 4 * rows["corrected"].std(ddof=0),
        }[correction]
        change = line.slope * row["span"] / scale
        assert row["pred_change"] == pytest.approx(change)
        assert row["steep"] == (abs(change) > 0.5 and abs(line.slope) >= 3 * line.stderr)


@pytest.mark.parametrize(("t", "is_steep"), [(2.9, False), (3.1, True), (-3.1, True)])
def test_a_steep_bin_needs_three_standard_errors(t, is_steep):
    x, noise = np.repeat([0.0, 1], 3), np.tile([-1, 0, 1], 2)
    pred = 4 + t * np.sqrt(2 / 3) * (x - 0.5) + noise
    found = pc.vpc(pd.DataFrame({"TIME": x, "DV": 1.0, "PRED": pred}), pred="PRED", bins=1)
    assert found.bins["steep"][0] == is_steep


@pytest.mark.parametrize(("step", "jump"), [(1.45, ""), (1.55, "50th"), (-1.55, "50th")])
def test_a_jump_is_measured_in_half_widths(step, jump):
    matrix = np.linspace(-1, 1, 39)[:, None] * [3, 4] + [0, 7]
    observed = pd.DataFrame({"TIME": [1, 2], "DV": [1, 8 + 5 * step]})
    assert list(pc.vpc(observed, matrix, bins="TIME", quantiles=[0.5]).bins["jump"]) == ["", jump]


def test_goodness_of_fit_trends_and_sizes(trial):
    observed = trial.observed
    found = pc.goodness_of_fit(observed)
    residuals = [observed["DV"] - observed["PRED"], observed["DV"] - observed["IPRED"], observed["WRES"]]
    expected = [[each.mean(), np.sqrt((each**2).mean())] for each in residuals]
    np.testing.assert_allclose(found.summary[["mean", "rms"]], expected)
    trend = found.trends.query("panel == 'ipred'")
    fitted = lowess(observed["DV"], observed["IPRED"], frac=0.75, it=0, xvals=trend["x"].to_numpy())
    np.testing.assert_allclose(trend["y"], fitted, atol=1e-8)
    assert list(trend["x"].iloc[[0, -1]]) == [observed["IPRED"].min(), observed["IPRED"].max()]


def test_the_cut_that_gains_least_for_each_record_goes_first():
    costs = np.array([[0, 1.9, 9, 99], [0, 0, 0.4, 99], [0, 0, 0, 1.1], [0, 0, 0, 0]])
    assert list(visits._without_slight_cuts(np.arange(4), costs, np.array([0, 10, 20, 30, 40]))) == [0, 1, 3]
