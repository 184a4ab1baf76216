from itertools import combinations
from typing import get_args

import literal
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.nonparametric.smoothers_lowess import lowess
from statsmodels.stats.proportion import proportion_confint

from predcheck.numerics.cohort import intervals
from predcheck.numerics.replicates import decorrelation
from predcheck.numerics.replicates.envelope import Extremeness, global_test
from predcheck.numerics.shared import binning, kmeans, quantiles
from predcheck.numerics.shared.runs import RunQuantiles, Runs
from predcheck.numerics.shared.smoothing import Scatter

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("method", sorted(set(get_args(quantiles.Method)) - {"psn"}))
def test_quantile_rules_equal_numpy_at_levels_that_floats_hold_exactly(method):
    levels = [0, 0.125, 0.25, 0.5, 0.875, 1]
    for n in range(1, 20):
        values = np.random.default_rng(n).normal(size=(2, n))
        found = RunQuantiles(Runs(np.array([n])), [quantiles.exact(p) for p in levels], method)(values.copy())
        np.testing.assert_allclose(
            found[:, 0], np.quantile(values, levels, axis=1, method=method).T, atol=1e-12
        )


def test_enough_records_and_attained_coverage():
    assert quantiles.enough_records([quantiles.exact(0.05), quantiles.exact(0.95)], "inverted_cdf") == 21
    assert quantiles.attained_coverage(100, 0.9, "inverted_cdf") == pytest.approx(90 / 101)


@given(seeds, st.integers(2, 4), st.integers(1, 5))
def test_kmeans_finds_the_best_of_all_splits(seed, k, min_count):
    x = np.sort(np.random.default_rng(seed).lognormal(size=24).round(1))

    def squares(bins):
        return sum(x[bins == b].var() * (bins == b).sum() for b in np.unique(bins))

    found = binning.assign(x, binning.kmeans(x, k, min_count))
    splits = (np.searchsorted(cuts, x, side="right") for cuts in combinations(np.unique(x)[1:], found.max()))
    assert np.bincount(found).min() >= min_count
    assert squares(found) == pytest.approx(
        min(squares(s) for s in splits if np.bincount(s).min() >= min_count)
    )


@given(seeds, st.integers(1, 60))
def test_divide_and_conquer_equals_the_full_table(seed, min_count):
    generator = np.random.default_rng(seed)
    values = np.sort(generator.lognormal(size=generator.integers(161, 500)))
    counts = generator.integers(1, 4, len(values))
    quick = kmeans.Partitions(values, counts, min_count, 8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kmeans, "_MOST_VALUES_FOR_FULL_TABLE", 1000)
        full = kmeans.Partitions(values, counts, min_count, 8)
    assert list(quick.cuts(quick.most)) == list(full.cuts(full.most))


def test_automatic_bins_find_the_visits_of_a_design():
    visits = np.repeat([1, 3, 6, 12, 24], 60)
    x = visits + np.random.default_rng(1).uniform(-0.2, 0.2, len(visits))
    assert list(binning.assign(x, binning.kmeans(x, None, 15))) == list(np.repeat(range(5), 60))


@given(seeds, st.booleans())
def test_envelope_equals_the_literal_measure(seed, tied):
    vectors = np.random.default_rng(seed).normal(size=(40, 5)).round(0 if tied else 9)
    measures = np.array(literal.area_rank_measures(vectors))
    test = global_test([Extremeness.of(vectors[:, :2]).joined(Extremeness.of(vectors[:, 2:]))], 0.9)
    kept = vectors[measures >= np.sort(measures)[4] - 1e-12]
    assert test.p_value == np.mean(measures <= measures[0] + 1e-12)
    np.testing.assert_array_equal(test.envelope(vectors), [kept.min(axis=0), kept.max(axis=0)])


def test_wilson_equals_statsmodels_with_complete_follow_up():
    share = np.array([0, 0.18, 1])
    size = intervals.effective_size(share, np.sqrt(share * (1 - share) / 50), 50)
    found = intervals.wilson(share, size, stats.norm.ppf(0.975))
    np.testing.assert_allclose(found, proportion_confint(share * 50, 50, method="wilson"), atol=1e-12)


def test_sup_t_of_independent_cells_is_sidaks_value():
    covariance = np.diag([1, 4, 9, 0.0, 2])
    assert intervals.sup_t_critical_value([covariance], 0.95, 1) == pytest.approx(
        stats.norm.isf((1 - 0.95**0.25) / 2), abs=0.03
    )


@pytest.mark.parametrize(("n", "tolerance"), [(300, 1e-8), (6000, 2e-3)])
def test_smoother_equals_lowess_without_robustness_iterations(n, tolerance):
    generator = np.random.default_rng(2)
    x = generator.beta(2, 5, n)
    y = (generator.random(n) < x).astype(float)
    scatter = Scatter(x, y)
    curve = scatter.smooth(0.4, scatter.whole_grid())
    np.testing.assert_allclose(curve.y, lowess(y, x, frac=0.4, it=0, xvals=curve.x), atol=tolerance)


def test_left_out_replicate_equals_a_refit_without_it():
    replicates = np.random.default_rng(3).normal(size=(1, 4, 30)).cumsum(axis=1)
    left_out = decorrelation.whiten(replicates[..., 0], replicates)[2][0, :, 0]
    others = replicates[0, :, 1:]
    expected = np.linalg.solve(np.linalg.cholesky(np.cov(others)), replicates[0, :, 0] - others.mean(axis=1))
    np.testing.assert_allclose(left_out, expected)


def test_sup_t_of_a_markov_process_in_blocks(monkeypatch):
    cells = np.arange(12)
    covariance = 0.9 ** np.abs(cells - cells[:, None]) * np.outer(1 + cells, 1 + cells)
    at_once = intervals.sup_t_critical_value([covariance], 0.95, 1)
    monkeypatch.setattr(intervals, "BLOCK", 3)
    in_blocks = intervals.sup_t_critical_value([covariance[w, w] for w in intervals.windows(12)], 0.95, 2)
    assert in_blocks == pytest.approx(at_once, abs=0.03)
