"""Over which sizes and nearby centers a window's name holds."""

from dataclasses import dataclass

import numpy as np

from gw_app.common.errors import InputError
from gw_app.common.progress import Progress
from gw_app.estimator.window import Window
from gw_app.follow.confirm import look
from gw_app.mixture.study import Study

SIZES = 2 ** np.arange(-2, 2.1, 0.5)
NEIGHBORS = 4  # other centers at each size
SHIFT = 0.4  # window widths


@dataclass(frozen=True)
class Stability:
    kind: str  # what the window itself says
    sizes: tuple[float, ...]  # relative to the window
    kinds: tuple[tuple[str, ...], ...]  # per size: at the same center, then at nearby ones
    holds: tuple[float, float] | None  # the run of sizes over which most windows agree

    @property
    def summary(self) -> str:
        if self.holds is None:
            return f"The name “{self.kind}” is fragile: most nearby windows of this size say something else."
        low, high = self.holds
        if low == high:
            return f"The name “{self.kind}” holds for nearby centers, but only at this size."
        return f"The name “{self.kind}” holds from {low:.2g} to {high:.2g} times this size, and for nearby centers."


def stability(study: Study, window: Window, progress: Progress) -> Stability:
    if not len(window.root):
        raise InputError("A window that sees everything has no size to vary. Narrow it first.")
    shifts = study.rng(7).standard_normal((NEIGHBORS // 2, len(window.root)))
    shifts = SHIFT * shifts / np.linalg.norm(shifts, axis=1, keepdims=True)
    steps = (
        np.vstack([0 * shifts[:1], shifts, -shifts])
        @ np.linalg.pinv(window.root * study.rows.scale).T
        * study.rows.scale
    )
    kinds = []
    for n, size in enumerate(SIZES):
        progress(n / len(SIZES), "Reading at other sizes")
        kinds.append(
            tuple(look(study.rows, window.scaled(size).moved(window.center + size * step)).kind for step in steps)
        )
    low = high = middle = len(SIZES) // 2
    kind = kinds[middle][0]
    agrees = [row.count(kind) > len(row) / 2 for row in kinds]
    while low > 0 and agrees[low - 1]:
        low -= 1
    while high + 1 < len(SIZES) and agrees[high + 1]:
        high += 1
    holds = (float(SIZES[low]), float(SIZES[high])) if agrees[middle] else None
    return Stability(kind, tuple(SIZES.tolist()), tuple(kinds), holds)
