import numpy as np
import pytest

from predcheck.numerics.cohort.ticks import count_up_to, distinct_ticks


@pytest.mark.parametrize("spacing", [1, 1000])
def test_counts_from_a_table_and_from_searches(spacing):
    generator = np.random.default_rng(1)
    ordered = np.sort(generator.integers(0, 60, 25)) * spacing
    ticks = generator.integers(0, 40, 50) * spacing
    assert list(count_up_to(ordered, ticks)) == [(ordered <= tick).sum() for tick in ticks]
    assert list(distinct_ticks(ticks)) == sorted(set(ticks))
