"""Automatic bins: the visits of a design, however unequal the times between them.

k-means on raw time spends its bins on the widest gaps, and so merges the first day of a long study.
Here each bin has a variance of its own, which makes a tight early visit count as much as a late one.

Below, `times` are the distinct x, scaled to run from 0 to 1, and `counts` are their numbers of records.
A run is a stretch of consecutive times within which no cut is tried, and a bin is one or more runs.
"""

from math import log

import numpy as np

from predcheck.arrays import Floats, Ints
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
"""Times log n, for each bin: ½ log n for each of its mean, variance and share, as in the BIC."""
_PENALTY_GROWTH = 1.5
"""The factor by which the penalty rises for as long as there are too many visits."""
_LEAST_GAIN_A_RECORD = 0.05
_MOST_RUNS = 160
"""The search takes time and memory in the square of the number of runs."""

_TIE_SD_SHARE = 0.05
"""The SD of tied times, as a share of the way to the next visit."""
_LEAST_DISTANCE = 1e-9
"""Times that the scaling rounds to one value would otherwise have no variance."""
_STEP_DECIMALS = 8
"""Steps between times are equal if they agree to so many decimals."""
_LEAST_CLOCK_STEPS = 10
"""A step that occurs so often is taken for the resolution of a clock."""

_SHORT_VISIT = 0.25
"""The SD of a visit's times is below this share of their mean."""
_MOST_RECORDS_A_SUBJECT = 1.5
"""A visit has fewer records than this for each of its subjects."""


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
    return _split_large_bins(x, subjects, edges_at(values, cuts), usual_count, least_part_count)


def _cuts_between_visits(values: Floats, counts: Ints, min_count: int, usual_count: float) -> Ints:
    """The cuts of the distinct values that minimise Σ (cost of a bin + 1.5 log n), less the slight ones."""
    times = on_unit_interval(values)
    time_since_zero = np.abs(values / np.ptp(values)).round(UNIT_FREE_DECIMALS)
    # A time that holds half a usual bin was planned and not rounded, however regular the steps to it.
    is_planned = counts >= usual_count / 2
    # Tied times have no variance, and their bin would cost −∞. So each time gets a variance of its own.
    variances = np.maximum(
        _tie_variances(times, time_since_zero, counts, min_count),
        np.where(is_planned, 0, _rounding_variances(times)),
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


def _tie_variances(times: Floats, time_since_zero: Floats, counts: Ints, min_count: int) -> Floats:
    """For each time, the square of a twentieth of the way to the next visit, on the nearer side.

    That visit lies as many records away as are tied, and at least `min_count`, so that a few late samples do
    not pass for it. It is never taken to be further away than time zero, or than the range of the times.
    """
    n_records_away = np.maximum(counts, min_count)
    count_through = counts.cumsum()
    first_record = count_through - counts
    last_record = count_through - 1

    def time_of(record: Ints) -> Floats:
        """The time of a record, by its index in order of time. Beyond the records it is infinite."""
        padded_times = np.concatenate([[-np.inf], times, [np.inf]])
        index = np.searchsorted(np.append(0, count_through), record, side="right")
        return np.asarray(padded_times[index])

    to_earlier_visit = times - time_of(first_record - n_records_away)
    to_later_visit = time_of(last_record + n_records_away) - times
    to_zero = np.where(time_since_zero == 0, np.inf, time_since_zero)
    distance = np.minimum.reduce([to_earlier_visit, to_later_visit, to_zero])
    sd = _TIE_SD_SHARE * np.clip(distance, _LEAST_DISTANCE, 1)
    return np.asarray(sd**2)


def _rounding_variances(times: Floats) -> Floats:
    """For each time, step²/12 if a clock's step leads to it or from it, and else 0.

    That is the variance of an error spread evenly over one step. Of two such steps, the smaller counts.
    """
    steps = np.diff(times).round(_STEP_DECIMALS)
    _, kind_of_step, n_of_kind = np.unique(steps, return_inverse=True, return_counts=True)
    clock_steps = np.where(n_of_kind[kind_of_step] >= _LEAST_CLOCK_STEPS, steps, np.nan)
    step = np.nan_to_num(_lesser_on_either_side(clock_steps))
    return np.asarray(step**2 / 12)


def _lesser_on_either_side(gaps: Floats) -> Floats:
    """From the n − 1 gaps between n items, the lesser gap beside each item. A missing gap does not count."""
    gap_before = np.append(np.nan, gaps)
    gap_after = np.append(gaps, np.nan)
    return np.asarray(np.fmin(gap_before, gap_after))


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


def _split_large_bins(x: Floats, subjects: Ints, edges: Floats, usual_count: float, min_count: int) -> Floats:
    """The edges, once each bin that is no single visit is split into parts of about the usual count.

    Evenly spread times fit one wide bin best, which would hide every trend within it.
    """
    bins = binning.assign(x, edges)
    counts = np.bincount(bins)
    x_min, x_max = binning.extents(x, bins, len(counts))
    gap_to_neighbour = _lesser_on_either_side(x_min[1:] - x_max[:-1])
    n_parts = np.minimum(np.rint(counts / usual_count), counts // min_count).astype(int)

    inner_edges = [edges[1:-1]]
    for large_bin in np.flatnonzero(n_parts > 1):
        in_bin = bins == large_bin
        if not _is_one_visit(x[in_bin], subjects[in_bin], gap_to_neighbour[large_bin]):
            inner_edges.append(_edges_between_parts(x[in_bin], n_parts[large_bin], min_count))
    return np.concatenate([edges[:1], np.sort(np.concatenate(inner_edges)), edges[-1:]])


def _is_one_visit(x: Floats, subjects: Ints, gap_to_neighbour: float) -> bool:
    """Whether a bin stands apart from its neighbours, is short beside its time, and sees each subject once.

    A bin without neighbours has a missing gap, and is no visit.
    """
    sd = x.std()
    stands_apart = sd < gap_to_neighbour
    is_short = sd < _SHORT_VISIT * abs(x.mean())
    if not (stands_apart and is_short):
        return False
    return len(x) < _MOST_RECORDS_A_SUBJECT * len(np.unique(subjects))


def _edges_between_parts(x: Floats, n_parts: int, min_count: int) -> Floats:
    """The inner edges of a split by count. Tied times can leave a part too small, which is then merged."""
    edges = binning.equal_count(x, n_parts)
    merged_part = binning.merge_sparse(x, binning.assign(x, edges), len(edges) - 1, min_count)
    still_parts_two = np.diff(merged_part) > 0
    return edges[1:-1][still_parts_two]
