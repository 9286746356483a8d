"""The slides' procedure, written plainly."""

import numpy as np
from scipy.optimize import brentq


def log_ratio(x, shape, center, n_w, alpha, penalty):
    """log(p̄ / p̄₀) plus the shape penalty, for rows x of shape (n, p)."""
    z, m = x @ shape - center, len(center)
    squared = (z**2).sum(1)
    log_s = brentq(lambda t: np.exp(-np.exp(t) * squared / 2).sum() - n_w, -30, 30, xtol=1e-13)
    w = np.exp(-np.exp(log_s) * squared / 2) / n_w
    d = z - w @ z
    core = np.exp(-0.5 * (d @ np.linalg.inv(alpha * (d.T * w) @ d) * d).sum(1))
    precision = shape.T @ shape
    thinness = m * np.log(np.trace(precision) / m) - np.linalg.slogdet(precision)[1]
    return np.log(w @ core) - m / 2 * np.log(alpha / (1 + alpha)) + penalty * thinness
