import numpy as np
import pytest

from predcheck.numerics.shared.quantiles import exact
from predcheck.numerics.shared.runs import RunQuantiles, Runs, pooled

LEVELS = [0.125, 0.5, 1]


@pytest.fixture
def runs():
    return Runs(np.array([5, 8, 3]))


def block_with(absent):
    block = np.random.default_rng(1).normal(size=(4, 16))
    for row, column in absent:
        block[row, column] = np.nan
    return block


def by_run(summary, block):
    return np.stack([summary(part) for part in np.split(block, [5, 13], axis=-1)], axis=-1)


@pytest.mark.parametrize("method", ["inverted_cdf", "linear"])
@pytest.mark.parametrize("absent", [[], [(2, 6)], [(0, 0), (0, 3), (3, 14)]])
def test_quantiles_of_runs_equal_numpy(runs, absent, method):
    block = block_with(absent)
    expected = by_run(lambda part: np.nanquantile(part, LEVELS, axis=1, method=method), block)
    actual = RunQuantiles(runs, [exact(level) for level in LEVELS], method)(block)
    np.testing.assert_allclose(actual, expected.transpose(1, 2, 0))


def test_means_medians_and_totals_equal_numpy(runs):
    row = block_with([(0, 6)])[0]
    np.testing.assert_allclose(runs.mean(row), by_run(np.nanmean, row))
    np.testing.assert_allclose(runs.median(row), by_run(np.nanmedian, row))
    np.testing.assert_allclose(runs.total(row), by_run(np.sum, row))


def test_a_run_with_no_value_has_missing_summaries():
    row = np.array([1, 3, np.nan])
    runs = Runs(np.array([2, 1]))
    np.testing.assert_array_equal([runs.mean(row), runs.median(row)], [[2, np.nan], [2, np.nan]])


def test_spreading_gives_each_column_the_value_of_its_run():
    assert list(Runs(np.array([2, 1])).spread(np.array([0.5, 7]))) == [0.5, 0.5, 7]


def test_pooled_quantiles_equal_numpy():
    block = block_with([(0, 0), (3, 14)])
    actual = pooled(block, [exact(level) for level in LEVELS], "linear")
    np.testing.assert_allclose(actual, np.nanquantile(block, LEVELS))
