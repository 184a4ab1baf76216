"""Every band and p-value of the checks against replicates, against an independent value."""

import literal
import numpy as np
import pytest
from helpers import EDGES, matrix_of, one_bin
from scipy import stats

import predcheck as pc
from predcheck import simulate

LEVELS = [0.05, 0.5, 0.95]


def share_as_extreme(measures):
    measures = np.round(measures, 10)
    return np.array([np.mean(measures <= each) for each in measures])


def p_values(vectors):
    return share_as_extreme(literal.area_rank_measures(np.reshape(vectors, (len(vectors), -1))))


def by_bin(x, rows, statistic):
    bins = np.digitize(x, EDGES[1:-1])
    return np.array([np.concatenate([statistic(row[bins == b]) for b in np.unique(bins)]) for row in rows])


def quantiles(values):
    return [literal.quantile(list(values), level) for level in LEVELS]


def bands(replicates):
    return np.array([[literal.quantile(list(cell), p) for p in (0.025, 0.5, 0.975)] for cell in replicates.T])


def assert_compared(result, table, vectors):
    np.testing.assert_allclose(
        table[["observed", "lower", "median", "upper"]], np.column_stack([vectors[0], bands(vectors[1:])])
    )
    p = p_values(vectors)
    kept = vectors[p > 0.05]
    assert result.p_value == p[0]
    np.testing.assert_allclose(
        table[["global_lower", "global_upper"]].T, [kept.min(axis=0), kept.max(axis=0)]
    )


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


def test_without_ties_the_number_outside_by_chance_follows_from_the_ranks(trial):
    assert pc.vpc(*trial, bins=EDGES, interval=0.8).expected_outside == pytest.approx(12 * 9 / 41)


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


def test_categorical_check():
    trial = simulate.score_study(15, 40)
    rows = np.vstack([trial.observed["DV"], matrix_of(trial)])
    found = pc.categorical_vpc(*trial, bins=EDGES)
    vectors = by_bin(trial.observed["TIME"], rows, lambda values: [np.mean(values == k) for k in range(4)])
    assert_compared(found, found.summary, vectors)


def test_time_to_event_check():
    observed, simulated = simulate.event_study(40, 40)
    times = [10, 25, 40]
    vectors = np.array(
        [
            stats.ecdf(stats.CensoredData.right_censored(rows["TIME"], rows["DV"] == 0)).sf.evaluate(times)
            for rows in [observed, *(rows for _, rows in simulated.groupby("REP"))]
        ]
    )
    found = pc.event_vpc(observed, simulated, times=times)
    assert_compared(found, found.summary, vectors)
    counts = observed.groupby("TIME")["DV"].agg(["sum", "size"])
    curve = found.curve.set_index("time").loc[counts.index]
    np.testing.assert_array_equal(
        curve[["n_events", "n_censored"]].T, [counts["sum"], counts["size"] - counts["sum"]]
    )


def normal_scores(rows):
    """Of the data among the replicates, and of each replicate among the others."""
    k = len(rows) - 1
    shares = [(rows[1:] < row).sum(axis=0) / (k - bool(i)) for i, row in enumerate(rows)]
    return stats.norm.ppf(np.clip(shares, 1 / (2 * k), 1 - 1 / (2 * k)))


@pytest.mark.parametrize(("seed", "variability"), [(1, 1), (2, 0.7), (3, 1.5)])
def test_npd_bands_and_tests(seed, variability):
    trial = simulate.pk_study(14, 59, seed, variability=variability)
    matrix = matrix_of(trial)
    scores = normal_scores(np.vstack([trial.observed["DV"], matrix]))
    found = pc.npde(*trial, metric="npd", bins=EDGES)
    prediction, n = matrix.mean(axis=0), scores.shape[1]
    np.testing.assert_allclose(found.records[["npd", "prediction"]].T, [scores[0], prediction])
    counts = found.bins.query("against == 'prediction'")["n"]
    assert len(counts) == n // 40
    groups = np.split(np.argsort(prediction), counts.cumsum()[:-1])
    by_prediction = [np.concatenate([quantiles(row[group]) for group in groups]) for row in scores]
    assert_compared(
        found, found.summary, np.hstack([by_bin(trial.observed["TIME"], scores, quantiles), by_prediction])
    )

    normal = stats.norm.ppf((np.arange(n) + 0.5) / n)
    ordered = np.sort(scores, axis=1)
    expected = np.column_stack([normal, ordered[0], bands(ordered[1:])[:, [0, 2]]])
    np.testing.assert_allclose(found.qq[["x", "observed", "lower", "upper"]], expected, atol=1e-12)

    variance = scores[0].var(ddof=1)
    chi2 = stats.chi2(n - 1)
    textbook = [
        stats.ttest_1samp(scores[0], 0).pvalue,
        2 * min(chi2.cdf((n - 1) * variance), chi2.sf((n - 1) * variance)),
        stats.shapiro(scores[0]).pvalue,
    ]
    assert list(found.tests["textbook_p_value"]) == pytest.approx([*textbook, min(3 * min(textbook), 1)])
    assert list(found.tests["estimate"][:2]) == pytest.approx([scores[0].mean(), variance])
    blom = stats.norm.ppf((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    ranked = np.array(
        [
            p_values(scores.mean(axis=1)),
            p_values(scores.var(axis=1)),
            share_as_extreme([stats.pearsonr(row, blom).statistic for row in ordered]),
        ]
    )
    together = share_as_extreme(ranked.min(axis=0) + ranked.prod(axis=0) / 1000)
    assert list(found.tests["p_value"]) == pytest.approx([*ranked[:, 0], together[0]])


def test_with_one_count_a_subject_the_npde_is_the_npd_whatever_the_ties():
    rows = np.random.default_rng(1).poisson(3, (61, 50)) * 0.1
    first, second = (pc.npde(one_bin(rows[0]), rows[1:], metric=metric) for metric in ("npde", "npd"))
    np.testing.assert_allclose(first.records["npde"], normal_scores(rows)[0])
    np.testing.assert_allclose(second.qq["upper"], bands(np.sort(normal_scores(rows)[1:], axis=1))[:, 2])
    # Leaving a replicate out can move it past a neighbouring value too, but not past its ties.
    assert np.abs(first.qq["upper"] - second.qq["upper"]).mean() < 0.15


def test_many_records_get_dagostinos_test():
    rows = np.random.default_rng(1).normal(size=(21, 5001))
    found = pc.npde(one_bin(rows[0]), rows[1:])
    assert found.tests["textbook_p_value"][2] == pytest.approx(stats.normaltest(found.records["npde"]).pvalue)
    assert 300 < len(found.qq) <= 400
