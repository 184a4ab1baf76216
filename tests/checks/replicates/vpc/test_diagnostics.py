"""The table of bins and its diagnostics, against their formulas."""

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, matrix_of, one_bin
from replicate_studies import at_times
from scipy import stats

import predcheck as pc


def bins_of(times, **options):
    return pc.vpc(pd.DataFrame({"TIME": times, "DV": np.arange(len(times))}), **options).bins


def test_sparse_bin_and_its_merge():
    times = [*np.linspace(0, 1.9, 8), 2, 2.5, *np.linspace(3, 8, 11)]
    options = {"bins": [0, 2, 3, 8], "quantiles": [0.1, 0.9]}
    middle = bins_of(times, **options).iloc[1]
    assert (middle["n"], middle["ranks"], middle["coarse"], middle["n_needed"]) == (
        2,
        "1, 2",
        "10th, 90th",
        11,
    )
    assert (middle["merge_with"], middle["merged_n"], middle["merged_span"]) == (1, 10, 2.5)
    merged = bins_of(times, **options | {"bins": [0, 2, 8]}).iloc[1]
    assert (merged["n"], merged["span"], merged["ranks"], merged["coarse"]) == (13, 6, "2, 12", "")
    assert bins_of(times, min_count=5, **options)[["left", "right", "n"]].to_numpy().tolist() == [
        [0, 3, 10],
        [3, 8, 11],
    ]


def test_merges_within_a_later_stratum():
    times = np.repeat([1, 2, 10, 11, 13, 20], [30, 30, 30, 3, 30, 30])
    records = at_times(times, G=np.where(times < 5, "a", "b"))
    row = pc.vpc(records, by="G", bins="TIME").bins.iloc[3]
    assert list(row[["merge_with", "merged_n", "merged_span"]]) == [1, 33, 1]
    merged = pc.vpc(
        at_times(np.repeat([0, 5, 6, 7, 11.5, 30], [9, 1, 1, 1, 9, 4])), bins="TIME", min_count=4
    ).bins
    assert merged[["n", "x_min", "x_max"]].to_numpy().tolist() == [[9, 0, 0], [12, 5, 11.5], [4, 30, 30]]


@pytest.mark.parametrize("correction", [None, "proportional", "additive"])
def test_the_table_of_bins(trial, correction):
    observed = trial.observed
    options = {"pred": "PRED", "correction": correction} if correction else {}
    if correction == "proportional":
        options["lower_bound"] = -1
    found = pc.vpc(*trial, bins=EDGES, **options)
    observed = observed.assign(
        corrected=found.records["corrected"], typical=matrix_of(trial)[:20].mean(axis=0)
    )
    for (_, rows), (_, row) in zip(
        observed.groupby(found.records["bin"]), found.bins.iterrows(), strict=True
    ):
        x = rows["TIME"]
        expected = [len(rows), rows["ID"].nunique(), x.median(), x.min(), x.max(), x.max() - x.min()]
        assert list(row[["n", "n_subjects", "x", "x_min", "x_max", "span"]]) == pytest.approx(expected)
        line = stats.linregress(x, rows["PRED" if correction else "typical"])
        scale = {
            None: rows["typical"].median(),
            "proportional": rows["PRED"].median() + 1,
            "additive": 4 * rows["corrected"].std(ddof=0),
        }[correction]
        change = line.slope * row["span"] / scale
        assert row["pred_change"] == pytest.approx(change)
        assert row["steep"] == (abs(change) > 0.5 and abs(line.slope) >= 3 * line.stderr)


@pytest.mark.parametrize(("t", "is_steep"), [(2.9, False), (3.1, True), (-3.1, True)])
def test_a_steep_bin_needs_three_standard_errors(t, is_steep):
    x, noise = np.repeat([0.0, 1], 3), np.tile([-1, 0, 1], 2)
    pred = 4 + t * np.sqrt(2 / 3) * (x - 0.5) + noise
    found = pc.vpc(pd.DataFrame({"TIME": x, "DV": 1.0, "PRED": pred}), pred="PRED", bins=1)
    assert found.bins["steep"][0] == is_steep


@pytest.mark.parametrize(("step", "jump"), [(1.45, ""), (1.55, "50th"), (-1.55, "50th")])
def test_a_jump_is_measured_in_half_widths(step, jump):
    matrix = np.linspace(-1, 1, 39)[:, None] * [3, 4] + [0, 7]
    observed = pd.DataFrame({"TIME": [1, 2], "DV": [1, 8 + 5 * step]})
    assert list(pc.vpc(observed, matrix, bins="TIME", quantiles=[0.5]).bins["jump"]) == ["", jump]


