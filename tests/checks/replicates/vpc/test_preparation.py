"""Censored records that have no simulated values, or no known limit."""

import numpy as np
import pytest
from helpers import (
    EDGES,
    refused,
)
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
