import literal_cohort as literal
import numpy as np
import pandas as pd
import pytest
from cohorts import (
    inputs,
    survival_paths,
)
from helpers import (
    assert_same,
    censored_cohort,
    method_of,
)
from scipy import stats

import predcheck as pc
from predcheck.checks.cohort.cells.censoring import BY_RISK, Censoring
from predcheck.checks.cohort.cells.risk_strata import RankedScore


@pytest.mark.parametrize(("n", "n_strata"), [(400, 5), (700, 7), (3000, 10), (36_000, 12)])
@pytest.mark.parametrize("check", [pc.horizon_error, pc.calibration, pc.scores])
def test_dependent_censoring_is_estimated_within_strata_of_risk(check, n, n_strata):
    history, predictions = inputs(n, [3], ratio=1.8)
    found = check(history, predictions)
    strata = history.assign(stratum=pd.qcut(history["score"], n_strata, labels=False))
    assert_same(found.summary, check(strata, predictions, censoring_by="factor(stratum)").summary)
    assert list(found.censoring.loc[0, ["adjustment", "n_strata"]]) == ["predicted risk", n_strata]
    assert f"{n_strata} strata of that risk" in method_of(found)
    assert "censoring='independent'" in found.notes[-1]
    assert not found.summary.equals(check(history, predictions, censoring="independent").summary)


def test_a_stratum_is_merged_only_from_the_horizon_at_which_it_has_run_out():
    history, risks = censored_cohort(400, [1, 5], dropout=0.02)
    fifth = pd.qcut(history["score"], 5, labels=False)
    end = np.select([fifth == 3, fifth == 4], [np.linspace(0.5, 2, 400), np.linspace(0.5, 12, 400)], np.inf)
    history = history.assign(
        status=history["status"] & (history["time"] < end), time=np.minimum(history["time"], end)
    )
    predictions = pc.Predictions(risks, horizons=[1, 5])
    for check in (pc.horizon_error, pc.scores):
        found = check(history, predictions).summary.filter(regex="^(?!.*global)")
        for row, strata in enumerate([fifth, fifth.clip(upper=3)]):
            expected = check(history.assign(s=strata), predictions, censoring_by="s").summary
            assert_same(found.iloc[[row]], expected.iloc[[row]][list(found)])


@pytest.mark.parametrize(("n_left", "n_strata"), [(5, 5), (4, 4)])
@pytest.mark.parametrize("n", [100, 150, 200, 225])
def test_a_stratum_that_is_worth_exactly_five_is_not_merged(n, n_left, n_strata):
    """All but `n_left` of the highest fifth are censored early, and then one of those has the event."""
    size = n // 5
    fifth, place = np.divmod(np.arange(n), size)
    is_highest = fifth == 4
    status = np.where(is_highest, place == size - 1, place % 4 == 0)
    time = np.where(status, 2 + place / size, 9)
    time = np.where(is_highest & (place < size - n_left), 0.1 + place / size, time)
    history = pd.DataFrame({"time": time, "status": status})
    expected = literal.risk_within_strata(time, status, 5, np.ones(n), fifth.clip(max=n_strata - 1))
    summary = pc.horizon_error(history, pc.Predictions(0.1 + fifth / 10, horizons=5)).summary
    assert summary["observed"][0] == pytest.approx(expected)


@pytest.mark.parametrize(("thinner", "merged"), [(1, [0, 1, 1, 3, 4]), (3, [0, 1, 2, 2, 4])])
def test_a_stratum_that_runs_out_joins_its_thinner_neighbour(thinner, merged):
    history, risks = censored_cohort(500, [5], rate=0.02, dropout=1e-9)
    fifth = pd.qcut(history["score"], 5, labels=False)
    spread = np.linspace(0.1, 1, 500)
    end = np.select(
        [fifth == 2, fifth == thinner, fifth == 2 * thinner - 2],
        [2 * spread, 8 * spread, 14 * spread],
        np.inf,
    )
    history = history.assign(
        status=history["status"] & (history["time"] < end), time=np.minimum(history["time"], end)
    )
    predictions = pc.Predictions(risks, horizons=5)
    expected = pc.horizon_error(history.assign(s=np.take(merged, fifth)), predictions, censoring_by="s")
    assert pc.horizon_error(history, predictions).summary["observed"][0] == pytest.approx(
        expected.summary["observed"][0]
    )


def test_centred_ranks():
    score = np.array([3.0, 1, 3, 7, 2])
    np.testing.assert_allclose(RankedScore(score).centred_ranks(), (stats.rankdata(score) - 0.5) / 5 - 0.5)


def test_there_are_at_most_twenty_strata():
    assert RankedScore(np.arange(200_000.0)).strata().max() == 19


@pytest.mark.parametrize(
    ("n_left", "lowest_codes"),
    [
        ([9, 6, 4, 7], [0, 1, 3]),
        ([9, 7, 4, 6], [0, 1, 2]),
        ([4, 9], [0]),
        ([3, 3, 9], [0, 2]),
        ([2, 2, 9], [0]),
    ],
)
def test_the_thinnest_joins_its_thinner_neighbour(n_left, lowest_codes):
    """Nobody has an event, so each stratum is worth those of its ten who are left."""
    codes, place = np.divmod(np.arange(10 * len(n_left)), 10)
    paths = survival_paths(np.where(place < np.take(n_left, codes), 9, 2), 0 * place)
    censoring = Censoring(BY_RISK, codes, np.empty((0, len(codes))))
    early, late = censoring.strata_runs(paths, np.array([1, 2, 5]))
    assert (early.horizons, late.horizons) == (range(2), range(2, 3))
    assert list(early.strata) == list(codes)
    assert list(late.strata) == [sum(code >= lowest for lowest in lowest_codes[1:]) for code in codes]
