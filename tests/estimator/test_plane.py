import numpy as np
from numpy.testing import assert_allclose

import gw_app as gw
from gw_app.estimator.plane import DRAWN_ROWS, Plane, view_plane

PLANE = Plane(np.zeros(3), np.eye(3)[:2], np.eye(3)[:2], np.array([[-2.0, 2], [-3, 3]]))


def test_rows_fade_by_smiths_rule(rng):
    x = rng.normal(size=(900, 3))
    seen = view_plane(gw.Explorer(x).rows, PLANE, PLANE.slab(gw.Window([0, 0, 0.5], [1, 1, 2]), fade=3))
    inside = np.flatnonzero((np.abs(x[:, :2]) < [2, 3]).all(1))
    assert list(seen.positions) == list(inside)
    assert_allclose(seen.weights, np.exp(-3 * ((x[inside, 2] - 0.5) / 2) ** 2))
    assert_allclose(seen.places, (x[inside, :2] + [2, 3]) / [4, 6])


def test_slice_and_projection_are_the_true_densities(rng):
    x = rng.normal(size=(1_000_000, 3))
    x[:, 0] = 0.6 * x[:, 0] + 0.8 * x[:, 2]
    rows = gw.Explorer(x).rows
    seen = view_plane(rows, PLANE, PLANE.slab(gw.Window([0, 0, 1], 0.3), fade=0.5))
    across, up = np.meshgrid(seen.slice.x, seen.slice.y)

    def bell(value, mean, variance):
        return np.exp(-((value - mean) ** 2) / variance / 2) / np.sqrt(2 * np.pi * variance)

    share = bell(1, 0, 1.09) * np.sqrt(2 * np.pi * 0.09)
    section = share * bell(across, 0.8 / 1.09, 0.36 + 0.64 * 0.09 / 1.09) * bell(up, 0, 1)
    assert_allclose(seen.slice.values, section, atol=0.08 * section.max())
    assert_allclose(seen.projection.values, bell(across, 0, 1) * bell(up, 0, 1), atol=0.01)
    assert len(seen.positions) <= DRAWN_ROWS + 1
    assert abs(np.median(rows.take(seen.positions)[:, 2]) - 1) < 0.15
