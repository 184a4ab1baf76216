"""The methods written out one value at a time, to check the fast code against."""

import math
import statistics
from fractions import Fraction
from itertools import pairwise

import numpy as np
from helpers import EDGES
from scipy import stats


def quantile(values, level):
    rank = math.ceil(len(values) * Fraction(str(level)))
    return sorted(values)[min(max(rank, 1), len(values)) - 1] if len(values) else math.nan


def vpc(x, y, pred, matrix, edges, levels, interval, correction, bound=0.0, lloq=-math.inf):
    tail, rows = (1 - Fraction(str(interval))) / 2, []
    for left, right in pairwise(edges):
        members = [i for i, t in enumerate(x) if left <= t < right or t == right == edges[-1]]
        if not members:
            continue
        m = statistics.median(pred[i] for i in members)

        def corrected(value, i, m=m):
            return (
                value + m - pred[i]
                if correction == "additive"
                else bound + (value - bound) * (m - bound) / (pred[i] - bound)
            )

        for level in levels:
            observed, *simulated = (
                quantile([corrected(row[i], i) for i in members if row[i] >= lloq], level)
                for row in [y, *matrix]
            )
            simulated = [value for value in simulated if not math.isnan(value)]
            rows.append([observed, *(quantile(simulated, p) for p in (tail, 0.5, 1 - tail))])
    return np.array(rows)


def centralities(vectors):
    s, by_summary = len(vectors), []
    for summary in np.transpose(vectors):
        v, column = sorted(summary), []
        for value in summary:
            j, ties = v.index(value) + 1, v.count(value)
            with np.errstate(divide="ignore"):
                if ties > 1:
                    rank = j + (ties - 1) / 2 - 0.5
                elif j == 1:
                    rank = np.exp(-(v[1] - v[0]) / (v[-1] - v[1]))
                elif j == s:
                    rank = s - np.exp(-(v[-1] - v[-2]) / (v[-2] - v[0]))
                else:
                    rank = j - 1 + (v[j - 1] - v[j - 2]) / (v[j] - v[j - 2])
            column.append(min(rank, s - rank))
        by_summary.append(column)
    return by_summary


def area_rank_measures(vectors):
    return [
        math.ceil(min(c)) - np.mean([max(math.ceil(min(c)) - each, 0) for each in c])
        for c in np.transpose(centralities(vectors))
    ]


def share_as_extreme(measures):
    """Each data set's p-value, where a smaller measure is more extreme."""
    measures = np.round(measures, 10)
    return np.array([np.mean(measures <= each) for each in measures])


def p_values(vectors):
    """Each data set's p-value in the area-rank test."""
    return share_as_extreme(area_rank_measures(np.reshape(vectors, (len(vectors), -1))))


def by_bin(x, rows, statistic):
    """Each data set's statistics in the bins of EDGES, side by side."""
    bins = np.digitize(x, EDGES[1:-1])
    return np.array([np.concatenate([statistic(row[bins == b]) for b in np.unique(bins)]) for row in rows])


def quantiles(values):
    return [quantile(list(values), level) for level in (0.05, 0.5, 0.95)]


def bands(replicates):
    return np.array([[quantile(list(summary), p) for p in (0.025, 0.5, 0.975)] for summary in replicates.T])


def assert_compared(result, table, vectors):
    """The table and the p-value must be those of these summaries: data sets × summaries, the data first."""
    np.testing.assert_allclose(
        table[["observed", "lower", "median", "upper"]], np.column_stack([vectors[0], bands(vectors[1:])])
    )
    p = p_values(vectors)
    kept = vectors[p > 0.05]
    assert result.p_value == p[0]
    np.testing.assert_allclose(
        table[["global_lower", "global_upper"]].T, [kept.min(axis=0), kept.max(axis=0)]
    )
    is_beyond = [vectors[0] < kept.min(axis=0), vectors[0] > kept.max(axis=0)]
    assert list(table["global_position"]) == list(np.select(is_beyond, ["below", "above"], "inside"))


def normal_scores(rows):
    """Of the data among the replicates, and of each replicate among the others."""
    k = len(rows) - 1
    shares = [(rows[1:] < row).sum(axis=0) / (k - bool(i)) for i, row in enumerate(rows)]
    return stats.norm.ppf(np.clip(shares, 1 / (2 * k), 1 - 1 / (2 * k)))


def aalen_johansen(history, states, origin, horizon, weight):
    """`weight` maps each cohort member's id to a case weight."""
    rows = [row for row in history.to_dict("records") if row["id"] in weight]
    p = np.array(
        [
            sum(weight[r["id"]] for r in rows if r["start"] <= origin < r["stop"] and r["from"] == s)
            for s in states
        ]
    )
    p = p / p.sum()
    for time in sorted({r["stop"] for r in rows if r["to"] in states and origin < r["stop"] <= horizon}):
        step = np.eye(len(states))
        for r in rows:
            if r["stop"] == time and r["to"] in states:
                at_risk = sum(
                    weight[o["id"]] for o in rows if o["from"] == r["from"] and o["start"] < time <= o["stop"]
                )
                step[states.index(r["from"]), [states.index(r["from"]), states.index(r["to"])]] += (
                    np.array([-1, 1]) * weight[r["id"]] / at_risk
                )
        p = p @ step
    return p


def influence(history, states, origin, horizon, ids, step=1e-5):
    """The derivative in each subject's weight, by central differences."""

    def nudged(subject, by):
        return aalen_johansen(history, states, origin, horizon, dict.fromkeys(ids, 1.0) | {subject: 1 + by})

    return np.array([(nudged(subject, step) - nudged(subject, -step)) / (2 * step) for subject in ids])
