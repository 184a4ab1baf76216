"""Automatic bins: the visits of a design, however unequal the times between them.

k-means on raw time spends its bins on the widest gaps, and so merges the first day of a long study.
Here each bin has a variance of its own, which makes a tight early visit count as much as a late one.

Below, `times` are the distinct x, scaled to run from 0 to 1, and `counts` are their numbers of records.
A run is a stretch of consecutive times within which no cut is tried, and a bin is one or more runs.
"""

from math import log

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.replicates.large_bins import split_large_bins
from predcheck.numerics.replicates.time_variances import rounding_variances, tie_variances
from predcheck.numerics.shared import binning
from predcheck.numerics.shared.distinct_values import (
    UNIT_FREE_DECIMALS,
    distinct,
    edges_at,
    edges_of_one_bin,
    on_unit_interval,
)

_LEAST_VISIT_COUNT = 10
"""So few records may be a visit, so that a small substudy keeps its own."""
_MOST_VISITS = 30
_PENALTY = 1.5
"""Times log n, for each bin. That equals what the BIC charges for a mean, a variance and a share."""
_PENALTY_GROWTH = 1.5
"""The factor by which the penalty rises for as long as there are too many visits."""
_LEAST_GAIN_A_RECORD = 0.05
_MOST_RUNS = 160
"""The search takes time and memory in the square of the number of runs."""


def automatic_edges(x: Floats, subjects: Ints, min_count: int | None) -> Floats:
    """The edges of the bins that fit the times best, with large bins that are no single visit split by count.

    `x` and `subjects` have one entry for each record. A stated `min_count` holds for every bin.
    """
    least_visit_count = min_count or _LEAST_VISIT_COUNT
    least_part_count = min_count or binning.automatic_min_count(len(x))
    usual_count = max(len(x) / binning.usual_number(len(x)), least_part_count)
    values, counts = distinct(x)
    if len(values) == 1 or len(x) < 2 * least_visit_count:
        return edges_of_one_bin(values)
    cuts = _cuts_between_visits(values, counts, least_visit_count, usual_count)
    return split_large_bins(x, subjects, edges_at(values, cuts), usual_count, least_part_count)


def _cuts_between_visits(values: Floats, counts: Ints, min_count: int, usual_count: float) -> Ints:
    """The cuts of the distinct values that minimise Σ (cost of a bin + 1.5 log n), less the slight ones."""
    times = on_unit_interval(values)
    time_since_zero = np.abs(values / np.ptp(values)).round(UNIT_FREE_DECIMALS)
    # A time that holds half a usual bin was planned and not rounded, however regular the steps to it.
    is_planned = counts >= usual_count / 2
    # Tied times have no variance, and their bin would cost −∞. So each time gets a variance of its own.
    variances = np.maximum(
        tie_variances(times, time_since_zero, counts, min_count),
        np.where(is_planned, 0, rounding_variances(times)),
    )
    run_starts = _run_starts(times, counts)
    costs = _bin_costs(times, counts, variances, run_starts, min_count)

    penalty = _PENALTY * log(counts.sum())
    first_runs = _cheapest_split(costs, penalty)
    while len(first_runs) > _MOST_VISITS:
        penalty *= _PENALTY_GROWTH
        first_runs = _cheapest_split(costs, penalty)

    count_before_run = np.append(0, np.add.reduceat(counts, run_starts).cumsum())
    first_runs = _without_slight_cuts(first_runs, costs, count_before_run)
    return run_starts[first_runs[1:]]


def _run_starts(times: Floats, counts: Ints) -> Ints:
    """The indices of the times at which a bin may start. Of up to 160 times, that is all.

    More are divided into 160 groups of equal count. A bin may then start after the widest gap of each group,
    and after the 30 widest gaps of all.
    """
    if len(times) <= _MOST_RUNS:
        return np.arange(len(times))
    # The infinite gap before the first time makes it a start.
    gap_before = np.diff(times, prepend=-np.inf)
    widest_of_all = np.argsort(-gap_before, kind="stable")[:_MOST_VISITS]

    count_before = counts.cumsum() - counts
    group = count_before * _MOST_RUNS // counts.sum()
    by_group_and_widest_first = np.lexsort((-gap_before, group))
    opens_group = np.diff(group, prepend=-1) > 0
    return np.union1d(by_group_and_widest_first[opens_group], widest_of_all)


