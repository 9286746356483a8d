"""Rows with known structure."""

import numpy as np
from scipy.stats import special_ortho_group


def turned(rows, rng):
    p = rows.shape[1]
    return rows if p == 1 else rows @ special_ortho_group.rvs(p, random_state=rng)


def slab(flat, p, n, rng, thickness=0.4):
    """Level along the first `flat` directions, and a bell across the others."""
    return np.column_stack([rng.uniform(-5, 5, (n, flat)), rng.normal(0.3, thickness, (n, p - flat))])


def blobs(centers, sizes, rng, spread=1.0):
    rows = np.vstack([rng.normal(center, spread, (n, len(center))) for center, n in zip(centers, sizes, strict=True)])
    return rows, np.repeat(np.arange(len(sizes)), sizes)


def arc(turn, p, n, rng, noise=0.08):
    """Part of the unit circle in the first two columns; a ring if `turn` is 1."""
    angle = rng.uniform(0, 2 * np.pi * turn, n)
    return np.column_stack([np.cos(angle), np.sin(angle), np.zeros((n, p - 2))]) + rng.normal(0, noise, (n, p))
