"""The optimal adversaries, over every outcome of their draws."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import arena
from arena.games.known_values import experts_minimax
from tests.strategies.field import FIELD, sequence

# A draw is compared with halves, thirds and quarters only, so one from each of these cells stands for it.
EDGES = np.array([0, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1])


@pytest.mark.parametrize("horizon", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("name", "actions"), [("minimax_two", 2), ("minimax_three", 3)])
def test_every_learner_has_the_minimax_regret_on_average(name, actions, horizon):
    mean_regret, next_losses = 0.0, {}
    for cells in map(np.array, product(range(6), repeat=horizon)):
        rng = SimpleNamespace(random=lambda size, cells=cells: EDGES[cells] + 0.01)
        losses = FIELD[name](arena.Game(actions, horizon), rng).losses(np.arange(1, horizon + 1))
        chance = np.diff(EDGES)[cells].prod()
        mean_regret += chance * (losses[:, 0].sum() - losses.sum(axis=0).min())
        for t in range(horizon):
            past = losses[:t].tobytes()
            next_losses[past] = next_losses.get(past, 0) + chance * losses[t]
    assert mean_regret == pytest.approx(experts_minimax(actions, horizon))
    # After any past all actions have the same mean loss, so no learner differs from playing the first.
    assert_allclose(np.ptp(list(next_losses.values()), axis=1), 0, atol=1e-12)


@pytest.mark.parametrize("horizon", [40, 41])
def test_minimax_three_on_a_longer_game(horizon):
    totals = np.array([sequence("minimax_three", 3, horizon, seed).sum(axis=0) for seed in range(6000)])
    regrets = totals.mean(axis=1) - totals.min(axis=1)
    assert regrets.mean() == pytest.approx(experts_minimax(3, horizon), abs=3.5 * regrets.std() / 6000**0.5)
