"""The rows as the hole search sees them: jittered within their rounding, then whitened."""

from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window
from gw_app.holes.verdict import Local
from gw_app.mixture.space import Space
from gw_app.mixture.study import Study

TAME = 8.0  # standard deviations; further rows are pulled in before the covariance is taken


@dataclass(frozen=True)
class Whitened:
    rows: Rows
    space: Space
    positions: Ints
    points: Floats  # leading principal component first
    mean: Floats
    whiten: Floats  # points = (space's points - mean) @ whiten

    @classmethod
    def of(cls, study: Study, positions: Ints) -> Whitened:
        points = _jittered(study, study.rows.take(positions))
        spread = Local.of(np.clip(points, -TAME, TAME), np.ones(len(points)))
        return cls(study.rows, study.space, positions, spread.sphered(points), spread.mean, spread.sphere)

    def others(self, study: Study, values: Floats) -> Floats:
        """Rows that are not among these, in the same coordinates."""
        return (_jittered(study, values) - self.mean) @ self.whiten

    def window(self, center: Floats, root: Floats) -> Window:
        """A window of this space, in the data's units."""
        lifted = np.zeros((len(root), self.rows.p))
        lifted[:, self.rows.free] = root @ self.whiten.T
        return Window.from_root(
            self.space.to_data(self.mean + np.linalg.solve(self.whiten.T, center)), lifted / self.rows.scale
        )


def _jittered(study: Study, values: Floats) -> Floats:
    """Within each column's rounding, or the lattice would be all holes."""
    rows, rng = study.rows, study.rng(12)
    points = study.space.points(values, rng)
    return points + (rows.step / rows.scale)[rows.free] * rng.uniform(-0.5, 0.5, points.shape)
