import numpy as np
import pytest
from helpers import assert_same, refused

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
