import numpy as np
import pytest
from scipy import stats

from predcheck.numerics.replicates.standard_scores import level_and_spread, score_totals


def literal_scores(record):
    if np.nanmin(record) > 0:
        record = np.log(record)
    return np.clip(stats.zscore(record, nan_policy="omit"), -3, 3)


@pytest.mark.parametrize("has_absent", [False, True])
@pytest.mark.parametrize("shift", [0, -1])
def test_level_and_spread_are_the_mean_and_sd_of_clipped_z_scores(shift, has_absent):
    generator = np.random.default_rng(1)
    values = generator.lognormal(size=(30, 8))
    values[:, :3] += shift
    values[:, 3] += 100
    values[0, 4] = 1e6
    values[1, 5] = 1e-6
    values[:, -1] = 0.3  # A record that does not vary has no scores.
    if has_absent:
        values[generator.random(values.shape) < 0.15] = np.nan

    scores = np.column_stack([literal_scores(record) for record in values.T[:-1]])
    expected = np.column_stack([np.nanmean(scores, axis=1), np.nanstd(scores, axis=1)])
    in_blocks = score_totals(values[:, :5].copy()) + score_totals(values[:, 5:].copy())
    assert list(in_blocks[0]) == list(np.isfinite(scores).sum(axis=1))
    np.testing.assert_allclose(level_and_spread(in_blocks), expected)
