import numpy as np

from predcheck.numerics.shared.distinct_values import distinct, on_unit_interval


def test_values_that_differ_by_rounding_are_one_and_the_greatest_is_kept():
    x = np.array([0.1 + 0.2, -(0.1 + 0.2), 0.3, -0.3, 0.2, 0.2 + 1e-11])
    values, counts = distinct(x)
    assert list(values) == [x.min(), 0.2, 0.2 + 1e-11, x.max()]
    assert list(counts) == [2, 1, 1, 2]
    assert list(distinct(x, np.arange(6.0))[1]) == [4, 4, 5, 2]


def test_the_unit_interval_does_not_depend_on_the_unit():
    days = np.array([3.0, 4, 5, 10])
    np.testing.assert_allclose(on_unit_interval(days), [0, 1 / 7, 2 / 7, 1], atol=1e-10)
    assert list(on_unit_interval(days / 30.4375)) == list(on_unit_interval(days))
    assert list(on_unit_interval(days[:1])) == [0]
