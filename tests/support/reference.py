"""Real data with other tools' results. Some of it is GPL, so it stays outside the project."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCE = Path(__file__).parents[3] / "shared" / "reference"
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="../shared/reference is absent")
CASES = tomllib.loads((REFERENCE / "cases.toml").read_text("utf-8")) if REFERENCE.is_dir() else {}
KEYS = ["quantile", "side", "category", "time", "horizon", "state"]


def assert_matches(table, expected_file, rtol, strata=(), by_position=False):
    expected = pd.read_csv(REFERENCE / expected_file)
    if not by_position:
        if "state" in expected:
            table = table[table["state"].isin(expected["state"])]
        if "n" in table:
            table = table[table["n"] > 0]
        keys = [key for key in [*strata, "x", *KEYS] if key in expected]
        table, expected = table.sort_values(keys), expected.sort_values(keys)
    assert len(table) == len(expected)
    for column in expected:
        if expected[column].dtype.kind in "fi":
            actual = table[column].to_numpy(float)
            np.testing.assert_allclose(actual, expected[column], rtol=rtol, atol=1e-12, err_msg=column)
        else:
            assert list(table[column]) == list(expected[column])
