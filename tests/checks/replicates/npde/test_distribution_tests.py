"""The tests of mean, variance and normality."""

import literal
import numpy as np
import pytest
from helpers import one_bin
from scipy import stats

import predcheck as pc
from predcheck.checks.replicates.npde.distribution_tests import _straightness, distribution_tests


def test_bonferroni_is_at_most_one():
    rows = np.random.default_rng(1).normal(size=(201, 100))
    rows[0] = np.quantile(rows[1:], (np.arange(100) + 0.5) / 100, axis=0).diagonal()
    assert pc.npde(one_bin(rows[0]), rows[1:]).tests["textbook_p_value"][3] == 1


def test_many_records_get_dagostinos_test():
    rows = np.random.default_rng(1).normal(size=(21, 5001))
    found = pc.npde(one_bin(rows[0]), rows[1:])
    assert found.tests["textbook_p_value"][2] == pytest.approx(stats.normaltest(found.records["npde"]).pvalue)
    assert 300 < len(found.qq) <= 400


@pytest.mark.parametrize(("n", "test"), [(3, stats.shapiro), (5000, stats.shapiro), (5001, stats.normaltest)])
def test_the_textbook_test_of_normality(n, test):
    scores = np.random.default_rng(1).normal(size=(2, n))
    assert distribution_tests(scores)["textbook_p_value"][2] == pytest.approx(test(scores[0]).pvalue, abs=0)


def test_a_variance_needs_two_records_and_a_test_three():
    scores = np.random.default_rng(1).normal(size=(20, 3))
    one, two, three = (distribution_tests(scores[:, :n]) for n in (1, 2, 3))
    assert np.isnan([one["estimate"][1], *two["p_value"], *two["textbook_p_value"]]).all()
    assert two["estimate"][1] == pytest.approx((scores[0, 0] - scores[0, 1]) ** 2 / 2)
    assert three["p_value"][0] == literal.p_values(scores.mean(axis=1))[0]


def test_the_same_scores_in_another_order_are_tied():
    generator = np.random.default_rng(1)
    scores = generator.permuted(np.tile(generator.normal(size=50), (40, 1)), axis=1)
    for data in range(5):
        assert distribution_tests(np.roll(scores, data, axis=0))["p_value"] == [1, 1, 1, 1]


def test_shapiro_and_francias_statistic_is_a_squared_correlation_with_bloms_quantiles():
    scores = np.random.default_rng(1).exponential(size=(1, 9))
    blom = stats.norm.ppf((np.arange(1, 10) - 0.375) / 9.25)
    assert _straightness(scores)[0] == pytest.approx(stats.pearsonr(np.sort(scores[0]), blom).statistic ** 2)
