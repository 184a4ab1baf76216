"""Kaplan-Meier curves and covariate means, and how far they go."""

import numpy as np
import pandas as pd
import pytest
from replicate_studies import staggered
from scipy import stats

import predcheck as pc
from predcheck import simulate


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


def test_curves_are_compared_only_as_far_as_both_sides_go():
    observed, simulated = staggered(20)
    found = pc.event_vpc(observed, simulated)
    np.testing.assert_allclose(found.summary["time"], np.linspace(0, 20, 101))
    assert found.p_value > 0.05 >= pc.event_vpc(observed, simulated, follow_up="simulated").p_value
    assert list(pc.event_vpc(observed, simulated, times=[20, 21]).summary["lower"].isna()) == [False, True]
    short = observed.assign(TIME=observed["TIME"].clip(upper=15), DV=observed["DV"] * (observed["TIME"] < 15))
    with_dropout = staggered(np.minimum(np.random.default_rng(2).exponential(20, (60, 120)), 52))[1]
    assert (
        pc.event_vpc(short, with_dropout, times=[5, 10, 40]).p_value
        == pc.event_vpc(short, with_dropout, times=[5, 10]).p_value
    )


def test_covariate_means_of_equal_risk_sets_are_tied_in_whatever_order_the_events_come():
    """In every data set, all but the last two subjects have had their event by time 9."""
    generator = np.random.default_rng(1)
    weight = generator.normal(size=50)
    times = generator.uniform(1, 8, (41, 50))
    times[:, -2:] = 10
    observed, *replicates = (
        pd.DataFrame({"ID": range(50), "TIME": row, "DV": 1, "WT": weight}) for row in times
    )
    row = pc.event_vpc(observed, pd.concat(replicates), covariate="WT", times=range(10)).summary.iloc[-1]
    assert row["lower"] == row["observed"] == row["upper"] == pytest.approx(weight[-2:].mean())
