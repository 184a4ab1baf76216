import literal
import numpy as np
import pytest

from predcheck.numerics.replicates.envelope import Extremeness, global_test, two_sided_p_values


def literal_p_values(vectors):
    measures = np.array(literal.area_rank_measures(vectors))
    return np.array([np.mean(measures <= measure + 1e-12) for measure in measures])


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("seed", range(6))
def test_envelope_equals_the_literal_measure(seed, decimals):
    vectors = np.random.default_rng(seed).normal(size=(40, 5)).round(decimals)
    p_values = literal_p_values(vectors)
    in_blocks = Extremeness.of(vectors[:, :2]).joined(Extremeness.of(vectors[:, 2:]))
    np.testing.assert_array_equal(in_blocks.n_as_extreme / 40, p_values)

    test = global_test([in_blocks], 0.9)
    kept = vectors[p_values > 0.1]
    assert test.p_value == p_values[0]
    np.testing.assert_array_equal(test.envelope(vectors), [kept.min(axis=0), kept.max(axis=0)])


def test_blocks_add_up_to_the_literal_least_centrality_and_shortfall():
    vectors = np.random.default_rng(1).normal(size=(12, 7))
    centralities = np.array(literal.centralities(vectors))
    in_blocks = Extremeness.of(vectors[:, :2]).joined(Extremeness.of(vectors[:, 2:]))
    np.testing.assert_allclose(in_blocks.least, centralities.min(axis=0))
    measures = np.ceil(in_blocks.least) - in_blocks.shortfall / in_blocks.n_summaries
    np.testing.assert_allclose(measures, literal.area_rank_measures(vectors))


def test_measures_that_differ_by_the_order_of_addition_are_tied():
    shortfalls = np.array([(0.1 + 0.2) + 0.3, 0.1 + (0.2 + 0.3)])
    assert list(Extremeness(np.array([0.7, 0.7]), shortfalls, 1).n_as_extreme) == [2, 2]


@pytest.mark.parametrize("seed", range(6))
def test_the_lesser_p_value_of_two_parts_is_ranked_with_ties_to_the_smaller_centrality(seed):
    vectors = np.random.default_rng(seed).normal(size=(20, 5))
    parts = [vectors[:, :3], vectors[:, 3:]]
    p_by_part = np.array([literal_p_values(part) for part in parts])
    order = list(zip(p_by_part.min(axis=0), np.min(literal.centralities(vectors), axis=0), strict=True))
    p_values = np.array([np.mean([other <= this for other in order]) for this in order])

    for level in np.arange(1, 20) / 20:
        test = global_test([Extremeness.of(part) for part in parts], level)
        assert list(test.is_kept) == list(p_values > 1 - level + 1e-9)
    assert test.p_value == p_values[0]
    assert list(test.p_by_part) == list(p_by_part[:, 0])


def test_the_leaders_of_two_parts_stay_tied_if_only_rounding_parts_them():
    least = np.array([0.3, 0.3 + 1e-12, 1.9, 1.9])
    first = Extremeness(least[[0, 2, 3, 3]], np.array([0.7, 0.1, 0.1, 0.1]), 1)
    second = Extremeness(least[[2, 1, 3, 3]], np.array([0.1, 0.7, 0.1, 0.1]), 1)
    assert global_test([first, second], 0.5).p_value == 2 / 4


def test_a_single_statistic_is_extreme_in_either_direction():
    statistic = np.array([-9.0, 0.1, 1, 2.5, 5])
    assert list(two_sided_p_values(statistic)) == list(literal_p_values(statistic[:, None]))
    assert list(two_sided_p_values(statistic)[[0, -1]]) == [0.2, 0.4]
