import numpy as np
import pandas as pd
import pytest
from cohorts import HISTORY
from helpers import refused
from literal_cohort import Z

import predcheck as pc


def test_intervals_of_given_estimates():
    table = pd.DataFrame({"horizon": [1, 2], "observed": [0.02, 0.4], "predicted": 0.1, "observed_se": 0.05})
    found = pc.horizon_error(table.assign(n_at_risk=[10, 9])).summary
    lower, upper = np.array([0, 0.4 - 0.05 * Z]), table["observed"] + 0.05 * Z
    columns = ["observed_lower", "observed_upper", "lower", "upper"]
    np.testing.assert_allclose(found[columns].T, [lower, upper, lower - 0.1, upper - 0.1])
    assert list(found["thin"]) == [False, True]
    own = pc.horizon_error(table.assign(error_se=0.01)).summary
    np.testing.assert_allclose(own[["lower", "upper"]].T, [own["error"] - 0.01 * Z, own["error"] + 0.01 * Z])


def test_worked_given_estimates():
    table = pd.DataFrame(
        {"horizon": [6, 12, 18], "observed": [0.12, 0.25, 0.3], "predicted": [0.1, 0.22, 0.34]}
    )
    result = pc.horizon_error(
        table.assign(observed_lower=table["observed"] - 0.05, observed_upper=table["observed"] + 0.05)
    )
    assert list(result.summary["error"]) == pytest.approx([0.02, 0.03, -0.04])
    assert list(result.summary["lower"]) == pytest.approx([-0.03, -0.02, -0.09])
    assert list(result.findings["kind"]) == ["sign change"]
    with refused("does not bound"):
        pc.horizon_error(table.assign(lower=table["observed"] - 0.05, upper=1))


ESTIMATES = pd.DataFrame(
    {"horizon": [1, 2, 1, 2], "state": list("AABB"), "observed": [0.1, 0.2, 0.3, 0.4], "predicted": 0.25}
)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"horizons": 2}, [0.2, 0.4]), ({"states": "b"}, [0.3, 0.4]), ({"filter": "observed < 0.15"}, [0.1])],
)
def test_choosing_rows(options, expected):
    result = pc.horizon_error(ESTIMATES, **options)
    assert list(result.summary["observed"]) == expected
    assert list(result.exclusions["n"]) == [4 - len(expected)]


def test_what_is_refused():
    with refused("no horizon 3, only 1 and 2"):
        pc.horizon_error(ESTIMATES, horizons=[1, 3])
    with refused("not between 0 and 1"):
        pc.horizon_error(ESTIMATES.assign(observed=1.5))
    with refused("give predictions as well"):
        pc.horizon_error(pc.History(HISTORY))
