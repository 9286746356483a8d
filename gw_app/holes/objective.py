"""Smith's objective, its analytic gradient and a minimizer, compiled.

Rows are whitened and stored as columns, shape (p, n). A window is a center c and a (p, m) matrix A:
z = A'x - c and g = exp(-s |z|² / 2), with s set so that Σg = n_w. With m = p, A is the Cholesky
factor of the window's precision. With m = 2 it also turns the plane, which finds tunnels.
"""

import math

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.kernels import decay
from gw_app.estimator.lanes import compiled

FAILED = 1e9  # the value of a window that has collapsed
MEMORY = 6  # steps that L-BFGS remembers


@compiled
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled
def _add(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@compiled
def _mapped(matrix: Floats, shift: Floats, columns: Floats, out: Floats) -> None:
    """out = matrix @ columns + shift."""
    np.dot(matrix, columns, out)
    for j in range(len(out)):
        for i in range(out.shape[1] if shift[j] else 0):
            out[j, i] += shift[j]


@compiled
def _row_products(a: Floats, b: Floats, out: Floats) -> None:
    """out[i] = a[:, i] · b[:, i]."""
    out[:] = 0
    for j in range(len(a)):
        for i in range(len(out)):
            out[i] += a[j, i] * b[j, i]


@compiled
def _moments(columns: Floats, weights: Floats, scratch: Floats) -> tuple[Floats, Floats]:
    """`scratch` has the shape of `columns`."""
    first = np.empty(len(columns))
    for j in range(len(columns)):
        total = 0.0
        for i in range(len(weights)):
            scratch[j, i] = weights[i] * columns[j, i]
            total += scratch[j, i]
        first[j] = total
    return first, scratch @ columns.T


@compiled
def _inverse_root(matrix: Floats) -> tuple[Floats, float]:
    """The inverse Cholesky factor and the log determinant, which is -FAILED if the matrix is singular."""
    m = len(matrix)
    lower, inverse, log_det = np.zeros((m, m)), np.zeros((m, m)), 0.0
    for i in range(m):
        for j in range(i + 1):
            rest = matrix[i, j] - _dot(lower[i, :j], lower[j, :j])
            if j == i and not rest > 1e-12 * matrix[i, i]:
                return inverse, -FAILED
            lower[i, j] = rest / lower[j, j] if j < i else math.sqrt(rest)
        log_det += 2 * math.log(lower[i, i])
        inverse[i, i] = 1 / lower[i, i]
        for j in range(i):
            _add(inverse[i], -lower[i, j] / lower[i, i], inverse[j])
    return inverse, log_det


@compiled
def solve_scale(squared: Floats, n_w: float, scale: float, g: Floats) -> float:
    """Newton's method in log s for Σg = n_w. Leaves the weights in `g`."""
    for _ in range(40):
        total = moment = 0.0
        for i in range(len(g)):
            g[i] = decay(scale * squared[i] / 2)
            total, moment = total + g[i], moment + g[i] * squared[i]
        miss = math.log(max(total, 1e-100) / n_w)
        if abs(miss) < 1e-7:
            break
        scale *= math.exp(max(-1.5, min(1.5, miss * total / max(scale * moment / 2, 1e-100)))) if total > 0 else 0.1
    return scale


@compiled
def evaluate(
    x: Floats, window: Floats, n_w: float, alpha: float, penalty: float, scale: float, room: Floats
) -> tuple[float, Floats, float]:
    """log(p̄ / p̄₀) plus the shape penalty, its gradient, and s. `window` has A's rows, then c.

    `room` is scratch space of shape (3m + 4, n).
    """
    p, n, m = x.shape[0], x.shape[1], window.shape[1]
    z, y, pull = room[:m], room[m : 2 * m], room[2 * m : 3 * m]
    squared, w, h, spare = room[3 * m], room[3 * m + 1], room[3 * m + 2], room[3 * m + 3]
    gradient, shape = np.zeros((p + 1, m)), np.ascontiguousarray(window[:p].T)
    _mapped(shape, -window[p], x, z)
    _row_products(z, z, squared)
    scale = solve_scale(squared, n_w, scale, w)
    w *= 1 / max(w.sum(), 1e-100)
    mean, covariance = _moments(z, w, y)
    precision = np.empty((m, m))
    for j in range(m):
        _add(covariance[j], -mean[j], mean)
        for k in range(m):
            precision[j, k] = _dot(shape[j], shape[k])
    (sphere, log_det), (unshape, log_volume) = _inverse_root(covariance), _inverse_root(precision)
    if min(log_det, log_volume) == -FAILED:
        return FAILED, gradient, 1.0

    _mapped(sphere, np.array([-_dot(line, mean) for line in sphere]), z, y)
    _row_products(y, y, spare)
    for i in range(n):
        h[i] = decay(spare[i] / (2 * alpha))
        spare[i] = w[i] * h[i]
    inside = max(_dot(w, h), 1e-100)  # p̄
    b, spread = _moments(y, spare, pull)
    _mapped(spread, b, y, pull)  # b + Hy
    _row_products(y, pull, spare)
    for j in range(m):
        _add(spare, b[j], y[j])
    for i in range(n):
        spare[i] = h[i] + spare[i] / (2 * alpha)  # ψ
    usual = _dot(w, spare)
    for i in range(n):
        spare[i] = w[i] * (spare[i] - usual) / inside  # γ
    resizing = _dot(spare, squared) / max(_dot(w, squared), 1e-100)

    # Each row acts through its weight, and through its place among the sphered rows.
    for j in range(m):
        for i in range(n):
            pull[j, i] = w[i] * (pull[j, i] - h[i] * y[j, i]) / (alpha * inside)
    _mapped(np.ascontiguousarray(sphere.T), np.zeros(m), pull, y)
    for j in range(m):
        total = 0.0
        for i in range(n):
            y[j, i] -= scale * (spare[i] - w[i] * resizing) * z[j, i]
            total += y[j, i]
        gradient[p, j] = -total
    np.dot(x, y.T, gradient[:p])
    for j in range(m if m == p else 0):
        gradient[:j, j] = 0  # A stays triangular

    # Without the penalty on long thin windows, the search collapses onto noise.
    size = np.trace(precision)
    for j in range(m):
        for k in range(j if m == p else 0, p):
            thinness = 0.0
            for a in range(m):
                thinness += unshape[a, j] * _dot(unshape[a], window[k])
            gradient[k, j] += 2 * penalty * (m * window[k, j] / size - thinness)
    value = math.log(inside) - m / 2 * math.log(alpha / (1 + alpha)) + penalty * (m * math.log(size / m) - log_volume)
    return value, gradient, scale


@compiled
def minimize(x: Floats, start: Floats, n_w: float, alpha: float, penalty: float, steps: int) -> tuple[float, Floats]:
    """L-BFGS from one start: the value, and the window scaled so that s = 1."""
    m, size = start.shape[1], start.size
    room, window = np.empty((3 * m + 4, x.shape[1])), start.copy()
    value, gradient, scale = evaluate(x, window, n_w, alpha, penalty, 1.0, room)
    moves, changes, known = np.empty((MEMORY, size)), np.empty((MEMORY, size)), 0
    for _ in range(steps if value < FAILED else 0):
        slope, shares = gradient.ravel(), np.empty(MEMORY)
        direction, recent = -slope, range(max(0, known - MEMORY), known)
        for n in range(known - 1, recent.start - 1, -1):
            shares[n % MEMORY] = _dot(moves[n % MEMORY], direction) / _dot(moves[n % MEMORY], changes[n % MEMORY])
            _add(direction, -shares[n % MEMORY], changes[n % MEMORY])
        if known:
            last = (known - 1) % MEMORY
            direction *= _dot(moves[last], changes[last]) / _dot(changes[last], changes[last])
        for n in recent:
            back = _dot(changes[n % MEMORY], direction) / _dot(moves[n % MEMORY], changes[n % MEMORY])
            _add(direction, shares[n % MEMORY] - back, moves[n % MEMORY])
        length = math.sqrt(_dot(direction, direction)) + 1e-100
        reach = min(1.0, 0.6 / length) if known else 0.2 / length
        for _ in range(6):
            trial = window + reach * direction.reshape(window.shape)
            lower, trial_gradient, trial_scale = evaluate(x, trial, n_w, alpha, penalty, scale, room)
            if lower < value + 1e-4 * reach * _dot(slope, direction):
                break
            reach /= 3
        else:
            break
        change = trial_gradient.ravel() - slope
        if _dot(direction, change) > 1e-12:
            moves[known % MEMORY], changes[known % MEMORY], known = reach * direction, change, known + 1
        settled = value - lower < 2e-4
        window, value, gradient, scale = trial, lower, trial_gradient, trial_scale
        if settled:
            break
    return value, window * math.sqrt(scale)
