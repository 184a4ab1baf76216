from contextlib import nullcontext

import pandas as pd
import pytest
from cohorts import HISTORY, ILLNESS, RISK, cohort_of, summary
from helpers import assert_same, flat_predictions, refused, stays

import predcheck as pc
from predcheck import simulate

WIDE = ILLNESS.predictions.pivot(index=["id", "horizon"], columns="state", values="probability").reset_index()


def test_states_as_mstate_and_survival_name_them():
    history, names = ILLNESS.history, list(simulate.ILLNESS_STATES)
    expected = summary(*ILLNESS)
    numbered = WIDE[["id", "horizon", *names]].set_axis(
        ["id", "time", "pstate1", "pstate2", "pstate3"], axis=1
    )
    numbered = numbered.assign(se1=numbered["pstate1"] / 9)
    codes = {name: code for code, name in enumerate(names, 1)}
    coded = pc.History(
        history.assign(**{side: history[side].map(codes) for side in ("from", "to")}), states=names
    )
    for inputs in (
        (history, pc.Predictions(numbered, states=names)),
        (history, pc.Predictions(numbered, states={"pstate3": "Dead", "pstate1": "Well", "pstate2": "Ill"})),
        (coded, numbered),
        (coded, pc.Predictions(numbered, states=["pstate1", "pstate2", "pstate3"])),
        (coded, ILLNESS.predictions.assign(state=ILLNESS.predictions["state"].map(codes))),
        (history, WIDE.rename(columns={"Well": "(s0)"})),
        (history, WIDE.rename(columns={"Well": "X.s0."})),
        (history, ILLNESS.predictions.replace({"state": {"Well": "(s0)"}})),
    ):
        assert_same(summary(*inputs), expected)


def test_a_column_that_matches_no_state_or_horizon():
    misspelt = WIDE.rename(columns={"Dead": "Death"})
    with refused("column Death holds probabilities"):
        summary(ILLNESS.history, misspelt)
    assert set(summary(ILLNESS.history, pc.Predictions(misspelt, states=["Ill"]))["state"]) == {"Ill"}
    assert_same(
        summary(ILLNESS.history, WIDE.assign(score=WIDE["id"] / 301, treated=WIDE["id"] % 2)),
        summary(*ILLNESS),
    )
    with refused("column 5y holds probabilities"):
        summary(HISTORY, pd.DataFrame(RISK, columns=["1", "3", "5y"]).assign(id=HISTORY["id"]))


def test_a_state_keeps_its_commonest_spelling(cohort):
    history, predictions = cohort
    slipped = predictions.assign(state=predictions["state"].mask(predictions.index == 0, "Well."))
    assert_same(pc.horizon_error(history, slipped).summary, pc.horizon_error(*cohort).summary)


def test_event_free_is_survivals_unnamed_first_state():
    history = stays((1, 0, 1, "(s0)", "Dead"), (2, 0, 9, "(s0)", None))
    assert list(summary(history, flat_predictions([1, 2], [5], ["Event-free"]))["state"]) == ["(s0)"]


@pytest.mark.parametrize(("probability", "is_refused"), [(0.5004, True), (0.5008, False), (0.25, False)])
def test_predictions_that_leave_no_chance_for_a_visited_state(probability, is_refused):
    history = stays((1, 0, 1, "A", "B"), (1, 1, 2, "B", "Dead"), (2, 0, 9, "A", None), (3, 0, 9, "A", None))
    predictions = flat_predictions([1, 2, 3], [5], ["A", "Dead"], probability)
    with refused("seen in 'B'") if is_refused else nullcontext():
        cohort_of(history, predictions)
