"""Each bin's reference prediction and limits."""

import numpy as np
import pytest
from helpers import matrix_of, one_bin, refused
from replicate_studies import at_times

import predcheck as pc


@pytest.mark.parametrize(("reference", "value"), [("median", 2), ("mean", 4), ([7], 7)])
def test_reference(reference, value):
    result = pc.vpc(one_bin([1, 2, 9], PRED=[1, 2, 9]), pred="PRED", reference=reference)
    assert list(result.records["corrected"]) == pytest.approx([value] * 3)


def test_given_references_go_to_the_bins_of_each_stratum():
    records = at_times([1, 2, 3, 1, 3], PRED=1.0, G=list("aaabb"))
    found = pc.vpc(records, pred="PRED", by="G", bins=[0, 1.5, 2.5, 4], reference=[10, 20, 30])
    assert list(found.records["corrected"]) == [10, 20, 30, 10, 30]


def test_a_wholly_censored_bin_takes_its_own_predictions(trial):
    late = trial.observed["TIME"] > 20
    observed = trial.observed.assign(DV=trial.observed["DV"].mask(late, 0))
    found = pc.vpc(observed, matrix_of(trial), pred="PRED", lloq=0.01, bins=[0, 20, 30])
    assert found.bins["reference"][1] == observed.loc[late, "PRED"].median()


def test_a_bin_shows_its_outermost_limits():
    found = pc.vpc(one_bin([0.5, 5, 5, 20], LOW=[1, 2, 1, 1], HIGH=[9, 9, 8, 9]), lloq="LOW", uloq="HIGH")
    assert list(found.censoring["limit"]) == [1, 9]


def test_a_record_whose_replicates_are_equal_has_no_variability_to_correct():
    matrix = np.linspace(1, 2, 20)[:, None] * [1, 0, 1] + 1
    with refused("All replicates of .*row 2"):
        pc.vpc(one_bin([1, 2, 3], PRED=2), matrix, pred="PRED", correction="variability")
