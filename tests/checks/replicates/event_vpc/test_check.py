"""The grid of times and the comparison of the curves on it."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same, refused
from literal import assert_compared
from replicate_studies import staggered
from scipy import stats

import predcheck as pc
from predcheck import simulate


def test_time_to_event_check():
    observed, simulated = simulate.event_study(40, 40)
    times = [10, 25, 40]
    vectors = np.array(
        [
            stats.ecdf(stats.CensoredData.right_censored(rows["TIME"], rows["DV"] == 0)).sf.evaluate(times)
            for rows in [observed, *(rows for _, rows in simulated.groupby("REP"))]
        ]
    )
    found = pc.event_vpc(observed, simulated, times=times)
    assert_compared(found, found.summary, vectors)
    counts = observed.groupby("TIME")["DV"].agg(["sum", "size"])
    curve = found.curve.set_index("time").loc[counts.index]
    np.testing.assert_array_equal(
        curve[["n_events", "n_censored"]].T, [counts["sum"], counts["size"] - counts["sum"]]
    )


def test_a_dense_grid_equals_event_rows():
    observed, simulated = simulate.event_study(20, 20)
    grid = simulated.merge(pd.DataFrame({"step": np.arange(0, 52, 4.0)}), how="cross").query("step < TIME")
    dense = pd.concat([grid.assign(TIME=grid["step"], DV=0), simulated]).sort_values(["REP", "ID", "TIME"])
    expected = pc.event_vpc(observed, simulated, by="ARM").summary
    assert_same(pc.event_vpc(observed, dense[["ID", "TIME", "DV"]], by="ARM").summary, expected)
    with refused("replicate 20 has no row for 1 subject"):
        pc.event_vpc(observed, simulated.iloc[:-1])


def test_the_default_grid_ends_with_the_data():
    observed, simulated = pc.simulate.event_study(30, 20)
    short = observed.assign(TIME=observed["TIME"].clip(upper=20))
    assert pc.event_vpc(short, simulated).summary["time"].max() == 20


@pytest.mark.parametrize("unit", [1 / 7, 1 / 365.25, 24])
def test_the_unit_of_event_times_changes_nothing(unit):
    tables = [table.assign(TIME=np.ceil(table["TIME"])) for table in staggered()]
    first, second = (
        pc.event_vpc(*(table.assign(TIME=table["TIME"] * each) for table in tables)) for each in (1, unit)
    )
    assert_same(first.summary.drop(columns="time"), second.summary.drop(columns="time"))


def test_without_individuals_the_grid_is_rounded_and_the_last_few_at_risk_are_left_out():
    """The grid's 100 steps span 6.173, of which a two-hundredth is cut down to a round step of 0.02."""
    times = [1, 2, 3, 4, 5, 6.173]
    observed = pd.DataFrame({"ID": range(6), "TIME": times, "DV": 1, "WT": [50, 60, 70, 80, 90, 100]})
    simulated = pd.concat([observed] * 19)
    rounded = pc.event_vpc(observed, simulated).without_individuals()
    np.testing.assert_allclose(rounded.summary["time"], 0.02 * np.rint(np.linspace(0, 6.173, 101) / 0.02))
    means = pc.event_vpc(observed, simulated, covariate="WT", times=[1.111, 2, 2.5]).without_individuals()
    np.testing.assert_allclose(means.summary[["time", "observed"]], [[1.111, 80], [2, 80]])
    assert list(means.curve["n_at_risk"]) == [6, 6, 5]
