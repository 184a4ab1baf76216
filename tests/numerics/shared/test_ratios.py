import numpy as np

from predcheck.numerics.shared.ratios import ratio, ratio_or_zero


def test_division_by_zero_gives_a_missing_value_or_zero():
    whole = np.array([4.0, 0, -2])
    np.testing.assert_array_equal(ratio(np.ones(3), whole), [0.25, np.nan, -0.5])
    np.testing.assert_array_equal(ratio_or_zero(np.ones(3), whole), [0.25, 0, 0])
