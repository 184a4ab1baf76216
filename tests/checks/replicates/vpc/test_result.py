"""A VPC's result without individual data."""

import numpy as np
from helpers import assert_same, one_bin
from replicate_studies import at_times

import predcheck as pc


def test_without_individuals_a_coarse_percentile_has_two_digits():
    matrix = np.linspace(1, 1.1, 20)[:, None] * [1.234, 2.345, 3.456]
    exact = pc.vpc(
        one_bin([1.111, 2.222, 4.567]), matrix, quantiles=[0.5, 0.95], test="envelope", interval=0.5
    )
    summary = exact.without_individuals().summary
    assert list(summary["observed"]) == [2.222, 4.6]
    for column in ("excess", "global_lower", "global_upper"):
        median, highest = exact.summary[column]
        assert list(summary[column]) == [median, float(f"{highest:.2g}")]
    assert_same(summary[["lower", "median", "upper"]], exact.summary[["lower", "median", "upper"]])


def test_without_individuals_the_reference_of_fewer_than_five_records_has_two_digits():
    records = at_times([1] * 5 + [3.456] * 4, PRED=1.234)
    result = pc.vpc(records, pred="PRED", bins="TIME", lloq=0.5).without_individuals()
    assert list(result.bins["reference"]) == [1.234, 1.2]
    assert list(result.bins["merged_span"]) == [2.5, 2.5]
    # The five records at 1 share a planned time. The others are moved up to the next step of 0.2.
    assert list(result.bins["x"]) == list(result.censoring["x"]) == [1, 3.6]
