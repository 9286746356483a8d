"""Finds the mixture whose components best pay for themselves."""

import numpy as np
import scipy
from numpy.random import Generator

from gw_app.common.arrays import Flags, Floats
from gw_app.common.progress import Progress
from gw_app.mixture.crowds import Crowds
from gw_app.mixture.model import TAME, Components, Mixture, Patch, Prior

MOST_STARTING_COMPONENTS, MOST_COMPONENTS = 10, 40
PATIENCE = 3  # starts with more components are given up after this many bring nothing
START_ROWS = 3000


def find_mixture(
    points: Floats, prior: Prior, rng: Generator, progress: Progress, rounds: int, most_rows: int
) -> Mixture:
    """`points` must be in random order. The main search sees a sample, and the hunt for small crowds sees all."""
    sample = points[:most_rows]
    search = _Search(sample, prior, rng)
    crowds = Crowds(sample, prior)
    mixture = search.best_start(progress)
    tiled_score = search.score
    on_flat = search.polished(crowds.added_to(Mixture(mixture.components[:0], search.log_flat), most=4))
    mixture = on_flat if search.score > tiled_score else mixture  # k-means would rather tile a background than leave it
    search.score = max(search.score, tiled_score)
    for number in range(rounds):
        progress(0.3 + 0.5 * number / rounds, "Refining the groups")
        before = search.score
        mixture = search.polished(search.split(crowds.added_to(mixture)))
        mixture = search.polished(search.pruned(mixture, progress))
        if search.score < before + 5:
            break
    if len(points) > len(sample):
        progress(0.8, "Looking for small groups among all rows")
        mixture = Crowds(points, prior).added_to(mixture)
    return mixture


class _Search:
    def __init__(self, points: Floats, prior: Prior, rng: Generator) -> None:
        self.points, self.prior, self.rng = points, prior, rng
        self.n = len(points)
        self.log_flat = float(-np.log(np.ptp(points, axis=0) * (1 + 2 / self.n) + 2 * np.sqrt(prior.floor)).sum())
        self.whole = Patch(points, self.log_flat, self.n, prior)
        self.score = -np.inf

    def polished(self, mixture: Mixture) -> Mixture:
        components, self.score = self.whole.fit(mixture.components, 60, 0.1 + 5e-5 * self.n)
        return Mixture(components, self.log_flat)

    def best_start(self, progress: Progress) -> Mixture:
        """Small tables are cheap and their best fit is hard to find, so they get more tries."""
        points = self.points[:START_ROWS]
        patch = Patch(points, self.log_flat, len(points), self.prior)
        tries = int(np.clip(4000 // len(points), 1, 6))
        fits, best = [], 0
        for count in range(1, min(MOST_STARTING_COMPONENTS, 1 + self.n // 10) + 1):
            progress(0.3 * count / MOST_STARTING_COMPONENTS, "Sorting the rows into groups")
            starts = [self._k_means(points, count).reweighted(0.98) for _ in range(tries if count > 1 else 1)]
            fits.append(max((patch.fit(start, 25) for start in starts), key=lambda fit: fit[1]))
            best = max(range(count), key=lambda k: fits[k][1])
            if count - 1 - best >= PATIENCE:
                break
        return self.polished(Mixture(fits[best][0], self.log_flat))

    def _k_means(self, points: Floats, count: int) -> Components:
        tame = np.clip(points, -TAME, TAME)
        centers, squared = [], np.full(len(tame), 1e9)
        for _ in range(count):
            centers.append(tame[self.rng.choice(len(tame), p=(squared + 1e-12) / (squared + 1e-12).sum())])
            squared = np.minimum(squared, np.square(tame - centers[-1]).sum(1))
        means = np.array(centers)
        for _ in range(8):
            members = np.eye(len(means))[scipy.cluster.vq.vq(tame, means, check_finite=False)[0]].T
            members = members[members.any(1)]
            means = members @ tame / members.sum(1, keepdims=True)
        return Components.around([tame[group > 0] for group in members], len(points), self.prior)

    def _patch(self, mixture: Mixture, parts: Floats, shares: Floats, which: list[int]) -> tuple[Patch, Floats]:
        """The rows of these components, under the density of all the others."""
        own = shares[which].sum(0)
        near = own > 0.01
        rest = mixture.components.without(which).mass + mixture.background
        log_rest = np.logaddexp.reduce(np.delete(parts[:, near], which, axis=0)) - np.log(rest)
        return Patch(self.points[near], log_rest, self.n, self.prior), self.points[own > 0.5]

    def split(self, mixture: Mixture) -> Mixture:
        """Cut each component in two where that pays."""
        components, parts, shares = mixture.components, mixture.log_parts(self.points), mixture.shares(self.points)
        kept = components[:0]
        for k in range(len(components)):
            best = components[[k]]
            if (shares[k] > 0.5).sum() >= 20 and len(kept) + len(components) - k < MOST_COMPONENTS:
                patch, own = self._patch(mixture, parts, shares, [k])
                score = patch.fit(best, 2)[1]
                for side in _cuts(own, components.shapes[k]):
                    halves = Components.around([own[side], own[~side]], len(own) / components.weights[k], self.prior)
                    halves, halves_score = patch.fit(halves, 15)
                    if halves_score > score:
                        best, score = halves, halves_score
            kept += best
        return Mixture(kept.reweighted(min(1, 0.999 / max(kept.mass, 1e-9))), self.log_flat)

    def pruned(self, mixture: Mixture, progress: Progress) -> Mixture:
        """Let a neighbor, or the background, take over each component that does not pay."""
        while len(mixture.components):
            progress(0.6, "Refining the groups")
            components, parts, shares = mixture.components, mixture.log_parts(self.points), mixture.shares(self.points)
            overlap = shares @ shares.T - np.diag(np.full(len(shares), np.inf))
            changed: list[int] = []
            replacements = components[:0]
            for k in np.argsort(components.weights).tolist():
                neighbor = int(overlap[k].argmax())
                pair = [k] if neighbor == len(components) else [k, neighbor]
                if set(pair) & set(changed) or not (shares[pair].sum(0) > 0.01).any():
                    continue
                patch, _ = self._patch(mixture, parts, shares, pair)
                fewer, score = patch.fit(components[pair].merged() if len(pair) == 2 else components[:0], 6)
                if score > patch.fit(components[pair], 0)[1]:
                    changed, replacements = changed + pair, replacements + fewer
            if not changed:
                break
            mixture = Mixture(self.whole.fit(components.without(changed) + replacements, 4)[0], self.log_flat)
        return mixture


def _cuts(points: Floats, shape: Floats) -> list[Flags]:
    """Ways to halve a component's rows: across its longest axis, and across the one most like two groups."""
    offsets = points - points.mean(0)
    sphered = np.linalg.solve(np.linalg.cholesky(shape), offsets.T).T
    flattest = np.linalg.eigh((sphered.T * np.minimum(np.square(sphered).sum(1), 10 * len(shape))) @ sphered)[1][:, 0]
    sides = [offsets @ np.linalg.eigh(shape)[1][:, -1] > 0, sphered @ flattest > 0]
    return [side for side in sides[: len(shape)] if 2 < side.sum() < len(side) - 2]
