"""The options that the checks against replicates share."""

import numpy as np
import pytest
from helpers import one_bin, refused

import predcheck as pc
from predcheck.checks.replicates.pipeline.options import BandOptions


@pytest.mark.parametrize(("p_value", "rejects"), [(0.1, True), (0.1001, False), (np.nan, False)])
def test_a_p_value_of_one_minus_the_level_rejects(p_value, rejects):
    assert BandOptions(interval=0.9).rejects(p_value) == rejects


def test_quantiles_are_sorted_and_lie_from_0_to_1():
    assert list(pc.vpc(one_bin([1, 2]), quantiles=[1, 0, 1]).summary["observed"]) == [1, 2]
    for level in (-0.01, 1.01):
        with refused("between 0 and 1"):
            pc.vpc(one_bin([1, 2]), quantiles=[level])
