"""One set of rules says which rows are observations, for every check against replicates."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, assert_same, matrix_of, nonmem_text, one_bin, refused, with_doses

import predcheck as pc
from predcheck import simulate

CHECKS = {
    pc.vpc: simulate.pk_study(12, 30),
    pc.npde: simulate.pk_study(12, 30),
    pc.npc: simulate.pk_study(12, 30),
    pc.categorical_vpc: simulate.score_study(12, 30),
    pc.event_vpc: simulate.event_study(12, 30),
}
every_check = pytest.mark.parametrize("check", CHECKS)


def numeric(check):
    return [table.select_dtypes("number") for table in CHECKS[check]]


def left_out(result):
    return dict(result.exclusions.to_numpy().tolist())


def with_rows(table, usual, **changes):
    """After each row, a changed copy of it."""
    copies = table.assign(**usual).assign(**changes)
    return pd.concat([table.assign(**usual), copies]).sort_index(kind="stable").reset_index(drop=True)


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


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


@every_check
@pytest.mark.parametrize("name", ["#ID", "@ID", "# ID"])
def test_a_header_hidden_from_nonmem(check, name, tmp_path):
    observed, simulated = numeric(check)
    for separator in ", ":
        text = observed.to_csv(index=False, sep=separator).replace("ID", name, 1)
        assert check(saved(tmp_path, "data.csv", text), simulated).n_subjects == 12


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
@pytest.mark.parametrize("numbered", [True, False])
def test_an_id_that_comes_back_by_path_and_through_read_table(check, numbered, tmp_path):
    tables = [
        table.round(2).drop(columns=[] if numbered else ["REP"], errors="ignore") for table in numeric(check)
    ]
    paths = [
        saved(tmp_path, name, nonmem_text(table.assign(ID=(table["ID"] - 1) % 6 + 1)))
        for name, table in zip(("sdtab", "simtab"), tables, strict=True)
    ]
    expected = check(*tables)
    for sources in (paths, map(pc.read_table, paths)):
        result = check(*sources)
        assert (result.n_subjects, result.n_replicates) == (12, 30)
        assert_same(result.summary, expected.summary, rtol=1e-3)


def test_a_nonmem_table_that_is_sorted_after_reading(trial, tmp_path):
    observed = trial.observed[["ID", "TIME", "DV", "PRED"]]
    plain = pc.read_table(saved(tmp_path, "plain", nonmem_text(observed)))
    assert pc.vpc(plain.sort_values("TIME", ignore_index=True)).n_subjects == 30
    returning = pc.read_table(
        saved(tmp_path, "returning", nonmem_text(observed.assign(ID=observed["ID"] % 15)))
    )
    assert pc.vpc(returning.sort_values("TIME")).n_subjects == 30
    assert pc.goodness_of_fit(returning).records["subject"].nunique() == 30
    for key in ("TIME", "ID"):
        with refused("comes back as a new subject"):
            pc.vpc(returning.sort_values(key, ignore_index=True))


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


def test_censoring_on_rows_that_are_no_observations_is_not_lost():
    observed, simulated = CHECKS[pc.event_vpc]
    for coding in ({"MDV": 1 - observed["DV"]}, {"DV": observed["DV"].replace(0, np.nan)}):
        with refused("no other row shows when its subject was censored"):
            pc.event_vpc(observed.assign(**coding), simulated)


def test_events_of_a_data_set_whose_ids_come_back_are_ambiguous():
    observed, simulated = (table.assign(ID=table["ID"] % 6) for table in CHECKS[pc.event_vpc])
    with refused("an id comes back"):
        pc.event_vpc(observed, simulated.drop(columns="REP"))


@every_check
@pytest.mark.parametrize("flags", [{}, {"MDV": 0}])
def test_amt_carried_on_every_row(check, flags):
    tables = [table.assign(AMT=100 * (table["ID"] % 3), **flags) for table in CHECKS[check]]
    assert_same(check(*tables).summary, check(*CHECKS[check]).summary)


def test_amt_still_marks_doses_that_come_last_in_the_table(trial):
    dosed = with_doses(trial.observed).rename(columns={"EVID": "AMT"}).sort_values("AMT", kind="stable")
    assert left_out(pc.vpc(dosed, trial.simulated)) == {"dose or other event": 30}


@every_check
@pytest.mark.parametrize("condition", ["ARM == Actve", "ARM != Actve", "ARM in Active, Plcebo", "ID != 99"])
def test_a_filter_value_that_no_row_has(check, condition):
    observed, simulated = CHECKS[check]
    with refused("never is"):
        check(
            observed.assign(ARM=np.where(observed["ID"] % 2, "Active", "Placebo")),
            simulated,
            filter=condition,
        )


def test_filters_match_as_people_type():
    table = one_bin(
        [1, 2, 3, 4], SITE=["007", "Málaga", None, "007"], WT=np.float32([70.1, 70.1, 80, np.nan])
    )
    for condition, n in {
        "SITE == 7": 2,
        "SITE == málaga": 1,
        "SITE != NA": 3,
        "WT <= 70.1": 2,
        "WT == 70.1": 2,
    }.items():
        assert pc.vpc(table, filter=unicodedata.normalize("NFD", condition)).n_records == n


def test_labels_that_differ_in_form_or_punctuation_are_one_stratum():
    spellings = [
        "Málaga",
        "Málaga",
        unicodedata.normalize("NFD", "Málaga"),
        "Málaga.",
        "Málaga\u00a0",
        "\uff2dálaga",
    ]
    table = one_bin(range(8), SITE=[*spellings, "ER+", "ER-"])
    for column in (table["SITE"], table["SITE"].astype("category")):
        bins = pc.vpc(table.assign(SITE=column), by="SITE").bins
        assert dict(zip(bins["SITE"], bins["n"], strict=True)) == {"ER+": 1, "ER-": 1, "Málaga": 6}
    assert len(pc.vpc(table, bins="SITE").bins) == 3
    levels = pc.categorical_vpc(table.assign(DV=table["SITE"]), np.array([["Málaga,"] * 8, ["ER+"] * 8] * 10))
    assert list(levels.summary["observed"]) == [1 / 8, 1 / 8, 6 / 8]


@every_check
@pytest.mark.parametrize("backend", ["pyarrow", "numpy_nullable"])
def test_frames_with_other_backends(check, backend):
    observed, simulated = CHECKS[check]
    arm = pd.Series(np.where(observed["ID"] % 2, "a", "b")).mask(observed["ID"] == 1)
    observed = observed.assign(
        ARM=arm, MDV=np.where(observed["ID"] == 2, np.nan, 0), NAME="s" + observed["ID"].astype(str)
    )
    simulated = simulated.assign(NAME="s" + simulated["ID"].astype(str))
    options = {"by": "ARM", "filter": ["ARM in a, b", "ID > 0"], "id": "NAME"}
    converted = [table.convert_dtypes(dtype_backend=backend) for table in (observed, simulated)]
    assert_same(check(*converted, **options).summary, check(observed, simulated, **options).summary)


def test_a_data_set_joined_to_a_table_on_its_row_key(trial, tmp_path):
    observed = trial.observed.round(3)
    data = with_rows(observed[["ID", "TIME", "DV", "SEX"]], {}, DV=np.nan)
    data = data.assign(NUM=np.arange(1, len(data) + 1))
    table = observed[["ID", "DV", "PRED"]].assign(NUM=data["NUM"][::2].to_numpy())
    paths = [
        saved(tmp_path, "data.csv", data.to_csv(index=False)),
        saved(tmp_path, "sdtab", nonmem_text(table)),
    ]
    options = {"pred": "PRED", "by": "SEX", "bins": EDGES}
    for source in (paths, paths[::-1], pc.read_table(paths)):
        result = pc.vpc(source, trial.simulated, **options)
        assert_same(result.summary, pc.vpc(observed, trial.simulated, **options).summary)
        assert left_out(result) == {"not in sdtab": len(observed)}
    saved(tmp_path, "sdtab", nonmem_text(table.assign(DV=np.log(table["DV"]))))
    with refused("two columns named DV, and they differ"):
        pc.vpc(paths)
    saved(tmp_path, "sdtab", nonmem_text(table.assign(NUM=table["NUM"][::-1].to_numpy())))
    with refused("differ in ID"):
        pc.vpc(paths)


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


def test_cdiscs_flag_as_the_event():
    observed, simulated = CHECKS[pc.event_vpc]
    adtte = observed.assign(CNSR=(1 - observed["DV"]) * (1 + observed["ID"] % 2)).drop(columns="DV")
    found = pc.event_vpc(adtte, pc.Replicates(simulated, y="DV"), event="CNSR")
    assert_same(found.summary, pc.event_vpc(observed, simulated).summary)
