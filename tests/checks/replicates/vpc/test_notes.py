"""What a VPC says, or refuses, about doubtful inputs."""

import numpy as np
import pytest
from helpers import assert_same, one_bin, refused
from replicate_studies import VALUES

import predcheck as pc

LIMIT = 0.6


def test_the_scale_of_a_limit_with_back_transform(trial):
    logged = [table.assign(DV=np.log(table["DV"])) for table in trial]
    expected = pc.vpc(*trial, lloq=LIMIT)
    for limit in ({"lloq": np.log(LIMIT)}, {"lloq": LIMIT, "limit_scale": "original"}):
        result = pc.vpc(*logged, back_transform="exp", **limit)
        assert_same(result.summary[VALUES], expected.summary[VALUES])
        assert_same(result.censoring[["limit", *VALUES]], expected.censoring[["limit", *VALUES]])
        assert "scale" in result.notes[0]
    for limit in ({"lloq": 1.5}, {"lloq": 0.01}, {"uloq": 8}):
        with refused("State limit_scale"):
            pc.vpc(*logged, back_transform="exp", **limit)
    with refused("Every record is censored.*limit_scale='original'"):
        pc.vpc(*logged, back_transform="exp", lloq=60)


def notes_with_repeats(values):
    """Of twenty replicates, the last two repeat the first."""
    matrix = values + np.append(np.arange(18.0), [0, 0])[:, None]
    return pc.vpc(one_bin(values), matrix).notes


@pytest.mark.parametrize(
    ("values", "is_noted"),
    [
        (np.arange(20) % 10, True),
        (np.arange(20) % 9, False),
        (np.arange(19), False),
        (np.maximum(np.arange(400), 190), True),
        (np.maximum(np.arange(400), 191), False),
    ],
)
def test_repeats_are_noted_from_twenty_records_with_ten_values_among_the_first_two_hundred(values, is_noted):
    notes = notes_with_repeats(values)
    assert [note.startswith("2 replicates seem to repeat") for note in notes] == ([True] if is_noted else [])


def test_a_limit_is_doubtful_by_how_much_it_censors_on_each_scale():
    records = one_bin(np.log([1.5, 2, 3, 4, 5]))
    for limit in ({"uloq": 2.5}, {"lloq": -1}):
        assert "log scale" in pc.vpc(records, back_transform="exp", **limit).notes[0]
    with refused("uloq censors 0 measured values.*and 2 on the original"):
        pc.vpc(records, back_transform="exp", uloq=3.5)
