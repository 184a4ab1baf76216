"""Pointwise bands, positions and the number outside by chance."""

import numpy as np
import pytest
from helpers import (
    EDGES,
    matrix_of,
    one_bin,
    refused,
)
from literal import by_bin, p_values, quantiles

import predcheck as pc


@pytest.mark.parametrize(("k", "interval", "ranks"), [(100, 0.9, [5, 95]), (1000, 0.95, [25, 975])])
def test_band_ranks(k, interval, ranks):
    summary = pc.vpc(one_bin([1]), np.arange(1, k + 1)[:, None], interval=interval).summary
    assert summary.loc[0, ["lower", "upper"]].tolist() == ranks


@pytest.mark.parametrize(
    ("value", "position", "excess"),
    [(9.0, "inside", 0), (11.2, "above", 0.8), (8.0, "below", 0.1), (10.4, "inside", 0)],
)
def test_position_in_the_band(value, position, excess):
    row = pc.vpc(one_bin([value]), np.linspace(8.1, 10.4, 20)[:, None]).summary.iloc[0]
    assert (row["position"], row["excess"]) == (position, pytest.approx(excess))


def test_too_few_replicates(trial):
    assert pc.vpc(trial.observed, matrix_of(trial)[:19]).n_replicates == 19
    with refused("at least 19 replicates, and there are 18"):
        pc.vpc(trial.observed, matrix_of(trial)[:18])


def test_psns_band_and_pooled_line():
    matrix = np.arange(1.0, 101)[:, None] * [1, 2]
    row = pc.vpc(one_bin([1, 2]), matrix, quantiles=[0], convention="psn", interval=0.9).summary.iloc[0]
    assert list(row[["lower", "median", "upper"]]) == [6, 1, 95]


def test_censored_fractions_and_the_number_outside_by_chance(trial):
    x, rows, limit = trial.observed["TIME"], np.vstack([trial.observed["DV"], matrix_of(trial)]), 0.8
    found = pc.vpc(*trial, bins=EDGES, lloq=limit, test="envelope", interval=0.8)
    whole, fractions = by_bin(x, rows, quantiles), by_bin(x, rows, lambda values: [np.mean(values < limit)])
    assert found.p_value == p_values(np.hstack([np.maximum(whole, limit), fractions]))[0]
    # With the data as a 41st set, ranks 4 and 36 of the other 40 leave out the 4 lowest and the 5 highest.
    vectors = np.hstack([whole, fractions])[1:]
    ordered = np.sort(vectors, axis=0)
    is_seen = np.hstack([whole >= limit, fractions >= 0])[1:]
    assert found.expected_outside == (is_seen & ((vectors < ordered[4]) | (vectors > ordered[-6]))).sum() / 41
    expected = [fractions[0], *np.sort(fractions[1:], axis=0)[[3, 19, 35]]]
    np.testing.assert_allclose(found.censoring[["observed", "lower", "median", "upper"]].T, expected)


def test_without_ties_the_number_outside_by_chance_follows_from_the_ranks(trial):
    assert pc.vpc(*trial, bins=EDGES, interval=0.8).expected_outside == pytest.approx(12 * 9 / 41)
