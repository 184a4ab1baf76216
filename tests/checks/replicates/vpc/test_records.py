"""The records that a VPC uses, and what is inferred from them."""

import numpy as np
import pandas as pd
import pytest
from helpers import one_bin, refused
from replicate_studies import at_times

import predcheck as pc


def with_dropout(simulated, placeholder):
    is_flagged = np.random.default_rng(1).random(len(simulated)) < 0.25
    return simulated.assign(GONE=is_flagged.astype(int), DV=simulated["DV"].mask(is_flagged, placeholder))


@pytest.mark.parametrize("design", ["observed", "other"])
@pytest.mark.parametrize("placeholder", [0, np.nan])
def test_what_stands_after_a_dropout_decides_neither_the_correction_nor_removal(trial, design, placeholder):
    observed, simulated = (
        table.assign(DV=np.log(1000 * table["DV"]), PRED=np.log(1000 * table["PRED"]), GONE=0)
        for table in trial
    )
    options = {"pred": "PRED", "dropout": "GONE", "lloq": 0.1, "design": design, "bins": 2}
    result = pc.vpc(observed, with_dropout(simulated, placeholder), **options)
    assert result.options.kind == "additive"
    assert not result.records_were_removed


def test_a_record_that_no_data_set_has_is_left_out():
    observed = one_bin([1, 2, 3, 4], PRED=[1, 2, 3, 50], GONE=[0, 0, 1, 1])
    simulated = pd.concat([observed] * 20, ignore_index=True).assign(DV=np.arange(80.0))
    simulated.loc[2, "GONE"] = 0
    result = pc.vpc(observed, simulated, pred="PRED", dropout="GONE")
    assert (result.bins["n"][0], result.bins["reference"][0], list(result.exclusions["n"])) == (3, 2, [1])


def test_a_missing_prediction_is_refused():
    with refused("PRED or its lower bound is missing in .*row 2"):
        pc.vpc(one_bin([1, 2, 3], PRED=[1, np.nan, 3]), pred="PRED")


def test_the_first_hundred_thousand_rows_of_another_design_decide_the_correction():
    """Their error is additive, and that of the later rows is proportional."""
    row = np.arange(120_000)
    pred = 5.0 + row % 10
    simulated = at_times(np.ones(len(row)), PRED=pred, REP=row // 6000, ID=row % 6000)
    simulated["DV"] = pred + np.where(row < 100_000, 1, pred)
    assert pc.vpc(one_bin([5], PRED=5), simulated, pred="PRED", design="other").options.kind == "additive"


def test_values_before_a_dropout_still_show_that_records_were_removed():
    observed = one_bin([2, 3], GONE=0)
    simulated = pd.concat([observed] * 20).assign(DV=np.linspace(0.6, 0.9, 40), GONE=np.tile([0, 1], 20))
    assert pc.vpc(observed, simulated, lloq=1, dropout="GONE").records_were_removed
