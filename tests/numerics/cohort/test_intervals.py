import numpy as np
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from predcheck.numerics.cohort import intervals


def test_wilson_equals_statsmodels_with_complete_follow_up():
    share = np.array([0, 0.18, 1])
    size = intervals.effective_size(share, np.sqrt(share * (1 - share) / 50), 50)
    found = intervals.wilson(share, size, stats.norm.ppf(0.975))
    np.testing.assert_allclose(found, proportion_confint(share * 50, 50, method="wilson"), atol=1e-12)


def test_wilsons_interval_holds_its_estimate_despite_rounding():
    sizes = np.arange(1.0, 200)
    assert (intervals.wilson(0 * sizes, sizes, 1.96)[0] == 0).all()
    assert (intervals.wilson(0 * sizes + 1, sizes, 1.96)[1] == 1).all()
