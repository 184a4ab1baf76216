import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import EDGES, assert_same, matrix_of, refused, with_doses

import predcheck as pc
from predcheck.data.files import delimited


def summary(observed, simulated, **options):
    return pc.vpc(observed, simulated, **{"pred": "PRED", "bins": EDGES, **options}).summary


def changed(table, row, **values):
    table = table.astype(float)
    table.loc[row, list(values)] = list(values.values())
    return table


def test_a_simulation_is_streamed_not_loaded_whole(trial_files):
    simulated = pc.vpc(*trial_files, pred="PRED", by="SEX").inputs[1]
    assert simulated._frame is None


@pytest.mark.parametrize("endpoints", [["cp", "effect"], [1, 2]])
def test_nlmixr2s_row_key_and_endpoints(trial, endpoints):
    def both(table, column, codes):
        parts = [table.assign(**{column: codes[0]}), table.assign(**{column: codes[1]}, DV=100 * table["DV"])]
        return pd.concat(parts).sort_index(kind="stable", ignore_index=True)

    observed = both(trial.observed, "dvid", endpoints)
    simulated = both(trial.simulated, "CMT", ["cp", "effect"]).rename(columns={"REP": "sim.id", "DV": "sim"})
    simulated["nlmixrRowNums"] = np.resize(np.arange(1, len(observed) + 1), len(simulated))
    simulated = simulated.sample(frac=1, random_state=1).sort_values(["sim.id", "ID", "TIME"], kind="stable")
    expected = pc.vpc(*trial, bins=EDGES).summary
    for table in (observed, observed.sample(frac=1, random_state=2)):
        assert_same(pc.vpc(table[table["dvid"] == endpoints[0]], simulated, bins=EDGES).summary, expected)
        assert_same(pc.vpc(table, simulated, bins=EDGES, filter=f"dvid == {endpoints[0]}").summary, expected)


def test_tied_rows_whose_endpoints_are_coded_differently_are_not_paired_blindly(trial):
    observed = pd.concat([trial.observed.assign(DVID=1), trial.observed.assign(DVID=2)], ignore_index=True)
    simulated = pd.concat([trial.simulated.assign(DVID="cp"), trial.simulated.assign(DVID="effect")])
    simulated = simulated.sort_values("REP", kind="stable")
    assert pc.vpc(observed, simulated).n_replicates == 40
    with refused("DVID"):
        pc.vpc(observed.sample(frac=1, random_state=1), simulated)


def test_ids_of_a_streamed_simulation_keep_their_spelling(trial, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 300)
    for spell in ("101.{}".format, lambda i: "A30" if i == 30 else str(i)):
        paths = [tmp_path / "observed.csv", tmp_path / "simulated.csv"]
        for table, path in zip(trial, paths, strict=True):
            table.assign(ID=table["ID"].map(spell)).to_csv(path, index=False)
        result = pc.vpc(*paths)
        assert result.n_subjects == 30
        assert_same(result.summary, pc.vpc(*trial).summary)


def test_two_columns_that_may_number_the_replicates(trial):
    observed, simulated = trial
    expected = pc.vpc(*trial).summary
    assert_same(pc.vpc(observed, simulated.assign(NSIM=40, IREP=simulated["REP"] - 1)).summary, expected)
    with refused("both REP and SIM"):
        pc.vpc(observed, simulated.assign(SIM=simulated["REP"] % 2))


def test_replicates_are_not_said_to_repeat_for_zeros_or_chance():
    observed = pd.DataFrame({"ID": np.repeat(range(20), 4), "TIME": np.tile(range(4), 20), "DV": 1.0})
    generator = np.random.default_rng(1)
    assert pc.vpc(observed, generator.random((30, 80)) * observed["TIME"].to_numpy()).notes == ()
    assert pc.vpc(observed, 1.0 * (generator.random((300, 80)) < 0.01)).notes == ()


