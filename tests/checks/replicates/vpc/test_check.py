"""The whole VPC against its literal version, and what must not change it."""

import dataclasses

import literal
import numpy as np
import pytest
from helpers import (
    EDGES,
    assert_same,
    matrix_of,
)
from hypothesis import given
from hypothesis import strategies as st
from replicate_studies import VALUES

import predcheck as pc
from predcheck import simulate

seeds = st.integers(0, 10**6)


@given(
    seeds,
    st.sampled_from(["proportional", "additive"]),
    st.sampled_from([0.0, -2.0]),
    st.sampled_from([None, 0.7]),
)
def test_equals_the_literal_version(seed, correction, bound, lloq):
    bound = 0.0 if correction == "additive" else bound
    trial = simulate.pk_study(9, 25, seed)
    observed, levels = trial.observed, [0.07, 0.5, 0.9]
    found = pc.vpc(
        *trial,
        pred="PRED",
        bins=EDGES,
        quantiles=levels,
        interval=0.9,
        correction=correction,
        lower_bound=bound,
        lloq=lloq,
    )
    columns = (observed[name].tolist() for name in ("TIME", "DV", "PRED"))
    expected = literal.vpc(*columns, matrix_of(trial), EDGES, levels, 0.9, correction, bound, lloq or -np.inf)
    np.testing.assert_allclose(found.summary[VALUES], expected, rtol=1e-10, atol=1e-12)


def test_many_replicates_equal_the_literal_version():
    trial = simulate.pk_study(100, 1500, 1)
    found = pc.vpc(*trial, pred="PRED", bins=EDGES, quantiles=[0.5])
    columns = (trial.observed[name].tolist() for name in ("TIME", "DV", "PRED"))
    expected = literal.vpc(*columns, matrix_of(trial).tolist(), EDGES, [0.5], 0.95, "proportional")
    np.testing.assert_allclose(found.summary[VALUES], expected, rtol=1e-10)


@given(seeds)
def test_row_order_changes_nothing(seed):
    trial = simulate.pk_study(24, 20, seed)
    shuffled = [table.sample(frac=1, random_state=seed) for table in trial]
    first, second = (pc.vpc(*tables, pred="PRED", by="SEX") for tables in (trial, shuffled))
    assert_same(first.summary, second.summary)
    assert first.p_value == second.p_value


@given(seeds, st.sampled_from([1e-6, 1e3]))
def test_the_unit_of_y_only_scales_the_answer(seed, unit):
    trial = simulate.pk_study(12, 20, seed)
    scaled = [table.assign(DV=table["DV"] * unit, PRED=table["PRED"] * unit) for table in trial]
    first, second = (pc.vpc(*tables, pred="PRED") for tables in (trial, scaled))
    np.testing.assert_allclose(first.summary[VALUES] * unit, second.summary[VALUES])
    assert (first.p_value, list(first.summary["position"])) == (
        second.p_value,
        list(second.summary["position"]),
    )


def test_inputs_are_untouched_and_the_result_is_frozen(trial):
    matrix = matrix_of(trial)
    result = pc.vpc(trial.observed, matrix, pred="PRED", lloq=0.5)
    np.testing.assert_array_equal(matrix, matrix_of(trial))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.p_value = 1
