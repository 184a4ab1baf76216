import numpy as np
import pytest
from scipy import linalg, stats

from predcheck.numerics.cohort import simultaneous


def test_sup_t_of_independent_cells_is_sidaks_value():
    covariance = np.diag([1, 4, 9, 0.0, 2])
    assert simultaneous.sup_t_critical_value([covariance], 0.95, 1) == pytest.approx(
        stats.norm.isf((1 - 0.95**0.25) / 2), abs=0.03
    )


def test_sup_t_of_a_markov_process_in_blocks(monkeypatch):
    cells = np.arange(12)
    covariance = 0.9 ** np.abs(cells - cells[:, None]) * np.outer(1 + cells, 1 + cells)
    at_once = simultaneous.sup_t_critical_value([covariance], 0.95, 1)
    monkeypatch.setattr(simultaneous, "BLOCK", 3)
    in_blocks = simultaneous.sup_t_critical_value(
        [covariance[w, w] for w in simultaneous.windows(12)], 0.95, 2
    )
    assert in_blocks == pytest.approx(at_once, abs=0.03)


def test_sup_t_is_a_quantile_of_twenty_thousand_seeded_draws():
    correlation = np.array([[1, 0.6], [0.6, 1]])
    errors = linalg.sqrtm(correlation) @ np.random.default_rng(7).standard_normal((10, 2, 2000))
    expected = np.quantile(np.abs(errors).max(axis=1), 0.9)
    assert simultaneous.sup_t_critical_value([4 * correlation], 0.9, 7) == pytest.approx(expected, rel=1e-9)


def test_a_later_block_is_drawn_given_the_one_before():
    """There are 129 estimates, of which the first and the last vary, so each block has one."""
    covariance = np.zeros((129, 129))
    covariance[np.ix_([0, 128], [0, 128])] = [[1, 0.6], [0.6, 1]]
    root = np.linalg.cholesky([[1.0001, 0.6], [0.6, 1.0001]])
    errors = root @ np.random.default_rng(7).standard_normal((10, 2, 2000))
    by_window = [covariance[window, window] for window in simultaneous.windows(129)]
    expected = np.quantile(np.abs(errors).max(axis=1), 0.9)
    assert simultaneous.sup_t_critical_value(by_window, 0.9, 7) == pytest.approx(expected, rel=1e-9)
