"""Untidy inputs with known right values, and other tools' real exports."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, refused
from reference import REFERENCE, needs_reference

import predcheck as pc

FAULTS = REFERENCE.parent / "faults"
EXPORTS = REFERENCE / "exports"
pytestmark = needs_reference
ADTTE = {"time": "AVAL", "status": "CNSR"}


def pair(folder, first="observed.csv", second="simulated.csv"):
    return FAULTS / folder / first, FAULTS / folder / second


def cohort(folder):
    return pair(folder, "history.csv", "predictions.csv")


@pytest.mark.parametrize(
    ("folder", "file", "layout", "expected"),
    [
        ("entry_ignored", "history", {"start": "entry", "time": "time"}, [0.103627, 0.291207, 0.406761]),
        ("adtte_cnsr_flipped", "adtte", ADTTE, [0.136667, 0.339335, 0.477465]),
        ("adtte_cnsr_flipped", "adtte", {}, [0.136667, 0.339335, 0.477465]),
        *(
            ("adtte_several_censoring_codes", "adtte", ADTTE | codes, [0.136667, 0.339335, 0.477465])
            for codes in ({}, {"censored": [1, 2, 3]}, {"censored": "1,2,3"})
        ),
        (
            "censored_named_as_state",
            "history",
            {"states": {0: "Censored", 1: "Relapse", 2: "Death"}},
            [0.136667, 0.295571, 0.399769],
        ),
    ],
)
def test_histories(folder, file, layout, expected):
    history, predictions = pair(folder, f"{file}.csv", "predictions.csv")
    summary = pc.horizon_error(pc.History(history, **layout), predictions).summary
    assert list(summary["observed"]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("check", [pc.scores, pc.calibration, pc.horizon_error])
def test_numbers_that_are_not_risks(check):
    with refused("not probabilities.*linear predictor"):
        check(*cohort("linear_predictor_accepted"))
    with refused("like a survival probability"):
        check(*cohort("survival_at_one_horizon"))


def test_a_vector_of_risks():
    history, predictions = cohort("one_dimensional_risks")
    risks = pc.Predictions(pd.read_csv(predictions)["probability"].to_numpy(), horizons=[3])
    assert pc.scores(history, risks).summary["brier"][0] == pytest.approx(0.1954, abs=5e-5)


def test_records():
    assert pc.npde(*pair("hash_id_header")).n_subjects == 40
    assert pc.vpc(*pair("rows_commented_with_c")).n_records == 263
    for by in ("DOSE", []):
        with refused("DOSE.*renumbered"):
            pc.vpc(*pair("renumbered_ids"), by=by, bins="NTIME")
    for conditions in ([], ["BLQ != 2"]):
        result = pc.vpc(*pair("blq_code_2"), bins="NTIME", lloq=0.2, filter=conditions)
        assert result.censoring["observed"].iloc[-1] == pytest.approx(0.575)


@pytest.mark.parametrize("read", [str, pc.read_table])
def test_events(read):
    result = pc.event_vpc(*map(read, pair("event_vpc_returning_id", "sdtab", "simtab")), times=[10, 20])
    assert (result.n_subjects, result.n_replicates) == (40, 60)
    assert list(result.summary["observed"]) == pytest.approx([0.625, 0.475])
    summary = pc.event_vpc(*map(read, pair("event_vpc_pools_cmt")), times=[10, 20]).summary
    assert list(summary.query("CMT == 2")["observed"]) == pytest.approx([0.714, 0.546], abs=5e-4)


def test_cells():
    cells = FAULTS / "cells"
    assert pc.read_table(cells / "utf8_labels.csv")["GROUP"][0] == "≤50 kg"
    assert pc.vpc(cells / "dotted_ids.csv").n_subjects == 3
    with refused("'2,125'.*decimal"):
        pc.read_table(cells / "late_decimal_comma.csv")
    assert list(pc.read_table(cells / "late_decimal_comma.csv", decimal=",")["time"][-2:]) == [2.125, 10.375]
    assert list(pc.read_table(cells / "mixed_cells.xlsx")["TIME"]) == [1.125, 2.375]
    with refused("#DIV/0! in cell C3"):
        pc.vpc(cells / "error_cells.xlsx")


def psn_results(folder, heading):
    """The rows of each of PsN's tables under this heading, in turn."""
    tables = []
    for block in (folder / "vpc_results.csv").read_text("utf-8").split("\n\n"):
        lines = block.strip().splitlines()
        if len(lines) > 3 and lines[1].strip() == heading:
            rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO("\n".join(lines[3:])))]
            tables.append(
                pd.DataFrame([dict(zip(rows[0][3:], row[3:], strict=False)) for row in rows[1:]]).apply(
                    pd.to_numeric
                )
            )
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize(
    "name", ["tied_counts", "unique_times", "two_strata", "log_variability", "log_with_limit"]
)
def test_psn_folders_give_psns_numbers(name):
    folder = REFERENCE / "psn_options" / name
    result, expected = pc.vpc(folder), psn_results(folder, "Continuous data")
    assert list(result.bins["n"]) == list(expected["no. of obs"])
    np.testing.assert_allclose(result.bins["x"], expected["median.idv"], rtol=1e-4)
    for level, rows in result.summary.groupby("quantile"):
        of = f"{level:.0%}"
        columns = [f"{of} real", f"95%CI for {of} from", f"{of} sim", f"95%CI for {of} to"]
        np.testing.assert_allclose(
            rows[["observed", "lower", "median", "upper"]], expected[columns], rtol=1e-6
        )


