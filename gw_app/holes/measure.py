"""A hole's size and shape, and the rows seen in it against those expected."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from scipy.special import chdtri, expit, xlogy

from gw_app.common.arrays import Floats, Ints
from gw_app.common.wording import counted, direction_name, figure
from gw_app.estimator.boundary import Line
from gw_app.estimator.window import Window
from gw_app.features.describe import whereabouts
from gw_app.features.feature import Feature, Profile, Trial
from gw_app.holes.search import Lead
from gw_app.holes.verdict import Local, window_weights
from gw_app.holes.whitened import Whitened

Kind = Literal["hole", "gap"]

RIM = 1.3  # the rim runs from the hole's radius to this many times it
PROFILE_REACH, PROFILE_BINS = 1.75, 14  # in radii
DRAWS, DRAW_SPREAD = 12_000, 1.3  # stand-ins for the rows that a normal cloud would have here
ROW_PRICE = 4  # a row inside the hole outweighs this many missing ones
NEARLY_EMPTY = 0.2  # of the rows expected
SOFTNESS = 0.08  # of the ellipsoid's wall while it is fitted, in squared radii
GAP_WIDTH, ALONG_GAP = 0.35, 2.0  # of a gap's window: of the way between its two groups, and in their spread along it
LONG_AXIS = 0.02  # 1 / length², whitened; along longer axes a center means little, and is drawn toward the data's


@dataclass(frozen=True)
class Hollow:
    window: Window  # shaped like the hole, narrowest axis first
    profile: Profile
    seen: int
    expected: float

    @property
    def clarity(self) -> float:
        return self.expected - ROW_PRICE * self.seen


def measure(whitened: Whitened, lead: Lead, kind: Kind, m: int, among: Ints | slice = slice(None)) -> Hollow:
    """The lead's ball, or if it is emptier, an ellipsoid grown from that ball until it meets the rows."""
    points = whitened.points[among]
    z = lead.place(points)
    local = Local.of(z, window_weights(z))
    y, k, to_y = local.sphered(z), len(lead.center), lead.shape @ local.sphere
    draws = DRAW_SPREAD * np.random.default_rng(0).standard_normal((DRAWS, k))
    unusual = Local.of(y, np.ones(len(y))).sphered(draws)
    log_weights = (np.square(draws).sum(1) / DRAW_SPREAD**2 - np.square(unusual).sum(1)) / 2
    weights = np.exp(log_weights - log_weights.max())
    middle = window_weights(z) @ points / window_weights(z).sum()

    def ball(rows: Floats) -> Floats:
        """Along directions that do not enclose it, only the stretch in the window counts."""
        within = np.square(rows[:, m:]).sum(1) <= (chdtri(k - m, 0.2) if m < k else 0)
        return np.where(within, np.linalg.norm(rows[:, :m], axis=1), np.inf)

    profile, seen, expected, level = _radial(ball(y), ball(draws), weights, np.sqrt(m) * np.linspace(0.2, 1.3, 56))
    found = Hollow(whitened.window(middle, to_y.T), profile, seen, expected)
    if kind == "gap":
        return found
    near = y[np.square(y).sum(1) < 25 + 4 * k]
    start = np.vstack([np.diag(np.where(np.arange(k) < m, 1, 0.4)) / profile.radius, np.zeros(k)])
    fitted = _grown(np.vstack([near, draws]), np.concatenate([np.full(len(near), -ROW_PRICE), level * weights]), start)
    radii = [np.sqrt(m) * np.linalg.norm(rows @ fitted[:-1] + fitted[-1], axis=1) for rows in (y, draws)]
    profile, seen, expected, _ = _radial(radii[0], radii[1], weights, np.sqrt(m) * np.linspace(0.9, 1.05, 4))
    _, strengths, axes = np.linalg.svd((to_y @ fitted[:-1]).T, full_matrices=False)
    center = middle - np.linalg.lstsq((to_y @ fitted[:-1]).T, fitted[-1])[0]
    center -= (LONG_AXIS / (strengths**2 + LONG_AXIS) * (axes @ center)) @ axes
    grown = Hollow(
        whitened.window(center, np.sqrt(m) * np.maximum(strengths, 0.05)[:, None] * axes), profile, seen, expected
    )
    return grown if grown.clarity > max(found.clarity, 0) and np.linalg.norm(fitted[-1]) < 1 else found


