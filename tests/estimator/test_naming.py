import numpy as np
import pytest
from numpy.testing import assert_allclose

import gw_app as gw
from tests.support.shapes import blobs, slab, turned

FEATURES = {"peak", "valley", "saddle", "bar", "sheet"}


def unit_reading(rows):
    return gw.Explorer(rows).read(gw.Window(np.zeros(rows.shape[1]), 1))


@pytest.mark.parametrize(
    ("flat", "p", "kind"),
    [(0, 1, "peak"), (0, 6, "peak"), (1, 2, "bar"), (1, 7, "bar"), (2, 4, "sheet"), (3, 5, "sheet")],
)
def test_slabs_are_named_by_their_dimension(flat, p, kind, rng):
    reading = unit_reading(turned(slab(flat, p, 40_000, rng), rng))
    assert (reading.kind, reading.dimension, reading.misfit) == (kind, flat, None)
    assert kind in reading.sentence


def test_saddle_valley_slope_and_flat(rng):
    level = rng.uniform(-5, 5, (60_000, 2))
    assert unit_reading(level).kind == "flat"
    assert unit_reading(level[rng.random(60_000) < np.exp(0.4 * (level[:, 0] - 5))]).kind == "slope"
    assert unit_reading(level[rng.random(60_000) > np.exp(-(level**2).sum(1) / 3)]).kind == "valley"
    assert unit_reading(blobs([[-2, 0], [2, 0]], [9000, 9000], rng, [0.9, 0.5])[0]).kind == "saddle"


@pytest.mark.parametrize("p", [2, 3, 6])
@pytest.mark.parametrize("law", ["uniform", "exponential"])
def test_noise_and_edges_are_rarely_named(law, p, rng):
    rows = getattr(rng, law)(size=(3000, p))
    explorer = gw.Explorer(rows)
    kinds = [explorer.read(explorer.window_at(row, np.exp(rng.uniform(3.5, 7.5)))).kind for row in rows[:80]]
    assert np.mean([kind in FEATURES for kind in kinds]) <= 0.05


def test_two_clusters_in_one_window_are_not_one_peak(rng):
    rows = blobs([[-3, 0], [3, 0]], [2000, 2000], rng)[0]
    assert gw.Explorer(rows).read(gw.Window([0, 0], 10)).kind == "unresolved"


def test_an_ignored_column_does_not_make_a_feature(rng):
    rows = np.column_stack([rng.uniform(-5, 5, 9000), rng.normal(size=9000)])
    assert gw.Explorer(rows).read(gw.Window([0, 0], [1, np.inf])).kind == "flat"


def test_rounding_and_pile_ups_are_not_ridges(rng):
    rows = rng.uniform(-5, 5, (40_000, 2))
    rounded = gw.Explorer(np.column_stack([rows[:, 0], rows[:, 1].round()])).read(gw.Window([0, 0], 0.3))
    piled = gw.Explorer(np.maximum(rows, [-9, 0])).read(gw.Window([0, 0], 0.5))
    assert rounded.kind == piled.kind == "flat"
    assert "rounding" in rounded.notes[0]
    assert "pile up" in piled.notes[0]


def test_the_fit_check_sees_a_bend(rng):
    along = rng.uniform(-4, 4, 9000)
    reading = unit_reading(np.column_stack([along, 0.1 * along**2 + rng.normal(0, 0.2, 9000)]))
    assert (reading.kind, reading.misfit.how) == ("bar", "bent")


def test_no_answer_depends_on_units_or_origin(rng):
    rows, scale, origin = turned(slab(1, 3, 5000, rng), rng), np.array([1e-9, 1, 1e12]), np.array([1e-6, -1e5, 3e13])
    plain, other = unit_reading(rows), gw.Explorer(rows * scale + origin).read(gw.Window(origin, scale))
    assert other.sentence == plain.sentence
    assert_allclose((other.location - origin) / scale, plain.location, atol=1e-8)
    assert_allclose(other.location_se / scale, plain.location_se, rtol=1e-6)


@pytest.mark.parametrize(("flat", "n"), [(0, 1200), (1, 4000), (0, 20_000)])
def test_standard_errors_match_the_scatter_of_repeats(flat, n, rng):
    def estimates(reading):
        pairs = [(reading.location, reading.location_se), (reading.gradient, reading.gradient_se)]
        pairs += [
            (reading.log_density, reading.log_density_se),
            (reading.axes[-1].curvature, reading.axes[-1].curvature_se),
        ]
        pairs += [(reading.bell.mass, reading.bell.mass_se)] if reading.bell else []
        return [np.hstack(part) for part in zip(*pairs, strict=True)]

    readings = [unit_reading(slab(flat, 2, n, rng) * [1.6, 1]) for _ in range(200)]
    repeats = np.array([estimates(reading) for reading in readings if reading.kind == ("peak", "bar")[flat]])
    assert len(repeats) >= 194
    assert_allclose(repeats[:, 1].mean(0), repeats[:, 0].std(0), rtol=0.2)


def test_two_unequal_clusters_are_no_edge(rng):
    rows = rng.normal(size=(3000, 8))
    rows[:900, :3] += 5
    explorer = gw.Explorer(rows)
    assert "in parts" in explorer.read(explorer.window_at(rows.mean(0), 1500)).sentence
