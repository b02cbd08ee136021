"""Convex games for the tests, and their best fixed points according to cvxpy."""

import numpy as np
from arena_strategies.convex import losses

import arena
from arena.regret.convex.objective import Objective
from arena.strategy.domain import Domain

DOMAINS = ["ball", "box", "simplex"]
LOSSES = {
    "linear": losses.Linear,
    "quadratic": losses.Quadratic,
    "square": losses.Square,
    "logistic": losses.Logistic,
    "hinge": losses.Hinge,
    "neg_log": losses.NegLog,
}


def objective(domain, loss, dimension=4, ridge=0.0):
    """A game that is wide enough for kinks and for inner minima to matter."""
    positive = loss == "neg_log"
    function = LOSSES.get(loss, loss)
    return Objective(
        function(),
        Domain.named(domain, dimension, radius=2.0, centre=2.5 if positive else 0.25),
        ridge=ridge,
        feature_bound=2 * dimension**0.5,
        feature_range=(0.1, 2.0) if positive else (-2.0, 2.0),
        target_bound=3.0,
    )


def draw(objective, rounds, rng):
    constants = objective.constants
    x = rng.uniform(*constants.feature_range, (rounds, constants.dimension))
    signal = x @ rng.normal(size=constants.dimension) + rng.normal(size=rounds)
    targets = {
        "real": np.clip(signal, -3, 3),
        "sign": np.where(signal > 0, 1.0, -1.0),
        "none": np.zeros(rounds),
    }
    return x, targets[constants.targets]


def constraints(domain, w):
    import cvxpy as cp

    if domain.name == "simplex":
        return [w >= 0, cp.sum(w) == 1]
    return [cp.norm(w - domain.middle, 2 if domain.name == "ball" else "inf") <= domain.radius]


def best_loss(domain, loss, x, y, ridge=0.0):
    import cvxpy as cp

    w = cp.Variable(domain.dimension)
    total = {
        "linear": lambda: cp.sum(x @ w),
        "quadratic": lambda: sum(cp.sum_squares(w[i] - x[:, i]) for i in range(domain.dimension)),
        "square": lambda: cp.sum_squares(x @ w - y),
        "logistic": lambda: cp.sum(cp.logistic(-cp.multiply(y, x @ w))),
        "hinge": lambda: cp.sum(cp.pos(1 - cp.multiply(y, x @ w))),
        "neg_log": lambda: -cp.sum(cp.log(x @ w)),
        "absolute": lambda: cp.norm1(x @ w - y),
        "huber": lambda: cp.sum(cp.huber(x @ w - y)),
        "elastic": lambda: cp.norm1(x @ w - y) + cp.sum_squares(x @ w - y),
        "tube": lambda: cp.sum(cp.pos(cp.abs(x @ w - y) - 0.5)),
    }[loss]()
    problem = cp.Problem(cp.Minimize(total + len(x) * ridge / 2 * cp.sum_squares(w)), constraints(domain, w))
    return problem.solve(solver=cp.CLARABEL)


def tournament(folder, game, learners, adversaries, horizon=None, **keys):
    """Play in this process. Strategies run as plain Python, since compiling each for each loss is slow."""
    keys = {"repeats": 1, "log": "curves", "horizons": horizon, **keys}
    plan = {"game": {"name": "convex", **game}, "learners": learners, "adversaries": adversaries, **keys}
    return arena.run(plan, folder, workers=0, progress=False, compile=False)


def play(learner, adversary, horizon=None, *, regrets=(), compile=False, seed=0, **game):
    keys = {"horizon": horizon, "log": "full", "regrets": regrets, "compile": compile, "seed": seed}
    return arena.play(learner, adversary, game={"name": "convex", **game}, **keys)


def scripted(x, y=None):
    """An oblivious adversary that plays these rows."""
    x = np.array(x, float)
    y = np.zeros(len(x)) if y is None else np.array(y, float)

    class Scripted(arena.ConvexOblivious):
        def losses(self, rounds):
            return x[rounds - 1], y[rounds - 1]

    return Scripted
