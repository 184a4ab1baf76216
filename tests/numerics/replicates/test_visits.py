"""Automatic bins against the rule of docs/methods.md, written out slowly on the sorted records."""

from collections import Counter
from functools import cache
from itertools import pairwise
from math import ceil, inf, log, sqrt

import numpy as np
import pytest

from predcheck.numerics.replicates import visits
from predcheck.numerics.shared import binning, merging


def tie_variance(x, time, min_count):
    away = max(np.sum(x == time), min_count)
    distances = [np.ptp(x), abs(time) or inf]
    for side in (time - x[x < time][::-1], x[x > time] - time):
        if len(side) >= away:
            distances.append(side[away - 1])
    return (min(distances) / 20) ** 2


def rounding_variances(times):
    steps = np.diff(times).round(9)
    n_alike = Counter(steps)
    variances = []
    for i in range(len(times)):
        clock_steps = [step for step in steps[max(i - 1, 0) : i + 1] if n_alike[step] >= 10]
        variances.append(min(clock_steps, default=0) ** 2 / 12)
    return variances


def possible_starts(x):
    """The records at which a bin may start."""
    starts = [i for i in range(1, len(x)) if x[i] > x[i - 1]]
    if len(starts) < 160:
        return [0, *starts]
    widest_first = sorted(starts, key=lambda i: x[i - 1] - x[i])
    widest_of_group = {0: 0}
    for i in widest_first:
        widest_of_group.setdefault(i * 160 // len(x), i)
    # The gap before the first record counts as the widest of the 30.
    return sorted({*widest_of_group.values(), *widest_first[:29]})


def literal_visits(x, min_count, usual_count):
    """The boundaries of the visits among the sorted records."""
    n = len(x)
    times, counts = np.unique(x, return_counts=True)
    own_variances = []
    for time, count, rounding in zip(times, counts, rounding_variances(times), strict=True):
        is_planned = count >= usual_count / 2
        own_variances += [max(tie_variance(x, time, min_count), 0 if is_planned else rounding)] * count
    own_variances = np.array(own_variances)

    @cache
    def cost(start, end):
        if end - start < min_count:
            return inf
        variance = x[start:end].var() + own_variances[start:end].mean()
        return (end - start) * (log(variance) / 2 - log((end - start) / n))

    def cheapest(penalty):
        best = {0: (0, [0])}
        for end in [*possible_starts(x)[1:], n]:
            best[end] = min(
                (total + cost(s, end) + penalty, [*path, end]) for s, (total, path) in best.items()
            )
        return best[n][1]

    penalty = 1.5 * log(n)
    while len(boundaries := cheapest(penalty)) > 31:
        penalty *= 1.5

    while len(boundaries) > 2:
        triples = zip(boundaries, boundaries[1:], boundaries[2:], strict=False)
        gain, cut = min(((cost(a, c) - cost(a, b) - cost(b, c)) / (c - a), b) for a, b, c in triples)
        if gain >= 0.05:
            break
        boundaries.remove(cut)
    return boundaries


def literal_counts(x, subjects, min_count):
    """The number of records in each automatic bin. The split by count has its own tests."""
    n = len(x)
    least_part = min_count or min(max(n // 20, 10), 21)
    usual_count = max(n / min(ceil(sqrt(n) / 2), 12), least_part)
    counts = []
    for start, end in pairwise(literal_visits(x, min_count or 10, usual_count)):
        times = x[start:end]
        gaps = [x[i] - x[i - 1] for i in (start, end) if 0 < i < n]
        stands_apart = times.std() < min(gaps, default=0)
        is_short = times.std() < abs(times.mean()) / 4
        sees_each_once = len(times) / len(set(subjects[start:end])) < 1.5
        n_parts = min(round(len(times) / usual_count), len(times) // least_part)
        if n_parts < 2 or (stands_apart and is_short and sees_each_once):
            counts.append(len(times))
            continue
        parts = binning.assign(times, binning.equal_count(times, n_parts))
        merged = merging.merge_sparse(times, parts, parts.max() + 1, least_part)[parts]
        counts += list(np.bincount(merged))
    return counts


def design(kind, generator):
    """The times of a study."""
    if kind == "uneven visits":
        nominal = np.cumsum(generator.lognormal(0, 1.2, 25)) - generator.choice([0, 5])
        return np.repeat(nominal, generator.geometric(0.15, 25))
    if kind == "late samples":
        nominal = np.repeat([0, 1, 2, 4, 24, 168], generator.integers(8, 40, 6))
        return nominal + (generator.random(len(nominal)) < 0.2) * generator.exponential(0.3, len(nominal))
    if kind == "before time zero":
        return -design("late samples", generator)
    if kind == "a clock":
        return generator.lognormal(2, 0.6, 250).round() / 4
    if kind == "planned steps":
        return np.repeat(np.arange(1.0, 15), generator.integers(5, 25, 14))
    if kind == "windows":
        nominal = np.repeat([1, 3, 8, 30], generator.integers(10, 50, 4))
        return nominal * generator.normal(1, generator.uniform(0.02, 0.3), len(nominal))
    if kind == "too many visits":
        return np.repeat(np.cumsum(generator.uniform(1, 2, 45)), generator.integers(10, 40, 45))
    assert kind == "a gentle trend"
    return np.repeat(np.arange(60.0), np.linspace(generator.uniform(250, 350), 5, 60).astype(int))


DESIGNS = [
    "uneven visits",
    "late samples",
    "before time zero",
    "a clock",
    "planned steps",
    "windows",
    "too many visits",
    "a gentle trend",
]


@pytest.mark.parametrize(("seed", "min_count"), [(0, None), (1, None), (2, None), (3, 3), (4, 6), (5, 30)])
@pytest.mark.parametrize("kind", DESIGNS)
def test_automatic_bins_equal_the_literal_rule(kind, seed, min_count):
    generator = np.random.default_rng(seed)
    x = np.sort(design(kind, generator))
    subjects = generator.integers(0, len(x) // 3, len(x))
    counts, _ = np.histogram(x, visits.automatic_edges(x, subjects, min_count))
    assert list(counts) == literal_counts(x, subjects, min_count)


@pytest.mark.parametrize("min_count", [1, 7])
def test_the_cost_of_a_bin_of_several_runs(min_count):
    times = np.sort(np.random.default_rng(1).random(12))
    counts = np.arange(1, 13)
    variances = np.linspace(0.001, 0.01, 12)
    boundaries = [0, 1, 3, 7, 12]
    expected = np.full((4, 4), inf)
    for first, last in np.ndindex(4, 4):
        in_bin = slice(boundaries[first], boundaries[last + 1])
        n = counts[in_bin].sum()
        if n >= min_count:
            variance = np.repeat(times[in_bin], counts[in_bin]).var() + counts[in_bin] @ variances[in_bin] / n
            expected[first, last] = n * (log(variance) / 2 - log(n / 78))
    actual = visits._bin_costs(times, counts, variances, np.array(boundaries[:-1]), min_count)
    np.testing.assert_allclose(actual, expected)


def test_a_tight_visit_late_in_a_long_study_keeps_its_precision():
    times = 1 - np.array([2e-9, 1e-9, 0])
    costs = visits._bin_costs(times, np.ones(3, int), np.zeros(3), np.arange(3), 3)
    assert costs[0, 2] == pytest.approx(3 * log(times.var()) / 2)


@pytest.mark.parametrize(("gain", "first_runs"), [(0.99, [0]), (1.01, [0, 1])])
def test_a_cut_must_gain_a_twentieth_for_each_record(gain, first_runs):
    costs = np.array([[2, 5 + gain], [inf, 3]])
    assert list(visits._without_slight_cuts(np.arange(2), costs, np.array([0, 12, 20]))) == first_runs


def test_the_cut_that_gains_least_for_each_record_goes_first():
    costs = np.array([[0, 1.9, 9, 99], [0, 0, 0.4, 9], [0, 0, 0, 0.9], [0, 0, 0, 0]])
    assert list(visits._without_slight_cuts(np.arange(4), costs, np.array([0, 10, 20, 30, 40]))) == [0, 1, 3]


def test_where_a_bin_may_start_among_many_times():
    x = np.sort(np.random.default_rng(1).choice(np.random.default_rng(2).lognormal(size=300), 500))
    times, counts = np.unique(x, return_counts=True)
    assert list(times[visits._run_starts(times, counts)]) == list(x[possible_starts(x)])


@pytest.mark.parametrize(
    ("times", "counts", "edges"),
    [([5], [40], [5, 5]), ([1, 5], [10, 9], [1, 5]), ([1, 5], [10, 10], [1, 3, 5]), ([1, 5], [2, 2], [1, 5])],
)
def test_a_visit_needs_ten_records(times, counts, edges):
    x = np.repeat(times, counts).astype(float)
    assert list(visits.automatic_edges(x, np.arange(len(x)), None)) == edges
