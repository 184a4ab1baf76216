"""Merging bins that have too few records."""

import numpy as np
import pytest

from predcheck.numerics.shared import merging


def test_the_extent_of_each_bin():
    extents = merging.extents(np.array([2.0, 1, 7]), np.array([0, 0, 2]), 3)
    np.testing.assert_array_equal(extents, [[1, np.nan, 7], [2, np.nan, 7]])


def test_a_bin_merges_with_the_later_neighbour_in_a_tie():
    x = np.array([1.0, 2, 3])
    assert [merging.merge_partner(index, x, x) for index in range(3)] == [1, 2, 1]


@pytest.mark.parametrize("seed", range(12))
def test_merging_equals_the_literal_rule(seed):
    generator = np.random.default_rng(seed)
    bins = generator.choice(12, 60, p=generator.dirichlet(np.ones(12)))
    # Bins from a column of nominal times may overlap in x.
    x = bins + generator.uniform(0, 1 + 2 * (seed % 2), 60)

    groups = [[number] for number in np.unique(bins)]
    while True:
        members = [x[np.isin(bins, group)] for group in groups]
        smallest = int(np.argmin([len(member) for member in members]))
        if len(members[smallest]) >= 9:
            break
        neighbours = [i for i in (smallest + 1, smallest - 1) if 0 <= i < len(groups)]
        spans = [np.ptp(np.append(members[smallest], members[i])) for i in neighbours]
        earlier = min(smallest, neighbours[np.argmin(spans)])
        groups[earlier] += groups.pop(earlier + 1)

    new_number = merging.merge_sparse(x, bins, 12, 9)
    assert [set(new_number[group]) for group in groups] == [{i} for i in range(len(groups))]


def test_too_few_records_end_in_one_bin_and_an_empty_bin_joins_the_one_before():
    x = np.array([1.0, 3])
    assert list(merging.merge_sparse(x, np.array([1, 3]), 5, min_count=9)) == [0] * 5
    assert list(merging.merge_sparse(x, np.array([1, 3]), 5, min_count=1)) == [0, 0, 0, 1, 1]
