import numpy as np
import pytest

from predcheck.numerics.replicates.large_bins import split_large_bins


@pytest.mark.parametrize(
    ("sd_to_gap", "sd_to_time", "n_subjects", "is_one_visit"),
    [
        (0.99, 0.24, 81, True),
        (0.99, -0.24, 81, True),
        (1.01, 0.24, 81, False),
        (0.99, 0.26, 81, False),
        (0.99, 0.24, 80, False),
    ],
)
def test_one_visit_stands_apart_is_short_and_sees_each_subject_once(
    sd_to_gap, sd_to_time, n_subjects, is_one_visit
):
    deviations = np.linspace(-1, 1, 120)
    visit = deviations + deviations.std() / sd_to_time
    gap = deviations.std() / sd_to_gap
    x = np.concatenate([[visit[0] - 50], visit, [visit[-1] + gap]])
    edges = np.array([x[0], visit[0] - 25, visit[-1] + gap / 2, x[-1]])
    split = split_large_bins(x, np.arange(122) % n_subjects, edges, 40, 10)
    assert list(np.histogram(x, split)[0]) == ([1, 120, 1] if is_one_visit else [1, 40, 40, 40, 1])
