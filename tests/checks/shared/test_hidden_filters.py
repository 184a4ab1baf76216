"""The filters that a report without individual data must not print."""

import pytest
from replicate_studies import at_times

import predcheck as pc

RECORDS = at_times([1, 2, 1, 1, 1], ID=[1, 1, 2, 3, 4], SITE=list("aabbc"), AGE=[20, 20, 30, 40, 50])


@pytest.mark.parametrize(
    ("condition", "shown"),
    [
        ("ID > 1", "ID > (hidden)"),
        ("SITE != a", "SITE != (hidden)"),
        ("SITE in b, c", "SITE in (hidden)"),
        ("SITE != b", "SITE != b"),
        ("AGE > 20", "AGE > 20"),
    ],
)
def test_a_filter_is_hidden_if_it_is_on_the_id_or_on_a_value_of_one_subject(condition, shown):
    result = pc.vpc(RECORDS, filter=condition).without_individuals()
    assert list(result.options.filter) == [shown]
    assert list(result.exclusions["reason"]) == [f"filter {shown}"]


@pytest.mark.parametrize(("site", "shown"), [("a", "a"), ("c", "(hidden)")])
def test_without_ids_each_row_counts_as_a_subject(site, shown):
    result = pc.vpc(RECORDS.drop(columns="ID"), filter=f"SITE != {site}").without_individuals()
    assert list(result.options.filter) == [f"SITE != {shown}"]
