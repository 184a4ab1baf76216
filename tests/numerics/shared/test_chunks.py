import numpy as np
import pytest

from predcheck.numerics.shared.chunks import over_replicates, row_chunks
from predcheck.numerics.shared.runs import Runs


@pytest.mark.parametrize("n_columns", [0, 1, 100_000, 10_000_000])
def test_chunks_hold_each_row_once(n_columns):
    rows = [row for chunk in row_chunks(7, n_columns) for row in range(chunk.start, chunk.stop)]
    assert rows == list(range(7))


@pytest.mark.parametrize("n_columns", [10, 100_000])
def test_summaries_come_back_in_the_order_of_the_replicates(n_columns):
    summaries = np.arange(50.0).reshape(25, 2)
    actual = over_replicates(25, Runs(np.array([n_columns])), lambda rows: summaries[rows])
    np.testing.assert_array_equal(actual, summaries)
