import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    HORIZON,
    PLAIN,
    complete,
    either_weighting,
    group_rows,
    inputs,
    pseudo_values,
)
from helpers import censored_cohort
from literal_cohort import Z

import predcheck as pc


def test_residuals_in_groups():
    history, predictions, risk, outcome = complete(400)
    summary = pc.pseudo_residuals(history, predictions, covariate="risk", groups=4).summary
    assert list(summary["error"]) == pytest.approx(
        list(pd.Series(outcome - risk).groupby(pd.qcut(risk, 4), observed=True).mean())
    )


@pytest.mark.parametrize(("gap", "n_segments"), [(0.09, 1), (0.11, 2)])
def test_a_tenth_of_the_range_is_a_gap(gap, n_segments):
    history, predictions = inputs(100)
    x = np.append(np.linspace(0, 0.5, 50), np.linspace(0.5 + gap, 1, 50)) + 3
    assert (
        pc.pseudo_residuals(history.assign(x=x), predictions, covariate="x").curves["segment"].max()
        == n_segments
    )


@either_weighting
def test_residuals_against_a_covariate(weighting):
    history, risks = censored_cohort(150, [HORIZON])
    pseudo, weights = pseudo_values(history, weighting)
    x, y = history["score"].to_numpy(), pseudo - risks[:, 0]
    found = pc.pseudo_residuals(
        history, pc.Predictions(risks, horizons=HORIZON), covariate="score", **PLAIN, **weighting
    )
    fitted, se, _ = literal.smooth(x, y, found.curves["x"], 0.75, weights)
    np.testing.assert_allclose(
        found.curves[["error", "lower", "upper"]].T, [fitted, fitted - Z * se, fitted + Z * se], atol=1e-6
    )
    expected = [
        [x, y, y - Z * se, y + Z * se] for x, y, se, _ in group_rows(x, y, weights, found.summary["n"])
    ]
    np.testing.assert_allclose(found.summary[["x", "error", "lower", "upper"]], expected, atol=1e-6)


def test_without_individuals_a_group_of_one_is_dropped():
    history = pd.DataFrame({"time": [1, 9, 9], "status": [1, 0, 0], "age": [70, 50, 50]})
    result = pc.pseudo_residuals(history, pc.Predictions([0.7, 0.2, 0.2], horizons=5), covariate="age")
    assert list(result.without_individuals().summary["x"]) == [50]