@pytest.mark.parametrize("column", ["CMT", "STUDY"])
@pytest.mark.parametrize("part", [1, 2])
def test_one_part_of_simulations_that_were_stacked(trial, column, part):
    def second(table):
        return table.assign(DV=100 * table["DV"], ID=table["ID"] + 100 * (column == "STUDY"))

    parts = {1: trial, 2: [second(table) for table in trial]}
    stacked = [pd.concat(each[i].assign(**{column: k}) for k, each in parts.items()) for i in (0, 1)]
    assert_same(pc.vpc(*stacked, filter=f"{column} == {part}").summary, pc.vpc(*parts[part]).summary)
    with refused("replicate"):
        pc.vpc(stacked[0], stacked[1].drop(columns="REP"), filter=f"{column} == {part}")


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize(
    ("observed_doses", "simulated_doses"),
    [
        ("EVID", "EVID"),
        ("EVID", None),
        (None, "EVID"),
        ("EVID", "bare"),
        ("bare", "EVID"),
        ("MDV", None),
        ("AMT", "AMT"),
    ],
)
def test_dose_rows_on_either_side(trial, observed_doses, simulated_doses, numbered):
    def dosed(table, how, keys):
        if how is None:
            return table
        table = with_doses(table, keys).rename(columns={"EVID": how})
        return table.drop(columns="bare", errors="ignore")

    simulated = dosed(trial.simulated, simulated_doses, ("REP", "ID"))
    simulated = simulated if numbered else simulated.drop(columns="REP")
    assert_same(summary(dosed(trial.observed, observed_doses, ("ID",)), simulated), summary(*trial))


def test_other_containers(trial):
    observed, simulated = trial
    expected = summary(*trial)
    assert_same(summary(pl.from_pandas(observed), pl.from_pandas(simulated)), expected)
    assert_same(summary(observed, matrix_of(trial)), expected)
    assert_same(summary(observed.set_axis([0] * len(observed)), simulated), expected)
    assert_same(summary(observed.rename(columns=str.lower), simulated), expected)
    assert_same(summary(observed.assign(ID=observed["ID"].map("{:03}".format)), simulated), expected)
    renamed = simulated.set_axis(["k", "who", "t", "PRED", "value"], axis=1)
    assert_same(
        summary(observed, pc.Replicates(renamed, x="t", y="value", id="who", replicate="k")), expected
    )


def test_rows_in_other_orders(trial):
    observed, simulated = trial
    shuffled_within = simulated.sample(frac=1, random_state=1).sort_values("REP", kind="stable")
    for table in (
        simulated.sort_values(["ID", "TIME"]),
        shuffled_within,
        shuffled_within.drop(columns="REP"),
    ):
        assert_same(summary(observed, table), summary(*trial))


def test_time_after_dose_is_matched_by_the_clock(trial):
    observed, simulated = (table.assign(TAD=table["TIME"].round() % 4) for table in trial)
    options = {"x": "TAD", "bins": 2}
    expected = summary(observed, matrix_of(trial), **options)
    assert_same(summary(observed.sample(frac=1, random_state=1), simulated, **options), expected)
    assert_same(summary(observed, simulated.drop(columns="TAD"), **options), expected)


def test_five_significant_digits_are_allowed(trial):
    observed, simulated = (table.assign(TIME=table["TIME"] * np.pi) for table in trial)
    rounded = simulated.assign(TIME=simulated["TIME"].map("{:.4e}".format).astype(float))
    assert_same(summary(observed.iloc[::-1], rounded), summary(observed, simulated))


def test_an_id_that_comes_back_does_not_start_a_replicate():
    observed = pd.DataFrame({"ID": [1, 2, 1, 2], "TIME": 1.0, "DV": [1.0, 2, 3, 4]})
    simulated = observed.iloc[np.tile(range(4), 20)].assign(DV=np.arange(80.0))
    assert pc.vpc(observed, simulated).n_replicates == 20


def test_a_filtered_observed_table_counts_the_simulated_rows_left_over(trial):
    observed, simulated = trial
    result = pc.vpc(observed[observed["SEX"] == "Male"], simulated.drop(columns="REP"))
    assert_same(result.summary, pc.vpc(*trial, filter="SEX == Male").summary)
    assert result.exclusions["n"].tolist() == [(observed["SEX"] != "Male").sum()]


