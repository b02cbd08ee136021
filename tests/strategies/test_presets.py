"""The presets against sequences written by hand, and the adversaries that they enter against theory."""

import math

import numpy as np
import pytest

import arena
from arena.tournament.settings import AttackBudget
from benchmarks.presets import SEQUENCES, compare
from tests.games.convex.references import play
from tests.strategies.field import sequence

SHORT = {
    "experts": {"horizons": [100]},
    "bandit": {"horizons": [100], "repeats": 6, "attack": AttackBudget(evaluations=60)},
    "advice": {"horizons": [400]},
    "convex": {"horizons": [500]},
    "exp_concave": {"horizons": [2000]},
    "convex_bandit": {"horizons": [200], "repeats": 4},
    "tracking": {"horizons": [500], "regrets": ["tracking_regret_m5"]},
    "dynamic": {"horizons": [200]},
}


@pytest.mark.parametrize("name", SEQUENCES)
def test_no_worst_case_is_far_below_a_sequence_written_by_hand(name):
    rows = list(compare(name, compile=False, **{"repeats": 1, **SHORT[name]}))
    # A sequence's opening is a larger share of so short a match. At full size the benchmark allows 5%.
    assert rows and not [row for row in rows if row.too_low(0.15)]


@pytest.mark.parametrize("keys", [{"dimension": 2}, {"dimension": 4, "radius": 3, "centre": 2}])
def test_reversal_finds_the_exact_worst_case_of_a_fixed_step(keys):
    worst = 5 / 8 * 2 * keys.get("radius", 1) * math.sqrt(2500)
    assert 0.96 * worst < play("fixed_step_descent", "reversal", 2500, **keys)["regret"].iloc[-1] <= worst


def test_reversal_needs_a_way_across():
    assert np.stack(play("adagrad", "reversal", 9, domain="simplex", dimension=3).x).sum(1) == pytest.approx(
        0
    )
    for keys in ({"dimension": 1}, {"domain": "simplex", "dimension": 2}):
        with pytest.raises(arena.InputError, match="no way across"):
            play("adagrad", "reversal", 9, **keys)


def test_jumps_and_their_comparator():
    jumps, keys = {"name": "jumps", "switches": 2, "start": 0.4}, {"loss": "quadratic", "dimension": 1}
    rounds = play("adagrad", jumps, 10, regrets=["dynamic_regret"], **keys)
    assert np.concatenate(rounds.x).tolist() == [1, -1, 1, -1, -1, -1, 1, 1, -1, -1]
    assert rounds["dynamic_regret"].iloc[-1] == pytest.approx(rounds["loss"].sum() - 4)


def test_features_grow_in_turn():
    growing = {"name": "growing_features", "until": 1, "size": 2}
    rounds = play("adagrad", growing, 6, loss="square", dimension=2, feature_bound=5, target_bound=3)
    assert np.stack(rounds.x) == pytest.approx(
        np.array([[2, 0], [0, 2.5], [10 / 3, 0], [0, 5], [5, 0], [0, 5]])
    )
    assert rounds.y.tolist() == [3, 3, -3, -3, 3, 3]


@pytest.mark.parametrize(
    ("adversary", "advice"),
    [
        (
            {"name": "runaway", "swing": 0.5, "sprint": 1, "gap": 0.2},
            [[10, 15, 10], [15, 10, 15], [12, 10, 10]],
        ),
        ({"name": "steady_expert", "level": 0.2}, [[12, 14, 14], [12, 10, 10], [12, 14, 14]]),
    ],
)
def test_the_hard_advice_is_in_the_games_range(adversary, advice):
    game = {"name": "advice", "range": [10, 20], "actions": 3}
    rounds = arena.play("uniform", adversary, game=game, horizon=3, log="full", compile=False)
    assert (np.stack(rounds.advice).tolist(), set(rounds.outcome)) == (advice, {20})


@pytest.mark.parametrize(
    ("params", "winners"),
    [
        ({"switches": 3}, [0] * 4 + [1] * 4 + [2] * 4 + [0] * 4),
        ({"switches": 1, "length": 0.5}, [0, 1] * 6 + [0, 0, 1, 1]),
        ({"switches": 2, "doubling": True}, [0] * 5 + [1] * 6 + [2] * 5),
    ],
)
def test_new_winners_change_on_time(params, winners):
    assert sequence("new_winners", 3, 16, **params).argmin(axis=1).tolist() == winners
