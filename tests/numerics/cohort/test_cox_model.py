"""The Cox model of censoring, against statsmodels."""

import literal_cohort as literal
import numpy as np
import pytest
import statsmodels.api as sm
from cohorts import (
    survival_paths,
)
from helpers import censored_cohort
from scipy import stats

from predcheck.numerics.cohort.censoring import CoxModel, RiskSets
from predcheck.numerics.cohort.paths import Paths


def test_a_cox_model_of_tied_censorings_equals_statsmodels():
    history, _ = censored_cohort(200, [5], ratio=2)
    stop = np.ceil(history["time"]).to_numpy(int) * 2 - history["status"].to_numpy()
    zeros = np.zeros(200, int)
    paths = Paths(
        np.array([False, True]), zeros, np.arange(200), zeros, stop, zeros, np.where(history["status"], 1, -1)
    )
    found = CoxModel.fitted(RiskSets(paths), history[["score"]].to_numpy().T)
    fit = sm.PHReg(stop, history[["score"]], status=~history["status"], ties="breslow").fit()
    assert [found.coefficients[0], found.inverse_information[0, 0]] == pytest.approx(
        [fit.params[0], fit.bse[0] ** 2], rel=1e-5
    )


def test_the_hazards_of_a_strong_negative_effect():
    history, _ = censored_cohort(80, [5], ratio=0.5)
    stop = stats.rankdata(history["time"]).astype(int)
    is_event = history["status"].to_numpy()
    x = history[["score"]].to_numpy() / 25
    (beta,) = literal.cox_coefficients(stop, ~is_event, x, np.ones(80))
    assert beta < -12
    model = CoxModel.fitted(RiskSets(survival_paths(stop, is_event)), x.T)
    relative_hazard = np.exp(beta * x[:, 0])
    np.testing.assert_allclose(model.relative_hazard, relative_hazard, rtol=1e-8)
    breslow = [1 / relative_hazard[stop >= time].sum() for time in np.sort(stop[~is_event])]
    np.testing.assert_allclose(model.baseline, breslow, rtol=1e-8)
