"""The records that a VPC uses, and what is inferred from them."""

import numpy as np
import pytest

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
