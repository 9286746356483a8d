import numpy as np
import pytest
from numpy.testing import assert_allclose

import gw_app as gw
from tests.support.shapes import arc, blobs, slab, turned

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
    readings = [explorer.read(explorer.window_at(row, np.exp(rng.uniform(3.5, 7.5)))) for row in rows[:80]]
    # Exponential rows do have a top, in their corner.
    named = [r for r in readings if r.kind in FEATURES and not (law == "exponential" and "lopsided peak" in r.sentence)]
    assert len(named) <= 0.05 * len(readings)


@pytest.mark.parametrize("p", [3, 30])
@pytest.mark.parametrize("law", [np.exp, lambda x: np.arcsinh(np.maximum(0, 1 + 1.6 * x))])
def test_a_skewed_or_floored_cloud_is_a_peak(law, p, rng):
    rows = law(rng.normal(size=(3000, p)))
    assert gw.Explorer(rows).read(gw.Window(np.median(rows, 0), 2 * rows.std(0))).kind == "peak"


def test_a_limit_is_named_by_its_column(rng):
    rows = np.column_stack([rng.normal(size=4000), rng.exponential(size=4000), rng.normal(size=4000)])
    assert "against a limit of column 1" in gw.Explorer(rows).read(gw.Window([0, 1, 0], [2, 4, 1.5])).sentence


def test_noisy_directions_qualify_a_peak_and_do_not_veto_it(rng):
    rows = rng.normal(size=(400, 20)) * np.linspace(0.4, 1.3, 20)
    reading = gw.Explorer(rows).read(gw.Window(np.zeros(20), 1.1))
    assert reading.kind == "peak"
    assert "of 20 directions" in reading.sentence


def test_a_tight_group_is_a_peak_with_fewer_rows_than_columns(rng):
    rows = blobs([np.zeros(40), np.full(40, 9)], [30, 300], rng)[0]
    reading = gw.Explorer(rows).read(gw.Window(np.zeros(40), 4))
    assert (reading.kind, reading.bell) == ("peak", None)
    assert "too few rows to tell its shape" in reading.sentence


@pytest.mark.parametrize("width", [0.7, 3])
def test_a_ring_is_neither_flat_nor_a_peak(width, rng):
    assert "ring" in gw.Explorer(arc(1, 2, 3000, rng)).read(gw.Window([0, 0], width)).sentence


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
