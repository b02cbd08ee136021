import numpy as np

import arena

from ...parameters import above


def newton_update(
    domain: arena.Domain,
    point: arena.Vector,
    gradient: arena.Vector,
    beta: float,
    matrix: arena.Matrix,
    inverse: arena.Matrix,
    flat: bool,
) -> arena.Vector:
    """Add ggᵀ to the matrix and its inverse, in place, and give the next point. ``flat``: on a simplex."""
    direction = inverse @ gradient
    shrink = 1 / (1 + float(gradient @ direction))
    arena.add_outer(matrix, gradient, 1.0)
    arena.add_outer(inverse, direction, -shrink)  # Sherman and Morrison
    free = point - shrink / beta * direction
    if flat:  # a step always leaves the simplex's plane, and the way back to it has a closed form
        normal = inverse @ np.ones(len(point))
        free -= (free.sum() - 1) / normal.sum() * normal
    return free if domain.contains(free) else domain.newton_step(point, gradient / beta, matrix)


def newton_beta(game: arena.ConvexGame) -> float:
    """The largest β that the theorem allows."""
    if game.exp_concavity < 1e-50 / (game.gradient_bound * game.diameter):
        raise arena.NotApplicable(
            f"the {game.loss} loss is not exp-concave here; a ridge term would make it so"
        )
    return min(1 / (4 * game.gradient_bound * game.diameter), game.exp_concavity) / 2


def newton_bound(t: arena.Vector, beta: float, dimension: int, gd: float) -> arena.Vector:
    growth: arena.Vector = np.log1p(t * (beta * gd) ** 2 / dimension)
    return (1 + dimension * growth) / (2 * beta)


class OnlineNewton(arena.ConvexLearner):
    """The online Newton step, for exp-concave losses.

    It steps by A⁻¹g/β, where A = I/(βD)² + Σggᵀ, and projects in the norm of A. A round costs O(d²)
    unless the step crosses the domain's edge.

    Args:
        beta: By default min(1/(4GD), α)/2. A larger one is often better, and has no guarantee.

    Credit: Hazan, Agarwal and Kale 2007. This form of the bound is Arena's own; theirs is 5(1/α + GD)d ln
    t.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator, beta: float | None = None) -> None:
        self.domain, self.gd, self.safe = game.domain, game.gradient_bound * game.diameter, newton_beta(game)
        self.beta = self.safe if beta is None else above("beta", beta)
        self.matrix = np.eye(game.dimension) / (self.beta * game.diameter) ** 2
        self.inverse = np.eye(game.dimension) * (self.beta * game.diameter) ** 2
        self.point, self.flat = game.domain.centre(), game.domain.name == "simplex"

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        gradient = loss.gradient(self.point)
        self.point = newton_update(
            self.domain, self.point, gradient, self.beta, self.matrix, self.inverse, self.flat
        )

    def guarantee(self) -> arena.Guarantee | None:
        if self.beta > self.safe:
            return None
        return arena.Guarantee(
            lambda run: newton_bound(run.t, self.beta, self.domain.dimension, self.gd),
            name="(1 + d ln(1 + t(βGD)²/d))/(2β)",
        )
