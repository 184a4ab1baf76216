import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import assert_same, flat_predictions, refused, stays

import predcheck as pc
from predcheck import simulate

CODES = {"Well": 1, "Ill": 2, "Dead": 3}


def summary(history, predictions, **options):
    return pc.horizon_error(history, predictions, **options).summary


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
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%d%b%Y", "%Y%m%d", None]
)
def test_dates(spelling):
    entry = pd.Series(pd.to_datetime(["2020-01-15", "2020-03-01", "2020-02-02"]))
    dates = pd.DataFrame({"entry": entry, "time": entry + pd.to_timedelta([7, 14, 35], "D")})
    table = (dates.apply(lambda column: column.dt.strftime(spelling)) if spelling else dates).assign(
        status=[1, 1, 0]
    )
    predictions = pc.Predictions(np.zeros((3, 3)), horizons=[1, 1.9, 2])
    assert list(
        summary(pc.History(table, origin_date="entry", unit="weeks"), predictions)["observed"]
    ) == pytest.approx([1 / 3, 1 / 3, 2 / 3])


def test_ambiguous_dates():
    table = pd.DataFrame({"entry": ["01/02/2020"], "time": ["03/02/2020"], "status": [1]})
    predictions = pc.Predictions(np.zeros((1, 1)), horizons=[2])
    with refused("origin_date and unit"):
        summary(table, predictions)
    with refused("'01/02/2020'.*date_format"):
        summary(pc.History(table, origin_date="entry", unit="days"), predictions)
    assert (
        summary(pc.History(table, origin_date="entry", unit="days", date_format="%d/%m/%Y"), predictions)[
            "observed"
        ][0]
        == 1
    )


def test_prediction_layouts(cohort):
    history, long = cohort
    expected, horizons = summary(*cohort), [2, 4, 6, 8]
    by_horizon = long.pivot(index=["id", "state"], columns="horizon", values="probability").reset_index()
    array = long["probability"].to_numpy().reshape(-1, 4, 3)
    for each in (
        long.sort_values(["state", "horizon", "id"]),
        long.sample(frac=1, random_state=1),
        long.astype({"state": "category", "id": str}),
        long.pivot(index=["id", "horizon"], columns="state", values="probability"),
        by_horizon,
        pc.Predictions(
            by_horizon.set_axis(["id", "state", *"abcd"], axis=1),
            horizons=dict(zip("abcd", horizons, strict=True)),
        ),
        pc.Predictions(long.set_axis(list("abcd"), axis=1), id="a", horizon="b", state="c", probability="d"),
        pc.Predictions(array, horizons=horizons, states=simulate.ILLNESS_STATES),
        pc.Predictions(
            array[::-1], ids=np.arange(150, 0, -1), horizons=horizons, states=simulate.ILLNESS_STATES
        ),
    ):
        assert_same(summary(history, each), expected)
    alone = summary(history, pc.Predictions(long[long["state"] == "Ill"].drop(columns="state"), states="Ill"))
    assert list(alone["error"]) == pytest.approx(list(expected.query("state == 'Ill'")["error"]))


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


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda p: p[p["id"] != 9], r"no prediction for 1 subject \(9\)"),
        (lambda p: p.drop(index=13), r"lacks predictions for 1 subject \(2\).*Ill at horizon 2"),
        (lambda p: pd.concat([p, p.iloc[[13]]]), r"more than one prediction.*\(2\)"),
        (lambda p: pd.concat([p, p]), "more than one prediction"),
        (lambda p: p.replace({"state": {"Dead": "Death"}}), "'Death'.*Did you mean 'Dead'"),
        (lambda p: p.replace({"state": {"Well": "Healthy"}}), "'Healthy'"),
        (lambda p: p.assign(probability=100 * p["probability"]), "Divide percentages by 100"),
        (lambda p: p.assign(horizon=p["horizon"] - 3), "before the origin"),
        (lambda p: p[p["state"] == "Ill"].drop(columns="state"), "does not say which"),
    ],
)
def test_broken_predictions(cohort, damage, message):
    with refused(message):
        summary(cohort.history, damage(cohort.predictions))


def test_survival_probabilities_are_not_taken_for_risks():
    history = pd.DataFrame({"time": [1, 5], "status": [1, 0]})
    survival = np.array([[0.9, 0.5], [0.95, 0.7]])
    with refused("like a survival probability"):
        summary(history, pc.Predictions(survival, horizons=[1, 2]))
    assert summary(history, pc.Predictions(survival, horizons=[1, 2], states="event-free"))["error"][
        1
    ] == pytest.approx(-0.1)


def test_too_many_horizons():
    with refused("horizons; the limit is 1,000"):
        summary(stays((1, 0, 3, "A", "B")), flat_predictions([1], np.linspace(1, 2, 1500), ["B"]))


def test_a_mistyped_state_is_never_a_new_destination(cohort):
    history, predictions = cohort
    first_death = history["to"].eq("Dead").idxmax()
    history.loc[first_death, "to"] = "dead."
    assert_same(summary(history, predictions), summary(*simulate.illness_death(150, seed=5, horizons=4)))
    history.loc[first_death, "to"] = "Daed"
    with refused("'Daed'.*sum to 1"):
        summary(history, predictions)


def test_day_numbers_as_dates():
    history = pc.History(
        pd.DataFrame({"entry": [43000, 43100], "time": [43007, 43130], "status": 1}),
        origin_date="entry",
        unit="weeks",
    )
    assert summary(history, pc.Predictions(np.zeros((2, 1)), horizons=[1]))["observed"][0] == 0.5


def test_a_status_beside_a_next_state_is_never_ignored():
    history = stays((1, 0, 3, "A", "B"), (2, 0, 5, "A", "B")).assign(status=[1, 0])
    predictions = flat_predictions([1, 2], [5], ["B"])
    with refused("state status='status'"):
        summary(history, predictions)
    assert summary(pc.History(history, status="status"), predictions)["observed"][0] == 0.5
