import numpy as np
import pytest

from predcheck.numerics.cohort.recalibration import calibration_intercept, calibration_slope
from predcheck.numerics.shared.smoothing import Scatter


def probability(score):
    return -np.expm1(-np.exp(score))


@pytest.mark.parametrize(("slope", "expected"), [(40, 40), (-40, -40), (70, np.nan), (-70, np.nan)])
def test_a_slope_beyond_fifty_has_diverged(slope, expected):
    score = np.linspace(-0.02, 0.02, 9)
    scatter = Scatter(probability(score), probability(slope * score))
    assert calibration_slope(scatter, []).value == pytest.approx(expected, nan_ok=True)


def test_a_prediction_of_zero_does_not_overflow():
    score = np.linspace(-0.02, 0.02, 9)
    scatter = Scatter(np.append(probability(score), 0), np.append(probability(-45 * score), 1))
    assert calibration_slope(scatter, []).value == pytest.approx(-45)


def test_an_overall_probability_of_one_has_no_intercept():
    assert np.isnan(calibration_intercept(Scatter(np.array([0.2, 0.9]), np.array([0.5, 1.5]))).value)


def test_a_slope_needs_events_at_two_predictions():
    scatter = Scatter(np.array([0.2, 0.2, 0.6, 0.6]), np.array([0.0, 0, 0, 1]))
    assert np.isnan(calibration_slope(scatter, []).value)
