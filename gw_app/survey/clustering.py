"""Checks someone else's groups by the survey's own tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.progress import Progress, part_of, silent
from gw_app.common.wording import counted, figure
from gw_app.estimator.boundary import CONFIRMING_Z, Line, combined, dip_test
from gw_app.estimator.sampling import untied
from gw_app.mixture.study import Study
from gw_app.survey.describe import SHALLOW, describe
from gw_app.survey.partition import DESCRIBED_ROWS, Partition
from gw_app.survey.search import search

FEWEST_ROWS = 20
NEIGHBORS = 6  # of a group, by the distance between their means


@dataclass(frozen=True)
class GroupVerdict:
    rows: int
    verdict: str  # "one peak", "several peaks", "bar", "sheet", "no peak", "part of its neighbor" or "too few rows"
    neighbor: str  # the group that it is hardest to tell from
    mixed: float  # the share of the two groups' rows on the wrong side of the best plane between them
    z: float  # of the dip between the two, on rows that had no part in placing the windows
    summary: str


def check_groups(study: Study, codes: Ints, names: Sequence[str], progress: Progress) -> list[GroupVerdict]:
    rng, sizes = study.rng(8), np.bincount(codes, minlength=len(names))
    members = [rng.permutation(np.flatnonzero(codes == k)) for k in range(len(names))]
    usable = [k for k, own in enumerate(members) if len(own) >= FEWEST_ROWS]
    drawn = [members[k][:DESCRIBED_ROWS] for k in usable]
    values = untied(study.space.points(study.rows.take(np.concatenate([codes[:0], *drawn])), rng), rng)
    points = dict(zip(usable, np.split(values, np.cumsum([len(own) for own in drawn], dtype=int)), strict=False))
    for k, own in zip(usable, drawn, strict=True):
        if not np.ptp(same := study.rows.take(own), axis=0).any():  # spreading copies of one row would close its gaps
            points[k] = study.space.points(same)

    def separation(k: int, j: int) -> tuple[float, float, float, str]:
        share = min(1, DESCRIBED_ROWS / max(sizes[[k, j]]))  # both are thinned alike, or the profile would tilt
        return (*_separation(*(points[n][: max(FEWEST_ROWS, int(share * sizes[n]))] for n in (k, j))), names[j])

    def verdict_of(k: int) -> GroupVerdict:
        rows = len(members[k])
        if k not in usable:
            return GroupVerdict(
                rows, "too few rows", "", np.nan, np.nan, f"Too few rows to tell: {FEWEST_ROWS} are needed."
            )
        own_progress = part_of(progress, k / len(names), (k + 1) / len(names))
        verdict, shape = _own_shape(study.of_part(members[k][:DESCRIBED_ROWS]), own_progress)
        others = sorted(set(usable) - {k}, key=lambda j: float(np.square(points[j].mean(0) - points[k].mean(0)).sum()))
        if not others:
            return GroupVerdict(rows, verdict, "", np.nan, np.nan, f"It is {shape}.")
        tests = [separation(k, j) for j in others[:NEIGHBORS]]
        failed = [test for test in tests if test[0] <= CONFIRMING_Z]
        z, depth, mixed, neighbor = max(failed, key=lambda test: test[2]) if failed else min(tests)
        if not failed:
            summary = f"It is {shape}, apart from its nearest neighbor, {neighbor} (z = {figure(z, 0.1)})."
        elif depth > SHALLOW:
            summary = f"It is {shape}, and touches {neighbor}."
        else:
            verdict = "part of its neighbor"
            summary = f"Part of its neighbor {neighbor}: no dip parts them, and {mixed:.0%} of their rows mingle."
            summary += f" Taken alone, it is {shape}."
        return GroupVerdict(rows, verdict, neighbor, mixed, z, summary)

    return list(map(verdict_of, range(len(names))))


def _own_shape(study: Study, progress: Progress) -> tuple[str, str]:
    if (found := search(study, progress)) is None or not (sure := Partition.of(found, study.rows, 0, True)).names:
        return "no peak", "without a shape that can be told"
    if len(sure.names) > 1:
        return "several peaks", f"at least {counted(len(sure.names), 'peak')}"
    (feature,) = describe(study, sure, silent)
    if feature.kind != "peak":
        return (
            ("no peak", "spread out with no single top")
            if feature.path is None
            else (feature.kind, f"a {feature.kind}")
        )
    doubt = "" if feature.confirmed else " as far as these few rows tell"
    return "one peak", f"one peak{doubt}{', perhaps with parts' if found.tree.count > 1 else ''}"


def _separation(own: Floats, other: Floats) -> tuple[float, float, float]:
    """The dip's z and depth, and the share of rows that mingle. Each half places the windows for the other."""
    scores, heights, mixed = [], [], []
    for half in (0, 1):
        # The groups are given, so columns need no muting, and they may differ along a direction of little spread.
        both = np.vstack([own[half::2], other[half::2]])
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(both.T)))
        sphere = axes / np.sqrt(np.abs(variances) + (len(axes) / len(both)) ** 2 * variances.mean() + 1e-12)
        seen, unseen = ([group[start::2] @ sphere for group in (own, other)] for start in (half, 1 - half))
        line = Line.between(seen[0], seen[1]).sharpened(min(map(len, seen)))
        scores.append(dip_test(seen[0], seen[1], np.vstack(seen), np.vstack(unseen))[0])
        heights.append(line.profile(np.vstack(unseen)).depth)
        first, second = map(line.places, unseen)
        mixed.append(min(((first > at).mean() + (second <= at).mean()) / 2 for at in np.linspace(0, 1, 21)))
    return combined(scores), float(np.mean(heights)), float(np.mean(mixed))
