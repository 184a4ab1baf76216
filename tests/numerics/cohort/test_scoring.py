import literal_cohort as literal
import numpy as np
import pytest
from cohorts import (
    survival_paths,
)
from scipy import stats

from predcheck.numerics.cohort import scoring
from predcheck.numerics.cohort.censoring_weights import CensoringCurves


def uncensored_weights(outcome):
    paths = survival_paths(np.where(outcome, 1, 9), outcome)
    n = len(outcome)
    return CensoringCurves(paths, np.zeros(n, int), np.empty((0, n)), by_state=False).weights_at(5)


def test_each_subjects_influence_is_a_derivative():
    generator = np.random.default_rng(1)
    predicted = generator.random(20).round(1)
    outcome = generator.random(20) < predicted
    weights = uncensored_weights(outcome)
    brier = scoring.brier(predicted, outcome, weights)
    scaled = scoring.scaled_brier(brier, scoring.null_brier(outcome, weights))
    auc = scoring.auc(predicted, outcome, weights)
    expected = 20 * literal.derivatives(lambda w: literal.scores(predicted, outcome, w, w), np.ones(20))
    np.testing.assert_allclose([score.influence for score in (brier, scaled, auc)], expected.T, atol=1e-7)


def test_a_standard_error_needs_two_subjects():
    assert np.isnan(scoring.Score(0, np.array([1.0])).se)
    assert scoring.Score(0, np.array([1.0, 4])).se == pytest.approx(stats.sem([1, 4]))
