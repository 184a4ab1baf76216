import unicodedata

import numpy as np
import pandas as pd
import pytest
from helpers import one_bin, refused
from sample_tables import CHECKS, every_check

import predcheck as pc
from predcheck.data.tables.filters import Filter
from predcheck.data.tables.reading import as_table


@every_check
@pytest.mark.parametrize("condition", ["ARM == Actve", "ARM != Actve", "ARM in Active, Plcebo", "ID != 99"])
def test_a_filter_value_that_no_row_has(check, condition):
    observed, simulated = CHECKS[check]
    with refused("never is"):
        check(
            observed.assign(ARM=np.where(observed["ID"] % 2, "Active", "Placebo")),
            simulated,
            filter=condition,
        )


def test_filters_match_as_people_type():
    table = one_bin(
        [1, 2, 3, 4], SITE=["007", "Málaga", None, "007"], WT=np.float32([70.1, 70.1, 80, np.nan])
    )
    for condition, n in {
        "SITE == 7": 2,
        "SITE == málaga": 1,
        "SITE != NA": 3,
        "WT <= 70.1": 2,
        "WT == 70.1": 2,
    }.items():
        assert pc.vpc(table, filter=unicodedata.normalize("NFD", condition)).n_records == n


def applied(conditions, **columns):
    table = as_table(pd.DataFrame(columns), "table")
    return Filter.parse(conditions).apply(table.column, np.ones(len(table), bool), table.notation)


def test_each_row_is_counted_under_the_first_condition_that_it_fails():
    filtered = applied(["TIME < 2", "ARM == A"], TIME=[1, 1, 2, 2], ARM=["A", "B", "A", "B"])
    assert filtered.passes.tolist() == [True, False, False, False]
    assert [(reason, np.flatnonzero(rows).tolist()) for reason, rows in filtered.removals] == [
        ("filter TIME < 2", [2, 3]),
        ("filter ARM == A", [1]),
    ]


def test_a_subject_is_counted_under_the_condition_that_removes_its_last_row():
    filtered = applied(["TIME < 2", "ARM == A"], TIME=[1, 1, 2, 2], ARM=["A", "B", "A", "B"])
    counts = filtered.subjects_removed(pd.Series([1, 2, 2, 3]))
    assert counts == [("filter TIME < 2", 1), ("filter ARM == A", 1)]


def test_text_is_no_error_in_a_row_that_a_later_condition_on_labels_removes():
    columns = {"TIME": ["1", "unknown"], "ARM": ["A", "B"]}
    assert applied(["TIME < 2", "ARM == A"], **columns).passes.tolist() == [True, False]
    with refused("'unknown' is not a number"):
        applied(["TIME < 2"], **columns)


def test_conditions_are_divided_by_the_columns_of_a_table():
    table = as_table({"TIME": [1]}, "table")
    row_filter = Filter.parse(["time < 2", "ARM == A"])
    assert row_filter.within(table).columns == ["time"]
    assert row_filter.outside(table).columns == ["ARM"]
