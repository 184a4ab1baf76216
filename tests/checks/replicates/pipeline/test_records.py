"""The records of the checks that set each observation against its own replicates."""

import numpy as np
import pytest
from helpers import one_bin, refused

import predcheck as pc


@pytest.mark.parametrize("check", [pc.npde, pc.npc])
def test_a_censored_record_needs_simulated_values_and_a_limit(check):
    observed = one_bin([2, 0, 3], BLQ=[0, 1, 0])
    matrix = np.random.default_rng(1).lognormal(size=(20, 3))
    with refused("limit that is not known"):
        check(observed, matrix)
    matrix[:, 1] = 0
    with refused("no values for the censored record in .*row 2"):
        check(observed, matrix, lloq=1)
