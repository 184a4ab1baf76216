from dataclasses import replace

import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    random_paths,
    survival_paths,
)

from predcheck.numerics.cohort.censoring_weights import CensoringCurves


def weights_at(horizon, paths, covariates=None, by_state=False):
    covariates = np.empty((0, len(paths))) if covariates is None else covariates
    curves = CensoringCurves(paths, np.zeros(len(paths), int), covariates, by_state=by_state)
    return curves.weights_at(horizon)


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_weights_within_the_current_state(scale):
    paths = random_paths(25, seed=2, longest=100_000).with_sampling_weights_only()
    paths = replace(paths, weight=scale * paths.weight, sampling=scale * paths.sampling)
    table = pd.DataFrame({"number": paths.subject, "start": paths.start, "stop": paths.stop, "to": paths.to})
    table["to"] = table["to"].mask(paths.to == -1)
    expected = literal.stay_weights(table, paths.state, 150_000, paths.sampling) / paths.sampling.mean()
    np.testing.assert_allclose(weights_at(150_000, paths, by_state=True).values, expected)


def test_tied_censorings_under_a_cox_model_come_in_turn():
    stop = np.array([1, 1, 2, 3, 9, 9, 9])
    is_event = np.array([0, 0, 1, 0, 1, 1, 1], bool)
    x = np.array([[0.5, -1, 0, 1, 0.3, -0.5, 1]])
    relative = np.exp(literal.cox_coefficients(stop, ~is_event, x.T, np.ones(7)) @ x)
    at_one = (1 / 7 + 1 / 6) / relative.mean()
    at_three = 1 / relative[3:].sum()
    expected = is_event * np.exp(relative * (at_one + at_three * (stop > 3)))
    np.testing.assert_allclose(weights_at(5, survival_paths(stop, is_event), x).values, expected)
