from dataclasses import replace
from functools import partial

import literal_cohort as literal
import numpy as np
import pytest
from cohorts import (
    random_paths,
    survival_paths,
)

from predcheck.numerics.cohort import aalen_johansen as estimator
from predcheck.numerics.cohort.aalen_johansen import StrataRun


@pytest.mark.parametrize(("period_values", "scale"), [(2**22, 1), (60, 1e-6), (1, 1)])
def test_strata_that_merge_equal_the_literal_estimate_and_its_derivatives(monkeypatch, period_values, scale):
    monkeypatch.setattr(estimator, "_PERIOD_VALUES", period_values)
    paths = random_paths(16, seed=0)  # Each four are followed to the last horizon.
    paths = replace(paths, weight=scale * paths.weight, sampling=scale * paths.sampling)
    horizons = np.array([0, 3, 3, 4, 6])
    codes = np.arange(16) // 4
    runs = [
        StrataRun(range(2), 2 * codes),
        StrataRun(range(2, 4), codes.clip(max=2)),
        StrataRun(range(4, 5), codes // 2),
    ]
    states = np.array([2, 0])
    estimate = estimator.aalen_johansen(paths, horizons, states, runs=runs, with_influence=True)
    for run in runs:
        for position in run.horizons:
            expected = partial(literal.occupation, paths, horizons[position], run.strata)
            np.testing.assert_allclose(estimate.probability[position], expected(np.ones(16))[states])
            influence = literal.derivatives(expected, np.ones(16)).T[states]
            np.testing.assert_allclose(estimate.influence[position], influence, atol=1e-9)


def test_a_stratum_that_is_no_longer_followed_leaves_no_estimate_however_small_it_is():
    paths = survival_paths([2, 9, 3], [False, False, True], sampling=np.array([1e-7, 1, 1]))
    runs = [StrataRun(range(2), np.array([0, 1, 1]))]
    estimate = estimator.aalen_johansen(
        paths, np.array([2, 4]), np.array([1]), runs=runs, with_influence=False
    )
    np.testing.assert_array_equal(estimate.probability, [[0], [np.nan]])


def test_many_strata_and_horizons_are_taken_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr(estimator, "_PERIOD_VALUES", 4 * 50)
    paths = survival_paths(np.full(10, 99), np.zeros(10, bool))
    periods = estimator._periods(paths, np.arange(10), np.arange(1, 41))
    assert [len(period) for period in periods] == [60, 50, 50, 50, 50, 50, 50, 40]
