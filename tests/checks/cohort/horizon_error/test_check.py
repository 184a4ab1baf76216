import literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    STATES,
    observed,
)
from helpers import ANY_PREDICTIONS, assert_same, flat_predictions, stays
from hypothesis import given, settings
from hypothesis import strategies as st

import predcheck as pc
from predcheck.numerics.cohort import aalen_johansen


def reversible(seed, n=14):
    """Whole-number times, so ties are common; mixed first states, and some late entry."""
    generator, rows = np.random.default_rng(seed), [(-1, 0, 30, "A", "B"), (-1, 30, 31, "B", "Dead")]
    for subject in range(n):
        time, state = int(generator.random() < 0.2) * 3, generator.choice(["A", "B"])
        while state in ("A", "B"):
            stop, to = (
                time + generator.integers(1, 5),
                generator.choice(["B" if state == "A" else "A", "Dead", None], p=[0.5, 0.25, 0.25]),
            )
            rows.append((subject, time, stop, state, to))
            time, state = stop, to
    return stays(*rows)


def test_worked_occupancy():
    history = pd.DataFrame(
        {"time": np.repeat([6, 10, 24, 30], [36, 26, 24, 114]), "status": np.arange(200) < 86}
    )
    summary = pc.horizon_error(
        history, pc.Predictions(np.tile([0.2, 0.29, 0.38], (200, 1)), horizons=[6, 12, 24])
    ).summary
    assert list(summary["error"]) == pytest.approx([-0.02, 0.02, 0.05])
    assert list(summary["observed_se"]) == pytest.approx(
        [np.sqrt(o * (1 - o) / 200) for o in (0.18, 0.31, 0.43)]
    )
    assert list(summary["n_at_risk"]) == [200, 138, 138]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([0, 2]), st.sampled_from([9, 2**22]))
def test_estimates_and_errors_equal_the_literal_version(seed, origin, block):
    history, horizons = reversible(seed), [3, 7.5]
    predictions = flat_predictions(history["id"], horizons, STATES)
    predictions["probability"] = np.random.default_rng(seed).random(len(predictions))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(aalen_johansen, "_PERIOD_VALUES", block)
        summary = pc.horizon_error(history, predictions, origin=origin, **ANY_PREDICTIONS).summary.set_index(
            ["horizon", "state"]
        )
    ids = list(history.query("start <= @origin < stop")["id"])
    for horizon in horizons:
        u = literal.influence(history, STATES, origin, horizon, ids)
        p = (
            predictions[predictions["horizon"] == horizon]
            .pivot(index="id", columns="state", values="probability")
            .loc[ids]
            .to_numpy()
        )
        expected = [
            literal.aalen_johansen(history, STATES, origin, horizon, dict.fromkeys(ids, 1)),
            np.linalg.norm(u, axis=0),
            np.linalg.norm(u - (p - p.mean(axis=0)) / len(ids), axis=0),
        ]
        np.testing.assert_allclose(
            summary.loc[horizon].loc[STATES, ["observed", "observed_se", "error_se"]].T, expected, atol=1e-7
        )


def test_supplied_weights_equal_the_literal_version():
    history = reversible(3)
    weight = {subject: 0.5 + subject % 3 for subject in history.query("start == 0")["id"]}
    found = observed(history.assign(w=0.5 + history["id"] % 3), [6], STATES, weights="w")
    np.testing.assert_allclose(found[0], literal.aalen_johansen(history, STATES, 0, 6, weight))


@given(st.integers(0, 10**6))
def test_row_order_id_type_and_noise_change_nothing(seed):
    history = reversible(seed)
    predictions = flat_predictions(history["id"], [3, 6], STATES, 1 / 3)
    noise = 1 + 1e-13 * np.random.default_rng(seed).normal(size=(2, len(history)))
    other = history.assign(
        id="s" + history["id"].astype(str), start=history["start"] * noise[0], stop=history["stop"] * noise[1]
    )
    shuffled = [
        t.sample(frac=1, random_state=seed)
        for t in (other, predictions.assign(id="s" + predictions["id"].astype(str)))
    ]
    assert_same(
        pc.horizon_error(*shuffled).summary, pc.horizon_error(history, predictions).summary, rtol=1e-6
    )


def test_an_event_at_a_horizon_has_happened_and_precedes_censoring():
    history = stays((1, 0, 5, "A", "Dead"), (2, 0, 5, "A", None), (3, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [4.999, 5], ["Dead"]), [[0], [1 / 3]])


def test_past_the_last_follow_up():
    np.testing.assert_allclose(
        observed(stays((1, 0, 2, "A", "Dead"), (2, 0, 5, "A", None)), [5, 6], ["Dead"]), [[0.5], [np.nan]]
    )
    np.testing.assert_allclose(
        observed(stays((1, 0, 2, "A", None), (2, 0, 5, "A", "Dead")), [6], ["Dead"]), [[1]]
    )


def test_same_day_chains_are_folded_but_count_as_entered():
    history = stays((1, 3, 3, "C", "Dead"), (1, 0, 3, "A", "B"), (1, 3, 3, "B", "C"), (2, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [4], ["B", "C", "Dead"]), [[0, 0, 0.5]])
    np.testing.assert_allclose(
        observed(history, [4], ["B", "C", "Dead"], estimand="ever_entered"), [[0.5, 0.5, 0.5]]
    )
    result = pc.horizon_error(history, flat_predictions([1, 2], [4], ["Dead"]))
    assert "2 stays of no length" in result.notes[1]


def test_ever_entered_never_falls():
    history = stays((1, 0, 1, "A", "B"), (1, 1, 2, "B", "A"), (1, 2, 9, "A", None), (2, 0, 9, "A", None))
    np.testing.assert_allclose(observed(history, [1, 3], ["B"]), [[0.5], [0]])
    np.testing.assert_allclose(
        observed(history, [1, 3], ["A", "B"], estimand="ever_entered"), [[1, 0.5], [1, 0.5]]
    )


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


@pytest.mark.parametrize("n", [6, 7, 10, 13, 49])
def test_once_everyone_is_absorbed_the_probability_is_exactly_one(n):
    history = stays(*[(i, 0, 1 + i, "A", "Dead") for i in range(n)])
    assert observed(history, [n], ["A", "Dead"]).tolist() == [[0, 1]]
