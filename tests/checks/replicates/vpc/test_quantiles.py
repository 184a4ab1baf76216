"""The quantiles of a data set, with censoring, dropout and a log scale."""

import numpy as np
import pytest
from helpers import (
    EDGES,
    assert_same,
    one_bin,
)
from replicate_studies import VALUES

import predcheck as pc
from predcheck import simulate

LIMIT = 0.6


@pytest.mark.parametrize(("n", "level", "rank"), [(100, 0.07, 7), (10, 0.5, 5), (1, 0.05, 1), (1, 0.95, 1)])
def test_exact_ranks(n, level, rank):
    assert pc.vpc(one_bin(np.arange(1, n + 1)), quantiles=[level]).summary["observed"][0] == rank


@pytest.mark.parametrize(
    ("n", "level", "rank"), [(11, 0.05, 2), (10, 0.05, 1), (11, 0.95, 11), (4, 0.5, 2.5)]
)
def test_psns_ranks(n, level, rank):
    found = pc.vpc(one_bin(np.arange(1, n + 1)), quantiles=[level], convention="psn")
    assert (found.summary["observed"][0], found.bins["ranks"][0]) == (rank, str(rank))


def test_back_transform(trial):
    logs = [table.assign(DV=np.log(table["DV"]), PRED=np.log(table["PRED"])) for table in trial]
    options = {"pred": "PRED", "correction": "additive", "bins": EDGES}
    shown = pc.vpc(*logs, back_transform="exp", **options)
    assert_same(shown.summary[VALUES], np.exp(pc.vpc(*logs, **options).summary[VALUES]))


def test_bands_are_never_cut_at_the_limit(trial):
    assert_same(pc.vpc(*trial, lloq=LIMIT).summary[VALUES[1:]], pc.vpc(*trial).summary[VALUES[1:]])


def test_overprediction_hidden_below_the_limit_is_caught():
    observed, simulated = simulate.pk_study(90, 199, 2)
    observed = observed.assign(DV=observed["DV"] * np.where(observed["TIME"] > 15, 0.01, 1))
    result = pc.vpc(observed, simulated, lloq=LIMIT, bins=[0, 15, 30])
    assert result.summary.query("bin == 2")["observed"].isna().all()
    assert result.p_value <= 0.02


def test_dropout_removes_a_value_on_its_own_side_only():
    observed = one_bin([1, 2, np.nan], GONE=[0, 0, 1])
    simulated = observed.iloc[np.tile(range(3), 20)].assign(
        DV=np.tile([1.0, 2, 50, 1, 3, np.nan], 10), GONE=np.tile([0, 0, 0, 0, 0, 1], 10)
    )
    row = pc.vpc(observed, simulated, dropout="GONE", quantiles=[1]).summary.iloc[0]
    assert row[["observed", "lower", "upper"]].tolist() == [2, 3, 50]
