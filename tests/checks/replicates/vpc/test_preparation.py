"""Censored records that have no simulated values, or no known limit."""

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, one_bin, refused
from replicate_studies import VALUES, coded

import predcheck as pc

LIMIT = 0.6


@pytest.mark.parametrize("rows_kept", [True, False])
def test_records_that_were_not_simulated_cut_both_sides(trial, rows_kept):
    observed = coded(trial.observed, "MDV", LIMIT)
    flagged = np.resize(observed["BLQ"], len(trial.simulated)) == 1
    simulated = trial.simulated.assign(MDV=flagged.astype(int), DV=trial.simulated["DV"].mask(flagged, 0))
    simulated = simulated if rows_kept else simulated[~flagged]
    result = pc.vpc(observed, simulated, bins=EDGES)
    assert result.summary[VALUES].min().min() >= LIMIT
    assert any("both sides" in note for note in result.notes)
    with refused("State lloq"):
        pc.vpc(observed.drop(columns="LLOQ"), simulated)


def test_unknown_limit_gives_no_global_test(trial):
    observed = coded(trial.observed, "BLQ", LIMIT).drop(columns="LLOQ")
    assert np.isnan(pc.vpc(observed, trial.simulated).p_value)
    with refused("State lloq"):
        pc.vpc(observed, trial.simulated, pred="PRED")


def test_dropout_counts_beside_records_that_were_not_simulated():
    observed = one_bin([2, 3, 0], BLQ=[0, 0, 1])
    simulated = pd.concat([observed] * 20).assign(
        DV=np.tile([2, 50, 0, 4, 60, 0], 10), GONE=np.tile([0, 1, 0], 20)
    )
    summary = pc.vpc(observed, simulated, lloq=1, dropout="GONE", quantiles=[1]).summary
    assert list(summary.loc[0, VALUES]) == [3, 2, 2, 4]


def test_flags_of_the_simulation_censor_its_values_where_the_limit_is_not_known():
    observed = one_bin([2, 3, 0], BLQ=[0, 0, 1], PRED=1.0)
    simulated = pd.concat([observed] * 20).assign(
        DV=np.tile([1, 4, 5, 6, 2, 3], 10), BLQ=np.tile([1, 0, 0, 0, 2, 2], 10)
    )
    result = pc.vpc(observed, simulated, pred="PRED", quantiles=[0])
    assert list(result.censoring.loc[0, ["observed", "lower", "upper"]]) == [1 / 3, 1 / 3, 2 / 3]
    assert list(result.summary.loc[0, ["observed", "lower", "upper"]]) == [2, 4, 6]
