"""What every result offers."""

import pytest
from helpers import one_bin, refused
from replicate_studies import at_times

import predcheck as pc


def test_a_result_lists_its_keys_tables_and_numbers():
    result = pc.goodness_of_fit(one_bin([1, 2, 3, 4], PRED=[1, 2, 3, 5], G=list("aabb")), by="G")
    assert (result.strata, result.model_key) == (("G",), None)
    assert result.subgroup_keys == result.stratum_keys
    assert [key.name for key in result.keys_of(result.trends)] == ["G", "panel"]
    assert set(result.tables()) == {"summary", "exclusions", "records", "trends"}
    assert result.scalars() == {"n_records": 4, "n_subjects": 4}


def test_a_result_prints_its_numbers_and_what_was_left_out():
    result = pc.vpc(at_times(range(31)), filter="TIME > 0", bins="TIME", quantiles=[0.1, 0.9])
    for text in (repr(result), result._repr_html_().replace("&gt;", ">")):
        assert "n_records = 30" in text
        assert "Left out: filter TIME > 0: 1." in text


@pytest.mark.parametrize(("n_rows", "is_cut"), [(60, False), (61, True)])
def test_a_notebook_shows_up_to_sixty_rows(n_rows, is_cut):
    result = pc.vpc(at_times(range(n_rows)), bins="TIME", quantiles=[0.5])
    assert ("..." in result._repr_html_()) == is_cut


def test_a_notebook_counts_the_columns_that_it_leaves_out():
    """They are `excess` and the three of the global envelope."""
    assert "The summary has 4 further columns." in pc.vpc(at_times(range(5)))._repr_html_()


def test_a_lone_subject_is_refused_without_individuals():
    records = one_bin([1, 2, 3, 4], G=list("aabb"), H=list("aaab"))
    assert pc.vpc(records, by="G").without_individuals().stratum_sizes == (2, 2)
    with refused("a stratum of H has a single subject"):
        pc.vpc(records, by="H").without_individuals()
    with refused("the check has a single subject"):
        pc.vpc(records[:1]).without_individuals()
