"""The spellings of the `bins` option."""

import numpy as np
import pytest
from helpers import assert_same, one_bin, refused
from replicate_studies import at_times

import predcheck as pc
from predcheck.checks.replicates.pipeline.bin_option import describe
from predcheck.checks.replicates.pipeline.options import BinnedOptions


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


@pytest.mark.parametrize(
    ("bins", "counts"),
    [
        ("equal_width", [2] * 8),
        ("Equal count: 4.0", [4] * 4),
        ("centers:2,5", [4, 12]),
        (np.array(2), [8, 8]),
    ],
)
def test_other_spellings(bins, counts):
    assert list(pc.vpc(at_times(np.arange(16)), bins=bins).bins["n"]) == counts


@pytest.mark.parametrize("bins", [[[0, 1.5, 9], [0, 2.5, 9]], "0,1.5,9:0,2.5,9"])
def test_a_list_of_edges_for_each_stratum(bins):
    records = at_times([1, 2, 3] * 2, G=list("aaabbb"))
    assert list(pc.vpc(records, by="G", bins=bins).bins["n"]) == [1, 2, 2, 1]
    with refused("2 lists of edges for 1 stratum"):
        pc.vpc(records, bins=bins)


def test_a_thousand_bins_may_be_given():
    assert len(BinnedOptions(bins=range(1001)).bins) == 1001
    with refused("1,001 bins in a stratum"):
        pc.vpc(one_bin([1]), bins=range(1002))


def test_a_caption_describes_the_bins():
    assert describe("equal_count:3") == "up to 3 bins of equal count"
    assert "113" in describe(tuple(range(100, 114)))
    assert "114" not in describe(tuple(range(100, 120)))
