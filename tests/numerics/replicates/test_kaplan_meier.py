import numpy as np
from scipy import stats

from predcheck.numerics.replicates.kaplan_meier import at_risk, survival

GRID = np.arange(-0.5, 9, 0.5)


def tied_times():
    times = np.random.default_rng(1).poisson(2, (3, 25)).astype(float)
    times[0, 0] = -0.0
    return times


def test_curves_equal_scipy_with_events_before_tied_censorings():
    times = tied_times()
    is_event = np.random.default_rng(2).random(times.shape) < 0.6
    for curve, time, event in zip(survival(times, is_event, GRID), times, is_event, strict=True):
        expected = stats.ecdf(stats.CensoredData.right_censored(time, ~event)).sf.evaluate(GRID)
        np.testing.assert_allclose(curve, expected)


def test_a_subject_is_at_risk_up_to_and_at_their_time():
    times = tied_times()
    weights = np.random.default_rng(2).normal(size=25)
    is_at_risk = times[:, None, :] >= GRID[:, None]
    np.testing.assert_array_equal(at_risk(times, GRID), is_at_risk.sum(axis=2))
    np.testing.assert_allclose(at_risk(times, GRID, weights), is_at_risk @ weights, atol=1e-12)
