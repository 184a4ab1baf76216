"""Pointwise bands, positions and the number outside by chance."""

import literal
import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, matrix_of, one_bin, refused

import predcheck as pc
from predcheck.checks.replicates.pipeline.comparison import Summaries, compare
from predcheck.checks.replicates.pipeline.options import BandOptions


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


def test_without_ties_the_number_outside_by_chance_follows_from_the_ranks(trial):
    assert pc.vpc(*trial, bins=EDGES, interval=0.8).expected_outside == pytest.approx(12 * 9 / 41)


@pytest.mark.parametrize("shift", [0, 3, -3])
def test_a_comparison_equals_the_literal_one(shift):
    vectors = np.random.default_rng(1).normal(10, 1, (41, 3))
    vectors[0, 1] += shift
    comparison = compare(Summaries.of(vectors), BandOptions())
    literal.assert_compared(comparison.test, pd.DataFrame(comparison.columns()), vectors)


def test_a_summary_that_would_be_censored_is_not_outside_by_chance():
    """Of 40 replicates, the 4 lowest and the 5 highest lie outside the 80% band of the others."""
    values = np.arange(41.0)[:, None]
    summaries = Summaries(values, np.maximum(values, 3), is_reportable=values >= 3)
    assert compare(summaries, BandOptions(interval=0.8)).expected_outside == (2 + 5) / 41