def _bin_costs(times: Floats, counts: Ints, variances: Floats, run_starts: Ints, min_count: int) -> Floats:
    """costs[i, j] = nₖ(½ log varₖ − log(nₖ/n)) for a bin k of the runs i to j, or ∞ below `min_count`.

    But for a constant, that is minus the log likelihood of the bin's records in a mixture of normal
    distributions, one for each bin. varₖ is the variance of their times plus the mean of their `variances`.
    """
    n_runs = len(run_starts)
    run_count = np.add.reduceat(counts, run_starts)
    run_mean = np.add.reduceat(counts * times, run_starts) / run_count
    deviation = times - np.repeat(run_mean, np.diff(run_starts, append=len(times)))
    run_squares = np.add.reduceat(counts * (deviation**2 + variances), run_starts)

    def bin_totals(per_run: Floats | Ints) -> Floats:
        """Entry [i, j] is the total over the runs i to j, and 0 for j < i."""
        return np.triu(np.broadcast_to(per_run, (n_runs, n_runs))).cumsum(axis=1)

    bin_count = bin_totals(run_count)
    is_allowed = bin_count >= min_count
    # Bins that are not allowed get harmless stand-ins, here and for their variance.
    bin_count = np.maximum(bin_count, 1)
    # Moments about the bin's own first run keep their precision late in a long study.
    offset = run_mean - run_mean[:, None]
    mean_offset = bin_totals(run_count * offset) / bin_count
    mean_square = bin_totals(run_squares + run_count * offset**2) / bin_count
    variance = np.where(is_allowed, mean_square - mean_offset**2, 1)

    costs = bin_count * (np.log(variance) / 2 - np.log(bin_count / counts.sum()))
    return np.where(is_allowed, costs, np.inf)


def _cheapest_split(costs: Floats, penalty: float) -> Ints:
    """The first run of each bin in the split with the least Σ (cost + penalty), by dynamic programming."""
    n_runs = len(costs)
    costs_by_last_run = np.ascontiguousarray(costs.T) + penalty
    # The least total for the runs before each run, and where the bin starts that ends with each run.
    least_before = np.zeros(n_runs + 1)
    best_first_run = []
    for last_run in range(n_runs):
        totals = least_before[:-1] + costs_by_last_run[last_run]
        first_run = int(totals.argmin())
        best_first_run.append(first_run)
        least_before[last_run + 1] = totals[first_run]

    # Walk back from the last bin to the first.
    first_runs = [best_first_run[-1]]
    while first_runs[-1] > 0:
        first_runs.append(best_first_run[first_runs[-1] - 1])
    return np.array(first_runs[::-1])


def _without_slight_cuts(first_runs: Ints, costs: Floats, count_before_run: Ints) -> Ints:
    """Drop the cut that gains least for each record of its two bins, until every cut gains at least 0.05.

    In a large study even a gentle change in the density of times repays the penalty, but marks no visit.
    `count_before_run` ends with the count of all the records.
    """
    while len(first_runs) > 1:
        last_runs = np.append(first_runs[1:], len(costs)) - 1
        bin_counts = count_before_run[last_runs + 1] - count_before_run[first_runs]
        bin_costs = costs[first_runs, last_runs]
        merged_costs = costs[first_runs[:-1], last_runs[1:]]
        gain = merged_costs - bin_costs[:-1] - bin_costs[1:]
        gain_a_record = gain / (bin_counts[:-1] + bin_counts[1:])
        if gain_a_record.min() >= _LEAST_GAIN_A_RECORD:
            break
        first_runs = np.delete(first_runs, gain_a_record.argmin() + 1)
    return first_runs
