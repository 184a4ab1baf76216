"""What a VPC says, or refuses, about doubtful inputs."""

import numpy as np
from helpers import (
    assert_same,
    refused,
)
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
