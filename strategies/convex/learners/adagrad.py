import numpy as np

import arena


class Adagrad(arena.ConvexLearner):
    """Projected gradient descent with the step D/√(2Σ‖g‖²), which needs no bound on the gradients.

    This is the form with one step size for all coordinates, AdaGrad-norm.

    Credit: Streeter and McMahan 2010; Duchi, Hazan and Singer 2011. The bound in L* is Arena's own form of
    one in Orabona 2019.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator) -> None:
        self.domain, self.d = game.domain, game.diameter
        self.h = game.smoothness if game.nonnegative else np.inf
        self.squares = 0.0
        self.point = game.domain.centre()

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        gradient = loss.gradient(self.point)
        self.squares += float(gradient @ gradient)
        if self.squares > 0:
            self.point = self.domain.project(self.point - self.d / np.sqrt(2 * self.squares) * gradient)

    def guarantee(self) -> list[arena.Guarantee]:
        d, h = self.d, self.h
        adaptive = arena.Guarantee(lambda run: d * np.sqrt(2 * run.squared_gradients), name="D√(2Σ‖g‖²)")
        small_loss = arena.Guarantee(
            lambda run: 4 * h * d**2 + 2 * d * np.sqrt(h * np.maximum(run.best_loss, 0)),
            name="4HD² + 2D√(HL*)",
        )
        return [adaptive, small_loss] if h < np.inf else [adaptive]
