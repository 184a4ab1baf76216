"""A history's columns and codes are used as stated, or refused."""

import numpy as np
import pandas as pd
import pytest
from helpers import ANY_PREDICTIONS, assert_same, flat_predictions, refused, stays

import predcheck as pc

TABLE = pd.DataFrame({"id": [1, 2, 3, 4, 5], "time": [1, 2, 3, 4, 5], "status": [1, 0, 1, 0, 0]})
BY_THREE = 1 - 4 / 5 * 2 / 3


def risk(table=TABLE, options=None, state=None, **layout):
    predictions = pc.Predictions(
        flat_predictions(TABLE["id"], [3], ["x"]).drop(columns="state"), states=state
    )
    return pc.horizon_error(pc.History(table, **layout), predictions, **options or {}).summary["observed"][0]


def test_late_entry_with_one_row_a_subject():
    entry = [0, 0, 0, 2, 3]
    assert risk(TABLE.assign(start=entry)) == risk(TABLE.assign(came=entry), start="came", time="time") == 1
    with refused("entry may mark late entry"):
        risk(TABLE.assign(entry=entry))
    for harmless in ({"entry": [2011, 2012, 2013, 2014, 2015]}, {"start": "2020-01-15"}, {"entry": 0}):
        assert risk(TABLE.assign(**harmless)) == pytest.approx(BY_THREE)


@pytest.mark.parametrize(
    ("column", "layout"),
    [
        ({"CNSR": [0, 1, 0, 1, 1]}, {}),
        ({"cnsr": [0, 1, 0, 2, 3]}, {"status": "CNSR"}),
        ({"CNSR": [0, 1, 0, 2, 3]}, {"censored": [1, 2, 3]}),
        ({"CNSR": [0, 1, 0, 2, 3], "event": [1, 0, 1, 0, 0]}, {}),
        ({"CNSR": [0, 1, 0, 2, 2]}, {"states": {0: "Death"}}),
        ({"status": [1, 8, 1, 9, 9]}, {"censored": [8, 9]}),
        ({"status": [1, 8, 1, 9, 9]}, {"censored": "8, 9"}),
        ({"status": [1, 0, 1, 0, 0]}, {"states": {0: "Censored", 1: "Death"}}),
        ({"status": [1, 8, 1, 9, 9]}, {"states": {8: "censored (lost)", 9: "Censored", 1: "Death"}}),
        (
            {"status": ["Dead", "Alive, well", "dead", "Alive, well", "Alive, well"]},
            {"censored": "alive, well"},
        ),
        ({"status": ["death", "(censored)", "death", "Censor", "censored"]}, {}),
        ({"status": ["1.0", "0.0", "1", "0", "FALSE"]}, {}),
        ({"status": [True, False, True, False, False]}, {"censored": False}),
        ({"status": [1, 0, 1, 0, 0], "event": ["Death", "None yet", "Death", "None yet", "None yet"]}, {}),
        ({"cens": [0, 1, 0, 1, 1]}, {"status": "cens", "censored": 1}),
    ],
)
def test_codings_of_censoring(column, layout):
    assert risk(TABLE.drop(columns="status").assign(**column), **layout) == pytest.approx(BY_THREE)


def test_a_state_called_censored_in_stays():
    history = stays((1, 0, 1, 1, 2), (2, 0, 2, 1, 9), (3, 0, 3, 1, 2), (4, 0, 4, 1, 9), (5, 0, 5, 1, 9))
    assert risk(history, states={1: "Well", 2: "Dead", 9: "Censored"}) == pytest.approx(BY_THREE)


