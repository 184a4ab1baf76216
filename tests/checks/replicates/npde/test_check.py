"""The bands, the QQ plot and the tables of the NPDE."""

import numpy as np
import pytest
from helpers import EDGES, matrix_of, one_bin
from literal import assert_compared, bands, by_bin, normal_scores, p_values, quantiles, share_as_extreme
from replicate_studies import at_times
from scipy import stats

import predcheck as pc
from predcheck import simulate


@pytest.mark.parametrize(("seed", "variability"), [(1, 1), (2, 0.7), (3, 1.5)])
def test_npd_bands_and_tests(seed, variability):
    trial = simulate.pk_study(14, 59, seed, variability=variability)
    matrix = matrix_of(trial)
    scores = normal_scores(np.vstack([trial.observed["DV"], matrix]))
    found = pc.npde(*trial, metric="npd", bins=EDGES)
    prediction, n = matrix.mean(axis=0), scores.shape[1]
    np.testing.assert_allclose(found.records[["npd", "prediction"]].T, [scores[0], prediction])
    counts = found.bins.query("against == 'prediction'")["n"]
    assert len(counts) == n // 40
    groups = np.split(np.argsort(prediction), counts.cumsum()[:-1])
    by_prediction = [np.concatenate([quantiles(row[group]) for group in groups]) for row in scores]
    assert_compared(
        found, found.summary, np.hstack([by_bin(trial.observed["TIME"], scores, quantiles), by_prediction])
    )

    normal = stats.norm.ppf((np.arange(n) + 0.5) / n)
    ordered = np.sort(scores, axis=1)
    expected = np.column_stack([normal, ordered[0], bands(ordered[1:])[:, [0, 2]]])
    np.testing.assert_allclose(found.qq[["x", "observed", "lower", "upper"]], expected, atol=1e-12)

    variance = scores[0].var(ddof=1)
    chi2 = stats.chi2(n - 1)
    textbook = [
        stats.ttest_1samp(scores[0], 0).pvalue,
        2 * min(chi2.cdf((n - 1) * variance), chi2.sf((n - 1) * variance)),
        stats.shapiro(scores[0]).pvalue,
    ]
    assert list(found.tests["textbook_p_value"]) == pytest.approx([*textbook, min(3 * min(textbook), 1)])
    assert list(found.tests["estimate"][:2]) == pytest.approx([scores[0].mean(), variance])
    blom = stats.norm.ppf((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    ranked = np.array(
        [
            p_values(scores.mean(axis=1)),
            p_values(scores.var(axis=1)),
            share_as_extreme([stats.pearsonr(row, blom).statistic for row in ordered]),
        ]
    )
    together = share_as_extreme(ranked.min(axis=0) + ranked.prod(axis=0) / 1000)
    assert list(found.tests["p_value"]) == pytest.approx([*ranked[:, 0], together[0]])


@pytest.mark.parametrize(("n", "n_bins"), [(39, 1), (79, 1), (80, 2), (399, 9), (400, 10), (440, 10)])
def test_there_is_a_bin_of_predictions_for_each_forty_records_up_to_ten(n, n_bins):
    rows = np.random.default_rng(1).normal(size=(21, n))
    bins = pc.npde(one_bin(rows[0]), rows[1:]).bins
    assert (bins["against"] == "prediction").sum() == n_bins


def test_without_individuals_each_axis_has_its_ends_rounded_outward():
    matrix = np.linspace(-1, 1, 21)[:, None] + [103, 120, 157]
    observed = at_times([1.3, 2, 11.7], ID=[1, 2, 3])
    bins = pc.npde(observed, matrix, bins=1).without_individuals().bins
    np.testing.assert_allclose(bins[["x_min", "x", "x_max"]], [[0, 2, 12], [100, 120, 160]])
