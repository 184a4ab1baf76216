import numpy as np
from helpers import assert_same, censored_cohort

import predcheck as pc


def test_subgroups_equal_separate_checks(cohort):
    summary = pc.subgroup_error(*cohort, subgroups=["stage", "age"], horizons=[4]).summary
    alone = pc.horizon_error(*cohort, filter="stage == II", horizons=[4]).summary
    assert_same(summary[summary["level"] == "II"][list(alone)].reset_index(drop=True), alone)
    assert summary.query("state == 'Ill'").groupby("variable")["n"].agg(
        ["size", "sum"]
    ).to_numpy().tolist() == [[1, 150], [4, 150], [3, 150]]


def test_quartiles_are_named_by_their_range():
    history, risks = censored_cohort(16, [1])
    found = pc.subgroup_error(
        history.assign(age=50.25 + np.arange(16)), pc.Predictions(risks, horizons=1), subgroups="age"
    )
    assert list(found.summary["level"][1:3]) == ["50.25 to 53.25", "54.25 to 57.25"]


def test_without_individuals_no_extreme_value_or_single_subject_is_shown():
    history, risks = censored_cohort(12, [1])
    history = history.assign(age=50.123 + np.arange(12), site=["a"] + ["b"] * 2 + ["c"] * 9)
    result = pc.subgroup_error(history, pc.Predictions(risks, horizons=1), subgroups=["age", "site"])
    shown = result.without_individuals()
    levels = ["", "52.12 or less", "53.12 to 55.12", "56.12 to 58.12", "59.12 or more", "b", "c"]
    assert list(shown.summary["level"]) == list(shown.censoring["level"]) == levels
