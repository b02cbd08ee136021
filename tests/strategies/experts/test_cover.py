from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom

from arena.games.known_values import experts_minimax
from tests.strategies.field import distributions, regret, sequence


@pytest.mark.parametrize(
    ("horizon", "value"), [(1, 0.5), (2, 0.5), (3, 0.75), (4, 0.75), (5, 0.9375), (6, 0.9375)]
)
def test_regret_is_the_value_on_every_sequence_of_coins(horizon, value):
    for losses in product([(1, 0), (0, 1)], repeat=horizon):
        assert regret(distributions("cover", losses), np.array(losses)) == pytest.approx(value, abs=1e-12)


def test_fractional_losses_do_not_beat_the_value():
    rows = [(1, 0), (0.5, 0), (0.1, 0), (0, 0), (0, 0.25), (0, 1)]
    regrets = [regret(distributions("cover", losses), np.array(losses)) for losses in product(rows, repeat=4)]
    assert max(regrets) == pytest.approx(0.75, abs=1e-12)


@pytest.mark.parametrize("adversary", ["random_walk", "minimax_two", "abrupt_change"])
def test_the_running_binomial_equals_the_full_sum(adversary):
    horizon = 3001
    losses = sequence(adversary, 2, horizon)
    played = distributions("cover", losses)
    for t in [*range(1, horizon, 37), horizon - 1, horizon]:
        n, (first, second) = horizon - t, losses[: t - 1].sum(axis=0)
        heads = np.arange(n + 1)
        mean = binom.pmf(heads, n, 0.5) @ np.clip(first - second + 2 * heads - n, -1, 1)
        assert_allclose(played[t - 1], [(1 - mean) / 2, (1 + mean) / 2], atol=1e-10)


def test_it_finds_its_way_back_from_far_out_in_the_tail():
    losses = np.array([[1, 0]] * 4000 + [[0, 1]] * 4000 + [[1, 0], [0, 1]] * 500)
    assert regret(distributions("cover", losses), losses) == pytest.approx(experts_minimax(2, 9000), abs=1e-7)
