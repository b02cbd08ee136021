"""The advice and convex games' lower bounds, against games solved by brute force and against exact sums."""

from functools import cache
from itertools import product
from math import log, sqrt

import numpy as np
import pytest
from scipy.stats import binom

import arena
from arena.games.known_values import SQUARE_LOSS_COMPUTED
from arena.tournament.resolve import resolve
from tests.games.test_known_values import solved


def rules(name, **keys):
    sides = {"advice": ("uniform", "contrarian"), "convex": ("adagrad", "constant_push")}
    learner, adversary = sides.get(name, ("stand_still", "constant_push"))
    return resolve(
        arena.Tournament(game={"name": name, **keys}, learners=learner, adversaries=adversary)
    ).rules


def advice_value(loss, experts, horizon):
    """The game's value if advice and outcomes are 0 or 1, with predictions on a grid."""
    grid = np.linspace(0, 1, 2001)
    paid = [loss(grid, outcome) for outcome in (0, 1)]

    @cache
    def value(totals, rounds):
        if rounds == 0:
            return -min(totals)
        most = -np.inf
        for advice in product([0, 1], repeat=experts):
            after = (np.sort(totals + loss(np.array(advice), y)).round(12) for y in (0, 1))
            low, high = (value(tuple(a), rounds - 1) for a in after)
            most = max(most, np.maximum(paid[0] + low, paid[1] + high).min())
        return most

    return value((0.0,) * experts, horizon)


ADVICE_LOSSES = [
    ("absolute", lambda p, y: abs(p - y), 0.75),
    ({"name": "pinball", "quantile": 0.5}, lambda p, y: abs(p - y), 0.75),
    ({"name": "pinball", "quantile": 0.75}, lambda p, y: np.where(p < y, y - p, (p - y) / 3), 0.5),
    ("square", lambda p, y: (p - y) ** 2, 0.6),
    (
        {"name": "log", "margin": 0.01},
        lambda p, y: np.log(np.clip(1 - abs(p - y), 0.01, 0.99)) / log(0.01),
        0.9,
    ),
]


@pytest.mark.parametrize(("loss", "scaled", "share"), ADVICE_LOSSES)
@pytest.mark.parametrize(("experts", "horizon"), [(2, 1), (2, 5), (3, 1), (3, 4), (4, 2), (4, 3)])
def test_advice_is_below_the_solved_game_and_near_it(loss, scaled, share, experts, horizon):
    game, value = rules("advice", loss=loss, actions=experts), advice_value(scaled, experts, horizon)
    assert share * value <= game.lower_bound(horizon) <= value + 1e-12
    assert game.minimax(horizon) in (None, pytest.approx(value, abs=1e-3))


@pytest.mark.parametrize("loss", ["absolute", "zero_one"])
def test_advice_counts_its_experts(loss):
    ten, two = (rules("advice", loss=loss, actions=n) for n in (10, 2))
    exact = 16_000 - (binom.sf(np.arange(32_000), 32_000, 0.5) ** 10).sum()
    assert ten.lower_bound(32_000) == pytest.approx(exact) == pytest.approx(137.6, abs=0.05)
    assert (ten.minimax(32_000), two.minimax(32_000)) == (None, pytest.approx(71.4, abs=0.05))


def test_the_leaderboard_gives_the_bound_in_the_users_units(tmp_path):
    game = {"name": "advice", "loss": "square", "range": [10, 20], "actions": 8}
    plan = {"game": game, "horizons": 5, "repeats": 1, "learners": "uniform", "adversaries": "steady_expert"}
    results = arena.run(plan, tmp_path, workers=0, progress=False, compile=False)
    assert results.leaderboard()["lower_bound"].item() == 3 * 5**2


