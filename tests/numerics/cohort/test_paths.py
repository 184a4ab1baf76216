import numpy as np
from cohorts import (
    random_paths,
    survival_paths,
)


def test_counts_at_each_time():
    paths = random_paths(30, seed=1)
    times = np.arange(1, 9)
    is_last = np.append(paths.start[1:] == 0, True)
    ends = paths.stop[is_last]
    strata = np.arange(30) % 3
    moves = [[((paths.to == state) & (paths.stop <= time)).sum() for state in range(3)] for time in times]
    assert paths.n_moves_by(times).tolist() == moves
    assert list(paths.n_at_risk(times)) == [(ends >= time).sum() for time in times]
    at_risk = [[(ends[strata == stratum] >= time).sum() for time in times] for stratum in range(3)]
    assert paths.n_at_risk_within(strata, times).tolist() == at_risk
    censorings = ends[paths.to[is_last] == -1]
    assert list(paths.n_censored_by(times)) == [(censorings <= time).sum() for time in times]


def test_added_states_are_absorbing_and_unvisited():
    paths = survival_paths([1, 2], [True, False])
    assert list(paths.with_states(4).absorbing) == [False, True, True, True]
    assert paths.with_states(1).n_states == 2
    assert list(paths.with_states(4).visited) == [0, 1]
