"""Replicates get the follow-up that the data had."""

import numpy as np
import pytest
from helpers import (
    assert_same,
)
from replicate_studies import staggered
from scipy import stats

import predcheck as pc
from predcheck import simulate
from predcheck.checks.replicates.event_vpc import follow_up as event_follow_up
from predcheck.data.replicates.events import Outcomes


def censored_like(observed, simulated, is_counted, seed=1):
    """The replicates under the ends that the documented draw gives."""
    counted = stats.CensoredData.right_censored(observed["TIME"], ~is_counted)
    curve, times = stats.ecdf(counted).sf, np.sort(observed["TIME"][is_counted])
    uniform = np.random.default_rng(seed).random(len(observed))[
        stats.rankdata(observed["ID"].astype(str).to_numpy(str), "ordinal").astype(int) - 1
    ]
    ends = [
        next((c for c in times if curve.evaluate(c) < u * curve.evaluate(time)), np.inf) if event else time
        for time, event, u in zip(observed["TIME"], observed["DV"], uniform, strict=True)
    ]
    ends = np.resize(ends, len(simulated))
    return simulated.assign(
        TIME=np.minimum(simulated["TIME"], ends), DV=simulated["DV"] * (simulated["TIME"] <= ends)
    )


@pytest.mark.parametrize("ends", ["common", "planned", "too little dropout"])
def test_replicates_are_censored_as_the_data_were(ends):
    observed, _ = staggered()
    is_counted = observed["DV"] == 0
    end = 52.0
    if ends == "planned":  # Half of the censored subjects reached their planned end.
        is_counted &= observed["ID"] % 2 == 0
        end = observed["TIME"] + np.where(is_counted | (observed["DV"] == 1), 5, 0)
    if ends == "too little dropout":
        end = np.minimum(np.random.default_rng(2).exponential(900, (60, 120)), 52)
    simulated = staggered(end)[1]
    found = pc.event_vpc(observed, simulated, times=[10, 20, 30], seed=3)
    expected = censored_like(observed, simulated, is_counted, 3)
    assert_same(
        found.summary, pc.event_vpc(observed, expected, times=[10, 20, 30], follow_up="simulated").summary
    )
    assert "censored alike" in found.notes[-1]
    assert_same(pc.event_vpc(observed[::-1], simulated, times=[10, 20, 30], seed=3).summary, found.summary)


def test_replicates_with_their_own_dropout_or_another_convention_are_left_alone():
    for trial, options in ((simulate.event_study(100, 40), {}), (staggered(), {"convention": "psn"})):
        found = pc.event_vpc(*trial, times=[10, 30], **options)
        assert_same(
            found.summary, pc.event_vpc(*trial, times=[10, 30], follow_up="simulated", **options).summary
        )


def test_planned_ends_and_the_dropout_that_replicates_have():
    model = Outcomes(np.array([[3.0, 1, 2], [3, 7, 1]]), np.array([[0, 1, 1], [0, 0, 1]], bool))
    assert list(event_follow_up._planned_ends(model)) == [3, 7, np.inf]
    to_the_end = Outcomes(np.full((1, 3), 9.0), np.zeros((1, 3), bool))
    assert not event_follow_up._is_censored_less(to_the_end, model)
    time, is_event = np.array([1.0, 1, 3]), np.array([True, True, False])
    assert list(event_follow_up._unplanned_censoring(time, is_event, np.array([5, 6, 3]))) == [False] * 3