@pytest.mark.parametrize("horizon", [1, 2, 5])
@pytest.mark.parametrize(
    ("keys", "experts", "unit", "exact"),
    [
        ({"dimension": 1, "radius": 2, "feature_bound": 3}, 2, 12, True),
        ({"domain": "box", "dimension": 3, "feature_range": [-2, 2]}, 2, 12, True),
        ({"domain": "box", "dimension": 4}, 2, 4, False),
        ({"domain": "simplex", "dimension": 2}, 2, sqrt(2), True),
        ({"domain": "simplex", "dimension": 3, "feature_range": [1, 3]}, 3, 2, True),
        ({"loss": "hinge", "dimension": 1, "radius": 5}, 2, 2, False),
    ],
)
def test_linear_games_that_hold_an_experts_game(keys, experts, unit, exact, horizon):
    game, value = rules("convex", **keys), pytest.approx(unit * solved((0,) * experts, horizon))
    assert (game.lower_bound(horizon), game.minimax(horizon)) == (value, value if exact else None)


def test_signs_at_right_angles_force_the_bound_on_a_disc():
    class Turning(arena.ConvexOblivious):
        def __init__(self, game, rng, signs: arena.Vector):
            self.signs = signs

        def losses(self, rounds):
            total, pushes = 0j, []
            for sign in self.signs:
                pushes.append(3 * sign * (1j * total / abs(total) if total else 1))
                total += pushes[-1]
            return np.column_stack([np.real(pushes), np.imag(pushes)]), np.zeros(len(rounds))

    keys = {"dimension": 2, "radius": 2, "feature_bound": 3}
    game = {"game": {"name": "convex", **keys}, "horizon": 3, "compile": False}
    played = [arena.Entrant(Turning, signs=list(signs)) for signs in product([-1, 1], repeat=3)]
    mean = np.mean([arena.play("adagrad", each, **game)["regret"].iloc[-1] for each in played])
    full, bandit = rules("convex", **keys), rules("convex_bandit", **keys)
    assert [full.lower_bound(3), full.minimax(3), bandit.lower_bound(3)] == pytest.approx([mean] * 3)
    assert bandit.minimax(3) is None


@cache
def prediction_value(total, played, horizon):
    """The value of predicting ±1 under square loss, to the best constant, with predictions on a grid."""
    if played == horizon:
        return total**2 / horizon - horizon
    grid = np.linspace(-1, 1, 20_001)
    return np.max(
        [(grid - y) ** 2 + prediction_value(total + y, played + 1, horizon) for y in (-1, 1)], 0
    ).min()


@pytest.mark.parametrize("horizon", [1, 2, 9])
@pytest.mark.parametrize(
    ("keys", "unit", "copies", "exact"),
    [
        ({"loss": "quadratic", "radius": 3, "feature_bound": 2}, 4, 1, True),
        ({"loss": "quadratic", "radius": 0.5}, 0.25, 1, False),
        ({"loss": "square", "target_bound": 0.9}, 0.81, 1, False),
        ({"loss": "square", "radius": 0.5}, 0.25, 1, False),
        ({"loss": "square", "radius": 1.5}, 1, 2, False),
        ({"loss": "square", "domain": "box"}, 1, 3, False),
    ],
)
def test_curved_losses_hold_a_game_of_predicting_signs(keys, unit, copies, exact, horizon):
    game, rounds = rules("convex", dimension=3, **keys), copies * horizon
    value = pytest.approx(copies * unit * prediction_value(0, 0, horizon), rel=1e-3)
    assert (game.lower_bound(rounds), game.minimax(rounds)) == (value, value if exact else None)


def test_a_horizon_too_long_to_work_out_keeps_a_lower_bound():
    game = rules("convex", loss="quadratic")
    assert (game.lower_bound(10**12), game.minimax(10**12)) == (game.minimax(SQUARE_LOSS_COMPUTED), None)


@pytest.mark.parametrize(
    "keys",
    [{"ridge": 0.1}, {"loss": "logistic"}, {"feature_range": [0.5, 1]}, {"loss": "quadratic", "centre": 5}],
)
def test_no_bound_is_given_where_none_is_proved(keys):
    game = rules("convex", **keys)
    assert (game.lower_bound(100), game.minimax(100)) == (None, None)
