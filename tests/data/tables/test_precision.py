import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, matrix_of, nonmem_text, refused

import predcheck as pc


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
