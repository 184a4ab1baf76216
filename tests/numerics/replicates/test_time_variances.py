import numpy as np
import pytest

from predcheck.numerics.replicates.time_variances import rounding_variances, tie_variances


def test_tied_times_get_an_sd_of_a_twentieth_of_the_way_to_the_next_visit():
    times = np.array([0, 0.01, 0.3, 0.35, 1])
    counts = np.array([30, 2, 4, 1, 6])
    # No visit is 30 records from the first time, so the range counts. The third looks past the lone fourth.
    distances = np.array([1, 0.01, 0.3, 0.05, 0.99])
    np.testing.assert_allclose(tie_variances(times, times, counts, min_count=3), (distances / 20) ** 2)


@pytest.mark.parametrize(("n_steps", "variance"), [(9, 0), (10, 1 / 30**2 / 12)])
def test_only_a_step_that_occurs_ten_times_is_a_clocks(n_steps, variance):
    times = np.append(np.arange(n_steps + 1) / 30, [0.5, 1]).round(10)
    expected = [variance] * (n_steps + 1) + [0, 0]
    np.testing.assert_allclose(rounding_variances(times), expected, rtol=1e-6)
