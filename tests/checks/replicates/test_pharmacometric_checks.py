import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, matrix_of, one_bin, refused, with_doses
from scipy import stats

import predcheck as pc
from predcheck import simulate

VALUES = ["observed", "lower", "median", "upper"]
WORDS = {0: "none", 1: "mild", 2: "moderate", 3: "severe"}


def test_a_level_that_only_the_simulation_has():
    summary = pc.categorical_vpc(
        one_bin(["a", "a", "b", "b"]), np.array([["a", "b", "c", "c"], ["a", "a", "a", "c"]] * 10)
    ).summary
    assert summary[["category", "observed", "lower", "upper"]].to_numpy().tolist() == [
        ["a", 0.5, 0.25, 0.75],
        ["b", 0.5, 0, 0.25],
        ["c", 0, 0.25, 0.5],
    ]


def test_text_levels_equal_numbers_once_their_order_is_known():
    trial = simulate.score_study(20, 30)
    worded = [table.assign(DV=table["DV"].map(WORDS)) for table in trial]
    options = {"by": "ARM", "bins": "TIME", "cumulative": True}
    found = pc.categorical_vpc(*worded, categories=list(WORDS.values()), **options).summary
    assert_same(found[VALUES], pc.categorical_vpc(*trial, **options).summary[VALUES])
    assert found["observed"][1] == (trial.observed.query("ARM == 'Active' and TIME == 0")["DV"] <= 1).mean()
    with refused("give their order"):
        pc.categorical_vpc(*worded, **options)
    with refused("Code them alike"):
        pc.categorical_vpc(worded[0], trial.simulated)


def test_counts_in_classes():
    matrix = np.random.default_rng(1).poisson(3, (20, 5))
    summary = pc.categorical_vpc(one_bin([0, 1, 2, 4, 30]), matrix, classes=[0, 1, 2, 5]).summary
    assert dict(zip(summary["category"], summary["observed"], strict=True)) == {
        "0": 0.2,
        "1": 0.2,
        "2–4": 0.4,
        "5+": 0.2,
    }
    assert summary["upper"][3] == (matrix >= 5).mean(axis=1).max()


def test_categorical_dropout():
    observed = one_bin([0, 1, np.nan], GONE=[0, 0, 1])
    simulated = observed.iloc[np.tile(range(3), 20)].assign(
        DV=np.tile([0, 1, 1, 0, 0, np.nan], 10), GONE=np.tile([0, 0, 0, 0, 0, 1], 10)
    )
    summary = pc.categorical_vpc(observed, simulated, dropout="GONE").summary
    assert summary.loc[0, ["observed", "lower", "upper"]].tolist() == [0.5, 1 / 3, 1]


def test_kaplan_meier_equals_scipy():
    observed, simulated = simulate.event_study(40, 20)
    times = [0, 10, 25.5, 52]

    def curve(rows):
        return stats.ecdf(stats.CensoredData.right_censored(rows["TIME"], rows["DV"] == 0)).sf.evaluate(times)

    summary = pc.event_vpc(observed, simulated, times=times).summary
    np.testing.assert_allclose(summary["observed"], curve(observed))
    np.testing.assert_allclose(
        summary["upper"], np.max([curve(rows) for _, rows in simulated.groupby("REP")], axis=0)
    )
    assert list(summary["n_at_risk"]) == [(observed["TIME"] >= time).sum() for time in times]


def test_a_dense_grid_equals_event_rows():
    observed, simulated = simulate.event_study(20, 20)
    grid = simulated.merge(pd.DataFrame({"step": np.arange(0, 52, 4.0)}), how="cross").query("step < TIME")
    dense = pd.concat([grid.assign(TIME=grid["step"], DV=0), simulated]).sort_values(["REP", "ID", "TIME"])
    expected = pc.event_vpc(observed, simulated, by="ARM").summary
    assert_same(pc.event_vpc(observed, dense[["ID", "TIME", "DV"]], by="ARM").summary, expected)
    with refused("replicate 20 has no row for 1 subject"):
        pc.event_vpc(observed, simulated.iloc[:-1])


def test_the_kth_event_and_a_covariate():
    observed = pd.DataFrame(
        {"ID": [1, 1, 1, 2, 2], "TIME": [2, 5, 9, 3, 8], "DV": [1, 1, 0, 1, 0], "WT": [60, 60, 60, 90, 90]}
    )
    simulated = pd.concat([observed] * 19)
    second = pc.event_vpc(observed, simulated, occurrence=2, times=[4, 5, 9]).summary
    np.testing.assert_array_equal(second["observed"], [1, 0.5, np.nan])
    assert list(pc.event_vpc(observed, simulated, covariate="WT", times=[2, 3]).summary["observed"]) == [
        75,
        90,
    ]


def test_npde_equals_the_literal_version(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    expected = np.empty(len(observed))
    for rows in observed.groupby("ID").indices.values():
        own = matrix[:, rows]
        z = np.linalg.solve(
            np.linalg.cholesky(np.atleast_2d(np.cov(own.T))),
            (np.vstack([observed["DV"][rows], own]) - own.mean(axis=0)).T,
        )
        expected[rows] = stats.norm.ppf(np.clip((z[:, 1:] < z[:, :1]).mean(axis=1), 1 / 80, 79 / 80))
    result = pc.npde(*trial)
    np.testing.assert_allclose(result.records["npde"], expected)
    assert result.tests["textbook_p_value"].tolist()[::2] == pytest.approx(
        [stats.ttest_1samp(expected, 0).pvalue, stats.shapiro(expected).pvalue]
    )


def test_npde_needs_enough_replicates(trial):
    with refused(r"subject \d+\) has \d records.*Simulate more"):
        pc.npde(trial.observed, matrix_of(trial)[:6], interval=0.8)


def test_npde_imputes_censored_records_reproducibly(trial):
    first, again, other = (pc.npde(*trial, lloq=0.6, seed=seed).records for seed in (1, 1, 2))
    assert list(first["imputed"]) == list(trial.observed["DV"] < 0.6)
    assert first.loc[first["imputed"], "y"].max() <= 0.6
    assert first.equals(again)
    assert not first.equals(other)


def test_npc_counts_strictly_outside():
    summary = pc.npc(
        one_bin([4, 5, 95, 96, 97]), np.tile(np.arange(1.0, 101)[:, None], 5), levels=[0.9]
    ).summary
    assert summary[["side", "count"]].to_numpy().tolist() == [["below", 1], ["above", 2]]


def test_goodness_of_fit_uses_the_columns_that_exist(trial):
    observed = trial.observed
    result = pc.goodness_of_fit(with_doses(observed.drop(columns=["IPRED", "WRES"])))
    assert (list(result.trends["panel"].unique()), result.n_records) == (["pred"], len(observed))
    assert result.summary["mean"][0] == pytest.approx((observed["DV"] - observed["PRED"]).mean())
    with refused("no PRED"):
        pc.goodness_of_fit(observed[["TIME", "DV"]])
