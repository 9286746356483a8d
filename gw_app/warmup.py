"""Compiles the searches' kernels before anyone waits for them. Numba keeps the result on disk."""

import numpy as np

from gw_app.explorer import Explorer


def compile_kernels() -> None:
    Explorer(np.random.default_rng(0).normal(size=(60, 2))).survey()
