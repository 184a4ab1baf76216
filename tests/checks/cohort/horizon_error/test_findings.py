import numpy as np
import pandas as pd
import pytest
from helpers import censored_cohort

import predcheck as pc


@pytest.mark.parametrize(
    ("reach", "options", "kinds"),
    [
        (0.05, {}, {"cancelling errors", "hidden by the last horizon", "sign change"}),
        (0.12, {}, set()),
        (0.12, {"findings": "all"}, {"cancelling errors", "hidden by the last horizon", "sign change"}),
    ],
)
def test_patterns_are_described_only_beyond_the_simultaneous_band(reach, options, kinds):
    error = np.array([0.1, -0.015, -0.1, 0.015])
    table = pd.DataFrame(
        {"horizon": [1, 2] * 2, "state": list("AABB"), "predicted": 0.3, "observed": 0.3 + error}
    )
    table = table.assign(
        lower=error - 0.04, upper=error + 0.04, global_lower=error - reach, global_upper=error + reach
    )
    assert set(pc.horizon_error(table, **options).findings["kind"]) == kinds


def test_worked_competing_destinations_cancel():
    table = pd.DataFrame(
        {
            "horizon": [6, 12, 24] * 2,
            "state": list("AAABBB"),
            "observed": [0.15, 0.23, 0.25, 0.06, 0.11, 0.28],
            "predicted": [0.12, 0.2, 0.29, 0.08, 0.14, 0.24],
        }
    )
    result = pc.horizon_error(table)
    assert list(result.summary["error"]) == pytest.approx([0.03, -0.02, 0.03, -0.03, -0.04, 0.04])
    assert (
        "12 and 24, the errors for A and B"
        in result.findings.set_index("kind").loc["cancelling errors", "sentence"]
    )


def test_agreement_at_the_last_horizon_that_hides_an_error():
    table = pd.DataFrame({"horizon": [1, 2], "observed": [0.3, 0.5], "predicted": [0.2, 0.5]})
    assert list(pc.horizon_error(table).findings["kind"]) == ["hidden by the last horizon"]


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


def kinds(errors, horizons, states):
    table = pd.DataFrame(
        {"horizon": horizons, "state": states, "predicted": 0.3, "observed": np.add(0.3, errors)}
    )
    return list(pc.horizon_error(table).findings["kind"])


def test_an_error_of_exactly_one_point_is_notable():
    assert kinds([0.01, -0.01], [1, 2], "A") == ["sign change"]
    assert kinds([0.01, -0.009], [1, 2], "A") == []


def test_errors_cancel_while_their_total_is_under_a_third_of_their_sizes():
    assert kinds([0.1, -0.055], 1, ["A", "B"]) == ["cancelling errors"]
    assert kinds([0.1, -0.045], 1, ["A", "B"]) == []
