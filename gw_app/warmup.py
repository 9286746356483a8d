"""Compiles the searches' kernels before anyone waits for them. Numba keeps the result on disk."""

import numpy as np

from gw_app.explorer import Explorer


def compile_kernels() -> None:
    explorer = Explorer(np.random.default_rng(0).normal(size=(100, 3)))
    explorer.survey()
    explorer.find_holes()
    explorer.density().slice(0, 1)
