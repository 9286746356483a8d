"""Samples that are made on the spot, the same every time."""

import numpy as np
import pandas as pd


def sphere(dimensions: int, rows: int = 2000) -> pd.DataFrame:
    """Random points on the unit sphere, as in Smith's slides."""
    points = np.random.default_rng(dimensions).standard_normal((rows, dimensions))
    return pd.DataFrame(
        points / np.linalg.norm(points, axis=1, keepdims=True), columns=[f"x{j + 1}" for j in range(dimensions)]
    )


def simplex(classes: int = 8, dimensions: int = 15, rows_per_simplex: int = 400, noise: float = 0.06) -> pd.DataFrame:
    """Each class is a chain of five noisy segments, triangles and tetrahedra, joined at their corners."""
    rng, parts = np.random.default_rng(15), []
    for k in range(classes):
        corner = rng.standard_normal(dimensions)
        for order in rng.permutation([1, 1, 2, 2, 3]):
            corners = np.vstack([corner, rng.standard_normal((order, dimensions))])
            points = rng.dirichlet(np.ones(order + 1), rows_per_simplex) @ corners
            parts.append(pd.DataFrame(points + rng.normal(0, noise, points.shape)).assign(kind=f"class {k}"))
            corner = corners[-1]
    return pd.concat(parts, ignore_index=True).set_axis([*(f"x{j + 1}" for j in range(dimensions)), "class"], axis=1)
