import re

import numpy as np
import pandas as pd
import pytest
from reference import CASES, REFERENCE, assert_matches, needs_reference

import predcheck as pc

pytestmark = needs_reference


@pytest.mark.parametrize("name", CASES)
def test_case_agrees_with_the_peer(name):
    case = CASES[name]
    first, second = (REFERENCE / path for path in case["inputs"])
    if "replicates" in case:
        second = pc.Replicates(second, **case["replicates"])
    plain = {"censoring": "independent"} if case["call"] in ("horizon_error", "scores") else {}
    result = getattr(pc, case["call"])(first, second, **case["options"], **plain)
    table = getattr(result, case["table"])
    assert_matches(
        table, case["expected"], case["rtol"], case["options"].get("by", ()), case["call"] == "npde"
    )


def test_psn_folder_refuses_its_recorded_proportional_correction():
    with pytest.raises(pc.InputError, match=r"additive.*lower_bound"):
        pc.vpc(REFERENCE / "psn_folder")


def test_psn_folder_supplies_options_and_bins():
    result = pc.vpc(REFERENCE / "psn_folder", correction="additive")
    assert_matches(result.summary, "psn_folder/expected_additive.csv", 1e-4, ["SEX"])


def test_nonmem_run_takes_strata_from_the_simulation():
    run = REFERENCE / "nonmem_run"
    result = pc.vpc(run / "sdtab001", run / "simtab001.zip", x="TAD", pred="PRED", by="SEX")
    at_bound = result.exclusions.set_index("reason")["n"].filter(like="lower bound").sum()
    assert (result.n_records + at_bound, result.n_replicates) == (476, 20)
    assert list(result.bins["SEX"].unique()) == [1, 2]


@pytest.mark.parametrize(
    ("name", "n_names", "rows"),
    [
        ("003_res_fo", 0, 150),
        ("024a_res", 8, 150),
        ("025c_res", 0, 905),
        ("033_res_a", 7, 905),
        ("033_res_d", 6, 905),
    ],
)
def test_nonmem_layouts(name, n_names, rows):
    table = pc.read_table(REFERENCE / f"nonmem_layouts/xgxr{name}.txt", names=list("ABCDEFGH")[:n_names])
    assert len(table) == rows
    assert table.columns.is_unique
    assert all(dtype.kind in "fi" for dtype in table.dtypes)


def test_tables_of_one_run_are_joined():
    run = REFERENCE / "nonmem_run"
    joined = pc.read_table([run / name for name in ("sdtab001", "patab001", "catab001.csv", "cotab001")])
    simulated = pc.read_table(run / "simtab001.zip").head(len(joined))
    for column in ("ID", "SEX", "WT", "AGE"):
        assert list(joined[column]) == list(simulated[column])


def test_breast_cancer_from_one_row_a_subject():
    folder = REFERENCE / "breast_cancer"
    history = pc.History(folder / "subjects.csv", censored=0, states={1: "Recurrence", 2: "Death"})
    assert_matches(
        pc.horizon_error(history, folder / "predictions.csv.gz").summary, "breast_cancer/expected.csv", 1e-8
    )


def test_breast_cancer_rounds_to_the_published_figures():
    folder = REFERENCE / "breast_cancer"
    inputs, options = (
        (folder / "history.csv", folder / "predictions.csv.gz"),
        {"horizons": [5], "states": "Recurrence"},
    )
    found = {
        **pc.scores(*inputs, **options).summary.iloc[0],
        **pc.calibration(*inputs, span=0.33, **options).summary.iloc[0],
    }
    printed = pd.read_csv(folder / "published.csv", index_col="measure")["printed"]
    for name in ("oe", "brier", "ipa", "auc", "calibration_intercept", "calibration_slope"):
        assert round(found[name.removeprefix("calibration_")], 2) == printed[name]
    assert found["ici"] == pytest.approx(printed["ici_pseudo"], abs=0.005)


def test_numerical_check_gives_psns_counts_and_bands():
    case = CASES["psn_plain"]
    summary = pc.npc(*(REFERENCE / path for path in case["inputs"]), **case["options"]).summary
    lines = (
        (REFERENCE / "psn_tables/psn_results_plain.csv")
        .read_text("utf-8")
        .split("NPC results", 1)[1]
        .splitlines()
    )
    rows = [line.split(",") for line in lines if re.match(r'" *\d+% PI"', line)][:30]
    expected = np.array([[float(row[i + side]) for i in (1, 4, 5)] for row in rows for side in (0, 5)])
    assert list(summary["count"]) == list(expected[:, 0])
    # At level 0, PsN counts the replicate that equals the limit as above it, though not an observation.
    strict = ~((summary["level"] == 0) & (summary["side"] == "above"))
    np.testing.assert_allclose(100 * summary.loc[strict, ["lower", "upper"]], expected[strict, 1:], rtol=1e-5)


def test_a_case_cohort_sample_gives_the_weighted_estimate():
    subjects = pd.read_csv(REFERENCE / "case_cohort/subjects.csv")
    expected = pd.read_csv(REFERENCE / "case_cohort/expected.csv").iloc[0].drop("harrell_c")
    inputs = (subjects, pc.Predictions(subjects["risk1826"], horizons=1826))
    found = pc.horizon_error(*inputs, weights="w").summary.iloc[0]
    assert list(found[expected.index]) == pytest.approx(list(expected), rel=1e-8)
    calibrated = pc.calibration(*inputs, weights="w").summary.iloc[0]
    assert calibrated["oe"] == pytest.approx(expected["observed"] / expected["predicted"])


@pytest.mark.parametrize(("name", "column"), [("brier", "Brier"), ("auc", "AUC")])
def test_cox_censoring_weights_agree_with_riskregression(name, column):
    """R counts an event as still at risk of a censoring on the same day, so the two differ a little."""
    subjects = pd.read_csv(REFERENCE / "gbsg/subjects.csv")
    models = {
        model: pc.Predictions(subjects, horizons={f"{model}_2": 2, f"{model}_5": 5})
        for model in ("basic", "pgr")
    }
    found = pc.scores(subjects, models, censoring_by=["age", "hormon", "nodes"]).summary
    expected = pd.read_csv(REFERENCE / f"gbsg/expected_cox_weighted_{name}.csv").query("model in @models")
    np.testing.assert_allclose(found[name], expected[column], atol=1e-4)
    np.testing.assert_allclose(found[f"{name}_se"], expected["se"], rtol=0.02)
