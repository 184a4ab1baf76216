import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, matrix_of, one_bin, refused, with_doses
from sample_tables import CHECKS, every_check, left_out, numeric, saved, with_rows

import predcheck as pc


@every_check
@pytest.mark.parametrize("flag", [{"MDV": 1}, {"EVID": 2}, {"EVID": 1}])
def test_flagged_rows_leave_both_sides(check, flag):
    tables = [
        with_rows(table, dict.fromkeys(flag, 0), **flag, DV=1, TIME=table["TIME"] + 0.123)
        for table in CHECKS[check]
    ]
    result = check(*tables)
    assert_same(result.summary, check(*CHECKS[check]).summary)
    assert sum(left_out(result).values()) == len(CHECKS[check].observed)


@every_check
def test_the_filter_applies_before_values_are_judged(check):
    observed, simulated = CHECKS[check]
    usual = {"KEEP": "yes", "MDV": 0, "BLQ": 0, "AGE": 50}
    untidy = with_rows(observed, usual, KEEP="no", DV="haemolysed", MDV="?", BLQ=-99, TIME="late", AGE="n.k.")
    result = check(untidy, simulated, filter=["AGE > 18", "KEEP == yes"])
    assert_same(result.summary, check(observed, simulated).summary)


@every_check
@pytest.mark.parametrize("mark", ["column", "C", "#", "line"])
def test_rows_that_nonmem_ignores(check, mark, tmp_path):
    observed, simulated = numeric(check)
    if mark == "column":
        text = with_rows(observed, {"C": "."}, C="C", DV="lost")[["C", *observed]].to_csv(index=False)
    elif mark == "line":
        head, *rows = observed.to_csv(index=False).splitlines(keepends=True)
        text = f"# Study 1\n{head}" + "".join(
            f"{row}{'#C'[i % 2]} checked, twice\n" for i, row in enumerate(rows)
        )
    else:
        text = with_rows(observed, {}, ID=mark + observed["ID"].astype(str), DV=9).to_csv(index=False)
    path = saved(tmp_path, "data.csv", text)
    for source in (path, pc.read_table(path)):
        result = check(source, simulated)
        assert_same(result.summary, check(observed, simulated).summary)
        assert (result.n_subjects, sum(left_out(result).values())) == (12, len(observed))


def test_ids_that_start_with_c_are_no_comments():
    for ids in (["C001", "C002", "D001"], ["C001", "C002", "C003"], ["#1", "#2", "#3"]):
        assert pc.vpc(one_bin([1, 2, 3]).assign(ID=ids)).n_subjects == 3


def test_a_table_without_ids(trial):
    observed = trial.observed.drop(columns="ID")
    with refused("no column 'ID'.*within each subject"):
        pc.npde(observed, matrix_of(trial))
    with refused("subject column"):
        pc.plot(pc.goodness_of_fit(observed), "individuals")
    with refused("no column 'ID'"):
        pc.vpc(observed, id="ID")
    result = pc.vpc(observed, matrix_of(trial))
    assert (result.n_subjects, result.bins["n_subjects"].max()) == (0, 0)


@every_check
@pytest.mark.parametrize("codes", [(2, 0), (2, -2)])
def test_cmt_0_or_negative_is_no_second_endpoint(check, codes):
    tables = [table.assign(CMT=np.where(table["ID"] % 2, *codes)) for table in CHECKS[check]]
    assert_same(check(*tables).summary, check(*CHECKS[check]).summary)


@every_check
def test_endpoints_are_checked_apart(check):
    first = CHECKS[check]
    second = [table.assign(DV=np.roll(table["DV"], 1 + 3 * len(first.observed))) for table in first]
    both = [
        pd.concat([a.assign(CMT=2), b.assign(CMT=3)]).sort_index(kind="stable", ignore_index=True)
        for a, b in zip(first, second, strict=True)
    ]
    options = {"metric": "npd"} if check is pc.npde else {}
    result = check(*both, **options)
    assert result.n_subjects == 12
    for code, tables in ((2, first), (3, second)):
        expected = check(*tables, **options).summary[["observed", "lower", "upper"]]
        assert_same(result.summary.query("CMT == @code")[list(expected)].reset_index(drop=True), expected)
        for alone in (
            check(*both, filter=f"CMT == {code}", **options),
            check(both[0].query("CMT == @code"), both[1], **options),
        ):
            assert_same(alone.summary[list(expected)], expected)


def test_a_simulation_with_endpoints_that_the_data_lack(trial):
    simulated = pd.concat([trial.simulated.assign(DVID=1), trial.simulated.assign(DVID=2, DV=99.0)])
    expected = pc.vpc(*trial, design="other").summary
    assert_same(pc.vpc(trial.observed.assign(DVID=1), simulated, design="other").summary, expected)
    with refused("endpoints 1 and 2 in DVID"):
        pc.vpc(trial.observed, simulated, design="other")


@pytest.mark.parametrize(("check", "options"), [(pc.event_vpc, {}), (pc.vpc, {"design": "other"})])
def test_parts_of_a_simulation_that_each_count_from_one(check, options):
    observed, simulated = CHECKS[check]
    parts = simulated.assign(REP=(simulated["REP"] - 1) % 15 + 1)
    expected = check(observed, simulated, **options).summary
    for table in (
        parts,
        simulated.sort_values(["ID", "REP"], kind="stable"),
        simulated.sample(frac=1, random_state=1),
    ):
        assert_same(check(observed, table, **options).summary, expected)


@every_check
@pytest.mark.parametrize("flags", [{}, {"MDV": 0}])
def test_amt_carried_on_every_row(check, flags):
    tables = [table.assign(AMT=100 * (table["ID"] % 3), **flags) for table in CHECKS[check]]
    assert_same(check(*tables).summary, check(*CHECKS[check]).summary)


def test_amt_still_marks_doses_that_come_last_in_the_table(trial):
    dosed = with_doses(trial.observed).rename(columns={"EVID": "AMT"}).sort_values("AMT", kind="stable")
    assert left_out(pc.vpc(dosed, trial.simulated)) == {"dose or other event": 30}


def test_a_printed_result_shows_what_was_left_out(trial):
    result = pc.vpc(trial.observed, filter="TIME < 20")
    n = (trial.observed["TIME"] >= 20).sum()
    assert f"Left out: filter TIME < 20: {n}." in repr(result)
    assert f"Left out: filter TIME &lt; 20: {n}." in result._repr_html_()


def test_which_first_cells_are_comments():
    def n_records(name, cells):
        return pc.vpc(one_bin([1, 2, 3]).assign(**{name: cells})[[name, "TIME", "DV"]]).n_records

    assert n_records("COHORT", ["1", "2", "C"]) == n_records("Comment", ["Checked", None, "ok"]) == 3
    assert n_records("C", [".", "c", "Cut"]) == n_records("ID", ["1", "C", "C 3"]) == 1


def test_text_in_the_simulation_matters_only_in_records_in_use(trial):
    observed, simulated = trial
    damaged = simulated.assign(DV=simulated["DV"].astype(object).mask(simulated["ID"] == 1, "****"))
    assert_same(pc.vpc(observed, damaged, filter="ID != 1").summary, pc.vpc(*trial, filter="ID != 1").summary)
    with refused("column DV, row 1.*FORMAT"):
        pc.vpc(observed, damaged)
