"""The levels and classes of an outcome."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, one_bin, refused
from replicate_studies import VALUES

import predcheck as pc
from predcheck import simulate

WORDS = {0: "none", 1: "mild", 2: "moderate", 3: "severe"}


def test_a_level_that_only_the_simulation_has():
    summary = pc.categorical_vpc(
        one_bin(["a", "a", "b", "b"]), np.array([["a", "b", "c", "c"], ["a", "a", "a", "c"]] * 10)
    ).summary
    assert summary[["category", "observed", "lower", "upper"]].to_numpy().tolist() == [
        ["a", 0.5, 0.25, 0.75],
        ["b", 0.5, 0, 0.25],
        ["c", 0, 0.25, 0.5],
    ]


def test_text_levels_equal_numbers_once_their_order_is_known():
    trial = simulate.score_study(20, 30)
    worded = [table.assign(DV=table["DV"].map(WORDS)) for table in trial]
    options = {"by": "ARM", "bins": "TIME", "cumulative": True}
    found = pc.categorical_vpc(*worded, categories=list(WORDS.values()), **options).summary
    assert_same(found[VALUES], pc.categorical_vpc(*trial, **options).summary[VALUES])
    assert found["observed"][1] == (trial.observed.query("ARM == 'Active' and TIME == 0")["DV"] <= 1).mean()
    with refused("give their order"):
        pc.categorical_vpc(*worded, **options)
    with refused("Code them alike"):
        pc.categorical_vpc(worded[0], trial.simulated)


def test_counts_in_classes():
    matrix = np.random.default_rng(1).poisson(3, (20, 5))
    summary = pc.categorical_vpc(one_bin([0, 1, 2, 4, 30]), matrix, classes=[0, 1, 2, 5]).summary
    assert dict(zip(summary["category"], summary["observed"], strict=True)) == {
        "0": 0.2,
        "1": 0.2,
        "2–4": 0.4,
        "5+": 0.2,
    }
    assert summary["upper"][3] == (matrix >= 5).mean(axis=1).max()


def test_classes_start_at_the_least_value_and_a_cumulative_check_omits_the_last():
    matrix = np.random.default_rng(1).poisson(3, (20, 5))
    found = pc.categorical_vpc(one_bin([0, 1, 2, 4, 30]), matrix, classes=[2, 5], cumulative=True).summary
    assert dict(zip(found["category"], found["observed"], strict=True)) == {"0–1": 0.4, "2–4": 0.8}


@pytest.mark.parametrize(
    ("values", "shares"),
    [
        ([1, 1, 3, 7], {"0–1": 0.5, "2–4": 0.25, "5+": 0.25}),
        ([0.5, 2, 4.5, 5], {"0–<2": 0.25, "2–<5": 0.5, "5+": 0.25}),
    ],
)
def test_a_class_need_not_start_at_a_value_that_occurs(values, shares):
    summary = pc.categorical_vpc(
        one_bin(values), np.tile([values, values[::-1]], (10, 1)), classes=[0, 2, 5]
    ).summary
    assert dict(zip(summary["category"], summary["observed"], strict=True)) == shares


def test_a_categorical_column_gives_the_order_of_two_levels():
    observed = one_bin(pd.Categorical(["yes", "no", "no", "no"], ["yes", "no"]))
    summary = pc.categorical_vpc(
        observed, np.tile([["yes", "no"], ["no", "yes"]], (10, 2)), cumulative=True
    ).summary
    assert summary[["category", "observed", "median"]].to_numpy().tolist() == [["yes", 0.25, 0.5]]
