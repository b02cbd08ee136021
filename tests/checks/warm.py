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
    for learner, game in (("gradient_descent", "convex"), ("stand_still", "convex_bandit")):
        arena.play(learner, "random_signs", game=game, horizon=2)
    for learner, game in (("hedge", "experts"), ("exp3", "bandit"), ("ml_poly", "advice")):
        arena.play(learner, "noisy_experts" if game == "advice" else "punish_last", game=game, horizon=2)
