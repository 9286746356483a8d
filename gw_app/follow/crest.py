"""Follows the crest of a bar or sheet, one window at a time."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.progress import Progress
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.naming import edge_distance
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import weighted_sums
from gw_app.estimator.uncertainty import Influence
from gw_app.estimator.window import Window

# Lengths are in window widths.
BAR_STEP, SHEET_STEP = 0.7, 1.4
MOST_NODES = 600
FEWEST_ROWS = 10
NODE_SAMPLE = 2048
SHARPEST_TURN = 0.5  # cosine
WIDEST_CROSS = 0.75  # θ; beyond this the crest has melted into its surroundings
INTERIOR_DRIFT = 0.15
END_DRIFT, END_THETA = 0.45, 0.6  # at an end the rows lie behind the center, and are cut short


@dataclass(frozen=True)
class Node:
    point: Floats  # on the crest
    tangents: Floats  # (k, p) each one window width long
    drift: Floats  # (k,) where the rows in view lie along them
    theta: Floats  # of every axis, widest first
    cross_section: Floats  # (p, p) covariance
    density: float  # share of all rows per window width to the k
    n_eff: float


@dataclass(frozen=True)
class Crest:
    window: Window
    nodes: list[Node]  # in order, for a bar
    closed: bool = False
    complete: bool = True  # false if it ran on past the most nodes that we follow

    @property
    def dimension(self) -> int:
        return len(self.nodes[0].tangents)

    @property
    def path(self) -> Floats:
        return np.array([node.point for node in self.nodes])

    @property
    def densities(self) -> Floats:
        return np.array([node.density for node in self.nodes])

    @property
    def interior(self) -> Floats:
        """The nodes that lie well away from ends, rims and thin tails."""
        drifts = np.array([np.linalg.norm(node.drift) for node in self.nodes])
        dense = self.densities > self.densities.max() / 10
        return self.path[dense & (drifts <= max(INTERIOR_DRIFT, np.quantile(drifts[dense], 0.25)))]

    def nearest_nodes(self, points: Floats) -> Ints:
        offsets = (points[:, None] - self.path) @ self.window.root.T
        return np.square(offsets).sum(-1).argmin(1)

    @property
    def cell(self) -> float:
        """The length or area that one node stands for, in window widths."""
        return BAR_STEP if self.dimension == 1 else (0.9 * SHEET_STEP) ** self.dimension

    @property
    def level_side(self) -> float:
        """The side of a level bar or sheet that spreads its rows as thinly, in window widths. A tail adds little."""
        return float(
            (self.cell * self.densities.sum() ** 2 / (self.densities @ self.densities)) ** (1 / self.dimension)
        )

    def spreads(self) -> Floats:
        """The rows' standard deviation along the crest's own directions, in window widths."""
        places = (self.path - self.window.center) @ self.window.root.T
        if self.dimension == 1:
            places = np.cumsum(np.linalg.norm(np.diff(places, axis=0, prepend=places[:1]), axis=1))[:, None]
        spread = np.atleast_2d(np.cov(places.T, aweights=self.densities + 1e-300, ddof=0))
        return np.sqrt(np.abs(np.linalg.eigvalsh(spread)))[::-1][: self.dimension]


def running_dimension(theta: Floats) -> int:
    """How many axes run on, judged by the widest gap in θ; 0 if no crest is in view."""
    limited = theta[theta > 0]
    # Judged as if very thin axes were alike, or a ribbon's two thin axes would pass for a gap.
    gaps = -np.diff(np.log(np.maximum(limited, 0.1))) * (limited[:-1] > 0.35) * (limited[1:] < WIDEST_CROSS)
    return int(gaps.argmax()) + 1 if len(gaps) and gaps.max() > np.log(1.7) else 0


def node_at(rows: Rows, window: Window, k: int) -> Node | None:
    """The crest's nearest point, or None if no crest of k dimensions is in view."""
    for _ in range(4):
        node = _regress(rows, window, k)
        if node is None or window.squared_distance(node.point) < 0.4**2:
            return node
        step = node.point - window.center
        window = window.moved(window.center + step / np.maximum(1, np.sqrt(window.squared_distance(node.point))))
    return None


