"""The rounding for a report without individual data, in worked examples."""

import numpy as np
import pandas as pd
from replicate_studies import at_times

import predcheck as pc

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
