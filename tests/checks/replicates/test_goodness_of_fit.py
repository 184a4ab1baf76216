"""Residuals and trends of the goodness-of-fit plots."""

import numpy as np
import pytest
from helpers import (
    one_bin,
    refused,
    with_doses,
)
from statsmodels.nonparametric.smoothers_lowess import lowess

import predcheck as pc


def test_goodness_of_fit_uses_the_columns_that_exist(trial):
    observed = trial.observed
    result = pc.goodness_of_fit(with_doses(observed.drop(columns=["IPRED", "WRES"])))
    assert (list(result.trends["panel"].unique()), result.n_records) == (["pred"], len(observed))
    assert result.summary["mean"][0] == pytest.approx((observed["DV"] - observed["PRED"]).mean())
    with refused("no PRED"):
        pc.goodness_of_fit(observed[["TIME", "DV"]])


def test_goodness_of_fit_trends_and_sizes(trial):
    observed = trial.observed
    found = pc.goodness_of_fit(observed)
    residuals = [observed["DV"] - observed["PRED"], observed["DV"] - observed["IPRED"], observed["WRES"]]
    expected = [[each.mean(), np.sqrt((each**2).mean())] for each in residuals]
    np.testing.assert_allclose(found.summary[["mean", "rms"]], expected)
    trend = found.trends.query("panel == 'ipred'")
    fitted = lowess(observed["DV"], observed["IPRED"], frac=0.75, it=0, xvals=trend["x"].to_numpy())
    np.testing.assert_allclose(trend["y"], fitted, atol=1e-8)
    assert list(trend["x"].iloc[[0, -1]]) == [observed["IPRED"].min(), observed["IPRED"].max()]


def test_without_individuals_a_trend_is_read_off_at_round_values():
    pred = np.linspace(0.93, 4.07, 12)
    trends = pc.goodness_of_fit(one_bin(1 + 2 * pred, PRED=pred)).without_individuals().trends
    assert list(trends["x"]) == list(np.arange(10, 41) / 10)
    np.testing.assert_allclose(trends["y"], 1 + 2 * trends["x"])
