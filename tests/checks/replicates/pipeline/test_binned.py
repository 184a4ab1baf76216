"""One bin assignment for all strata, and the tables that describe it."""

import numpy as np
from helpers import refused
from replicate_studies import at_times

import predcheck as pc


def test_the_bins_of_two_strata_in_a_worked_example():
    records = at_times([1, 2, 4, 7, 6, 9], ID=[1, 1, 2, 2, 3, 4], G=list("aaaabb"))
    result = pc.vpc(records, by="G", bins=[0, 5, 10], quantiles=[0.5])
    columns = ["bin", "left", "right", "n", "n_subjects", "x", "x_min", "x_max", "span"]
    expected = [
        [1, 0, 5, 3, 2, 2, 1, 4, 3],
        [2, 5, 10, 1, 1, 7, 7, 7, 0],
        [1, 0, 5, 0, 0, np.nan, np.nan, np.nan, np.nan],
        [2, 5, 10, 2, 2, 7.5, 6, 9, 3],
    ]
    np.testing.assert_array_equal(result.bins[columns], expected)
    assert result.summary[["G", "bin", "x"]].to_numpy().tolist() == [["a", 1, 2], ["a", 2, 7], ["b", 2, 7.5]]
    assert list(result.records["bin"]) == [1, 1, 1, 2, 2, 2]


def test_an_empty_field_in_the_column_of_bins_is_refused():
    with refused("VISIT .bins. is empty in .*row 2"):
        pc.vpc(at_times([1, 2, 3], VISIT=[1, np.nan, 3]), bins="VISIT")


def test_bins_from_a_text_column_keep_its_text():
    visits = ["Week 10", "Baseline", "Week 2", "Baseline", "Week 2", "Week 12"]
    records = at_times([70, 0, 14, 0, 15, 84], ID=[1, 2, 2, 3, 3, 1], VISIT=visits)
    result = pc.vpc(records, bins="VISIT")
    assert list(result.bins["bin_name"]) == ["Baseline", "Week 2", "Week 10", "Week 12"]
    assert list(result.without_individuals().bins["bin_name"]) == ["Baseline", "Week 2", "", ""]
    merged = pc.vpc(records, bins="VISIT", min_count=2)
    assert list(merged.bins["bin_name"]) == ["Baseline", "Week 2", "Week 10 to Week 12"]
    assert "bin_name" not in pc.vpc(records, bins="TIME").bins
    scores = pc.npde(records, np.random.default_rng(1).normal(size=(20, 6)), bins="VISIT")
    assert list(scores.bins["bin_name"]) == ["Baseline", "Week 2", "Week 10", "Week 12", ""]


def test_each_record_knows_its_row():
    records = at_times([5, 1, 3, 2], ID=[1, 2, 3, 4])
    replicates = np.random.default_rng(1).normal(size=(20, 4))
    for check in (pc.vpc, pc.npde):
        assert list(check(records, replicates, filter="TIME > 1").record_rows) == [0, 2, 3]