@pytest.mark.parametrize(
    ("columns", "layout", "message"),
    [
        ({}, {"censored": 9}, "censored has the code 9"),
        ({}, {"censored": [0, 9]}, "censored has the code 9"),
        ({}, {"states": {1: "Relapse", 2: "Death"}}, "states has the code 2"),
        ({}, {"states": {1: "Death"}, "censored": 1}, "both censored and the state"),
        ({}, {"unit": "years"}, "unit has no use without origin_date"),
        ({}, {"date_format": "%Y"}, "date_format has no use"),
        ({}, {"time": "time", "stop": "time"}, "not both"),
        ({"event": [0, 1, 0, 1, 1]}, {}, "both status and event"),
        ({"CNSR": [1, 0, 1, 0, 0]}, {}, "both status and CNSR"),
        ({"subject": [5, 4, 3, 2, 1]}, {}, "both id and subject"),
        ({"start": 0, "tstart": 0.5}, {}, "both start and tstart"),
        ({"CNSR": [0, 1, 0, 2, 3]}, {"status": "CNSR", "censored": 1}, "State which means censoring"),
        ({"censored": [0, 1, 0, 1, 1]}, {"status": "censored"}, "censored=1 or censored=0"),
        (
            {"status": ["death", "censored", "death", "Lost to follow-up", "censored"]},
            {},
            "State which means",
        ),
        ({"status": ["death", "censored", "NA", "censored", "censored"]}, {}, "row 3 is empty"),
    ],
)
def test_what_is_ambiguous_or_has_no_use(columns, layout, message):
    with refused(message):
        risk(TABLE.assign(**columns), **layout)


def test_ids_in_two_spellings_are_no_conflict():
    assert risk(TABLE.assign(USUBJID=list("abcde"))) == pytest.approx(BY_THREE)


def test_a_tiny_time_is_no_date():
    assert risk(TABLE.assign(time=[2.5e-05, 2, 3, 4, 5])) == pytest.approx(BY_THREE)
    assert risk(TABLE.assign(time=["2.5e-05", "2", "3", "4", "5"])) == pytest.approx(BY_THREE)


def test_the_unit_of_dates_is_the_unit_of_the_check():
    dated = TABLE.assign(
        entry=pd.Timestamp("2020-01-01"),
        time=pd.Timestamp("2020-01-01") + pd.to_timedelta(TABLE["time"], "D"),
    )
    assert risk(dated, {"time_unit": "Days"}, origin_date="entry", unit="days") == pytest.approx(BY_THREE)
    with refused("time_unit is years.*converted to days"):
        risk(dated, {"time_unit": "years"}, origin_date="entry", unit="days")


def test_the_filter_applies_before_a_history_is_judged():
    other = TABLE.assign(time=np.nan, status=7, PARAMCD="PFS")
    both = pd.concat([other, TABLE.assign(PARAMCD="OS")], ignore_index=True)
    assert risk(both, {"filter": "PARAMCD == OS"}) == pytest.approx(BY_THREE)
    damaged = pd.DataFrame({"time": [np.nan, 1, 2, 9], "status": [1, 1, 0, 0], "site": list("baaa")})
    result = pc.horizon_error(damaged, pc.Predictions([0.9, 0.1, 0.2, 0.3], horizons=[3]), filter="site == a")
    assert result.summary.loc[0, ["observed", "predicted"]].tolist() == pytest.approx([1 / 3, 0.2])
    assert result.exclusions.to_numpy().tolist() == [["filter site == a", 1]]
    with refused("never is"):
        risk(both, {"filter": "PARAMCD == DFS"})


def test_a_resample_may_lack_a_rare_code():
    history = pc.History(TABLE.assign(status=[1, 0, 2, 0, 0]), states={1: "Relapse", 2: "Death"})

    def predict(table):
        return flat_predictions(table["id"], [1], ["Event-free", "Relapse", "Death"], 1 / 3)

    result = pc.horizon_error(history, predict(TABLE), refit=predict, resamples=20, **ANY_PREDICTIONS)
    assert_same(result.summary[["observed"]], pd.DataFrame({"observed": [0.8, 0, 0.2]}))


@pytest.mark.parametrize("censored", [0, 1])
def test_the_censoring_code_of_a_status_beside_a_next_state(censored):
    history = stays(*((i, 0, i, 1, 2) for i in TABLE["id"])).assign(status=TABLE["status"] ^ censored)
    assert risk(history, status="status", censored=censored) == pytest.approx(BY_THREE)


def test_only_members_need_a_weight():
    table = pd.concat([TABLE.assign(w=1), pd.DataFrame({"id": [6], "time": 1, "status": 1, "w": "?"})])
    assert risk(table, {"weights": "w", "filter": "id < 6"}) == pytest.approx(BY_THREE)
    with refused("column w, row 2 is negative"):
        risk(TABLE.assign(w=[1, -1, 1, 1, 1]), {"weights": "w"})
