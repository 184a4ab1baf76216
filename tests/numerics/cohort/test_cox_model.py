"""The Cox model of censoring, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import censored_cohort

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
