import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gearwise.signal.trends import local_median, smoothed


@given(points=st.integers(1, 200), width=st.floats(0.3, 20))
def test_smoothing_is_a_mean_weighted_by_a_gaussian(points, width):
    rows = np.random.default_rng(points).standard_normal((2, 3, points), np.float32)
    offsets = np.subtract.outer(np.arange(points), np.arange(points)) / width
    weights = np.exp(-0.5 * offsets**2)
    np.testing.assert_allclose(smoothed(rows, width=width), rows @ weights / weights.sum(axis=0), atol=3e-3)


@given(size=st.integers(1, 300), width=st.integers(1, 40))
def test_the_local_median_of_a_slope_stays_near_it(size, width):
    slope = np.arange(size, dtype=float)
    floor = local_median(slope, width=width)
    assert floor.shape == slope.shape
    np.testing.assert_allclose(floor[width : -2 * width], slope[width : -2 * width], atol=1e-9)
