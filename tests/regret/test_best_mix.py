import cvxpy as cp
import numpy as np
import pytest
from arena_strategies.advice.losses import Absolute, Log, Pinball, Square

import arena
from arena.regret import best_mix
from arena.regret.best_mix import best_mix_loss


class Huber(arena.AdviceLoss):
    def value(self, prediction, outcome):
        error = abs(prediction - outcome)
        return error**2 if error < 0.1 else 0.2 * error - 0.01

    def gradient(self, prediction, outcome):
        return 2 * min(max(prediction - outcome, -0.1), 0.1)


class Tube(arena.AdviceLoss):
    def value(self, prediction, outcome):
        return max(abs(prediction - outcome) - 0.2, 0)

    def gradient(self, prediction, outcome):
        return np.sign(prediction - outcome) * (abs(prediction - outcome) > 0.2)


CASES = {
    "square": (Square(0, 1), lambda p, y: cp.square(p - y)),
    "absolute": (Absolute(0, 1), lambda p, y: cp.abs(p - y)),
    "pinball": (Pinball(0, 1, 0.9), lambda p, y: cp.maximum(0.9 * (y - p), 0.1 * (p - y))),
    "log": (Log(0, 1), lambda p, y: -cp.log(cp.multiply(2 * y - 1, p) + 1 - y)),
    "huber": (Huber(0, 1), lambda p, y: cp.huber(p - y, 0.1)),
    "tube": (Tube(0, 1), lambda p, y: cp.pos(cp.abs(p - y) - 0.2)),
}


def sample(rounds, experts):
    rng = np.random.default_rng(rounds)
    outcomes = rng.random(rounds).round()
    advice = (0.2 + 0.6 * outcomes[:, None] + 0.4 * rng.normal(size=(rounds, experts))).clip(0.01, 0.99)
    advice[:, -1] = advice[:, 0]  # a duplicate, so that the best mix is not unique
    advice[0] = 0.5
    return advice, outcomes


@pytest.mark.parametrize("shape", [(80, 5), (6, 20)])
@pytest.mark.parametrize("name", CASES)
def test_it_agrees_with_cvxpy(name, shape):
    (loss, expression), (advice, outcomes) = CASES[name], sample(*shape)
    weights = cp.Variable(shape[1], nonneg=True)
    problem = cp.Problem(cp.Minimize(cp.mean(expression(advice @ weights, outcomes))), [cp.sum(weights) == 1])
    assert best_mix_loss(loss, advice, outcomes) == pytest.approx(problem.solve(cp.CLARABEL), rel=1e-6)


@pytest.mark.parametrize(("loss", "power"), [(Square(0, 1), 2), (Absolute(0, 1), 1)])
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_do_not_matter(loss, power, unit):
    advice, outcomes = sample(80, 5)
    expected = best_mix_loss(loss, advice, outcomes) * unit**power
    assert best_mix_loss(loss, (advice + 5) * unit, (outcomes + 5) * unit) == pytest.approx(expected, 1e-8, 0)


@pytest.mark.parametrize("loss", [Square(0, 1), Absolute(0, 1)])
def test_a_perfect_mix_loses_nothing(loss):
    advice, outcomes = sample(30, 4)
    assert best_mix_loss(loss, advice, advice @ [0.25, 0.75, 0, 0]) == pytest.approx(0, abs=1e-14)
    assert best_mix_loss(loss, np.tile(outcomes[:, None], 3), outcomes) == 0


def test_an_unfinished_solve_gives_nothing(monkeypatch):
    monkeypatch.setattr(best_mix, "_STEPS", 1)
    assert best_mix_loss(Log(0, 1), *sample(80, 5)) is None
