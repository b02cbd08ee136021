import numpy as np

import arena

from ...parameters import above


class GradientDescent(arena.ConvexLearner):
    """Projected gradient descent with steps that shrink as 1/√t.

    Args:
        eta: The first step's size. By default D/(G√2), which gives regret DG√(2t).

    Credit: Zinkevich 2003. The default step and the bound on dynamic regret are Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator, eta: float | None = None) -> None:
        self.domain, self.d, self.g = game.domain, game.diameter, game.gradient_bound
        self.eta = self.d / (self.g * np.sqrt(2)) if eta is None else above("eta", eta)
        self.point = game.domain.centre()

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        self.point = self.domain.project(self.point - self.eta / np.sqrt(t) * loss.gradient(self.point))

    def guarantee(self) -> list[arena.Guarantee]:
        def bound(t: arena.Vector, path: arena.Vector | float) -> arena.Vector:
            return ((self.d**2 / 2 + self.d * path) / self.eta + self.eta * self.g**2) * np.sqrt(t)

        return [
            arena.Guarantee(lambda run: bound(run.t, 0.0), name="(D²/(2η) + ηG²)√t"),
            arena.Guarantee(
                lambda run: bound(run.t, run.path_length), regret="dynamic", name="((D² + 2DP)/(2η) + ηG²)√t"
            ),
        ]
