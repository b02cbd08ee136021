from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, log, pi, sqrt

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import binom

from arena.games.known_values import (
    THREE_ACTIONS_CHECKED,
    bandit_lower_bound,
    experts_lower_bound,
    experts_minimax,
)
from tests.games.three_experts import largest_error


@cache
def solved(totals, rounds):
    """The game's value from these total losses, by a linear programme over the learner's distribution."""
    if rounds == 0:
        return -min(totals)
    moves = np.array(list(product([0, 1], repeat=len(totals))))
    after = [np.sort(totals + move) for move in moves]
    later = np.array([solved(tuple(a - a[0]), rounds - 1) - a[0] for a in after])
    n = len(totals)
    return linprog([0] * n + [1], np.c_[moves, -np.ones(len(moves))], -later, [[1] * n + [0]], [1]).fun


@pytest.mark.parametrize("horizon", range(1, 8))
@pytest.mark.parametrize("actions", [2, 3])
def test_minimax_equals_a_linear_programme(actions, horizon):
    assert experts_minimax(actions, horizon) == pytest.approx(solved((0,) * actions, horizon))


def test_three_actions_equal_a_dynamic_programme():
    assert largest_error(3000) < 1e-11


@pytest.mark.parametrize("k", [1000, 1001, 20_000])
def test_two_actions_keep_every_digit(k):
    assert experts_minimax(2, 2 * k) == pytest.approx(float(Fraction(k * comb(2 * k, k), 4**k)), rel=1e-15)


def test_the_published_limits():
    assert experts_minimax(2, 10**15) == pytest.approx(sqrt(10**15 / (2 * pi)))
    assert experts_minimax(3, 10**5) == pytest.approx(sqrt(8 * 10**5 / (9 * pi)), rel=1e-5)


def test_an_unknown_value_is_none():
    assert experts_minimax(4, 10) is None
    assert experts_minimax(3, THREE_ACTIONS_CHECKED + 1) is None


@pytest.mark.parametrize("horizon", [1, 2, 3, 4])
def test_the_lower_bound_is_below_the_solved_value_for_four_actions(horizon):
    assert 0.8 < experts_lower_bound(4, horizon) / solved((0,) * 4, horizon) <= 1


@pytest.mark.parametrize(
    ("actions", "horizon", "slack"), [(10, 1000, 1e-9), (1000, 30, 1e-9), (100, 400_001, 2e-3)]
)
def test_the_lower_bound_is_the_mean_regret_on_coin_flips(actions, horizon, slack):
    exact = horizon / 2 - (binom.sf(np.arange(horizon), horizon, 0.5) ** actions).sum()
    assert exact * (1 - slack) <= experts_lower_bound(actions, horizon) <= exact * (1 + 1e-9)


@pytest.mark.parametrize("horizon", [1, 2, 100, 10**6, 10**13])
@pytest.mark.parametrize("actions", [2, 3, 10, 10_000])
def test_lower_bounds_lie_between_the_known_bounds(actions, horizon):
    experts, bandit = experts_lower_bound(actions, horizon), bandit_lower_bound(actions, horizon)
    assert experts_minimax(2, horizon) <= experts <= min(horizon, sqrt(horizon * log(actions) / 2))
    assert max(experts, min(sqrt(actions * horizon), horizon) / 20) <= bandit
    assert bandit <= min(horizon, sqrt(2 * actions * horizon))
