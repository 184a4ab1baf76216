import pandas as pd
import polars as pl
from cohorts import HISTORY, LONG, RISK, cohort_of, summary
from helpers import assert_same, refused

import predcheck as pc


def test_vectors_of_risks():
    expected, risks = summary(HISTORY, LONG, horizons=[3]), RISK[:, 1]
    by_id = pd.Series(risks, HISTORY["id"]).iloc[::-1]
    one_column = pd.DataFrame({"id": HISTORY["id"], "risk": risks})
    for vector in (risks, list(risks), pd.Series(risks), pl.Series(risks), by_id, one_column):
        assert_same(summary(HISTORY, pc.Predictions(vector, horizons=[3])), expected)
        assert_same(summary(HISTORY, vector, horizons=[3]), expected)
    assert list(summary(HISTORY, {"a": risks, "b": risks / 2}, horizons=3)["model"]) == ["a", "b"]
    with refused("one has been sorted"):
        summary(HISTORY.sort_values("time"), pd.Series(risks), horizons=[3])


def test_risks_without_ids_for_the_whole_history_or_for_the_cohort_alone():
    history = pd.DataFrame({"time": [1, -1, 6, 9], "status": [1, 1, 1, 0], "valid": [1, 0, 1, 1]})
    for risks in ([0.1, 0.2, 0.3, 0.4], [0.1, 0.3, 0.4], [0.3, 0.4]):
        cohort = cohort_of(history, pc.Predictions(risks, horizons=7), filter="valid == 1", origin=2)
        assert list(cohort.predicted.values.ravel()) == [0.3, 0.4]
