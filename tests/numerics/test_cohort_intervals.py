import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from predcheck.numerics.cohort import intervals


def test_wilson_equals_statsmodels_with_complete_follow_up():
    share = np.array([0, 0.18, 1])
    size = intervals.effective_size(share, np.sqrt(share * (1 - share) / 50), 50)
    found = intervals.wilson(share, size, stats.norm.ppf(0.975))
    np.testing.assert_allclose(found, proportion_confint(share * 50, 50, method="wilson"), atol=1e-12)


def test_sup_t_of_independent_cells_is_sidaks_value():
    covariance = np.diag([1, 4, 9, 0.0, 2])
    assert intervals.sup_t_critical_value([covariance], 0.95, 1) == pytest.approx(
        stats.norm.isf((1 - 0.95**0.25) / 2), abs=0.03
    )


def test_sup_t_of_a_markov_process_in_blocks(monkeypatch):
    cells = np.arange(12)
    covariance = 0.9 ** np.abs(cells - cells[:, None]) * np.outer(1 + cells, 1 + cells)
    at_once = intervals.sup_t_critical_value([covariance], 0.95, 1)
    monkeypatch.setattr(intervals, "BLOCK", 3)
    in_blocks = intervals.sup_t_critical_value([covariance[w, w] for w in intervals.windows(12)], 0.95, 2)
    assert in_blocks == pytest.approx(at_once, abs=0.03)
