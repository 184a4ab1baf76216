import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_same, flat_predictions, refused, stays
from sample_tables import summary

import predcheck as pc

CODES = {"Well": 1, "Ill": 2, "Dead": 3}


def test_history_layouts(cohort):
    history, predictions = cohort
    expected = summary(*cohort)
    renamed = pc.History(
        history.set_axis(list("abcdefg"), axis=1), id="a", start="b", stop="c", from_state="d", to_state="e"
    )
    counting = history.rename(columns={"start": "tstart", "stop": "tstop"}).assign(
        event=history["to"].fillna("censor")
    )
    possible = pd.DataFrame({"from": [1, 1, 2], "to": [2, 3, 3]})
    mstate = (
        history.assign(**{"from": history["from"].map(CODES), "went": history["to"].map(CODES)})
        .drop(columns="to")
        .merge(possible)
    )
    mstate = mstate.rename(columns={"start": "Tstart", "stop": "Tstop"}).assign(
        status=(mstate["to"] == mstate["went"]).astype(int)
    )
    for each in (
        renamed,
        pl.from_pandas(history),
        history.assign(to=history["to"].fillna("NA").str.upper()),
        pc.History(counting.drop(columns=["from", "to"]), initial="Well"),
        counting.drop(columns="to").rename(columns={"from": "istate"}),
        pc.History(mstate, states=list(CODES)),
    ):
        assert_same(summary(each, predictions), expected)


def test_one_row_a_subject():
    table = pd.DataFrame({"id": [1, 2, 3, 4], "time": [1, 2, 3, 4], "status": [1, 9, 2, 9]})
    predictions = flat_predictions(table["id"], [3], ["Death", "Relapse"])
    found = summary(pc.History(table, censored=9, states={1: "Relapse", 2: "Death"}), predictions)
    assert list(found["observed"]) == pytest.approx([0.375, 0.25])
    for codes in ([1, 9, 2, 9], [1, 0, 2, 0], [1, 2, 2, 1]):
        with refused("State which means censoring"):
            summary(table.assign(status=codes), predictions)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ((7, 2, 9, "B", None), r"1 subject \(7\) with stays that overlap"),
        ((7, 4, 9, "B", None), r"\(7\) with a gap"),
        ((7, 3, 9, "A", None), r"\(7\) with a stay that starts in another state"),
        ((8, 3, 2, "A", None), r"\(8\) with a time before its start"),
        ((8, 0, np.nan, "A", None), "stop, row 2 is missing"),
    ],
)
def test_broken_histories(second, message):
    with refused(message):
        summary(stays((7, 0, 3, "A", "B"), second), flat_predictions([7, 8], [1], ["B"]))


def test_a_status_beside_a_next_state_is_never_ignored():
    history = stays((1, 0, 3, "A", "B"), (2, 0, 5, "A", "B")).assign(status=[1, 0])
    predictions = flat_predictions([1, 2], [5], ["B"])
    with refused("state status='status'"):
        summary(history, predictions)
    assert summary(pc.History(history, status="status"), predictions)["observed"][0] == 0.5


@pytest.mark.parametrize("ids", [(1, 2, 3), ("a", "b", "c")])
def test_the_filter_may_remove_a_subject_whose_stays_are_faulty(ids):
    first, second, faulty = ids
    history = stays(
        (first, 0, 2, "Well", "Dead"),
        (second, 0, 3, "Well", None),
        (faulty, 0, 1, "Well", None),
        (faulty, 2, 3, "Well", "Dead"),
    ).assign(site=["A", "A", "B", "B"])
    predictions = flat_predictions(ids, [2.5], ["Dead"])
    result = pc.horizon_error(history, predictions, filter="site == A")
    assert result.n_subjects == 2
    assert result.exclusions.to_numpy().tolist() == [["filter site == A", 1]]
    with refused("a gap between stays"):
        pc.horizon_error(history, predictions, filter="site == B")
