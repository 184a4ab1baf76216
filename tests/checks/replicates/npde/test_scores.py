"""Normal scores, against their literal version."""

import numpy as np
import pytest
from helpers import matrix_of, one_bin, refused
from literal import bands, normal_scores
from replicate_studies import at_times
from scipy import stats

import predcheck as pc


def test_npde_equals_the_literal_version(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    expected = np.empty(len(observed))
    for rows in observed.groupby("ID").indices.values():
        own = matrix[:, rows]
        z = np.linalg.solve(
            np.linalg.cholesky(np.atleast_2d(np.cov(own.T))),
            (np.vstack([observed["DV"][rows], own]) - own.mean(axis=0)).T,
        )
        expected[rows] = stats.norm.ppf(np.clip((z[:, 1:] < z[:, :1]).mean(axis=1), 1 / 80, 79 / 80))
    result = pc.npde(*trial)
    np.testing.assert_allclose(result.records["npde"], expected)
    assert result.tests["textbook_p_value"].tolist()[::2] == pytest.approx(
        [stats.ttest_1samp(expected, 0).pvalue, stats.shapiro(expected).pvalue]
    )


def test_npde_needs_enough_replicates(trial):
    with refused(r"subject \d+\) has \d records.*Simulate more"):
        pc.npde(trial.observed, matrix_of(trial)[:6], interval=0.8)


def test_npde_needs_two_more_replicates_than_records():
    rows = np.random.default_rng(1).normal(size=(8, 5))
    records = at_times(range(5), ID=1).assign(DV=rows[0])
    assert pc.npde(records, rows[1:], interval=0.8).n_replicates == 7
    with refused("at least 7 replicates"):
        pc.npde(records, rows[2:], interval=0.8)


def test_npde_imputes_censored_records_reproducibly(trial):
    first, again, other = (pc.npde(*trial, lloq=0.6, seed=seed).records for seed in (1, 1, 2))
    assert list(first["imputed"]) == list(trial.observed["DV"] < 0.6)
    assert first.loc[first["imputed"], "y"].max() <= 0.6
    assert first.equals(again)
    assert not first.equals(other)


def test_with_one_count_a_subject_the_npde_is_the_npd_whatever_the_ties():
    rows = np.random.default_rng(1).poisson(3, (61, 50)) * 0.1
    first, second = (pc.npde(one_bin(rows[0]), rows[1:], metric=metric) for metric in ("npde", "npd"))
    np.testing.assert_allclose(first.records["npde"], normal_scores(rows)[0])
    np.testing.assert_allclose(second.qq["upper"], bands(np.sort(normal_scores(rows)[1:], axis=1))[:, 2])
    # Leaving a replicate out can move it past a neighbouring value too, but not past its ties.
    assert np.abs(first.qq["upper"] - second.qq["upper"]).mean() < 0.15


def test_the_subject_with_the_most_records_is_named():
    records = at_times([1, 1, 2, 3, 1], ID=[7, 8, 8, 8, 9])
    with refused(r"row 2 \(subject 8\) has 3 records"):
        pc.npde(records, np.random.default_rng(1).normal(size=(4, 5)), interval=0.5)


def test_a_censored_value_is_drawn_evenly_from_its_replicates_beyond_the_limit():
    """The last record has no such replicate, and takes the limit."""
    matrix = np.tile(np.arange(1.0, 41)[:, None], 302)
    matrix[:, -1] += 100
    y = pc.npde(one_bin([30] + [0] * 301), matrix, lloq=10.5, metric="npd").records["y"].to_numpy()
    assert (y[0], y[-1]) == (30, 10.5)
    assert stats.kstest(y[1:-1], stats.uniform(1, 9).cdf).pvalue > 0.01
