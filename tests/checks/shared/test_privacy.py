"""The rounding for a report without individual data, in worked examples."""

import numpy as np
import pandas as pd
import pytest
from replicate_studies import at_times

import predcheck as pc
from predcheck.checks.shared import privacy

X_COLUMNS = ["left", "right", "x", "x_min", "x_max", "span"]


def rounded_bins(times_by_stratum, bins):
    records = pd.concat(at_times(times, G=name) for name, times in times_by_stratum.items())
    return pc.vpc(records, by="G", bins=bins).without_individuals().bins[X_COLUMNS].to_numpy()


def test_the_last_time_of_one_stratum_does_not_move_a_visit_of_another():
    """The second stratum spans 10.7, so its step is 2. The strata share the first edge, which is 1.3."""
    bins = rounded_bins({"a": np.repeat([2, 12, 24], 5), "b": [1.3, 2, 9, 12]}, [5, 20])
    expected = [
        [0, 5, 2, 2, 2, 0],
        [5, 20, 12, 12, 12, 0],
        [20, 24, 24, 24, 24, 0],
        [0, 5, 1.65, 0, 2, 2],
        [5, 20, 10.5, 9, 14, 5],
        [20, 24, np.nan, np.nan, np.nan, np.nan],
    ]
    np.testing.assert_allclose(bins, expected)


def test_a_time_that_ends_one_stratum_and_starts_another_is_rounded_outward_in_both():
    bins = rounded_bins({"a": [0, 10, 24], "b": [24, 30, 48]}, 1)
    assert bins.tolist() == [[0, 26, 10, 0, 26, 26], [22, 50, 30, 22, 50, 28]]


def test_shared_edges_do_not_give_away_the_ends_of_another_stratum():
    bins = rounded_bins({"a": [11.3, 15, 22.7], "b": [13.1, 14, 18.5, 19.5]}, [15])
    assert bins[:, :2].tolist() == [[10, 15], [15, 24], [10, 15], [15, 24]]
    assert (bins[2, 3], bins[3, 4]) == (13, 20)


@pytest.mark.parametrize(
    ("extent", "n_steps", "step"),
    [
        (10, 10, 1),
        (19.9, 10, 1),
        (20, 10, 2),
        (49.9, 10, 2),
        (50, 10, 5),
        (99, 10, 5),
        (-3, 10, 0.2),
        (0, 4, 0.2),
        (0.6, 3, 0.2),
    ],
)
def test_a_round_step_is_the_largest_that_gives_enough_steps(extent, n_steps, step):
    assert privacy.round_step(extent, n_steps) == pytest.approx(step)


def test_values_move_to_the_nearest_round_step():
    assert list(privacy.significant([1234, 0.01251, -9.96])) == [1200, 0.013, -10]
    assert list(privacy.on_round_steps(pd.Series([0.26, 0.74, 1.33]), 10)) == [0.3, 0.7, 1.3]
    assert list(privacy.on_round_steps(pd.Series([-13.4, -13.4]), 10)) == [-13, -13]


def test_each_segment_of_a_curve_is_read_off_strictly_inside_its_range():
    """A thirtieth of each curve's range is cut down to 0.1 for the first, and to 1 for the second."""
    curves = pd.DataFrame(
        {"G": list("aaaabb"), "segment": [1, 1, 2, 2, 1, 1], "x": [0.3, 0.75, 3.05, 3.4, 0, 59]}
    )
    rounded = privacy.curves_on_round_grid(curves.assign(y=1 + 2 * curves["x"]), ["G"], "x", ["y"])
    assert list(rounded["x"]) == [0.4, 0.5, 0.6, 0.7, 3.1, 3.2, 3.3, *range(1, 59)]
    assert list(rounded["segment"][:7]) == [1, 1, 1, 1, 2, 2, 2]
    np.testing.assert_allclose(rounded["y"], 1 + 2 * rounded["x"])


def test_an_end_that_only_rounding_parts_from_a_step_is_not_inside():
    curves = pd.DataFrame({"x": [1 - 1e-12, 4.1 + 1e-12], "y": 0})
    assert list(privacy.curves_on_round_grid(curves, [], "x", ["y"])["x"]) == list(np.arange(11, 41) / 10)


def test_a_histogram_is_added_up_on_about_fifteen_round_steps():
    table = pd.DataFrame({"G": "a", "risk": [0.013, 0.04, 0.26, 1.57], "n": [1, 2, 4, 8]})
    rounded = privacy.histograms_on_round_steps(table, ["G"], "risk")
    assert rounded[["risk", "n"]].to_numpy().tolist() == [[0, 3], [0.3, 4], [1.6, 8]]


@pytest.mark.parametrize(
    ("times", "ends"),
    [
        ([2, 7, 12], [0, 14]),
        ([2.5, 7, 12.4], [2, 13]),
        ([0, 7, 12], [0, 14]),
        ([2] * 5 + [12] * 4, [2, 14]),
        ([2] * 4 + [12] * 5, [0, 12]),
        ([13], [14, 14]),
    ],
)
def test_an_end_goes_beyond_to_a_round_fifth_of_the_range_unless_it_is_0_or_five_share_it(times, ends):
    bins = rounded_bins({"a": times}, "TIME")
    assert [bins[0, 0], bins[-1, 1]] == [bins[0, 3], bins[-1, 4]] == ends


def test_planned_times_stay_although_they_are_the_ends_of_another_stratum():
    bins = rounded_bins({"a": [2, 7, 12], "b": np.repeat([2, 12], 5)}, [5])
    assert bins[:, 3:5].tolist() == [[0, 0], [7, 14], [2, 2], [12, 12]]
