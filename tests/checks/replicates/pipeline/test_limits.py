"""Which records are censored, and at which limit."""

import numpy as np
import pytest
from helpers import EDGES, assert_same, one_bin, refused
from replicate_studies import coded

import predcheck as pc

LIMIT = 0.6


@pytest.mark.parametrize("pred", [None, "PRED"])
@pytest.mark.parametrize("how", ["BLQ", "MDV", "sparse", "CENS", "text", "word"])
def test_every_coding_of_censoring_equals_a_stated_limit(trial, how, pred):
    found = pc.vpc(coded(trial.observed, how, LIMIT), trial.simulated, pred=pred, bins=EDGES)
    expected = pc.vpc(*trial, pred=pred, bins=EDGES, lloq=LIMIT)
    assert_same(found.summary, expected.summary)
    assert_same(found.censoring, expected.censoring)


def test_censored_means_strictly_beyond_each_records_limit():
    result = pc.vpc(
        one_bin([1, 2, 3, 9, 10], LOW=[1, 3, 1, 1, 1]), lloq="LOW", uloq=9, quantiles=[0.2, 0.4, 0.8, 1]
    )
    assert result.censoring["observed"].tolist() == [0.2, 0.2]
    np.testing.assert_array_equal(result.summary["observed"], [np.nan, 1, 9, np.nan])


def test_cens_marks_both_sides():
    result = pc.vpc(one_bin([1, 2, 3, 9], CENS=[1, 0, 0, -1]))
    assert result.censoring[["side", "limit", "observed"]].to_numpy().tolist() == [
        ["below", 1, 0.25],
        ["above", 9, 0.25],
    ]


def test_any_positive_blq_code_is_below_the_limit(trial):
    observed = coded(trial.observed, "BLQ", LIMIT)
    kinds = observed.assign(BLQ=observed["BLQ"] * (1 + observed["ID"] % 3))
    assert_same(pc.vpc(kinds, trial.simulated).censoring, pc.vpc(observed, trial.simulated).censoring)
    for column in ({"BLQ": -99}, {"BLQ": 0.5}, {"CENS": 2}):
        with refused("is not 0, 1"):
            pc.vpc(trial.observed.assign(**column))


def test_two_flag_columns_must_agree(trial):
    observed = coded(trial.observed, "CENS", LIMIT)
    expected = pc.vpc(observed).censoring
    assert_same(pc.vpc(observed.assign(BLQ=2 * observed["CENS"])).censoring, expected)
    with refused("both CENS and BLQ.*censored"):
        pc.vpc(observed.assign(BLQ=0))
    assert_same(pc.vpc(observed.assign(BLQ=0), censored="CENS").censoring, expected)


@pytest.mark.parametrize(
    "check", [pc.vpc, pc.npde, pc.npc, lambda o, s, **limits: pc.goodness_of_fit(o, **limits)]
)
def test_limits_that_leave_nothing(trial, check):
    observed = trial.observed.assign(LOW=5.0, HIGH=1.0)
    for limits in ({"lloq": 5, "uloq": 1}, {"lloq": "LOW", "uloq": "HIGH"}):
        with refused("lloq must be below uloq"):
            check(observed, trial.simulated, **limits)
    with refused("Every record is censored"):
        check(*trial, lloq=1000)


@pytest.mark.parametrize("design", ["observed", "other"])
def test_a_limit_for_each_analyte(trial, design):
    observed, simulated = (
        table.assign(DVID=1 + table["ID"] % 3, DRUG=table["ID"].mod(3).map(dict(enumerate("abc"))))
        for table in trial
    )
    by_record = observed.assign(LIMIT=observed["DVID"].map({1: 0.5, 2: 1}))
    expected = pc.vpc(by_record, simulated, lloq="LIMIT", design=design).censoring
    assert expected.groupby("DVID")["limit"].max().tolist()[:2] == [0.5, 1]
    for limits in ({1: 0.5, 2: 1}, "1=0.5,2=1"):
        assert_same(pc.vpc(observed, simulated, lloq=limits, design=design).censoring, expected)
    named = pc.vpc(
        observed, simulated, lloq={"a": 0.5, "b": 1}, by="DRUG", pool_endpoints=True, design=design
    )
    assert_same(named.censoring.drop(columns="DRUG"), expected.drop(columns="DVID"))
    assert set(pc.vpc(observed, lloq={1: 0.5, 2: 1}, filter="DVID == 2").censoring["limit"]) == {1}
    with refused("entry for '4'"):
        pc.vpc(observed, lloq={1: 0.5, 4: 2})


def test_a_limit_for_each_combination_of_two_columns():
    records = one_bin([1, 3] * 3, A=list("aaaabb"), B=list("xxyyxx"))
    censoring = pc.vpc(records, by=["A", "B"], lloq={("a", "x"): 2, ("b", "x"): 0.5}).censoring
    np.testing.assert_array_equal(censoring[["limit", "observed"]], [[2, 0.5], [np.nan, 0], [0.5, 0]])
