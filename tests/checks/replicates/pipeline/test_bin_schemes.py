"""The bins that each scheme gives."""

import numpy as np
import pandas as pd
import pytest
from replicate_studies import at_times

import predcheck as pc

TIMES = [1.0, 1.2, 1.5, 1.8, 2.2, 2.7, 3.1, 3.5, 4.4, 5.2, 6.3, 8.0, 9.0, 10.5, 12.0]
VISITS = np.array([0, 0.25, 0.5, 1, 2, 4, 8, 24, 168, 336, 2016])


def bins_of(times, **options):
    return pc.vpc(pd.DataFrame({"TIME": times, "DV": np.arange(len(times))}), **options).bins


def automatic_counts(x, ids=None, **options):
    records = pd.DataFrame({"TIME": x, "DV": 1.0, "ID": np.arange(len(x)) if ids is None else ids})
    return list(pc.vpc(records, **options).bins["n"])


@pytest.mark.parametrize(
    ("bins", "counts"),
    [
        ([0, 3, 7, 13], [6, 5, 4]),
        ([0, 2, 3, 7, 13], [4, 2, 5, 4]),
        ([3, 7], [6, 5, 4]),
        ("3,7", [6, 5, 4]),
        ([-np.inf, 3, np.inf], [6, 9]),
        ([1, 8, 12], [11, 4]),
        ([0, 0.5, 13], [0, 15]),
        ("centres:2,4,10", [6, 5, 4]),
        ("equal_width:2", [11, 4]),
        ("equal_count:3", [5, 5, 5]),
        (2, [10, 5]),
    ],
)
def test_bin_schemes(bins, counts):
    assert list(bins_of(TIMES, bins=bins)["n"]) == counts


def test_tied_times_are_never_split():
    assert list(bins_of([1] * 7 + [2] * 2 + [3], bins="equal_count:5")["n"]) in ([7, 2, 1], [7, 3])


def test_psn_bins_include_their_upper_edge():
    assert list(bins_of([0, 1, 1, 2], bins=[0, 1, 2], convention="psn")["n"]) == [3, 1]


def test_an_open_bin_whose_records_all_lie_on_its_edge():
    table = pd.DataFrame({"TIME": [0, 0, 1, 24, 24, 24], "DV": 1})
    assert list(pc.vpc(table, bins=[0, 24, np.inf]).bins["n"]) == [3, 3]
    assert list(pc.vpc(table, bins=[-np.inf, 0, 24], convention="psn").bins["n"]) == [2, 4]


@pytest.mark.parametrize(("n", "least"), [(100, 10), (300, 15), (1000, 21)])
def test_the_least_count_of_an_automatic_bin(n, least):
    times = np.append(np.linspace(0, 1, n - 1), 1000)
    assert pc.vpc(at_times(times), bins="kmeans").bins["n"].iloc[-1] == least


@pytest.mark.parametrize("subjects", [12, 60, 1000])
@pytest.mark.parametrize("share_off_time", [0, 0.3, 1])
def test_automatic_bins_find_a_rich_first_day_in_a_long_study(subjects, share_off_time):
    generator = np.random.default_rng(1)
    x = np.repeat(VISITS, subjects)
    actual = np.where(generator.random(len(x)) < share_off_time, x * generator.lognormal(0, 0.05, len(x)), x)
    assert automatic_counts(actual.round(2)) == [subjects] * len(VISITS)


def test_a_small_substudy_keeps_its_visits_unless_a_count_is_stated():
    sizes = [10] * 7 + [300] * 4
    x = np.repeat(VISITS, sizes)
    assert automatic_counts(x) == sizes
    assert min(automatic_counts(x, min_count=11)) >= 11
    assert len(automatic_counts(np.repeat(2.0 ** np.arange(50) / 1e9 + np.arange(50), 10))) < 35


@pytest.mark.parametrize(("n", "usual"), [(15, 1), (300, 9), (5000, 12)])
@pytest.mark.parametrize("step", [1e-9, 0.25])
def test_evenly_spread_times_get_the_usual_number_of_bins(n, usual, step):
    counts = automatic_counts((np.linspace(0, 24, n) / step).round() * step)
    assert len(counts) == usual
    assert max(counts) < 1.3 * min(counts)


def test_a_wide_cluster_is_split_unless_it_is_one_visit():
    day = np.linspace(0.1, 24, 200)
    assert automatic_counts(np.append(day, 672 + day))[-2:] == [40, 200]
    assert automatic_counts(np.append(day, 672 + day), np.arange(400) % 50) == [40] * 10
    assert len(automatic_counts(np.random.default_rng(1).exponential(5, 50_000))) < 17


def test_a_lone_record_may_be_a_bin_unless_a_count_is_stated():
    assert list(bins_of([1, 2, 3, 50], bins=2)["n"]) == [3, 1]
    assert list(bins_of([1, 2, 3, 50], bins=2, min_count=2)["n"]) == [2, 2]


def test_merged_bins_have_the_outer_edges_of_their_pieces():
    bins = bins_of([1, 2, 8, 9], bins=[0, 1.5, 5, 8.5, 10], min_count=2)
    assert bins[["left", "right", "n"]].to_numpy().tolist() == [[0, 5, 2], [5, 10, 2]]


def test_named_visits_are_in_the_order_of_their_times():
    records = at_times([9, 1, 8, 2, 5], VISIT=["end", "start", "end", "start", "middle"])
    bins = pc.vpc(records, bins="VISIT").bins
    assert bins[["left", "right", "n"]].to_numpy().tolist() == [[1, 2, 2], [5, 5, 1], [8, 9, 2]]
