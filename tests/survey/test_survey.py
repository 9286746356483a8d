import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_t
from sklearn.datasets import load_wine

import gw_app as gw
from gw_app.cli import main
from gw_app.files.samples import SAMPLES
from gw_app.mixture.model import Components, Patch, Prior
from tests.support.shapes import arc, blobs, slab, turned


def confirmed(explorer):
    return [feature for feature in explorer.survey() if feature.confirmed]


def kinds(rows):
    return sorted(feature.kind for feature in confirmed(gw.Explorer(rows)))


def test_an_em_step_matches_the_textbook(rng):
    x = blobs([[0, 0, 0], [3, 1, 0]], [400, 300], rng)[0]
    components = Components(
        np.array([0.5, 0.4]),
        np.array([[0.2, 0, 0], [2, 1, 1.0]]),
        np.array([np.eye(3), np.eye(3) + 0.3]),
        np.array([5, 40.0]),
    )
    parts = np.array([w * multivariate_t(m, s, nu).pdf(x) for w, m, s, nu in zip(*components.parts, strict=True)])
    assert_allclose(components.log_densities(x), np.log(parts), atol=1e-9)
    fitted = Patch(x, np.log(1e-3), len(x), Prior(np.zeros(3), np.eye(3))).fit(components, 1)[0]
    for k, shares in enumerate(parts / (parts.sum(0) + 0.1e-3)):
        d = x - components.centers[k]
        weights = (
            shares
            * (components.tails[k] + 3)
            / (components.tails[k] + (d @ np.linalg.inv(components.shapes[k]) * d).sum(1))
        )
        assert fitted.weights[k] == pytest.approx(shares.mean())
        assert_allclose(fitted.centers[k], np.average(x, 0, weights), atol=1e-9)
        assert_allclose(fitted.shapes[k], np.cov(x.T, aweights=weights, ddof=0), atol=1e-9)


def test_two_clusters_and_their_saddle(rng):
    rows, groups = blobs([[0, 0, 0], [5, 0, 0]], [2100, 900], rng)
    explorer = gw.Explorer(pd.DataFrame(rows).assign(group=groups), label="group")
    large, small, saddle = explorer.survey()
    assert_allclose([large.mass, small.mass], [0.7, 0.3], atol=0.02)
    assert set(saddle.joins) == {large, small}
    assert_allclose(saddle.location, [2.7, 0, 0], atol=0.25)
    assert 4 < saddle.depth < 13
    assert explorer.makeup(small).loc["1", "of feature"] > 0.97
    with pytest.raises(gw.InputError, match="no rows of its own"):
        explorer.members(saddle)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (lambda rng: rng.normal(size=(300, 50)), ["peak"]),
        (lambda rng: rng.normal(size=(2000, 3)).round(), ["peak"]),
        (lambda rng: rng.lognormal(0, 0.6, (3000, 4)), ["peak"]),
        (lambda rng: turned(rng.random((3000, 4)), rng), []),
        (lambda rng: turned(arc(0.7, 4, 3000, rng), rng), ["bar"]),
        (lambda rng: turned(slab(2, 4, 8000, rng), rng), ["sheet"]),
        (lambda rng: np.tile(rng.normal(size=(300, 3)), (8, 1)), ["peak"]),
        (lambda rng: rng.normal(size=(8, 2)), []),
    ],
)
def test_only_what_is_there_is_confirmed(rows, expected, rng):
    assert kinds(rows(rng)) == expected


@pytest.mark.parametrize(("turn", "p", "n"), [(1, 2, 900), (0.6, 3, 300)])
def test_chance_gaps_in_a_line_with_no_noise_are_not_confirmed(turn, p, n, rng):
    (bar,) = gw.Explorer(turned(arc(turn, p, n, rng, noise=0), rng)).populations(confirmed=True).features()
    assert bar.kind == "bar"


@pytest.mark.parametrize("p", [2, 6])
def test_a_bend_is_no_dip(p, rng):
    assert len(gw.Explorer(turned(arc(0.8, p, 6000, rng), rng)).populations(detail=2, confirmed=True)) == 1


def test_a_ring_of_few_pieces_among_clusters_is_not_confirmed_as_arcs(rng):
    rows = np.vstack([4 * arc(1, 8, 2000, rng), blobs(12 * np.eye(8)[2:6], [2000] * 4, rng)[0]])
    assert gw.Explorer(rows).populations(confirmed=True).labels()[:2000].nunique() == 1


def test_an_even_ring_of_many_rows_has_no_parts(rng):
    for _ in range(3):
        assert [feature.kind for feature in gw.Explorer(turned(arc(1, 3, 30_000, rng), rng)).survey()] == ["bar"]


def test_populations_that_lie_on_a_sheet_are_listed(rng):
    sheet = slab(2, 3, 12_000, rng, thickness=0.2)
    knots = blobs([[-2.5, 0, 0.3], [2.5, 0, 0.3]], [2000, 2000], rng, [0.8, 0.8, 0.2])[0]
    found = [
        feature.location[:2] for feature in gw.Explorer(np.vstack([sheet, knots])).survey() if feature.kind == "peak"
    ]
    assert all(np.linalg.norm(np.subtract(found, [x, 0]), axis=1).min() < 0.5 for x in (-2.5, 2.5))


