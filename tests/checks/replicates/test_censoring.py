import numpy as np
import pytest
from helpers import EDGES, assert_same, matrix_of, one_bin, refused

import predcheck as pc
from predcheck import simulate

LIMIT = 0.6
VALUES = ["observed", "lower", "median", "upper"]


def coded(observed, how):
    below = observed["DV"] < LIMIT
    columns = {
        "BLQ": {"BLQ": below.astype(int), "DV": observed["DV"].mask(below, 0), "LLOQ": LIMIT},
        "MDV": {
            "BLQ": below.astype(int),
            "MDV": below.astype(int),
            "EVID": 0,
            "DV": observed["DV"].mask(below),
            "LLOQ": LIMIT,
        },
        "sparse": {"BLQ": below.astype(int), "LLOQ": below * LIMIT},
        "CENS": {"CENS": below.astype(int), "DV": observed["DV"].mask(below, LIMIT)},
        "text": {"DV": observed["DV"].astype(object).mask(below, f"<{LIMIT}")},
        "word": {"DV": observed["DV"].astype(object).mask(below, "blq"), "LLOQ": LIMIT},
    }
    return observed.assign(**columns[how])


@pytest.mark.parametrize("pred", [None, "PRED"])
@pytest.mark.parametrize("how", ["BLQ", "MDV", "sparse", "CENS", "text", "word"])
def test_every_coding_of_censoring_equals_a_stated_limit(trial, how, pred):
    found = pc.vpc(coded(trial.observed, how), trial.simulated, pred=pred, bins=EDGES)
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


def test_bands_are_never_cut_at_the_limit(trial):
    assert_same(pc.vpc(*trial, lloq=LIMIT).summary[VALUES[1:]], pc.vpc(*trial).summary[VALUES[1:]])


def test_a_likelihood_in_pred_is_not_used(trial):
    observed, simulated = trial
    m3 = observed.assign(PRED=observed["PRED"].mask(observed["DV"] < LIMIT, 0.001))
    options = {"pred": "PRED", "bins": EDGES, "lloq": LIMIT}
    assert_same(pc.vpc(m3, simulated, **options).summary, pc.vpc(*trial, **options).summary)
    alone = pc.vpc(m3, matrix_of(trial), **options)
    measured = observed[observed["DV"] >= LIMIT]
    assert alone.bins["reference"][0] == measured.loc[measured["TIME"] < 1.5, "PRED"].median()
    assert alone.summary["upper"].max() < 20


@pytest.mark.parametrize("rows_kept", [True, False])
def test_records_that_were_not_simulated_cut_both_sides(trial, rows_kept):
    observed = coded(trial.observed, "MDV")
    flagged = np.resize(observed["BLQ"], len(trial.simulated)) == 1
    simulated = trial.simulated.assign(MDV=flagged.astype(int), DV=trial.simulated["DV"].mask(flagged, 0))
    simulated = simulated if rows_kept else simulated[~flagged]
    result = pc.vpc(observed, simulated, bins=EDGES)
    assert result.summary[VALUES].min().min() >= LIMIT
    assert any("both sides" in note for note in result.notes)
    with refused("State lloq"):
        pc.vpc(observed.drop(columns="LLOQ"), simulated)


def test_unknown_limit_gives_no_global_test(trial):
    observed = coded(trial.observed, "BLQ").drop(columns="LLOQ")
    assert np.isnan(pc.vpc(observed, trial.simulated).p_value)
    with refused("State lloq"):
        pc.vpc(observed, trial.simulated, pred="PRED")


def test_overprediction_hidden_below_the_limit_is_caught():
    observed, simulated = simulate.pk_study(90, 199, 2)
    observed = observed.assign(DV=observed["DV"] * np.where(observed["TIME"] > 15, 0.01, 1))
    result = pc.vpc(observed, simulated, lloq=LIMIT, bins=[0, 15, 30])
    assert result.summary.query("bin == 2")["observed"].isna().all()
    assert result.p_value <= 0.02


def test_dropout_removes_a_value_on_its_own_side_only():
    observed = one_bin([1, 2, np.nan], GONE=[0, 0, 1])
    simulated = observed.iloc[np.tile(range(3), 20)].assign(
        DV=np.tile([1.0, 2, 50, 1, 3, np.nan], 10), GONE=np.tile([0, 0, 0, 0, 0, 1], 10)
    )
    row = pc.vpc(observed, simulated, dropout="GONE", quantiles=[1]).summary.iloc[0]
    assert row[["observed", "lower", "upper"]].tolist() == [2, 3, 50]


def test_variability_correction_equals_its_formula(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    m = observed["PRED"].median()
    factor = m / observed["PRED"].to_numpy()
    sd = (matrix * factor).std(axis=0, ddof=1)
    result = pc.vpc(*trial, pred="PRED", correction="variability", bins=1)
    np.testing.assert_allclose(
        result.records["corrected"], m + (observed["DV"] * factor - m) * np.median(sd) / sd
    )


def test_any_positive_blq_code_is_below_the_limit(trial):
    observed = coded(trial.observed, "BLQ")
    kinds = observed.assign(BLQ=observed["BLQ"] * (1 + observed["ID"] % 3))
    assert_same(pc.vpc(kinds, trial.simulated).censoring, pc.vpc(observed, trial.simulated).censoring)
    for column in ({"BLQ": -99}, {"BLQ": 0.5}, {"CENS": 2}):
        with refused("is not 0, 1"):
            pc.vpc(trial.observed.assign(**column))


def test_two_flag_columns_must_agree(trial):
    observed = coded(trial.observed, "CENS")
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


def test_the_scale_of_a_limit_with_back_transform(trial):
    logged = [table.assign(DV=np.log(table["DV"])) for table in trial]
    expected = pc.vpc(*trial, lloq=LIMIT)
    for limit in ({"lloq": np.log(LIMIT)}, {"lloq": LIMIT, "limit_scale": "original"}):
        result = pc.vpc(*logged, back_transform="exp", **limit)
        assert_same(result.summary[VALUES], expected.summary[VALUES])
        assert_same(result.censoring[["limit", *VALUES]], expected.censoring[["limit", *VALUES]])
        assert "scale" in result.notes[0]
    for limit in ({"lloq": 1.5}, {"lloq": 0.01}, {"uloq": 8}):
        with refused("State limit_scale"):
            pc.vpc(*logged, back_transform="exp", **limit)
    with refused("Every record is censored.*limit_scale='original'"):
        pc.vpc(*logged, back_transform="exp", lloq=60)


def test_additive_variability_correction_equals_its_formula(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    sd, m = matrix.std(axis=0, ddof=1), observed["PRED"].median()
    result = pc.vpc(*trial, pred="PRED", correction="additive_variability", bins=1)
    np.testing.assert_allclose(
        result.records["corrected"], m + (observed["DV"] - observed["PRED"]) * np.median(sd) / sd
    )
