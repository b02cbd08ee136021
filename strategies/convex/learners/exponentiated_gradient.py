import numpy as np

import arena

from ...parameters import above


class ExponentiatedGradient(arena.ConvexLearner):
    """On the simplex, a coordinate's weight is proportional to exp(−η × the sum of its gradients).

    Args:
        eta: The rate. By default √(2 ln d/T)/G, where G bounds the gradient's entries.
            Portfolio studies use 0.05.

    Credit: Kivinen and Warmuth 1997; for portfolios, Helmbold, Schapire, Singer and Warmuth 1998. The bound
    is that of mirror descent, from Beck and Teboulle 2003.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator, eta: float | None = None) -> None:
        if game.domain.name != "simplex":
            raise arena.NotApplicable("it plays only on the simplex")
        self.log_d, self.g = np.log(game.dimension), game.coordinate_bound
        self.eta = np.sqrt(2 * self.log_d / game.horizon) / self.g if eta is None else above("eta", eta)
        self.total = np.zeros(game.dimension)
        self.point = game.domain.centre()

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        self.total += loss.gradient(self.point)
        self.point = arena.softmin(self.total, self.eta)

    def guarantee(self) -> arena.Guarantee:
        return arena.Guarantee(
            lambda run: self.log_d / self.eta + self.eta * self.g**2 * run.t / 2, name="ln d/η + ηG²t/2"
        )
