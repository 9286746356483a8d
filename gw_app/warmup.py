"""Compiles the kernels before anyone waits for them. Numba keeps the result on disk."""

import numpy as np

from gw_app.estimator.plane import Plane, view_plane
from gw_app.explorer import Explorer


def compile_kernels() -> None:
    explorer = Explorer(np.random.default_rng(0).normal(size=(100, 3)))
    window = explorer.window_at(np.zeros(3), 50)
    explorer.weights(window)
    view_plane(explorer.rows, Plane(np.zeros(3), np.eye(2, 3), np.eye(2, 3), np.array([[0.0, 1]] * 2)), window)
    explorer.survey()
    explorer.find_holes()
    explorer.density().slice(0, 1)


if __name__ == "__main__":
    compile_kernels()
