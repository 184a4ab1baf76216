from itertools import combinations

import numpy as np
import pytest

from predcheck.numerics.shared import binning

INF = np.inf


def counts_in(x, edges):
    return list(np.histogram(x, edges)[0])


def test_which_side_of_a_bin_is_closed():
    x = np.array([0, 0.5, 1, 2])
    assert list(binning.assign(x, np.arange(3.0))) == [0, 0, 1, 1]
    assert list(binning.assign(x, np.arange(3.0), right_closed=True)) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("edges", "x", "right_closed", "expected"),
    [
        ([1, 2, 3], [1.5, 2.5], False, [1, 2, 3]),
        ([1, 2, 3], [0, 5], False, [0, 1, 2, 3, 5]),
        ([-INF, 2, INF], [1, 5], False, [1, 2, 5]),
        ([-INF, INF], [4, 4], False, [4, 4]),
        ([-INF, 2, 3], [2, 3], True, [2, 2, 3]),
        ([-INF, 2, 3], [2, 3], False, [2, 3]),
        ([1, 2, INF], [1, 2], False, [1, 2, 2]),
        ([1, 2, INF], [1, 2], True, [1, 2]),
    ],
)
def test_given_edges_are_made_to_cover_the_records(edges, x, right_closed, expected):
    assert list(binning.covering(np.array(edges, float), np.array(x, float), right_closed)) == expected


def test_edges_from_centres():
    assert list(binning.from_centres(np.array([2.0, 4]), np.array([1.0, 3.5]))) == [1, 3, 4]
    assert list(binning.from_centres(np.array([2.0, 4]), np.array([2.5, 9]))) == [2, 3, 9]


def test_equal_widths_are_round_numbers():
    assert list(binning.equal_width(np.array([0.5, 0.0]), 5)) == [0, 0.1, 0.2, 0.3, 0.4, 0.5]
    assert list(binning.equal_width(np.array([2.0, 2.0]), 5)) == [2, 2]


@pytest.mark.parametrize("unit", [1, 1 / 3, 1e-7 / 7, 1e9 / 7])
@pytest.mark.parametrize("first", [-6, 0, 5])
def test_a_record_on_an_edge_of_equal_width_is_in_the_upper_bin_in_any_unit(first, unit):
    x = (first + np.arange(7)) * unit
    assert list(binning.assign(x, binning.equal_width(x, 6))) == [0, 1, 2, 3, 4, 5, 5]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("k", [2, 3, 7, 30])
def test_each_cut_of_equal_count_is_the_nearest_to_its_share(k, is_weighted):
    generator = np.random.default_rng(k)
    x = generator.poisson(6, 60).astype(float)
    weights = generator.lognormal(size=60) if is_weighted else np.ones(60)
    values = np.unique(x)
    possible = (values[1:] + values[:-1]) / 2
    nearest = {
        min(possible, key=lambda edge: abs(weights[x < edge].sum() - weights.sum() * j / k))
        for j in range(1, k)
    }
    actual = binning.equal_count(x, k, weights if is_weighted else None)
    assert list(actual) == [x.min(), *sorted(nearest), x.max()]


def test_equal_count_of_one_value_or_two():
    assert list(binning.equal_count(np.array([3.0, 3]), 4)) == [3, 3]
    assert list(binning.equal_count(np.array([3.0, 5]), 4)) == [3, 4, 5]


def test_the_automatic_counts():
    assert [binning.automatic_min_count(n) for n in (100, 300, 1000)] == [10, 15, 21]
    assert [binning.usual_number(n) for n in (100, 101, 10_000)] == [5, 6, 12]


@pytest.mark.parametrize(("k", "min_count"), [(2, 1), (3, 5), (4, 2), (4, 7)])
def test_kmeans_finds_the_best_of_all_splits(k, min_count):
    x = np.sort(np.random.default_rng(k).lognormal(size=24).round(1))

    def squares(bins):
        return sum(x[bins == b].var() * (bins == b).sum() for b in np.unique(bins))

    bins = binning.assign(x, binning.kmeans(x, k, min_count))
    assert bins.max() + 1 == min(k, 24 // min_count)
    assert np.bincount(bins).min() >= min_count
    splits = [np.searchsorted(cuts, x, side="right") for cuts in combinations(np.unique(x)[1:], bins.max())]
    feasible = [split for split in splits if np.bincount(split).min() >= min_count]
    assert squares(bins) == pytest.approx(min(squares(split) for split in feasible))


def test_kmeans_without_a_number_finds_the_visits_of_a_design():
    visits = np.repeat([1, 3, 6, 12, 24], 60)
    x = visits + np.random.default_rng(1).uniform(-0.2, 0.2, len(visits))
    assert counts_in(x, binning.kmeans(x, None, 15)) == [60] * 5


@pytest.mark.parametrize(
    ("n_clusters", "cluster_size", "n_bins"),
    [
        (1, 100, 5),  # No cluster stands apart, so the usual √n/2.
        (1, 36, 3),
        (2, 18, 2),
        (2, 200, 10),  # Two are fewer than a third of the usual 10.
        (3, 200, 12),
        (4, 150, 4),
        (20, 10, 20),
        (21, 10, 8),  # At most 20 are looked for.
    ],
)
def test_kmeans_takes_clear_clusters_unless_they_are_too_few_or_too_many(n_clusters, cluster_size, n_bins):
    x = np.concatenate([10 * cluster + np.linspace(0, 1, cluster_size) for cluster in range(n_clusters)])
    edges = binning.kmeans(x, None, 1)
    assert (len(edges) - 1, edges[0], edges[-1]) == (n_bins, x.min(), x.max())