def _regress(rows: Rows, window: Window, k: int) -> Node | None:
    """Fit the cross coordinates as a quadratic in the running ones. A straight fit would cut every bend."""
    sums = weighted_sums(rows, window, NODE_SAMPLE)
    if sums.n_eff < FEWEST_ROWS * k or sums.log_weight_sum < 0:
        return None
    fit = LocalFit.of(rows, sums)
    theta, seen = fit.theta, Influence(fit)
    if theta[k - 1] < 0.15:
        return None
    along, across = (seen.y - fit.center)[:, :k] * np.sqrt(theta[:k]), (seen.y - fit.center)[:, k:]
    first, second = np.triu_indices(k)
    terms = np.column_stack([np.ones(len(along)), along, along[:, first] * along[:, second]])
    terms = terms if sums.n_eff > 8 * terms.shape[1] else terms[:, : k + 1]
    weighted = terms.T * seen.weights
    coefficients = np.linalg.lstsq(weighted @ terms, weighted @ across)[0]
    residuals = across - terms @ coefficients
    spread, pull = (residuals.T * seen.weights) @ residuals, theta[k:]
    if np.linalg.eigvalsh(spread * np.sqrt(np.outer(pull, pull)))[-1] > WIDEST_CROSS:
        return None
    ungauss = np.linalg.inv(np.eye(len(pull)) - spread * pull)
    offset = ungauss @ coefficients[0]
    sideways = fit.directions[:, k:]
    tangents = (fit.directions[:, :k] / np.sqrt(theta[:k])).T + coefficients[1 : k + 1] @ sideways.T
    log_share = (
        sums.log_weight_sum
        - np.log(sums.n_rows)
        + (np.linalg.slogdet(ungauss)[1] + coefficients[0] * pull @ offset) / 2
    )
    return Node(
        point=fit.point(fit.center) + sideways @ offset,
        tangents=tangents / np.linalg.norm(tangents @ window.root.T, axis=1, keepdims=True),
        drift=fit.drift[:k],
        theta=theta,
        cross_section=sideways @ ungauss @ spread @ sideways.T,
        density=float(np.exp(min(log_share, 50)) / (2 * np.pi) ** (k / 2)),
        n_eff=sums.n_eff,
    )


def follow(rows: Rows, window: Window, k: int, progress: Progress) -> Crest | None:
    start = node_at(rows, window, k)
    if start is None:
        return None
    window = window.moved(start.point)
    return _follow_bar(rows, window, start, progress) if k == 1 else _follow_sheet(rows, window, start, progress)


def _follow_bar(rows: Rows, window: Window, start: Node, progress: Progress) -> Crest:
    root, arms = window.root, []
    places: list[Floats] = [root @ start.point]
    for way in (1, -1):
        node, heading, arm = start, way * start.tangents[0], list[Node]()
        while len(places) < MOST_NODES:
            progress(0.25 - way / 4 + len(arm) / (2 * len(arm) + 40), "Following the bar")
            ahead = node_at(rows, window.moved(node.point + BAR_STEP * heading), 1)
            turn = 0.0 if ahead is None else (root @ ahead.tangents[0]) @ (root @ heading)
            if ahead is None or abs(turn) < SHARPEST_TURN:
                break
            heading, drift = np.sign(turn) * ahead.tangents[0], np.sign(turn) * ahead.drift[0]
            if drift < -END_DRIFT and ahead.theta[0] < END_THETA:
                reach = max(edge_distance(-drift), 0.1 - BAR_STEP)
                arm.append(replace(ahead, point=ahead.point + reach * heading, density=node.density))
                break
            away = np.linalg.norm(places - root @ ahead.point, axis=1)
            if (
                way == 1
                and len(arm) > 4
                and away[0] < 1.1 * BAR_STEP
                and (root @ heading) @ (root @ start.tangents[0]) > SHARPEST_TURN
            ):
                return Crest(window, [start, *arm, ahead] if away[0] > BAR_STEP / 2 else [start, *arm], closed=True)
            retraced = away[:-2]
            if (retraced < BAR_STEP / 2).any() and _same_way(root, heading, places, int(retraced.argmin())):
                break
            node = ahead
            arm.append(node)
            places.append(root @ node.point)
        arms.append(arm)
    return Crest(window, [*arms[1][::-1], start, *arms[0]], complete=len(places) < MOST_NODES)


def _same_way(root: Floats, heading: Floats, places: list[Floats], at: int) -> bool:
    """Whether the path is running along an earlier stretch of itself, rather than crossing it."""
    earlier = places[at + 1] - places[at]
    return bool(abs(earlier @ root @ heading) > 0.8 * np.linalg.norm(earlier))


def _follow_sheet(rows: Rows, window: Window, start: Node, progress: Progress) -> Crest:
    root, k = window.root, len(start.tangents)
    nodes, tried, waiting = [start], np.array([root @ start.point]), deque([start])
    while waiting and len(nodes) < MOST_NODES:
        progress(1 - len(waiting) / len(nodes), "Following the sheet")
        node = waiting.popleft()
        for tangent in np.vstack([node.tangents, -node.tangents]):
            guess = node.point + SHEET_STEP * tangent
            if np.linalg.norm(tried - root @ guess, axis=1).min() < 0.75 * SHEET_STEP:
                continue
            ahead = node_at(rows, window.moved(guess), k)
            crowded = ahead is not None and np.linalg.norm(tried - root @ ahead.point, axis=1).min() < SHEET_STEP / 2
            tried = np.vstack([tried, root @ (guess if ahead is None or crowded else ahead.point)])
            if ahead is None or crowded or ((np.abs(ahead.drift) > 0.8) & (ahead.theta[:k] < END_THETA)).any():
                continue
            if np.linalg.svd(ahead.tangents @ window.V @ node.tangents.T, compute_uv=False).min() > SHARPEST_TURN:
                nodes.append(ahead)
                waiting.append(ahead)
    return Crest(window, nodes, complete=not waiting)
