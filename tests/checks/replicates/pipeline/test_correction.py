"""The prediction and variability corrections, against their formulas."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, matrix_of, one_bin
from hypothesis import given
from hypothesis import strategies as st

import predcheck as pc
from predcheck import simulate
from predcheck.checks.replicates.pipeline import correction

seeds = st.integers(0, 10**6)


def test_worked_correction():
    result = pc.vpc(one_bin([7.2, 11.0, 9.6], PRED=[8, 10, 12]), pred="PRED", quantiles=[0.5])
    assert list(result.records["corrected"]) == pytest.approx([9, 11, 8])
    assert result.summary["observed"][0] == pytest.approx(9)


def test_a_lower_bound_and_base_ten():
    found = pc.vpc(one_bin([3, 5, 7], PRED=[2, 3, 5]), pred="PRED", lower_bound=1)
    assert list(found.records["corrected"]) == [5, 5, 4]
    assert list(pc.vpc(one_bin([0, 1, 2]), back_transform="exp10").records["y"]) == [1, 10, 100]


def test_variability_correction_equals_its_formula(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    m = observed["PRED"].median()
    factor = m / observed["PRED"].to_numpy()
    sd = (matrix * factor).std(axis=0, ddof=1)
    result = pc.vpc(*trial, pred="PRED", correction="variability", bins=1)
    np.testing.assert_allclose(
        result.records["corrected"], m + (observed["DV"] * factor - m) * np.median(sd) / sd
    )


def test_additive_variability_correction_equals_its_formula(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    sd, m = matrix.std(axis=0, ddof=1), observed["PRED"].median()
    result = pc.vpc(*trial, pred="PRED", correction="additive_variability", bins=1)
    np.testing.assert_allclose(
        result.records["corrected"], m + (observed["DV"] - observed["PRED"]) * np.median(sd) / sd
    )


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


@given(seeds, st.sampled_from(["proportional", "additive"]))
def test_constant_prediction_equals_no_correction(seed, correction):
    trial = simulate.pk_study(12, 20, seed)
    corrected = pc.vpc(trial.observed.assign(PRED=3.7), matrix_of(trial), pred="PRED", correction=correction)
    assert_same(corrected.summary, pc.vpc(*trial).summary)


def test_the_variability_correction_is_exact_far_from_zero_and_block_by_block(monkeypatch):
    monkeypatch.setattr(correction, "row_chunks", lambda n_rows, _: [slice(10), slice(10, n_rows)])
    noise = np.random.default_rng(1).normal(size=(20, 3)) * [1, 2, 4]
    noise[15, 0] = np.nan
    observed = one_bin(1e8 + np.ones(3), PRED=1e8)
    simulated = pd.concat([observed] * 20).assign(DV=1e8 + noise.ravel(), GONE=np.isnan(noise).ravel() * 1)
    result = pc.vpc(observed, simulated, pred="PRED", correction="additive_variability", dropout="GONE")
    sd = np.nanstd(noise, axis=0, ddof=1)
    np.testing.assert_allclose(result.records["corrected"] - 1e8, np.median(sd) / sd, rtol=1e-6)
