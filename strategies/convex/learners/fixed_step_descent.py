import numpy as np

import arena

from ...parameters import above


class FixedStepDescent(arena.ConvexLearner):
    """Projected gradient descent with one step size throughout.

    Args:
        eta: The step's size. By default D/(G√T), the best for the horizon. A step that does not
            shrink with the horizon follows a moving target, but is not Hannan consistent.

    Credit: Zinkevich 2003. The bounds' constants are Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator, eta: float | None = None) -> None:
        self.domain, self.d, self.g = game.domain, game.diameter, game.gradient_bound
        self.eta = self.d / (self.g * np.sqrt(game.horizon)) if eta is None else above("eta", eta)
        self.point = game.domain.centre()

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        self.point = self.domain.project(self.point - self.eta * loss.gradient(self.point))

    def guarantee(self) -> list[arena.Guarantee]:
        def bound(t: arena.Vector, path: arena.Vector | float) -> arena.Vector:
            return (self.d**2 + 2 * self.d * path) / (2 * self.eta) + self.eta * self.g**2 * t / 2

        return [
            arena.Guarantee(lambda run: bound(run.t, 0.0), name="D²/(2η) + ηG²t/2"),
            arena.Guarantee(
                lambda run: bound(run.t, run.path_length), regret="dynamic", name="(D² + 2DP)/(2η) + ηG²t/2"
            ),
        ]
