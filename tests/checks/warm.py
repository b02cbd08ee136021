"""Work that each of a hundred checked strategies would otherwise repeat in its own new process."""

import gc

import numba
import numpy as np

import arena
from arena.checks import case_runner


@numba.njit
def everyday(size):
    """Has numba compile its versions of the NumPy functions that most strategies call."""
    vector, matrix = np.zeros(size) + np.ones(size) + np.full(size, 0.5), np.zeros((size, size))
    matrix += np.outer(vector, np.asarray(vector).copy())
    return (matrix @ vector) @ vector + vector.sum() + vector.min() + vector.max() + vector.argmin()


def warm_up():
    gc.set_threshold(100_000)
    case_runner.warm_up()
    everyday(2)
    arena.play("uniform", "contrarian", game="advice", horizon=2)
    arena.play("stand_still", "random_signs", game="convex_bandit", horizon=2)
