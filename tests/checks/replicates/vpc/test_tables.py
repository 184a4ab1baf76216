"""The tables of a VPC's bins and records, in worked examples."""

import numpy as np
import pandas as pd
import pytest
from helpers import one_bin
from replicate_studies import at_times

import predcheck as pc


def test_without_pred_the_change_is_a_share_of_the_median_size_of_the_simulated_mean():
    matrix = np.linspace(-1, 1, 20)[:, None] + [-3, -1, 1, 3, 5]
    assert pc.vpc(at_times(range(5)), matrix, bins=1).bins["pred_change"][0] == pytest.approx(8 / 3)


@pytest.mark.parametrize("convention", ["default", "psn"])
def test_a_log_scale_change_is_a_share_of_four_sds_of_the_logarithms(convention):
    records = at_times([0, 0, 1, 1], PRED=[1, 1, 3, 3]).assign(DV=[0, 2, 2, 4])
    bins = pc.vpc(records, pred="PRED", back_transform="exp", convention=convention, bins=1).bins
    assert bins["pred_change"][0] == pytest.approx(2 / 4)


@pytest.mark.parametrize(("pred", "n_ranked"), [(None, 5), ("PRED", 2)])
def test_censored_records_are_counted_and_show_no_value(pred, n_ranked):
    result = pc.vpc(one_bin([1, 1, 3, 4, 9], PRED=2), pred=pred, lloq=2, uloq=8)
    assert list(result.bins.loc[0, ["n", "n_censored", "n_ranked"]]) == [5, 3, n_ranked]
    assert list(result.records["censored"]) == ["below", "below", "", "", "above"]
    for column in ("y", "corrected"):
        np.testing.assert_array_equal(result.records[column], [np.nan, np.nan, 3, 4, np.nan])


@pytest.mark.parametrize("placeholder", [0, np.nan])
def test_the_simulated_mean_leaves_out_what_stands_after_a_dropout(placeholder):
    observed = at_times([0, 1, 2], ID=range(3), GONE=0)
    matrix = np.resize([-1.0, 1], 20)[:, None] + [4, 5, 6]
    is_flagged = np.zeros((20, 3), int)
    is_flagged[:10, 2] = 1
    simulated = pd.concat([observed] * 20).assign(
        DV=np.where(is_flagged, placeholder, matrix).ravel(), GONE=is_flagged.ravel()
    )
    assert pc.vpc(observed, simulated, dropout="GONE", bins=1).bins["pred_change"][0] == pytest.approx(2 / 5)
