"""Quantiles and censored fractions are compared together."""

import numpy as np
import pandas as pd
from helpers import EDGES, matrix_of, one_bin, refused
from literal import by_bin, p_values, quantiles
from replicate_studies import at_times

import predcheck as pc
from predcheck.errors import LIMITS


def test_censored_fractions_and_the_number_outside_by_chance(trial):
    x, rows, limit = trial.observed["TIME"], np.vstack([trial.observed["DV"], matrix_of(trial)]), 0.8
    found = pc.vpc(*trial, bins=EDGES, lloq=limit, test="envelope", interval=0.8)
    whole, fractions = by_bin(x, rows, quantiles), by_bin(x, rows, lambda values: [np.mean(values < limit)])
    assert found.p_value == p_values(np.hstack([np.maximum(whole, limit), fractions]))[0]
    # With the data as a 41st set, ranks 4 and 36 of the other 40 leave out the 4 lowest and the 5 highest.
    vectors = np.hstack([whole, fractions])[1:]
    ordered = np.sort(vectors, axis=0)
    is_seen = np.hstack([whole >= limit, fractions >= 0])[1:]
    assert found.expected_outside == (is_seen & ((vectors < ordered[4]) | (vectors > ordered[-6]))).sum() / 41
    expected = [fractions[0], *np.sort(fractions[1:], axis=0)[[3, 19, 35]]]
    np.testing.assert_allclose(found.censoring[["observed", "lower", "median", "upper"]].T, expected)


def test_the_envelope_of_censored_quantiles_is_held_at_the_limit():
    matrix = np.arange(1.0, 21)[:, None] + [0, 100]
    result = pc.vpc(one_bin([1, 110]), matrix, lloq=5, quantiles=[0, 1], interval=0.9, test="envelope")
    rows = np.vstack([[1, 110], matrix])
    vectors = np.column_stack([np.maximum(rows, 5), (rows < 5).mean(axis=1)])
    kept = vectors[p_values(vectors) > 0.1]
    envelope = pd.concat([result.summary, result.censoring])[["global_lower", "global_upper"]]
    np.testing.assert_array_equal(envelope.T, [kept.min(axis=0), kept.max(axis=0)])


def test_the_size_of_a_vpc_counts_each_bins_quantiles_and_censored_fraction(monkeypatch):
    monkeypatch.setitem(LIMITS, "binned summaries × replicates", 9)
    with refused(f"has {2 * (3 + 1) * 20} binned summaries"):
        pc.vpc(at_times([1, 2]), np.arange(40).reshape(20, 2), bins="TIME", lloq=0.5)