def test_an_array_follows_its_records_when_they_are_sorted(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    by_time = observed.sort_values("TIME")
    with refused("has been sorted"):
        summary(by_time, matrix)
    assert_same(summary(by_time, pc.Replicates(matrix, observed=observed)), summary(*trial))
    assert_same(summary(by_time, matrix[:, by_time.index]), summary(*trial))


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda s, n: s.iloc[:-3], "cut off"),
        (lambda s, n: changed(s, 6 * n + 2, TIME=99), r"replicate 7 has no single match for row 3 .*ID 1"),
        (lambda s, n: changed(s, n + 2, ID=99), "replicate 2 has no single match for row 3"),
        (lambda s, n: changed(s, 0, TIME=99), "replicate 1 has no single match for row 1"),
        (lambda s, n: s.drop(index=4 * n + 5), "replicate 5 has no single match for row 6"),
        (lambda s, n: changed(s, 3 * n + 1, DV=np.nan), "replicate 4 has a missing or infinite value.*row 2"),
        (lambda s, n: changed(s, 3 * n + 1, DV=np.inf), "replicate 4 has a missing or infinite value"),
        (lambda s, n: s.assign(DV=s["PRED"]), "was not simulated"),
        (lambda s, n: changed(s.assign(MDV=0), 3 * n, MDV=1), "differs between replicates"),
        (lambda s, n: s.rename(columns={"DV": "Y"}), r"no column 'DV'.*Replicates\(y="),
        (lambda s, n: s.iloc[:0], "no rows"),
    ],
)
def test_damaged_simulations(trial, damage, message, numbered):
    simulated = damage(trial.simulated, len(trial.observed))
    with refused(message):
        summary(trial.observed, simulated if numbered else simulated.drop(columns="REP"))


def test_transposed_array(trial):
    with refused("replicates × records"):
        summary(trial.observed, matrix_of(trial).T)


def test_an_oversized_array_is_refused_without_being_read(trial):
    with refused("the limit is 200,000,000"):
        pc.vpc(trial.observed, np.broadcast_to(1.0, (10**7, len(trial.observed))))


def test_too_many_strata():
    with refused("strata; the limit is 1,000"):
        pc.vpc(pd.DataFrame({"TIME": 1, "DV": 1, "WT": np.arange(2000)}), by="WT")


def test_layouts_of_other_tools(trial):
    observed, simulated = trial
    n, expected = len(observed), summary(*trial)
    nlmixr = simulated.rename(
        columns={"REP": "sim.id", "ID": "id", "TIME": "time", "DV": "sim", "PRED": "pred"}
    ).assign(dv=1.0)
    r_vpc = simulated.rename(columns={"REP": "sim"}).rename(columns=str.lower).sort_values(["id", "time"])
    mrgsolve = simulated.rename(columns={"REP": "irep", "TIME": "time"}).sort_values(["ID", "time"])
    pharmpy = (
        simulated.assign(index=np.resize(range(n), len(simulated)))
        .rename(columns={"REP": "SIM"})
        .set_index(["SIM", "index"])[["DV"]]
    )
    for table in (nlmixr, r_vpc, mrgsolve, pharmpy):
        assert_same(summary(observed, table), expected)
    monolix = simulated.rename(columns={"REP": "rep", "TIME": "time", "DV": "sim_Cc"}).assign(censored=0)
    result = pc.vpc(
        observed.rename(columns={"DV": "Cc", "TIME": "time"}).assign(censored=0),
        monolix,
        pred="PRED",
        bins=EDGES,
    )
    assert_same(result.summary, expected)
    assert "Monolix" in result.notes[0]


def test_dv_under_a_synonym(trial):
    observed, simulated = trial
    assert_same(summary(observed.assign(CONC=observed["DV"]), simulated, y="CONC"), summary(*trial))
    with refused("no column 'LNDV'"):
        summary(observed.assign(LNDV=np.log(observed["DV"])), simulated, y="LNDV")


def test_parts_simulated_with_one_seed_are_pointed_out(trial):
    assert "40 replicates seem to repeat" in pc.vpc(trial.observed, pd.concat([trial.simulated] * 2)).notes[0]


@pytest.mark.parametrize("numbered", [True, False])
def test_a_table_whose_records_are_all_censored_is_refused(trial, numbered):
    simulated = trial.simulated if numbered else trial.simulated.drop(columns="REP")
    with refused("Every record is censored"):
        pc.vpc(trial.observed.assign(BLQ=1), simulated, lloq=1000)


def test_nested_lists_of_labels_are_an_array_and_no_paths():
    observed = pd.DataFrame({"ID": range(4), "TIME": 1, "DV": ["mild", "severe"] * 2})
    labels = np.random.default_rng(1).choice(["mild", "severe"], (40, 4))
    assert_same(
        pc.categorical_vpc(observed, labels.tolist()).summary, pc.categorical_vpc(observed, labels).summary
    )
