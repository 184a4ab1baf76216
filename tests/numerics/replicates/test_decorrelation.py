import numpy as np
import pytest

from predcheck.numerics.replicates.decorrelation import (
    SingularSubject,
    share_below,
    shares_among_others,
    whiten,
)


def decorrelated(values, replicates):
    factor = np.linalg.cholesky(np.cov(replicates))
    return np.linalg.solve(factor, values - replicates.mean(axis=1))


def test_decorrelation_equals_a_cholesky_solve_and_a_left_out_replicate_a_refit():
    generator = np.random.default_rng(3)
    replicates = generator.normal(size=(2, 4, 12)).cumsum(axis=1)
    observed = generator.normal(size=(2, 4))
    actual = whiten(observed, replicates)
    for subject, draws in enumerate(replicates):
        expected = decorrelated(observed[subject], draws)
        np.testing.assert_allclose(actual.observed[subject], expected, atol=1e-10)
        for j in range(12):
            in_fit = decorrelated(draws[:, j], draws)
            left_out = decorrelated(draws[:, j], np.delete(draws, j, axis=1))
            np.testing.assert_allclose(actual.replicates[subject, :, j], in_fit, atol=1e-10)
            np.testing.assert_allclose(actual.left_out[subject, :, j], left_out)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_decorrelation_does_not_depend_on_the_unit(unit):
    replicates = np.random.default_rng(1).normal(size=(1, 3, 10))
    actual = whiten(unit * replicates[..., 0], unit * replicates).observed[0]
    np.testing.assert_allclose(actual, decorrelated(replicates[0, :, 0], replicates[0]), atol=1e-10)


def test_equal_counts_stay_equal():
    replicates = np.random.default_rng(1).poisson(2, (20, 5, 40)).astype(float)
    actual = whiten(replicates[..., 7], replicates)
    np.testing.assert_array_equal(actual.observed, actual.replicates[..., 7])


@pytest.mark.parametrize("factor", [0, 3])
def test_the_subject_with_a_constant_or_repeated_record_is_named(factor):
    replicates = np.random.default_rng(1).normal(size=(3, 2, 10))
    replicates[1, 1] = factor * replicates[1, 0]
    with pytest.raises(SingularSubject, match="1"):
        whiten(replicates[..., 0], replicates)


def test_the_share_is_of_those_strictly_below_and_stays_off_the_ends():
    replicates = np.tile(np.arange(1.0, 6), (3, 1))
    np.testing.assert_allclose(share_below(np.array([0.0, 3, 9]), replicates), [0.1, 0.4, 0.9])


@pytest.mark.parametrize("decimals", [0, 9])
def test_a_left_out_replicate_is_ranked_among_the_others(decimals):
    values = np.random.default_rng(4).normal(size=(3, 1, 15)).round(decimals)
    _, replicates, left_out = whiten(values[..., 0], values)
    actual = shares_among_others(left_out[:, 0], replicates[:, 0])
    for row, j in np.ndindex(3, 15):
        others = np.delete(replicates[row, 0], j)
        # Those that were equal to it are not below it.
        is_below = (others < left_out[row, 0, j]) & (others != replicates[row, 0, j])
        assert actual[row, j] == pytest.approx(np.clip(is_below.mean(), 1 / 30, 29 / 30))