def measure_gap(whitened: Whitened, line: Line, points: Floats) -> Hollow:
    """The slab around the low point of a row of windows, among the rows of the two groups that it runs between."""
    bottom, turned = line.profile(points).bottom, points @ line.axes - line.shift
    room = np.linspace(0, 2, DRAWS)
    trials = np.clip(min(bottom, 1 - bottom), 0.1, 0.5) * np.linspace(0.25, 0.55, 13)
    profile, seen, expected, _ = _radial(
        np.abs(turned[:, 0] - bottom) / GAP_WIDTH, room, np.ones(DRAWS), trials / GAP_WIDTH
    )
    widest = np.linalg.svd(np.linalg.inv(line.axes)[1:] @ np.linalg.inv(whitened.whiten))[0]
    root = np.vstack([line.axes[:, 0] / GAP_WIDTH, (line.axes[:, 1:] @ widest).T / ALONG_GAP])
    center = np.linalg.solve(line.axes.T, line.shift + bottom * (np.arange(len(root)) == 0))
    return Hollow(whitened.window(center, root), profile, seen, expected)


def _grown(points: Floats, gains: Floats, start: Floats) -> Floats:
    """The affine map whose unit ball collects the most gain."""
    padded, unit = np.column_stack([points, np.ones(len(points))]), np.abs(gains[gains > 0]).sum() / 20 + 1e-100

    def loss(flat: Floats) -> tuple[float, Floats]:
        mapped = padded @ flat.reshape(start.shape)
        inside = expit((1 - np.einsum("ij,ij->i", mapped, mapped)) / SOFTNESS)
        return -gains @ inside / unit, (
            padded.T @ (mapped * (gains * inside * (1 - inside))[:, None])
        ).ravel() * 2 / SOFTNESS / unit

    reach = 0.9 * np.abs(start).max()  # it stays the same hole
    bounds = np.column_stack([start.ravel() - reach, start.ravel() + reach])
    bounds[-start.shape[1] :] = [-0.7, 0.7]
    return scipy.optimize.minimize(
        loss, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 40}
    ).x.reshape(start.shape)


def _radial(radii: Floats, draws: Floats, weights: Floats, trials: Floats) -> tuple[Profile, int, float, float]:
    """At the trial radius where inside and rim differ most: rows seen, rows expected, and rows per unit of weight."""
    radii, order = np.sort(radii), np.argsort(draws)
    totals = np.concatenate([[0], np.cumsum(weights[order])]) + 1e-12 * np.arange(1, len(order) + 2)

    def room(radius: Floats) -> Floats:
        return totals[np.searchsorted(draws[order], radius)]

    inside = np.searchsorted(radii, trials)
    rim = np.searchsorted(radii, RIM * trials) - inside
    levels = rim / np.maximum(room(RIM * trials) - room(trials), 1e-9)
    expected = np.minimum(levels * room(trials), np.minimum(20 * rim, len(radii)))
    both, share = np.maximum(inside + rim, 1), np.clip(room(trials) / room(RIM * trials), 1e-9, 1 - 1e-9)
    contrast = (xlogy(inside, inside / (both * share)) + xlogy(rim, rim / (both * (1 - share)))) * (inside < expected)
    nearly_empty = (inside < NEARLY_EMPTY * expected) & (expected > 20)
    best = int((contrast * nearly_empty if nearly_empty.any() else contrast).argmax())
    edges = np.linspace(0, PROFILE_REACH, PROFILE_BINS + 1)
    shells = edges * trials[best]
    profile = Profile(
        float(trials[best]), edges, np.diff(np.searchsorted(radii, shells)), levels[best] * np.diff(room(shells))
    )
    return profile, int(inside[best]), float(expected[best]), float(levels[best])


def hole_feature(whitened: Whitened, hollow: Hollow, kind: Kind, m: int, confirmed: bool, trial: Trial) -> Feature:
    rows, window = whitened.rows, hollow.window
    axes = rows.directions_of(window.root) * hollow.profile.radius
    widths = 2 * np.linalg.svd(axes[:, :m] / rows.scale[:, None], compute_uv=False)
    across = figure(widths[0]) if m == 1 else f"{figure(widths[-1])} to {figure(widths[0])}"
    if kind == "gap":
        way = axes[:, 0] / rows.scale
        what = f"A gap, with rows on both sides along {direction_name(way * np.sign(max(way, key=abs)), rows.names)}"
    elif m < whitened.space.p:
        what = f"A tunnel, enclosed in {m} of {whitened.space.p} directions"
    else:
        what = "A hole, enclosed on all sides"
    of_sample = "" if len(whitened.positions) == rows.n else f", of the {len(whitened.positions):,} examined"
    # Inside a thin shell, the rim suggests more rows than there are.
    suggests = "very many" if hollow.expected > len(whitened.positions) / 2 else f"{hollow.expected:,.0f}"
    holds = f"holds {counted(hollow.seen, 'row')} where its rim suggests {suggests}{of_sample}"
    return Feature(
        kind=kind,
        location=window.center,
        window=window,
        confirmed=confirmed,
        summary=f"{what}, {whereabouts(rows, window.center)}. It is {across} sd across, and {holds}.",
        dimension=m,
        shape=axes[:, :m] @ axes[:, :m].T,
        extent=widths,
        rows_seen=hollow.seen,
        rows_expected=hollow.expected,
        profile=hollow.profile,
        trial=trial,
    )
