import numpy as np

from predcheck.numerics.cohort.calibration import normal_band
from predcheck.numerics.shared.smoothing import Means


def test_the_normal_band_stays_within_0_and_1():
    y = np.array([-0.5, 0.5, 1.5])
    lower, upper = normal_band(Means(x=y, y=y, se=np.full(3, 0.1), size=np.ones(3)), z=2)
    np.testing.assert_allclose([lower, upper], [[0, 0.3, 1], [0, 0.7, 1]])
