"""The prediction by which each record is corrected."""

import numpy as np
import pandas as pd
import pytest
from helpers import EDGES, assert_same, matrix_of, one_bin, refused

import predcheck as pc

LIMIT = 0.6


def test_prediction_at_the_bound_is_excluded_and_below_it_refused():
    result = pc.vpc(one_bin([0, 2, 3], PRED=[0, 2, 3]), pred="PRED")
    assert (result.n_records, result.exclusions["n"].tolist()) == (2, [1])
    with refused(r"row 1.*additive.*lower_bound"):
        pc.vpc(one_bin([0, 2, 3], PRED=[-1, 2, 3]), pred="PRED")


def test_prediction_that_varies_between_replicates(trial):
    observed, simulated = trial
    factor = 1 + simulated["REP"] % 2
    adaptive = simulated.assign(DV=simulated["DV"] * factor, PRED=simulated["PRED"] * factor)
    with refused("pred_source"):
        pc.vpc(observed, adaptive, pred="PRED")
    assert_same(
        pc.vpc(observed, adaptive, pred="PRED", pred_source="replicate").summary,
        pc.vpc(*trial, pred="PRED").summary,
    )
    assert_same(
        pc.vpc(observed, adaptive, pred="PRED", pred_source="observed").summary,
        pc.vpc(observed, adaptive.drop(columns="PRED"), pred="PRED").summary,
    )


def test_a_likelihood_in_pred_is_not_used(trial):
    observed, simulated = trial
    m3 = observed.assign(PRED=observed["PRED"].mask(observed["DV"] < LIMIT, 0.001))
    options = {"pred": "PRED", "bins": EDGES, "lloq": LIMIT}
    assert_same(pc.vpc(m3, simulated, **options).summary, pc.vpc(*trial, **options).summary)
    alone = pc.vpc(m3, matrix_of(trial), **options)
    measured = observed[observed["DV"] >= LIMIT]
    assert alone.bins["reference"][0] == measured.loc[measured["TIME"] < 1.5, "PRED"].median()
    assert alone.summary["upper"].max() < 20


def test_censored_records_keep_a_prediction_and_lose_a_likelihood(trial):
    observed, matrix = trial.observed, matrix_of(trial)
    options = {"pred": "PRED", "lloq": 0.6, "bins": EDGES}
    is_censored = observed["DV"] < 0.6
    assert not any("likelihood" in note for note in pc.vpc(observed, matrix, **options).notes)
    likelihood = observed.assign(PRED=observed["PRED"].mask(is_censored, np.linspace(0.01, 1, len(observed))))
    medians = observed.assign(PRED=observed["PRED"].mask(is_censored, np.median(matrix, axis=0)))
    assert_same(pc.vpc(likelihood, matrix, **options).summary, pc.vpc(medians, matrix, **options).summary)


@pytest.mark.parametrize(("n_outside", "is_replaced"), [(1, False), (2, True)])
def test_censored_records_keep_their_predictions_if_nine_in_ten_lie_within_their_spread(
    n_outside, is_replaced
):
    """The replicates run from 1 to 20, so their central range is from 2 to 19."""
    pred = [10, *[1.9] * n_outside, *[2] * (10 - n_outside)]
    matrix = np.tile(np.arange(1.0, 21)[:, None], 11)
    observed = one_bin([10] + [0] * 10, PRED=pred)
    result = pc.vpc(observed, matrix, pred="PRED", correction="proportional", lloq=0.5, quantiles=[1])
    scaled_by = 10.5 if is_replaced else 1.9
    assert result.summary["upper"][0] == pytest.approx(20 * max(10 / scaled_by, 1))
    assert any("likelihood" in note for note in result.notes) == is_replaced


@pytest.mark.parametrize("after_dropout", [0, np.nan])
def test_the_stand_in_for_a_likelihood_takes_no_value_from_after_a_dropout(after_dropout):
    """The censored record's replicates are 18, 20 and 22, and two more have dropped out."""
    observed = one_bin([10, 0], PRED=[10, 0.01], GONE=[0, 0])
    values = [[9, 18], [10, 20], [11, 22], [10, after_dropout], [10, after_dropout]]
    simulated = pd.concat(
        observed.drop(columns="PRED").assign(REP=number, DV=row, GONE=[0, int(number > 2)])
        for number, row in enumerate(values)
    )
    options = {"pred": "PRED", "correction": "proportional", "lloq": 0.5, "dropout": "GONE", "quantiles": [0]}
    result = pc.vpc(observed, simulated, interval=0.8, **options)
    assert result.summary["lower"][0] == pytest.approx(18 * 10 / 20)
