import math

import numpy as np
import pytest
from arena_strategies.convex.losses import Square

import arena
from arena.tournament.resolve import resolve
from tests.games.convex.references import DOMAINS, LOSSES, draw, objective


def constants_of(**game):
    entries = {"learners": ["gradient_descent"], "adversaries": ["random_signs"], "horizons": 10}
    return resolve(arena.Tournament(game={"name": "convex", **game}, **entries)).rules.view(10)


def test_constants_worked_by_hand():
    logistic = constants_of(loss="logistic", radius=1.5, feature_bound=2)
    assert logistic.diameter == 3
    assert logistic.gradient_bound == pytest.approx(2 / (1 + math.exp(-3)))
    assert (logistic.exp_concavity, logistic.smoothness) == pytest.approx((math.exp(-3), 1))
    square = constants_of(loss="square", target_bound=3)
    assert (square.gradient_bound, square.exp_concavity, square.smoothness) == pytest.approx((8, 1 / 32, 2))
    quadratic = constants_of(loss="quadratic")
    assert (quadratic.gradient_bound, quadratic.strong_convexity, quadratic.exp_concavity) == (4, 2, 1 / 8)
    portfolio = constants_of(loss="neg_log", dimension=4)
    assert (portfolio.domain.name, portfolio.exp_concavity) == ("simplex", 1)
    assert (portfolio.gradient_bound, portfolio.coordinate_bound) == pytest.approx((6, 3))
    assert constants_of(loss="hinge").smoothness == math.inf


@pytest.mark.parametrize("ridge", [0.0, 0.3])
@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("name", LOSSES)
def test_the_constants_hold_between_extreme_points(name, domain, ridge):
    game, rng = objective(domain, name, 2, ridge), np.random.default_rng(0)
    constants = game.constants
    x, y = draw(game, 150, rng)
    x[::2] = rng.choice(constants.feature_range, x[::2].shape)
    for row in range(len(x)):
        loss = arena.RoundLoss(game.function, x[row], float(y[row]), ridge)
        u, w = (game.domain.project(rng.normal(size=2) * 10 ** rng.uniform(-1, 2)) for _ in range(2))
        gradient, step = loss.gradient(w), u - w
        above_tangent = loss.value(u) - loss.value(w) - gradient @ step
        assert np.linalg.norm(gradient) <= constants.gradient_bound + 1e-9
        assert np.abs(gradient).max() <= constants.coordinate_bound + 1e-9
        assert abs(loss.value(w)) <= constants.value_bound + 1e-9
        assert above_tangent >= constants.strong_convexity / 2 * (step @ step) - 1e-9
        assert above_tangent <= min(constants.smoothness, 1e300) / 2 * (step @ step) + 1e-9
        alpha = constants.exp_concavity
        assert math.exp(-alpha * (loss.value(u) - loss.value(w))) <= 1 - alpha * (gradient @ step) + 1e-9
        _, value, square = game.rounds(w[None], x[row : row + 1], y[row : row + 1])
        assert (value[0], square[0]) == pytest.approx((loss.value(w), gradient @ gradient), abs=1e-9)


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"slope": lambda self, p, y: p - y}, "slope is not the derivative"),
        ({"value": lambda self, p, y: np.sin(p), "slope": lambda self, p, y: np.cos(p)}, "not convex"),
        ({"smoothness": lambda self, *_: 1.0}, "curves more than its smoothness"),
        ({"smoothness": lambda self, *_: 3.0}, "polynomial = True"),
        ({"exp_concavity": lambda self, *_: 1.0}, "not 1-exp-concave"),
        ({"value": lambda self, p, y: (p - y) ** 2 - 1}, "nonnegative = True"),
        ({"value": lambda self, p, y: math.log(p)}, "not finite"),
    ],
)
def test_a_loss_that_is_not_what_it_says_is_refused(members, complaint):
    with pytest.raises(arena.InputError, match=complaint):
        objective("ball", type("Liar", (Square,), members))
