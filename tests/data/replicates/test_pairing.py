"""Simulated rows are paired with the right observed ones, or the input is refused."""

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, assert_same, matrix_of, nonmem_text, refused

import predcheck as pc
from predcheck import simulate
from predcheck.data.files import delimited


def nominal(**columns):
    """All subjects share their times, so that only these columns can show a wrong pairing."""
    return [
        table.assign(**{name: make(table["ID"]) for name, make in columns.items()})
        for table in simulate.score_study(12, 20)
    ]


def renumbered(table):
    return table.assign(ID=table["ID"] % 12 + 1)


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("order", [["REP", "ID"], ["ID", "REP"]])
@pytest.mark.parametrize(
    ("name", "make", "by"),
    [
        ("DOSE", lambda i: 50 * (i % 3), []),
        ("WT", lambda i: 60 + i / 4, []),
        ("SEX", lambda i: i.mod(2).map({0: "M", 1: "F"}), ["SEX"]),
    ],
)
def test_a_shared_column_shows_renumbered_subjects(name, make, by, order, on_disk, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 500)
    observed, simulated = nominal(**{name: make})

    def run(table):
        table = table.sort_values(order, kind="stable")
        table.to_csv(tmp_path / "sim.csv", index=False)
        return pc.vpc(observed, tmp_path / "sim.csv" if on_disk else table, by=by)

    assert run(simulated).n_replicates == 20
    with refused(f"column {name}, row 1 .*renumbered"):
        run(renumbered(simulated))


def test_renumbered_subjects_of_events_and_cohorts(cohort):
    observed, simulated = (table.assign(DOSE=table["ID"] % 3) for table in simulate.event_study(12, 20))
    with refused("DOSE.*renumbered"):
        pc.event_vpc(observed, renumbered(simulated))
    history, predictions = cohort
    described = predictions.merge(history[["id", "age"]].drop_duplicates())
    assert_same(pc.scores(history, described).summary, pc.scores(*cohort).summary)
    with refused("age.*renumbered"):
        pc.scores(history, described.assign(id=described["id"] % 150 + 1))


def test_the_original_ids_may_be_in_another_column():
    observed, simulated = nominal(DOSE=lambda i: i % 3)
    found = pc.vpc(observed, pc.Replicates(renumbered(simulated.assign(OLD=simulated["ID"])), id="OLD"))
    assert_same(found.summary, pc.vpc(observed, simulated).summary)


def test_shared_columns_that_need_not_agree():
    observed, simulated = nominal(
        SEX=lambda i: i % 2, WT=lambda i: 60 + i * np.pi, DOSE=lambda i: i % 3, CL=lambda i: i
    )
    expected = pc.vpc(observed, simulated, by="SEX").summary
    for changes in (
        {"SEX": simulated["SEX"] + 1},
        {"SEX": simulated["SEX"].map({0: "M", 1: "F"})},
        {"WT": simulated["WT"].round(2)},
        {"CL": simulated["CL"] * 1.1},
        {"DOSE": (simulated["ID"] + simulated["REP"]) % 3},
    ):
        assert_same(pc.vpc(observed, simulated.assign(**changes), by="SEX").summary, expected)
    with refused("DOSE"):
        pc.vpc(observed, simulated.assign(DOSE=2 * simulated["DOSE"]))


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


@pytest.mark.parametrize(
    "rounded",
    [
        lambda t: t.round(2),
        lambda t: t.astype("float32"),
        lambda t: t.map("{:.4g}".format).astype(float),
        lambda t: t.map("{:.4e}".format).astype(float),
    ],
)
def test_times_are_compared_at_the_precision_of_the_coarser_table(trial, rounded):
    observed, simulated = (table.assign(TIME=table["TIME"] * np.pi * 3) for table in trial)
    expected = pc.vpc(observed, matrix_of(trial)).summary
    assert_same(pc.vpc(observed[::-1], simulated.assign(TIME=rounded(simulated["TIME"]))).summary, expected)


def test_late_times_that_differ_only_past_five_digits(trial):
    observed, simulated = (table.assign(TIME=table["TIME"] + 100_000) for table in trial)
    shuffled = simulated.sample(frac=1, random_state=1).sort_values("REP", kind="stable")
    assert_same(pc.vpc(observed, shuffled).summary, pc.vpc(observed, matrix_of(trial)).summary)
    with refused("no single match"):
        pc.vpc(observed, simulated.assign(TIME=simulated["TIME"] + 1))


def test_nonmems_rounding_survives_a_change_of_unit(trial, tmp_path):
    observed, simulated = (table.assign(TIME=table["TIME"] * np.pi) for table in trial)
    (tmp_path / "simtab").write_text(nonmem_text(simulated), encoding="ascii")
    in_days = [
        table.assign(TIME=table["TIME"] / 24) for table in (observed, pc.read_table(tmp_path / "simtab"))
    ]
    assert pc.vpc(*in_days).n_replicates == 40


def test_single_precision_stays_on_its_side_of_an_edge_or_a_horizon():
    table = pd.DataFrame({"TIME": np.float32([0.7, 0.7, 0.5]), "DV": np.float32([0.7, 1, 1])})
    result = pc.vpc(table, bins=[0, 0.7, 1], lloq=0.7)
    assert (list(result.bins["n"]), result.bins["n_censored"].sum()) == ([1, 2], 0)
    history = pd.DataFrame({"time": [0.7, 5], "status": [1, 0]})
    for events, horizon in (
        (history, np.float32([0.7])),
        (history.astype("float32").replace(np.float32(0.7), np.float32(0.1)), [0.1]),
    ):
        assert (
            pc.horizon_error(events, pc.Predictions([0.5, 0.5], horizons=horizon)).summary["observed"][0]
            == 0.5
        )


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
