"""The numerical predictive check, against its literal version."""

import literal
import numpy as np
import pytest
from helpers import matrix_of, one_bin
from literal import bands, p_values
from replicate_studies import at_times

import predcheck as pc
from predcheck import simulate


def test_npc_counts_strictly_outside():
    summary = pc.npc(
        one_bin([4, 5, 95, 96, 97]), np.tile(np.arange(1.0, 101)[:, None], 5), levels=[0.9]
    ).summary
    assert summary[["side", "count"]].to_numpy().tolist() == [["below", 1], ["above", 2]]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_numerical_check(seed):
    trial = simulate.pk_study(12, 40, seed)
    rows, levels = np.clip(np.vstack([trial.observed["DV"], matrix_of(trial)]), 0.5, 7), [0.4, 0.8]

    def shares(against):
        tails = [(0.3, 0.7), (0.1, 0.9)]
        ends = np.array(
            [[[literal.quantile(list(record), p) for record in against.T] for p in pair] for pair in tails]
        )
        return np.column_stack(
            [side.mean(axis=1) for low, high in ends for side in (rows < low, rows > high)]
        )

    found = pc.npc(*trial, levels=levels, lloq=0.5, uloq=7)
    shown = shares(rows[1:])
    expected = np.column_stack([shown[0], bands(shown[1:]), shown[0] * rows.shape[1], [0.3, 0.3, 0.1, 0.1]])
    np.testing.assert_allclose(
        found.summary[["observed", "lower", "median", "upper", "count", "expected"]], expected
    )
    assert found.p_value == p_values(shares(rows))[0]


def test_without_individuals_the_first_and_last_time_are_rounded_outward():
    matrix = np.arange(60).reshape(20, 3)
    result = pc.npc(at_times([1.3, 2, 11.7]), matrix, bins=[5], levels=[0.5]).without_individuals()
    assert result.bins[["x_min", "x_max"]].to_numpy().tolist() == [[0, 2], [12, 12]]
    assert list(result.summary["x"]) == [1.65, 1.65, 12, 12]
