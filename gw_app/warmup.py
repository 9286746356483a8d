"""Compiles the kernels before anyone waits for them. Numba keeps the result on disk."""

import numpy as np

from gw_app.estimator.boxes import Boxes
from gw_app.estimator.plane import Plane, view_plane
from gw_app.estimator.tiles import tiled
from gw_app.estimator.window import Window
from gw_app.explorer import Explorer
from gw_app.survey.graph import TREE_COLUMNS, nearest_neighbors


def compile_frame_kernels() -> Explorer:
    explorer = Explorer(np.random.default_rng(0).normal(size=(100, 3)))
    window = Window(np.zeros(3), 2)
    explorer.read(window)
    view_plane(explorer.rows, Plane(np.zeros(3), np.eye(2, 3), np.eye(2, 3), np.array([[0.0, 1]] * 2)), window)
    return explorer


def compile_kernels() -> None:
    explorer, window = compile_frame_kernels(), Window(np.zeros(3), 2)
    explorer.weights(explorer.window_at(window.center, 50))
    Boxes(tiled(np.zeros((6, 1))), 1).reach(window.center, window.root, window.center, np.ones(3))
    explorer.survey()
    Explorer(np.arange(100.0)[:, None] // 10).read(Window([5], 5))  # rounded values
    nearest_neighbors(np.eye(TREE_COLUMNS + 1), 1)
    explorer.find_holes()
    explorer.density().slice(0, 1)


if __name__ == "__main__":
    compile_kernels()
