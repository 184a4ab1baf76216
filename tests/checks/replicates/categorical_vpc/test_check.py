"""The shares of the categories, against their literal version."""

import numpy as np
from helpers import EDGES, matrix_of, one_bin, refused
from literal import assert_compared, by_bin
from replicate_studies import at_times

import predcheck as pc
from predcheck import simulate


def test_categorical_check():
    trial = simulate.score_study(15, 40)
    rows = np.vstack([trial.observed["DV"], matrix_of(trial)])
    found = pc.categorical_vpc(*trial, bins=EDGES)
    vectors = by_bin(trial.observed["TIME"], rows, lambda values: [np.mean(values == k) for k in range(4)])
    assert_compared(found, found.summary, vectors)


def test_categorical_dropout():
    observed = one_bin([0, 1, np.nan], GONE=[0, 0, 1])
    simulated = observed.iloc[np.tile(range(3), 20)].assign(
        DV=np.tile([0, 1, 1, 0, 0, np.nan], 10), GONE=np.tile([0, 0, 0, 0, 0, 1], 10)
    )
    summary = pc.categorical_vpc(observed, simulated, dropout="GONE").summary
    assert summary.loc[0, ["observed", "lower", "upper"]].tolist() == [0.5, 1 / 3, 1]


def test_classes_are_made_of_up_to_a_hundred_thousand_distinct_values():
    matrix = np.arange(105_000.0).reshape(21, -1)
    observed = one_bin(matrix[0])
    assert pc.categorical_vpc(observed, matrix[1:], classes=[0, 2500]).summary["observed"][0] == 0.5
    with refused("too many distinct values"):
        pc.categorical_vpc(observed, matrix, classes=[0, 2500])


def test_without_individuals_the_first_and_last_time_are_rounded_outward():
    matrix = np.arange(60).reshape(20, 3) % 2
    result = pc.categorical_vpc(at_times([1.3, 2, 11.7]), matrix, bins=[5]).without_individuals()
    assert result.bins[["x_min", "x_max"]].to_numpy().tolist() == [[0, 2], [12, 12]]
    assert list(result.summary["x"]) == [1.65, 1.65, 12, 12]