def test_a_jump_is_not_counted_between_strata():
    records = at_times([1, 1], G=["a", "b"]).assign(DV=[0, 50])
    matrix = np.linspace(-1, 1, 39)[:, None] * [1, 1]
    assert list(pc.vpc(records, matrix, by="G", quantiles=[0.5]).bins["jump"]) == ["", ""]


@pytest.mark.parametrize(("highest", "unstable"), [(105, ""), (106, "50th")])
def test_a_band_is_unstable_past_a_fifth_of_its_width(highest, unstable):
    """Of 80 replicates, the band runs from rank 2 to 78, and one SD of a rank is 2.

    The width is then 76, and the upper edge's error is (highest − 75)/2.
    """
    values = np.append(np.arange(79.0), highest)
    assert pc.vpc(one_bin([1]), values[:, None], quantiles=[0.5]).bins["unstable"][0] == unstable


def test_steep_jump_and_unstable_bins_are_named():
    time = np.linspace(0, 4, 400, endpoint=False)
    pred = np.where(time < 1, 1 + 9 * time, 10)
    matrix = pred * np.random.default_rng(1).lognormal(0, 0.1, (1001, 400))
    observed = pd.DataFrame({"TIME": time, "PRED": pred, "DV": matrix[0] * np.where(time >= 3, 1.5, 1)})
    options = {"pred": "PRED", "bins": [1, 2, 3], "quantiles": [0.5]}
    bins = pc.vpc(observed, matrix[1:], **options).bins
    assert (list(bins["steep"]), list(bins["jump"]), set(bins["unstable"])) == (
        [True, False, False, False],
        ["", "", "", "50th"],
        {""},
    )
    matrix[1] *= 3
    assert set(pc.vpc(observed, matrix[1:21], **options).bins["unstable"]) == {"50th"}


def test_a_sparse_bin_merges_within_its_own_stratum():
    records = at_times([1, 5, 6, 6.5, 9], G=list("aaabc"))
    bins = pc.vpc(records, by="G", bins="TIME").bins
    expected = [[2, 2, 4], [3, 2, 1], [2, 2, 1], [0, 0, np.nan], [0, 0, np.nan]]
    np.testing.assert_array_equal(bins[["merge_with", "merged_n", "merged_span"]], expected)


def test_the_extremes_are_coarse_but_make_no_bin_sparse():
    row = pc.vpc(one_bin([1, 2, 3]), quantiles=[0, 0.5, 1]).bins.iloc[0]
    assert list(row[["coarse", "sparse", "ranks"]]) == ["0th, 100th", False, "1, 2, 3"]


@pytest.mark.parametrize(("change", "is_steep"), [(0.49, False), (0.51, True), (-0.51, True)])
def test_a_steep_bin_changes_by_over_half_its_reference(change, is_steep):
    x = np.linspace(0, 1, 5)
    row = pc.vpc(at_times(x, PRED=4 + 4 * change * (x - 0.5)), pred="PRED", bins=1).bins.iloc[0]
    assert (row["pred_change"], row["steep"]) == (pytest.approx(change), is_steep)


def test_a_rise_is_positive_even_if_the_mean_lower_bound_is_above_the_reference():
    records = at_times([0, 1, 2], PRED=[1, 2, 21], LEAST=[0, 1, 20])
    bins = pc.vpc(records, pred="PRED", lower_bound="LEAST", bins=1).bins
    assert bins["pred_change"][0] == pytest.approx(20 / (7 - 2))


def test_censored_records_without_a_prediction_do_not_make_a_slope_clearer():
    x = np.repeat([0.0, 1], 3)
    pred = 4 + 2.9 * np.sqrt(2 / 3) * (x - 0.5) + np.tile([-1, 0, 1], 2)
    censored = at_times([0.5] * 4, PRED=0.3).assign(DV=0)
    bins = pc.vpc(pd.concat([at_times(x, PRED=pred), censored]), pred="PRED", lloq=0.5, bins=1).bins
    line = stats.linregress(x, pred)
    assert (line.slope / line.stderr, bins["pred_change"][0]) == pytest.approx((2.9, line.slope / 4))
    assert not bins["steep"][0]
