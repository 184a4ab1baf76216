import numpy as np
from cohorts import inputs
from helpers import (
    flat_predictions,
)

import predcheck as pc
from predcheck import simulate


def test_a_bootstrap_keeps_the_weights():
    cohort = inputs(200)
    usual = pc.horizon_error(*cohort, weights="w").summary
    resampled = pc.horizon_error(*cohort, weights="w", uncertainty="bootstrap", resamples=300).summary
    np.testing.assert_allclose(resampled["error_se"], usual["error_se"], rtol=0.12)


def test_bootstrap_agrees_with_influence_and_a_refit_adds_its_variability(cohort):
    history, predictions = cohort
    usual = pc.horizon_error(*cohort).summary
    resampled = pc.horizon_error(*cohort, uncertainty="bootstrap", resamples=400).summary
    np.testing.assert_allclose(
        resampled[["observed_se", "error_se"]], usual[["observed_se", "error_se"]], rtol=0.15
    )

    def refit(resample):
        """The resample's own estimate for everyone, so its error is always zero."""
        flat = flat_predictions(resample["id"], [2, 4, 6, 8], simulate.ILLNESS_STATES, 1 / 3)
        own = pc.horizon_error(resample, flat).summary
        return flat.drop(columns="probability").merge(
            own[["horizon", "state"]].assign(probability=own["observed"])
        )

    refitted = pc.horizon_error(history, predictions, refit=refit, resamples=20).summary
    assert refitted["error_se"].max() < 1e-9 < refitted["observed_se"].min()
