import literal
import numpy as np
import pytest

from predcheck.numerics.replicates.centrality import centrality


@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("s", [3, 4, 25])
def test_centrality_equals_the_literal_continuous_rank(s, decimals):
    values = np.random.default_rng(s).normal(size=(6, s)).round(decimals)
    np.testing.assert_allclose(centrality(values), literal.centralities(values.T))


def test_an_absent_value_is_never_extreme_and_the_others_keep_their_scale():
    values = np.random.default_rng(1).normal(size=(3, 15))
    values[1, :5] = np.nan
    values[2, 2:] = np.nan
    expected = np.full((3, 15), 7.5)
    expected[0] = literal.centralities(values[0, :, None])[0]
    expected[1, 5:] = 1.5 * np.array(literal.centralities(values[1, 5:, None])[0])
    np.testing.assert_allclose(centrality(values), expected)
