"""Each stage by itself, against a plain transcription where there is one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError
from scipy.spatial.distance import cdist

from gw_app.estimator.boundary import PSEUDO_WEIGHT, STEPS, Line, Profile, combined, dip_test
from gw_app.estimator.sampling import untied
from gw_app.survey.graph import communities, jaccard_graph, nearest_neighbors
from gw_app.survey.join import Tree, join
from gw_app.survey.names import distinct_names
from gw_app.survey.propose import Neighborhoods, column_weights
from gw_app.survey.settings import Settings
from tests.support.shapes import blobs


@pytest.mark.parametrize("p", [1, 4, 30])
def test_neighbors_are_the_nearest(p, rng):
    points = rng.normal(size=(1300, p)) + 50
    which, distances = nearest_neighbors(points, 7)
    everything = cdist(points, points)
    assert_allclose(distances, np.sort(everything)[:, 1:8], atol=1e-3)
    assert_allclose(np.take_along_axis(everything, which, 1), distances, atol=1e-3)


def test_edges_weigh_the_neighbors_in_common(rng):
    neighbors = nearest_neighbors(rng.normal(size=(60, 2)), 5)[0]
    sets, plain = [{i, *own} for i, own in enumerate(neighbors.tolist())], np.zeros((60, 60))
    for i, own in enumerate(neighbors):
        plain[i, own] = [len(sets[i] & sets[j]) / len(sets[i] | sets[j]) for j in own]
    assert_allclose(jaccard_graph(neighbors).toarray(), plain + plain.T)


def test_no_single_move_raises_the_modularity_by_much(rng):
    graph = jaccard_graph(nearest_neighbors(rng.normal(size=(150, 2)), 6)[0])
    groups, edges = communities(graph, 1.5, rng), graph.toarray()
    excess = (edges - 1.5 * np.outer(edges.sum(1), edges.sum(1)) / edges.sum()) / edges.sum()
    np.fill_diagonal(excess, 0)
    ties = excess @ np.eye(groups.max() + 1)[groups]
    assert (ties.max(1) - ties[np.arange(150), groups]).max() < 1e-3
    assert excess[groups[:, None] == groups].sum() > 0.6


def test_noise_columns_are_muted(rng):
    weights = column_weights(blobs([[0] * 12, [8] + [0] * 11, [0, 8] + [0] * 10], [300] * 3, rng)[0] / 3, 1.5, rng)
    assert weights[:2].min() > weights[2:].max()


def test_pieces_hold_one_group_each_and_join_into_the_groups(rng):
    points, groups = blobs([[0, 0, 0], [8, 0, 0], [0, 30, 0]], [500, 300, 200], rng)
    pieces = Neighborhoods(points / 10, 1.5, rng).pieces(rng)
    assert 3 < len(pieces) == len(set(zip(pieces.owners, groups, strict=True)))
    tree = join(pieces, Settings().scoring)
    assert len(set(zip(tree.groups()[pieces.owners], groups, strict=True))) == tree.count == 3


@pytest.mark.parametrize("p", [1, 2, 3])
def test_a_small_cloud_is_seldom_cut_at_its_chance_gaps(p, rng):
    graphs = [Neighborhoods(rng.normal(size=(200, p)), 1.5, rng) for _ in range(20)]
    assert sum(join(graph.pieces(rng), Settings().scoring).count > 1 for graph in graphs) <= 4


def test_detail_runs_from_two_groups_to_the_leaves():
    tree = Tree([(k, k + 1) for k in range(31)], 4)
    assert [tree.groups(detail).max() + 1 for detail in range(-3, 4)] == [2, 3, 3, 4, 8, 16, 32]


def test_a_profile_sums_gaussian_weights(rng):
    places, penalties = rng.random(99), rng.random(99)
    weights = np.exp(-penalties - ((places - STEPS[:, None]) / 0.2) ** 2 / 2)
    assert_allclose(Profile.of(places, 0.2, penalties).heights, weights.sum(1) + PSEUDO_WEIGHT)


@pytest.mark.parametrize("p", [1, 3, 25])
def test_a_cut_through_one_cloud_has_no_dip_and_two_clouds_have(p, rng):
    def z(apart):
        seen, unseen = (
            rng.normal(size=(600, p)) + apart * np.eye(p)[0] * rng.choice([-0.5, 0.5], (600, 1)) for _ in "ab"
        )
        return dip_test(seen[seen[:, 0] < 0], seen[seen[:, 0] > 0], seen, unseen)[0]

    assert max(z(0) for _ in range(20)) < 2.5 < min(z(5) for _ in range(5))


def test_an_even_arc_has_a_level_profile(rng):
    angles = rng.uniform(-1.3, 1.3, 40_000)
    rows = np.column_stack([np.sin(angles), np.cos(angles)]) + rng.normal(0, 0.02, (40_000, 2))
    straight, bent = (
        Line.between(rows[angles < 0], rows[angles > 0], bent=bent).profile(rows) for bent in (False, True)
    )
    assert bent.depth < 1.1 < 1.25 < straight.depth


def test_a_sags_error_matches_its_scatter(rng):
    sags, errors = np.transpose([Profile.of(rng.uniform(-1, 2, 900), 0.2).sag(6) for _ in range(400)])
    assert sags.std() == pytest.approx(errors.mean(), rel=0.12)


def test_scores_of_halves_add_up():
    assert_array_equal([combined([3, 3]), combined([np.nan, 2]), combined([np.nan])], [6 / np.sqrt(2), 2, np.nan])


def test_ties_are_spread_between_the_midpoints(rng):
    values = np.array([0.0] * 50 + [1] * 50 + [5])[:, None]
    spread = untied(values, rng)[:, 0]
    assert (len(set(spread)), spread[-1]) == (101, 5)
    assert -0.5 < spread[:50].min() < spread[:50].max() < 0.5 < spread[50:100].min() < spread[50:100].max() < 3


def test_names_tell_lineages_apart_and_never_repeat():
    medians = np.array([[5, 5, 0, 0], [5, 0, 5, 0], [0, 0, 0, 5], [0, 0, 0, 5.0]])
    quartiles = medians[:, None] + np.array([-0.5, 0, 0.5])[:, None]
    names = distinct_names(quartiles, np.ones(4), ["CD3", "CD4", "CD8", "CD19"])
    assert [name.split()[0] for name in names] == ["CD4+", "CD8+", "CD19+", "CD19+"]
    assert len(set(names)) == 4


def test_settings_are_checked():
    with pytest.raises(ValidationError):
        Settings(resolution=0)
