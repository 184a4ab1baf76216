"""Each result documents its columns, and its declared keys tell its rows apart."""

import re
from functools import cache

import pytest

from predcheck import simulate
from predcheck.checks.shared.result import Result
from predcheck.registry import CHECKS

OPTIONS = {
    "vpc": {"pred": "PRED", "lloq": 0.5, "by": "SEX"},
    "npde": {"by": "SEX"},
    "npc": {"bins": 2},
    "categorical_vpc": {"by": "ARM"},
    "subgroup_error": {"subgroups": "stage"},
    "pseudo_residuals": {"covariate": "age", "groups": 1},
}


def inputs_of(name):
    if "history" in CHECKS[name].inputs:
        history, predictions = simulate.illness_death(150, horizons=2)
        return history, {"First": predictions, "Second": predictions}
    study = {"categorical_vpc": simulate.score_study, "event_vpc": simulate.event_study}.get(
        name, simulate.pk_study
    )
    return study(30, 40)[: len(CHECKS[name].inputs)]


@cache
def result_of(name):
    return CHECKS[name].function(*inputs_of(name), **OPTIONS.get(name, {}))


@pytest.mark.parametrize("name", CHECKS)
def test_every_table_and_column_is_documented(name):
    result = result_of(name)
    text = " ".join(kind.__doc__ for kind in type(result).__mro__ if issubclass(kind, Result))
    attributes = {
        each for names in re.findall(r"^ +(\w[\w, ]*) : ", text, re.M) for each in names.split(", ")
    }
    assert {*result.tables(), *result.scalars()} <= attributes
    # Some columns take their names from the user's columns and states.
    users = {*result.strata, "ID", "TIME", "to Ill", "to Dead"}
    columns = {column for table in result.tables().values() for column in table}
    assert columns - users - set(re.findall(r"`(\w+)`", text)) == set()


@pytest.mark.parametrize("name", CHECKS)
def test_the_keys_tell_the_rows_of_the_summary_apart(name):
    result = result_of(name)
    assert result.check == name
    assert not result.summary.duplicated([key.name for key in result.keys_of(result.summary)]).any()


def test_a_cohorts_result_names_its_states():
    result = result_of("horizon_error")
    assert (result.all_states, result.absorbing_states) == (("Dead", "Ill", "Well"), ("Dead",))


@pytest.mark.parametrize("name", CHECKS)
def test_a_notebook_shows_no_more_columns_than_fit_on_a_page(name):
    header = result_of(name)._repr_html_().split("</thead>")[0]
    assert 4 <= header.count("<th>") <= 10
