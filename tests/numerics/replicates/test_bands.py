import numpy as np
import pytest
from scipy import stats

from predcheck.numerics.replicates.bands import band


@pytest.mark.parametrize("method", ["inverted_cdf", "linear"])
def test_the_band_equals_numpys_quantiles_of_the_values_present(method):
    replicates = np.random.default_rng(1).normal(size=(30, 3))
    replicates[:7, 1] = np.nan
    expected = np.nanquantile(replicates, [0.125, 0.5, 0.875], axis=0, method=method)
    np.testing.assert_allclose(band(replicates, 0.75, method)[:3], expected)


def test_a_summary_that_no_replicate_has_gets_no_band():
    assert np.isnan(band(np.full((5, 1), np.nan), 0.9, "linear")).all()


@pytest.mark.parametrize(
    ("sign", "level", "rank"), [(1, 0.95, 975), (1, 0.5, 750), (-1, 0.95, 976), (1, 0.998, 999)]
)
def test_monte_carlo_error_is_one_binomial_sd_of_the_rank_at_the_less_certain_edge(sign, level, rank):
    squares = np.arange(1.0, 1001) ** 2
    rank_sd = np.ceil(stats.binom.std(1000, (1 - level) / 2))
    expected = (min(rank + rank_sd, 1000) ** 2 - (rank - rank_sd) ** 2) / 2
    assert band(sign * squares[:, None], level, "inverted_cdf").monte_carlo_error[0] == expected


@pytest.mark.parametrize(
    ("n", "method", "inner_ranks"),
    [
        (100, "inverted_cdf", [6, 94]),  # The edges are the ranks 5 and 95,
        (35, "linear", [4, 32]),  # 2.7 and 33.3,
        (25, "linear", [3, 23]),  # 2.2 and 23.8.
        (1, "linear", [1, 1]),
    ],
)
def test_the_inner_edges_are_one_rank_inside_the_nearest(n, method, inner_ranks):
    actual = band(np.arange(1.0, n + 1)[:, None], 0.9, method)
    assert [actual.inner_lower[0], actual.inner_upper[0]] == inner_ranks
