import numpy as np

import arena

from ...parameters import above


class BanditDescent(arena.ConvexBanditLearner):
    """Gradient descent without a gradient: one loss, at a random point nearby, estimates it.

    It plays y + δu, with u uniform on the unit sphere, and moves y against (d/δ) × the loss × u.

    Args:
        delta: How far it looks, below the domain's inner radius r. By default the best for the
            horizon, which shrinks as T^(−1/4), and at most r/2.

    Credit: Flaxman, Kalai and McMahan 2005. The default δ and the bound's constants are Arena's own.
    """

    compiled = True
    randomised = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator, delta: float | None = None) -> None:
        self.measure(game, rng)
        self.horizon = game.horizon
        self.delta = self.best_delta(self.horizon) if delta is None else above("delta", delta)
        if self.delta >= game.domain.radius:
            raise ValueError(f"delta must be below the domain's inner radius, {game.domain.radius:g}.")

    def measure(self, game: arena.ConvexGame, rng: np.random.Generator) -> None:
        self.domain, self.rng, self.reach = game.domain, rng, game.domain.reach
        self.flat = game.domain.name == "simplex"  # which has one dimension fewer than its points
        self.c = game.value_bound
        self.noise = self.reach * (game.dimension - self.flat) * self.c  # ρdC
        self.bias = game.gradient_bound * (3 + self.reach / game.domain.radius)
        self.anchor, self.direction = game.domain.centre(), np.zeros(game.dimension)

    def best_delta(self, rounds: int) -> float:
        return float(min(np.sqrt(self.noise / self.bias) * rounds**-0.25, self.domain.radius / 2))

    def play(self, t: int) -> arena.Vector:
        u = self.rng.standard_normal(len(self.anchor))
        if self.flat:
            u -= u.mean()
        self.direction = u / np.sqrt(u @ u)
        return self.anchor + self.delta * self.direction

    def update(self, t: int, loss: float) -> None:
        middle, shrink = self.domain.middle, 1 - self.delta / self.domain.radius
        step = self.reach / np.sqrt(self.horizon) * loss / self.c  # η(d/δ) × the loss
        nearest = self.domain.project(middle + (self.anchor - step * self.direction - middle) / shrink)
        self.anchor = middle + shrink * (nearest - middle)

    def bound(self, t: arena.Vector, horizon: int, delta: float) -> arena.Vector:
        root = float(np.sqrt(horizon))
        return self.noise / (2 * delta) * (root + t / root) + delta * self.bias * t

    def guarantee(self) -> arena.Guarantee:
        return arena.Guarantee(
            lambda run: self.bound(run.t, self.horizon, self.delta),
            "expectation",
            against="oblivious",
            name="ρdC(√T + t/√T)/(2δ) + δG(3 + ρ/r)t",
        )


class DoublingBanditDescent(BanditDescent):
    """One-point bandit descent that needs no horizon: it starts again in rounds 1, 2, 4, 8, ...

    Credit: Flaxman, Kalai and McMahan 2005. The restarts and the bound are Arena's own.
    """

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator) -> None:
        self.measure(game, rng)
        self.horizon, self.delta = 1, self.best_delta(1)

    def update(self, t: int, loss: float) -> None:
        super().update(t, loss)
        if t + 1 == 2 * self.horizon:
            self.horizon, self.delta, self.anchor = t + 1, self.best_delta(t + 1), self.domain.centre()

    def guarantee(self) -> arena.Guarantee:
        def bound(t: arena.Vector) -> arena.Vector:
            total = np.zeros(len(t))
            for length in (2**k for k in range(int(t.max()).bit_length())):
                played = np.minimum(t + 1 - length, length)
                total += np.where(played > 0, self.bound(played, length, self.best_delta(length)), 0)
            return total

        return arena.Guarantee(
            lambda run: bound(run.t),
            "expectation",
            against="oblivious",
            name="the sum of its periods' bounds",
        )
