"""What a learner on a table is set beside: the best expert, the plain average and the best convex mix."""

import hashlib
from typing import NamedTuple

import numpy as np

from arena.games.advice.loss import LossRecipe
from arena.strategy.base import Matrix, Vector

_REMEMBERED = 64


class Baselines(NamedTuple):
    """Mean losses in the user's units. None where one is not defined, or cannot be certified."""

    best_expert: float | None
    average: float | None = None
    best_mix: float | None = None


#: Every learner meets the same table, so each process solves it once.
_solved: dict[bytes, Baselines] = {}


def table_baselines(
    recipe: LossRecipe, advice: Matrix, outcomes: Vector, best_expert: float | None
) -> Baselines:
    from arena.regret.best_mix import best_mix_loss  # scipy's solvers are slow to import

    loss = recipe.build()
    content = hashlib.sha256(repr((recipe.plugin.digest, loss.name, recipe.params, recipe.range)).encode())
    content.update(advice.data)
    content.update(outcomes.data)
    key = content.digest()
    if key not in _solved:
        means = np.clip(np.nanmean(advice, axis=1), np.nanmin(advice, axis=1), np.nanmax(advice, axis=1))
        average = float(np.mean(list(map(loss.value, means.tolist(), outcomes.tolist()))))
        # With sleepers a mix is renormalised each round, and its loss is no longer convex in the weights.
        solvable = loss.convex and not np.isnan(advice).any()
        if len(_solved) >= _REMEMBERED:
            _solved.clear()
        _solved[key] = Baselines(
            best_expert, average, best_mix_loss(loss, advice, outcomes) if solvable else None
        )
    return _solved[key]
