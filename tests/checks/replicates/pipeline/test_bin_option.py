"""The spellings of the `bins` option."""

import numpy as np
import pytest
from helpers import (
    assert_same,
    refused,
)

import predcheck as pc


def test_bins_for_each_stratum(trial):
    result = pc.vpc(*trial, by="SEX", bins={"Female": [0, 5, 30], "Male": 3})
    assert result.bins.groupby("SEX").size().to_dict() == {"Female": 2, "Male": 3}
    with refused("no entry for the stratum 'Male'"):
        pc.vpc(*trial, by="SEX", bins={"Female": 2})


@pytest.mark.parametrize("bins", [8.0, np.float64(8), "8.0"])
def test_a_whole_number_is_a_count_of_bins(trial, bins):
    assert_same(pc.vpc(trial.observed, bins=bins).bins, pc.vpc(trial.observed, bins=8).bins)


def test_bins_for_a_stratum_that_does_not_exist(trial):
    bins = {"Male": 2, "Female": 3}
    assert len(pc.vpc(trial.observed, by="SEX", bins=bins, filter="SEX == Male").bins) == 2
    with refused("entry for 'Other'"):
        pc.vpc(trial.observed, by="SEX", bins=bins | {"Other": 2})
