"""Automatic bins: the visits of a design, however unequal the times between them.

k-means on raw time spends its bins on the widest gaps, and so merges the first day of a long study.
Here each bin has a variance of its own, which makes a tight early visit count as much as a late one.
"""

from math import log, sqrt

import numpy as np

from predcheck.arrays import Floats, Ints
from predcheck.numerics.shared import binning

_MOST_VISITS = 30
_LEAST_VISIT = 10
_MOST_RUNS = 160
_PENALTY = 1.5
_LEAST_GAIN = 0.05
_FLOOR_SHARE = 0.05
_RECURRING = 10
_NARROW = 0.25
_RECORDS_A_VISIT = 1.5


def automatic_edges(x: Floats, subjects: Ints, min_count: int | None) -> Floats:
    """The bins that fit the times best, with those that are large and no single visit split by count.

    Unless `min_count` is stated, a visit needs only 10 records, so that a small substudy keeps its own.
    """
    least_part = min_count or binning.automatic_min_count(len(x))
    min_count = min_count or _LEAST_VISIT
    values, counts = binning.distinct(x)
    if len(values) == 1 or len(x) < 2 * min_count:
        return binning.edges_at(values, np.array([], int))
    usual_count = max(len(x) / binning.usual_number(len(x)), least_part)
    times = binning.on_unit_interval(values)
    # A time that holds half a usual bin was planned, however regular the steps to it.
    rounding = np.where(counts < usual_count / 2, _rounding_variances(times), 0)
    since_zero = np.abs(values / np.ptp(values)).round(10)
    floors = np.maximum(_tie_variances(times, since_zero, counts, min_count), rounding)
    starts = _candidate_starts(times, counts)
    costs = _bin_costs(times, counts, floors, starts, min_count)
    penalty = _PENALTY * log(len(x))
    while len(chosen := _cheapest_starts(costs, penalty)) > _MOST_VISITS:
        penalty *= 1.5
    chosen = _without_slight_cuts(chosen, costs, np.append(0, counts.cumsum())[[*starts, len(counts)]])
    edges = binning.edges_at(values, starts[chosen[1:]])
    return _split_large_bins(x, subjects, edges, usual_count, least_part)


def _tie_variances(times: Floats, since_zero: Floats, counts: Ints, min_count: int) -> Floats:
    """Tied times have no variance. Give each an SD of a twentieth of the way to the next visit.

    That lies as many records away as are tied, so that a few late samples do not pass for it. It is
    never taken to be further than time zero is.
    """
    reach = np.maximum(counts, min_count)
    through = counts.cumsum()
    padded = np.concatenate([[-np.inf], times, [np.inf]])
    boundaries = np.append(0, through)
    earlier = padded[np.searchsorted(boundaries, through - counts - reach, side="right")]
    later = padded[np.searchsorted(boundaries, through + reach)]
    distance = np.minimum.reduce([times - earlier, later - times, np.where(since_zero, since_zero, 1)])
    return np.asarray((_FLOOR_SHARE * np.clip(distance, 1e-9, 1)) ** 2)


def _rounding_variances(times: Floats) -> Floats:
    """A step between times that recurs often is that of a clock, which rounds with the variance step²/12."""
    steps = np.diff(times).round(8)
    _, kind, n_alike = np.unique(steps, return_inverse=True, return_counts=True)
    recurring = np.where(n_alike[kind] >= _RECURRING, steps, np.nan)
    step = np.nan_to_num(np.fmin(np.append(np.nan, recurring), np.append(recurring, np.nan)))
    return np.asarray(step**2 / 12)


def _candidate_starts(times: Floats, counts: Ints) -> Ints:
    """Where a bin may start. Of many distinct times: in each run of equal count, after its widest gap."""
    if len(times) <= _MOST_RUNS:
        return np.arange(len(times))
    run = (counts.cumsum() - counts) * _MOST_RUNS // counts.sum()
    gaps = np.diff(times, prepend=-np.inf)
    widest_first = np.lexsort((-gaps, run))
    in_runs = widest_first[np.diff(run, prepend=-1) > 0]
    return np.union1d(in_runs, np.argsort(-gaps, kind="stable")[:_MOST_VISITS])


