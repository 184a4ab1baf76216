"""Numbers of the checks on a cohort that only arise off the usual path: with ties, dropout or extremes."""

import numpy as np
import pandas as pd
import pytest
from helpers import (
    censored_cohort,
    flat_predictions,
    stays,
)
from literal_cohort import wilson

import predcheck as pc


def test_the_error_of_a_large_cohort_with_complete_follow_up():
    history, risks = censored_cohort(9000, [5], dropout=1e-9)
    found = pc.horizon_error(history, pc.Predictions(risks, horizons=5)).summary
    assert found["error_se"][0] == pytest.approx(np.std((history["time"] <= 5) - risks[:, 0]) / np.sqrt(9000))


def test_score_intervals_stay_within_their_range():
    history = pd.DataFrame({"time": [1, 2, 3, 9, 9, 9], "status": [1, 1, 1, 0, 0, 0]})
    row = pc.scores(history, pc.Predictions([0.99, 0.99, 0.3, 0.01, 0.01, 0.35], horizons=5)).summary.iloc[0]
    assert (row["brier_lower"], row["auc_upper"], row["ipa_upper"]) == (0, 1, 1)


def test_quartiles_are_named_by_their_range():
    history, risks = censored_cohort(16, [1])
    found = pc.subgroup_error(
        history.assign(age=50.25 + np.arange(16)), pc.Predictions(risks, horizons=1), subgroups="age"
    )
    assert list(found.summary["level"][1:3]) == ["50.25 to 53.25", "54.25 to 57.25"]


def test_a_state_that_is_entered_late_and_a_probability_that_rounds_to_one():
    history = stays(
        (1, 0, 1, "A", "B"),
        (1, 1, 4, "B", "C"),
        (2, 0, 3, "A", "B"),
        (2, 3, 5, "B", "C"),
        (3, 0, 2, "A", "C"),
    )
    predictions = flat_predictions([1, 2, 3], [2, 4.5, 6], ["C"], np.tile([0.3, 0.6, 0.9], 3))
    found = pc.horizon_error(history, predictions).summary
    assert list(found["observed"]) == [pytest.approx(1 / 3), pytest.approx(2 / 3), 1]
    assert list(found["observed_se"][:2]) == pytest.approx([np.sqrt(2 / 27)] * 2)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("errors", "sentences"),
    [
        ([0.02, 0.09, -0.06, -0.04], ["from 0.090 at 2 to 0.060 at 3, though not beyond"]),
        ([0.09, 0.02], ["(0.020 at 2) hides an earlier error of 0.090 at 1"]),
        ([0.09, 0.04], []),
        ([0.005, 0.001], []),
    ],
)
def test_sentences_quote_the_largest_errors(sign, errors, sentences):
    error = sign * np.array(errors)
    table = pd.DataFrame({"horizon": 1 + np.arange(len(error)), "predicted": 0.5, "observed": 0.5 + error})
    found = pc.horizon_error(table.assign(lower=error - 0.07, upper=error + 0.07)).findings["sentence"]
    unsigned = found.str.replace("[+−]", "", regex=True)
    assert [expected in text for expected, text in zip(sentences, unsigned, strict=True)] == [True] * len(
        sentences
    )


@pytest.mark.parametrize("errors", [(0.1, -0.03), (0.03, -0.1)])
def test_unequal_errors_do_not_cancel(errors):
    table = pd.DataFrame(
        {"horizon": 1, "state": ["A", "B"], "predicted": 0.3, "observed": 0.3 + np.array(errors)}
    )
    assert pc.horizon_error(table).findings.empty


def test_a_sustained_departure_names_its_direction_and_the_start_state_cancels_nothing():
    history, risks = censored_cohort(2000, [3, 5])
    values = np.stack([1 - risks / 2, risks / 2], axis=2)
    found = pc.horizon_error(
        history, pc.Predictions(values, horizons=[3, 5], states=["Event-free", "Event"])
    ).findings
    assert [text.split(" at every")[0] for text in found["sentence"]] == [
        "Event-free is overpredicted",
        "Event is underpredicted",
    ]


def test_dropout_of_those_at_low_risk_is_found_too():
    history, risks = censored_cohort(400, [5], ratio=0.5)
    assert 0 < pc.horizon_error(history, pc.Predictions(risks, horizons=5)).censoring["p_value"][0] < 0.001


@pytest.mark.parametrize(("thinner", "merged"), [(1, [0, 1, 1, 3, 4]), (3, [0, 1, 2, 2, 4])])
def test_a_stratum_that_runs_out_joins_its_thinner_neighbour(thinner, merged):
    history, risks = censored_cohort(500, [5], rate=0.02, dropout=1e-9)
    fifth = pd.qcut(history["score"], 5, labels=False)
    spread = np.linspace(0.1, 1, 500)
    end = np.select(
        [fifth == 2, fifth == thinner, fifth == 2 * thinner - 2],
        [2 * spread, 8 * spread, 14 * spread],
        np.inf,
    )
    history = history.assign(
        status=history["status"] & (history["time"] < end), time=np.minimum(history["time"], end)
    )
    predictions = pc.Predictions(risks, horizons=5)
    expected = pc.horizon_error(history.assign(s=np.take(merged, fifth)), predictions, censoring_by="s")
    assert pc.horizon_error(history, predictions).summary["observed"][0] == pytest.approx(
        expected.summary["observed"][0]
    )


def test_with_nobody_censored_yet_a_thin_horizon_has_the_whole_cohort():
    history = pd.DataFrame({"time": [1, 2, 3, 9, 9], "status": [1, 1, 1, 0, 0]})
    row = pc.horizon_error(history, pc.Predictions([0.9, 0.9, 0.9, 0.1, 0.1], horizons=5)).summary.iloc[0]
    assert [row["lower"] + 0.58, row["upper"] + 0.58] == pytest.approx(wilson(0.6, 5))


@pytest.mark.parametrize("curve", ["guarded", "plain"])
def test_calibration_stays_below_one(curve):
    history, risks = censored_cohort(300, [5], rate=0.6, dropout=0.3)
    found = pc.calibration(history, pc.Predictions(risks, horizons=5), curve=curve, groups=30)
    assert (found.curves["upper"].max(), found.groups["observed"].max()) == (1, 1)
    given = pd.DataFrame({"horizon": [1], "observed": 0.99, "predicted": 0.9, "observed_se": 0.1})
    assert pc.horizon_error(given).summary["observed_upper"][0] == 1


def test_a_negative_probability_is_incoherent_and_a_probability_of_one_is_not():
    history = stays((1, 0, 1, "A", "B"), (2, 0, 9, "A", None))
    assert pc.horizon_error(history, pc.Predictions([1, 0.1], horizons=5)).coherence.empty
    assert list(pc.horizon_error(history, pc.Predictions([1, -0.001], horizons=5)).coherence["examples"]) == [
        "2"
    ]