def test_psns_censored_fractions_on_the_original_scale():
    folder = REFERENCE / "psn_options/log_with_limit"
    expected = psn_results(folder, "Censored data").iloc[:, 2:6]
    found = pc.vpc(folder).censoring
    np.testing.assert_allclose(found[["observed", "median", "lower", "upper"]], expected, rtol=1e-6)
    np.testing.assert_allclose(found["limit"], 60)


def test_a_column_gives_psns_unique_bins():
    folder = REFERENCE / "psn_options/unique_times"
    assert_same(pc.vpc(folder, bins="NT").summary, pc.vpc(folder).summary)


@pytest.mark.parametrize(
    ("name", "option"), [("overlap", "overlap_percent"), ("covariate_strata", "no_of_strata")]
)
def test_psn_options_that_are_not_reproduced(name, option):
    with refused(f"-{option}"):
        pc.vpc(REFERENCE / "psn_options" / name)


def test_nlmixr2_whatever_the_order_of_tied_rows():
    observed, simulated = (
        pd.read_csv(EXPORTS / f"nlmixr2/warf_{name}") for name in ("data.csv", "sim.csv.gz")
    )

    def run(*tables, **options):
        return pc.vpc(*tables, bins=[0, 12, 30, 60, 150], pred="pred", **options).summary

    expected = run(observed, simulated)
    medians = simulated.query("CMT == 'pca' and 12 <= time < 30").groupby("sim.id")["sim"].median()
    assert expected.query("dvid == 'pca' and bin == 2 and quantile == 0.5")["median"].item() == pytest.approx(
        medians.median(), rel=0.02
    )
    retied = [
        observed.sample(frac=1, random_state=1).sort_values(["id", "time"], kind="stable", ignore_index=True),
        simulated.sample(frac=1, random_state=1).sort_values(["sim.id", "id", "time"], kind="stable"),
    ]
    for tables in (
        (retied[0], simulated),
        (observed, retied[1]),
        retied,
        (observed, retied[1].drop(columns="CMT")),
    ):
        assert_same(run(*tables), expected)
    for endpoint in ("cp", "pca"):
        alone = expected[expected["dvid"] == endpoint].drop(columns="dvid").reset_index(drop=True)
        own_rows, own_values = observed[observed["dvid"] == endpoint], simulated[simulated["CMT"] == endpoint]
        for found in (
            run(*retied, filter=f"dvid == {endpoint}"),
            run(*retied, filter=f"CMT == {endpoint}"),
            run(own_rows, retied[1]),
            run(own_rows.reset_index(drop=True), simulated),
            run(own_rows.reset_index(drop=True), own_values),
            run(observed, own_values, filter=f"dvid == {endpoint}"),
        ):
            assert_same(found.filter(regex="^(?!global)"), alone.filter(regex="^(?!global)"))


def test_nlmixr2s_fit_table_gives_the_limit():
    data, fit, simulated = (
        EXPORTS / f"nlmixr2/cens_{name}" for name in ("data.csv", "fit.csv", "sim.csv.gz")
    )
    assert_same(pc.vpc(fit, simulated).censoring, pc.vpc(data, simulated).censoring)


def test_mrgsolve_is_not_said_to_repeat():
    assert pc.vpc(EXPORTS / "mrgsolve/obs.csv", EXPORTS / "mrgsolve/plain.csv.gz").notes == ()


@pytest.mark.parametrize(
    ("file", "found"),
    [
        ("CONC_obsVsPred.txt", ("indivPredMode", None)),
        ("predictions.txt", ("indivPred_mode", "indWRes_mode")),
    ],
)
def test_monolix_columns(file, found):
    options = pc.goodness_of_fit(EXPORTS / "monolix" / file, y="CONC").options
    assert (options.pred, options.ipred, options.residual) == ("popPred", *found)