def _bin_costs(times: Floats, counts: Ints, floors: Floats, starts: Ints, min_count: int) -> Floats:
    """costs[i, j] = nₖ(½ log varₖ − log(nₖ/n)) for a bin of the runs i to j.

    That is minus the log likelihood of a mixture of normal distributions, one for each bin.
    """
    size = np.add.reduceat(counts, starts)
    mean = np.add.reduceat(counts * times, starts) / size
    deviation = times - np.repeat(mean, np.diff(starts, append=len(times)))
    squares = np.add.reduceat(counts * (deviation**2 + floors), starts)

    def from_each_run(values: Floats) -> Floats:
        return np.triu(np.broadcast_to(values, (len(starts), len(starts)))).cumsum(axis=1)

    # Distances from the bin's own first run keep their precision late in a long study.
    offset = mean - mean[:, None]
    n = from_each_run(size)
    is_allowed = n >= min_count
    n = np.maximum(n, 1)
    variance = from_each_run(squares + size * offset**2) / n - (from_each_run(size * offset) / n) ** 2
    costs = n * (np.log(np.where(is_allowed, variance, 1)) / 2 - np.log(n / counts.sum()))
    return np.where(is_allowed, costs, np.inf)


def _cheapest_starts(costs: Floats, penalty: float) -> Ints:
    """The first run of each bin in the split of least cost, by dynamic programming."""
    n_runs = len(costs)
    by_end = np.ascontiguousarray(costs.T) + penalty
    least = np.zeros(n_runs + 1)
    last_start = [0] * n_runs
    for end in range(n_runs):
        totals = least[:-1] + by_end[end]
        last_start[end] = int(totals.argmin())
        least[end + 1] = totals[last_start[end]]
    chosen = [last_start[-1]]
    while chosen[-1]:
        chosen.append(last_start[chosen[-1] - 1])
    return np.array(chosen[::-1])


def _without_slight_cuts(chosen: Ints, costs: Floats, n_before: Ints) -> Ints:
    """In a large study even a gentle change in the density of times repays a cut, but marks no visit."""
    while len(chosen) > 1:
        ends = np.append(chosen[1:], len(costs))
        sizes = n_before[ends] - n_before[chosen]
        apart = costs[chosen, ends - 1]
        gain = costs[chosen[:-1], ends[1:] - 1] - apart[:-1] - apart[1:]
        per_record = gain / (sizes[:-1] + sizes[1:])
        if per_record.min() >= _LEAST_GAIN:
            break
        chosen = np.delete(chosen, per_record.argmin() + 1)
    return chosen


def _split_large_bins(x: Floats, subjects: Ints, edges: Floats, usual_count: float, min_count: int) -> Floats:
    """Evenly spread times fit one wide bin best, which would hide every trend within it."""
    bins = binning.assign(x, edges)
    x_min, x_max = binning.extents(x, bins, len(edges) - 1)
    gaps = x_min[1:] - x_max[:-1]
    nearest = np.fmin(np.append(np.nan, gaps), np.append(gaps, np.nan))
    counts = np.bincount(bins)
    n_parts = np.minimum(np.rint(counts / usual_count), counts // min_count).astype(int)
    inner = [edges[1:-1]]
    for k in np.flatnonzero(n_parts > 1):
        own = x[bins == k]
        if not _is_one_visit(own, subjects[bins == k], nearest[k]):
            parts = binning.equal_count(own, n_parts[k])
            merged = binning.merge_sparse(own, binning.assign(own, parts), len(parts) - 1, min_count)
            inner.append(parts[1:-1][np.diff(merged) > 0])
    return np.concatenate([edges[:1], np.sort(np.concatenate(inner)), edges[-1:]])


def _is_one_visit(x: Floats, subjects: Ints, gap: float) -> bool:
    """A visit stands apart from its neighbours, is short beside its time, and sees each subject once."""
    sd = sqrt(x.var())
    is_short = sd < gap and sd < _NARROW * abs(x.mean())
    return bool(is_short and len(x) < _RECORDS_A_VISIT * len(np.unique(subjects)))
