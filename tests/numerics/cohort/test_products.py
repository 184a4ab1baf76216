from functools import reduce

import numpy as np
import pytest

from predcheck.numerics.cohort.products import remaining_products, running_products


@pytest.mark.parametrize("n", [1, 2, 7, 16])
def test_products_start_afresh_where_they_are_marked(n):
    matrices = np.random.default_rng(n).random((n, 2, 2))
    is_marked = np.arange(n) % 5 == 3
    forward = running_products(matrices, is_marked)
    backward = remaining_products(matrices, is_marked)
    for u in range(n):
        first = max(i for i in range(u + 1) if i == 0 or is_marked[i])
        last = min(i for i in range(u, n) if i == n - 1 or is_marked[i])
        np.testing.assert_allclose(forward[u], reduce(np.matmul, matrices[first : u + 1]))
        np.testing.assert_allclose(backward[u], reduce(np.matmul, matrices[u : last + 1]))
