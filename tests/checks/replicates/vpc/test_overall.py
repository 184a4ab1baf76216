"""The overall level and spread, and the global test that takes them in."""

import literal
import numpy as np
import pandas as pd
import pytest
from helpers import (
    EDGES,
    matrix_of,
    method_of,
    one_bin,
    section_of,
)
from literal import assert_compared, by_bin, p_values, quantiles, share_as_extreme
from scipy import stats

import predcheck as pc
from predcheck import simulate


def overall_statistics(values):
    values = np.array([np.log(record) if np.nanmin(record) > 0 else record for record in values.T]).T
    varying = values[:, np.nanmax(values, axis=0) > np.nanmin(values, axis=0)]
    scores = np.clip(stats.zscore(varying, nan_policy="omit"), -3, 3)
    return np.column_stack([np.nanmean(scores, axis=1), np.nanstd(scores, axis=1)])


@pytest.mark.parametrize(("seed", "shift"), [(1, 0), (2, 0), (3, -1), (4, -1)])
def test_the_whole_test_of_a_vpc(seed, shift):
    trial = simulate.pk_study(20, 59, seed, variability=0.85)
    rows = np.vstack([trial.observed["DV"], matrix_of(trial)]) + shift
    inputs = (trial.observed.assign(DV=rows[0]), rows[1:])
    vectors, overall = by_bin(trial.observed["TIME"], rows, quantiles), overall_statistics(rows)
    alone = pc.vpc(*inputs, bins=EDGES, test="envelope")
    assert_compared(alone, alone.summary, vectors)

    found = pc.vpc(*inputs, bins=EDGES)
    least = np.minimum(p_values(vectors), p_values(overall))
    furthest = np.min(literal.centralities(np.hstack([vectors, overall])), axis=0)
    p = share_as_extreme(least + furthest / 60**2)
    assert found.p_value == p[0]
    kept = p > 0.05
    np.testing.assert_allclose(found.summary["global_upper"], vectors[kept].max(axis=0))
    assert list(found.parts["p_value"]) == [p_values(each)[0] for each in (vectors, *overall.T)]
    expected = [overall[0], overall[kept].min(axis=0), overall[kept].max(axis=0)]
    np.testing.assert_allclose(found.parts.loc[1:, ["observed", "lower", "upper"]].T, expected)


def test_overall_statistics_hold_values_at_their_limits_and_skip_dropouts(trial):
    observed, simulated = trial
    gone = np.random.default_rng(1).random((41, len(observed))) < 0.1
    rows = np.where(gone, np.nan, np.clip(np.vstack([observed["DV"], matrix_of(trial)]), 0.9, 6))
    tables = observed.assign(G=gone[0].astype(int)), simulated.assign(G=gone[1:].ravel().astype(int))
    found = pc.vpc(*tables, lloq=0.9, uloq=6, dropout="G")
    np.testing.assert_allclose(found.parts["observed"][1:], overall_statistics(rows)[0])


def test_a_record_without_a_limit_is_not_held_at_one(trial):
    shifted = [table.assign(DV=table["DV"] - 2, CMT=1 + table["ID"] % 2) for table in trial]
    unlimited, far = (pc.vpc(*shifted, lloq={1: -1} | other).parts for other in ({}, {2: -99}))
    assert list(unlimited["observed"][1:]) == list(far["observed"][1:])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda y, pred: 1.15 * y, "lie above the model overall"),
        (lambda y, pred: y / 1.15, "lie below the model overall"),
        (lambda y, pred: pred * (y / pred) ** 1.3, "vary more than"),
        (lambda y, pred: pred * (y / pred) ** 0.7, "vary less than"),
    ],
)
def test_the_finding_says_which_part_rejects(change, words):
    observed, simulated = simulate.pk_study(120, 99)
    found = pc.vpc(observed.assign(DV=change(observed["DV"], observed["PRED"])), simulated, pred="PRED")
    assert words in section_of(found).brief.lower()
    overall = found.parts[1:]
    sides = np.select(
        [overall["observed"] < overall["lower"], overall["observed"] > overall["upper"]],
        ["below", "above"],
        "inside",
    )
    assert list(overall["position"]) == list(sides)
    assert "overall level and spread" in method_of(found)


def test_under_adaptive_dosing_the_replicates_are_first_moved_to_the_observed_dose():
    generator = np.random.default_rng(1)
    rows = generator.lognormal(2, 0.2, (21, 6))
    shift = generator.uniform(0, 5, (20, 6)).ravel()
    observed = one_bin(rows[0], PRED=7.0)
    simulated = pd.concat([observed] * 20).assign(DV=rows[1:].ravel() + shift, PRED=7 + shift)
    result = pc.vpc(observed, simulated, pred="PRED", pred_source="replicate", correction="additive")
    np.testing.assert_allclose(result.parts["observed"][1:], overall_statistics(rows)[0])
