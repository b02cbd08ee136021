import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from tests.strategies.field import OBLIVIOUS, build, regret, sequence


@pytest.mark.parametrize("name", OBLIVIOUS)
@pytest.mark.parametrize(("actions", "horizon"), [(2, 501), (3, 500), (7, 1), (10_000, 20)])
def test_losses_are_legal_and_do_not_depend_on_the_blocks(name, actions, horizon):
    actions = max(actions, 3) if name == "minimax_three" else actions
    whole = sequence(name, actions, horizon)
    assert whole.shape == (horizon, actions)
    assert whole.dtype == np.float64
    assert 0 <= whole.min() <= whole.max() <= 1
    for blocks in {min(7, horizon), horizon}:
        adversary = build(name, actions, horizon)
        parts = [adversary.losses(rounds) for rounds in np.array_split(np.arange(1, horizon + 1), blocks)]
        assert_array_equal(np.vstack(parts), whole)


def test_alternating_by_hand():
    assert sequence("alternating", 3, 4).tolist() == [[0.5, 0, 1], [0, 1, 1], [1, 0, 1], [0, 1, 1]]


def test_optimism_trap_by_hand():
    assert sequence("optimism_trap", 2, 8).tolist() == [[0.7, 1], [0.3, 1]] + [[0.3, 0]] * 6


def test_swap_trap_by_hand():
    assert_allclose(3 * sequence("swap_trap", 4, 4), [[1, 0, 3, 3], [3, 1, 0, 3], [3, 1, 0, 3], [0, 3, 1, 3]])


@pytest.mark.parametrize(
    ("name", "params", "means"),
    [("coin_flips", {}, [0.5, 0.5, 0.5]), ("bernoulli", {"gap": 0.4}, [0.3, 0.7, 0.7])],
)
def test_coins_have_their_means_and_are_independent(name, params, means):
    losses = sequence(name, 3, 100_000, **params)
    assert set(np.unique(losses)) == {0, 1}
    assert_allclose(np.sort(losses.mean(axis=0)), means, atol=0.006)
    assert_allclose(np.corrcoef(np.hstack([losses[1:], losses[:-1]]).T), np.eye(6), atol=0.015)


def test_the_best_action_is_anywhere():
    assert {sequence("bernoulli", 4, 1, seed, gap=1).argmin() for seed in range(40)} == {0, 1, 2, 3}


def test_the_needle_is_lower_by_a_quarter_of_the_root_of_actions_over_horizon():
    means = build("needle", 4, 100).losses(np.arange(1, 100_001)).mean(axis=0)
    assert_allclose(np.sort(means), [0.45, 0.5, 0.5, 0.5], atol=0.006)


@pytest.mark.parametrize(
    ("name", "params", "starts"),
    [
        ("switching", {}, [2, 4, 8, 16]),
        ("switching", {"period": 7}, [8, 15]),
        ("abrupt_change", {"switches": 3}, [6, 11, 16]),
        ("abrupt_change", {"switches": 0}, []),
        ("abrupt_change", {"switches": 99}, list(range(2, 21))),
    ],
)
def test_the_best_action_changes_when_it_should(name, params, starts):
    best = sequence(name, 3, 20, gap=1, **params).argmin(axis=1)
    assert (np.flatnonzero(np.diff(best)) + 2).tolist() == starts


def test_the_random_walk_takes_small_steps_and_covers_the_interval_evenly():
    losses = sequence("random_walk", 20, 20_000, step=0.2)
    assert abs(np.diff(losses, axis=0)).max() == pytest.approx(0.2, abs=1e-3)
    assert_allclose(np.histogram(losses, 5, (0, 1))[0] / losses.size, 0.2, atol=0.01)


def test_slow_change_gives_each_action_an_equal_turn():
    losses = sequence("slow_change", 4, 800, gap=0.6)
    assert_allclose(losses[:400], losses[400:], atol=1e-12)
    assert_allclose([losses.min(), losses.max()], [0.2, 0.8], atol=1e-4)
    assert np.bincount(losses.argmin(axis=1)).tolist() == [200] * 4


def test_small_best_loss_grows_like_the_root_of_time():
    totals = [np.sort(sequence("small_best_loss", 2, 40_000, seed).sum(axis=0)) for seed in range(25)]
    assert_allclose(np.mean(totals, axis=0), [40, 160], rtol=0.1)


@pytest.mark.parametrize(
    ("actions", "horizon", "params", "rows"),
    [
        (4, 6, {"sprint": 2}, "0022 2200 0022 2200 0222 0222"),
        (3, 4, {"sprint": 1}, "022 220 022 022"),
        (3, 4, {"sprint": 1, "half_step": True}, "120 022 220 022"),
        (3, 3, {"sprint": 1, "racers": 2}, "022 202 022"),
        (4, 5, {"sprint": 1, "knockout": True}, "0022 2200 0222 2022 0222"),
        (2, 7, {"sprint": 2, "doubling": True}, "02 02 02 02 20 02 02"),
    ],
)
def test_two_halves_by_hand(actions, horizon, params, rows):
    doubled = 2 * sequence("two_halves", actions, horizon, **params)
    assert doubled.tolist() == [list(map(int, row)) for row in rows.split()]


def hedge_regret(losses, eta):
    return regret(softmax(-eta * (losses.cumsum(axis=0) - losses), axis=1), losses)


@pytest.mark.parametrize("actions", [2, 3, 10, 101])
def test_two_halves_takes_nearly_all_of_the_bound_of_hedge(actions):
    eta, bound = np.sqrt(8 * np.log(actions) / 10_000), np.sqrt(10_000 * np.log(actions) / 2)
    assert 0.98 * bound < hedge_regret(sequence("two_halves", actions, 10_000), eta) < bound


def test_a_half_step_costs_a_large_rate_more():
    """With η = 1 a round costs tanh(1/4)/2 with it, and tanh(1/2)/4 without."""
    for half_step, cost in (True, np.tanh(1 / 4) / 2), (False, np.tanh(1 / 2) / 4):
        short, long = (sequence("two_halves", 2, t, sprint=9, half_step=half_step) for t in (100, 1100))
        assert hedge_regret(long, 1) - hedge_regret(short, 1) == pytest.approx(1000 * cost)


def test_overtaking_by_hand():
    assert sequence("overtaking", 3, 3).tolist() == [[1, 0, 1], [0, 1, 1], [0, 1, 1]]
    assert sequence("overtaking", 2, 2, turn=0.5, lead=0.2, gap=0.6, level=0.5).tolist() == [
        [0.6, 0.4],
        [0.2, 0.8],
    ]
    assert sequence("overtaking", 2, 2, turn=0, gap=0.1).tolist() == [[0.9, 1]] * 2


@pytest.mark.parametrize(("actions", "value"), [(2, 1.2304688), (4, 1.9492188)])
def test_the_comb_has_its_exact_value_over_every_toss_of_ten_coins(actions, value):
    """The values are by dynamic programming. Any learner loses half of the rounds on average."""
    best = []
    for tosses in itertools.product((0.0, 0.9), repeat=10):
        comb = build("comb", actions, 10)
        comb.rng = SimpleNamespace(random=lambda count, tosses=tosses: np.array(tosses))
        best.append(comb.losses(np.arange(1, 11)).sum(axis=0).min())
    assert 5 - np.mean(best) == pytest.approx(value)