def test_a_pile_up_is_named_and_is_no_population_by_itself(rng):
    clipped = gw.Explorer(np.minimum(rng.normal(size=(4000, 3)), [1, 9, 9]))
    assert [feature.kind for feature in clipped.survey()] == ["peak"]
    assert "pile up" in clipped.describe()
    rows = rng.normal(6, 1, (4000, 3))
    rows[:700, 0] = 0
    (pile,) = (feature for feature in gw.Explorer(rows).survey() if feature.pile_up)
    assert pile.confirmed  # by the gap beside it
    assert pile.summary.startswith("A pile-up at the limit")


def test_two_hundred_rows_among_a_million(rng):
    rows = rng.normal(size=(1_000_000, 6))
    rows[:200] = 0.4 + 0.05 * rows[:200]
    explorer = gw.Explorer(rows)
    members = explorer.members(min(confirmed(explorer), key=lambda feature: feature.mass or 1)) > 0.5
    assert members[:200].sum() > 190
    assert members.sum() < 215


def test_the_same_call_gives_the_same_answer_in_any_units(rng):
    rows, scale = blobs([[0, 0], [4, 4], [9, 0]], [300, 200, 100], rng)[0], np.array([1e-6, 1e4])
    plain, scaled = gw.Explorer(rows).survey(), gw.Explorer(rows * scale + 7 * scale).survey()
    assert_allclose([f.location for f in plain], [f.location / scale - 7 for f in scaled], atol=1e-4)


def test_wines_are_told_apart():
    rows, cultivar = load_wine(return_X_y=True)
    counts = pd.crosstab(gw.Explorer(rows).populations().labels(), cultivar).to_numpy()
    assert counts.max(1).sum() > 0.85 * len(rows)
    assert sorted(counts[:3].argmax(1)) == [0, 1, 2]


def test_hipparcos_has_a_main_sequence_and_a_red_clump():
    found = confirmed(gw.Explorer(SAMPLES["hipparcos"].load(), ["B_V", "abs_Hpmag"]))
    (bar,) = (feature for feature in found if feature.kind == "bar")
    assert bar.mass > 0.8
    assert np.abs(bar.path - [0.65, 4.9]).sum(1).min() < 0.5  # the Sun
    assert np.ptp(bar.path[:, 1]) > 8
    assert any(f.kind == "peak" and np.allclose(f.location, [1.03, 0.95], atol=0.25) for f in found)


def test_pollens_word_turns_up_unaided(pollen, word_rows):
    cloud, word = confirmed(pollen)
    assert set(np.flatnonzero(pollen.members(word) > 0.5)) == word_rows
    assert word.parent is cloud


def test_the_patient_has_cells_that_the_control_lacks():
    def triple_positive(sample):
        explorer = gw.Explorer(SAMPLES[sample].load())
        high = [explorer.columns.index(name) for name in ("CD3", "CD4", "CD8b")]
        return sum(f.mass for f in confirmed(explorer) if f.mass and (f.location[high] > 280).all())

    assert triple_positive("gvhd-patient") > 0.05
    assert triple_positive("gvhd-control") == 0


def test_checking_a_clustering(rng):
    rows, groups = blobs([[0, 0], [20, 0], [28, 0], [0, 20], [60, 60]], [600, 300, 300, 800, 5], rng)
    names = np.array(["one", "two", "two", "left", "tiny"], object)[groups]
    names[(groups == 3) & (rows[:, 0] > 0)] = "right"
    table = pd.DataFrame(np.vstack([rows, 6 * arc(0.6, 2, 1500, rng) + 30])).assign(g=[*names, *["arc"] * 1500])
    verdicts = gw.Explorer(table).check_clustering("g")
    expected = {"one": "one peak", "two": "several peaks", "arc": "bar", "tiny": "too few rows"}
    assert verdicts["verdict"].to_dict() == expected | dict.fromkeys(["left", "right"], "part of its neighbor")
    assert verdicts.loc["left", "neighbor"] == "right"


def test_a_survey_can_be_stopped(rng):
    def stop(share, _):
        if share > 0.2:
            raise KeyboardInterrupt

    explorer = gw.Explorer(rng.normal(size=(500, 2)))
    with pytest.raises(KeyboardInterrupt):
        explorer.survey(stop)
    assert len(confirmed(explorer)) == 1


def test_the_command_line(tmp_path, capsys):
    SAMPLES["pollen"].load().to_csv(tmp_path / "p.csv", index=False)
    assert main(["survey", str(tmp_path / "p.csv"), "--json"]) == 0
    assert [record["parent"] for record in json.loads(capsys.readouterr().out)] == [None, 0]
    assert main(["survey", str(tmp_path / "p.csv"), "--columns", "ridge,NUB"]) == 0
    assert "peak 1" in capsys.readouterr().out
    assert main(["survey", str(tmp_path / "p.csv"), "--columns", "nope"]) == 1
    assert "no column 'nope'" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(3, 40, 4))
def test_a_small_normal_cloud_is_no_bar_or_sheet(seed):
    rows = np.random.default_rng(seed).normal(size=(200 + 5 * seed, 5))
    assert not {feature.kind for feature in gw.Explorer(rows).survey()} & {"bar", "sheet"}
