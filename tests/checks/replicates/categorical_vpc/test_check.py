"""The shares of the categories, against their literal version."""

import numpy as np
from helpers import (
    EDGES,
    matrix_of,
    one_bin,
)
from literal import assert_compared, by_bin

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
