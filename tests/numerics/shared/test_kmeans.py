from itertools import combinations

import numpy as np
import pytest

from predcheck.numerics.shared import kmeans


def squares_within(values, counts, cuts):
    clusters = np.split(np.repeat(values, counts), np.cumsum(counts)[np.array(cuts) - 1])
    return sum(len(cluster) * cluster.var() for cluster in clusters)


@pytest.mark.parametrize("min_count", [1, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_each_partition_is_the_best_of_all_splits(seed, min_count):
    generator = np.random.default_rng(seed)
    values = np.sort(generator.standard_t(2, size=10))
    counts = generator.integers(1, 4, 10)
    partitions = kmeans.Partitions(values, counts, min_count, most=5)
    for k in range(2, 6):
        splits = combinations(range(1, 10), k - 1)
        feasible = [cuts for cuts in splits if np.add.reduceat(counts, [0, *cuts]).min() >= min_count]
        assert (partitions.most >= k) == bool(feasible)
        if feasible:
            assert tuple(partitions.cuts(k)) == min(feasible, key=lambda c: squares_within(values, counts, c))


def test_values_far_from_zero_keep_their_precision():
    values = 1e10 + np.array([0, 1, 2, 3, 7, 8, 20, 21, 23])
    assert list(kmeans.Partitions(values, np.ones(9, int), 1, most=3).cuts(3)) == [4, 6]


@pytest.mark.parametrize("min_count", [1, 7, 30, 60, 150])
@pytest.mark.parametrize("seed", range(4))
def test_divide_and_conquer_equals_the_full_table(seed, min_count, monkeypatch):
    generator = np.random.default_rng(seed)
    values = np.sort(generator.standard_t(1 + seed, size=generator.integers(161, 300)))
    counts = generator.integers(1, 4, len(values))
    quick = kmeans.Partitions(values, counts, min_count, 8)
    monkeypatch.setattr(kmeans, "_MOST_VALUES_FOR_FULL_TABLE", 1000)
    full = kmeans.Partitions(values, counts, min_count, 8)
    assert quick.most == full.most
    for k in range(2, full.most + 1):
        assert list(quick.cuts(k)) == list(full.cuts(k))


@pytest.mark.parametrize(
    ("values", "is_clear"),
    [
        ([10, 11, 14.1, 14.2], True),
        ([10, 11, 13.9, 14], False),
        ([10, 10.1, 13, 14], False),
    ],
)
def test_a_clear_gap_is_three_times_the_widest_inside_either_cluster(values, is_clear):
    assert kmeans.cuts_are_clear(np.array(values), np.array([2])) == is_clear
