"""The tests of mean, variance and normality."""

import numpy as np
import pytest
from helpers import (
    one_bin,
)
from scipy import stats

import predcheck as pc


def test_bonferroni_is_at_most_one():
    rows = np.random.default_rng(1).normal(size=(201, 100))
    rows[0] = np.quantile(rows[1:], (np.arange(100) + 0.5) / 100, axis=0).diagonal()
    assert pc.npde(one_bin(rows[0]), rows[1:]).tests["textbook_p_value"][3] == 1


def test_many_records_get_dagostinos_test():
    rows = np.random.default_rng(1).normal(size=(21, 5001))
    found = pc.npde(one_bin(rows[0]), rows[1:])
    assert found.tests["textbook_p_value"][2] == pytest.approx(stats.normaltest(found.records["npde"]).pvalue)
    assert 300 < len(found.qq) <= 400
