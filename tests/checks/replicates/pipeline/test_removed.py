"""Records beyond a limit that were removed before modelling."""

import numpy as np
import pytest
from helpers import (
    assert_same,
    matrix_of,
    method_of,
    one_bin,
    refused,
)
from replicate_studies import VALUES, without_low_records

import predcheck as pc
from predcheck import simulate

LIMIT = 0.9


@pytest.mark.parametrize("check", [pc.vpc, pc.npc, pc.npde])
def test_removed_records_are_allowed_for(check):
    trial = without_low_records(LIMIT)
    found = check(*trial, lloq=LIMIT)
    assert found.p_value > 0.05 >= check(*trial, lloq=LIMIT, removed=False).p_value
    assert "removed=False" in found.notes[-1]
    assert_same(check(*trial, lloq=LIMIT, removed=True).summary, found.summary)


def test_replicates_of_a_remaining_record_keep_their_order_within_the_limits():
    values = np.arange(1.0, 41)
    found = pc.vpc(
        one_bin([25]), values[:, None], lloq=20.5, uloq=30.5, removed=True, quantiles=[0.5], interval=0.5
    )
    assert list(found.summary.loc[0, VALUES]) == [25, 23, 25, 28]
    assert found.fractions.empty
    assert list(found.censoring["limit"]) == [20.5, 30.5]
    assert "confined" in method_of(found)


@pytest.mark.parametrize(("n_reaching", "is_removed"), [(37, False), (38, True)])
def test_removal_is_inferred_only_if_nearly_every_replicate_has_low_values(n_reaching, is_removed):
    matrix = np.random.default_rng(1).uniform(2, 3, (40, 10))
    matrix[np.arange(n_reaching), np.arange(n_reaching) % 10] = 0.5
    assert pc.vpc(one_bin(np.linspace(2, 3, 10)), matrix, lloq=1).fractions.empty == is_removed
    assert pc.vpc(one_bin(-np.linspace(2, 3, 10)), -matrix, uloq=-1).fractions.empty == is_removed


def test_removal_is_judged_for_each_endpoint_and_not_under_other_conventions():
    observed, simulated = simulate.pk_study(120, 60)
    observed = observed.assign(CMT=1 + observed["ID"] % 2)
    kept = ((observed["DV"] >= LIMIT) | (observed["CMT"] == 2)).to_numpy()
    inputs = (observed[kept], matrix_of(simulate.Trial(observed, simulated))[:, kept])
    assert set(pc.vpc(*inputs, lloq=LIMIT).fractions["CMT"]) == {2}
    assert set(pc.vpc(*inputs, lloq=LIMIT, convention="psn").fractions["CMT"]) == {1, 2}
    with refused("still has records beyond"):
        pc.vpc(observed, simulated, lloq=LIMIT, removed=True)
    with refused("removed has no use"):
        pc.vpc(observed, simulated, removed=True)


@pytest.mark.parametrize(("limit", "median"), [(38.5, 40), (39.5, 100)])
def test_a_record_needs_two_values_within_the_limit_to_be_confined(limit, median):
    """Otherwise its values beyond the limit are dropped, and the other record is the least of its bin."""
    matrix = np.column_stack([np.arange(1.0, 41), np.full(40, 100)])[1:]
    result = pc.vpc(one_bin([50, 100]), matrix, lloq=limit, removed=True, quantiles=[0])
    assert result.summary["median"][0] == median
