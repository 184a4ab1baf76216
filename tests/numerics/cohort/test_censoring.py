import numpy as np

from predcheck.numerics.cohort.censoring import RiskSets
from predcheck.numerics.cohort.paths import Paths


def test_only_a_change_of_weight_between_stays_counts_as_censored():
    paths = Paths(
        absorbing=np.array([False, True]),
        initial=np.zeros(2, int),
        subject=np.array([0, 0, 0, 1]),
        start=np.array([0, 1, 2, 0]),
        stop=np.array([1, 2, 5, 4]),
        state=np.zeros(4, int),
        to=np.array([-1, -1, 1, -1]),
        weight=np.array([1, 1, 3, 0.5]),
    )
    sets = RiskSets(paths)
    assert (list(sets.times), list(sets.lost), list(sets.exposed)) == ([2, 4], [-2, 0.5], [1.5, 3.5])
