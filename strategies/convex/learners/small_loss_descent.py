import numpy as np

import arena

from ...parameters import above


class SmallLossDescent(arena.ConvexLearner):
    """Projected gradient descent for H-smooth, non-negative losses, where regret grows with the best loss L*.

    Such a loss has ‖g‖² ≤ 2H × its value, so steps can stay long for as long as losses stay small.

    Args:
        budget: A guess B at L*, which fixes the step at 1/(H(1 + √(1 + 2B/(HD²)))). By default
            there is no guess, and the step is D/(2√(H × the learner's own loss so far)).

    Credit: Srebro, Sridharan and Tewari 2010. The steps and the bounds' constants are Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator, budget: float | None = None) -> None:
        if not (game.nonnegative and 0 < game.smoothness < np.inf):
            raise arena.NotApplicable(f"the {game.loss} loss is not both smooth and non-negative")
        self.domain, self.d, self.h = game.domain, game.diameter, game.smoothness
        self.eta = 0.0
        if budget is not None:
            self.eta = 1 / (self.h * (1 + np.sqrt(1 + 2 * above("budget", budget) / (self.h * self.d**2))))
        self.paid = 0.0
        self.point = game.domain.centre()

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        self.paid += loss.value(self.point)
        if self.paid > 0:
            eta = self.eta if self.eta > 0 else self.d / (2 * np.sqrt(self.h * self.paid))
            self.point = self.domain.project(self.point - eta * loss.gradient(self.point))

    def guarantee(self) -> arena.Guarantee:
        d, h, eta = self.d, self.h, self.eta
        if eta:
            return arena.Guarantee(
                lambda run: (d**2 / (2 * eta) + eta * h * run.best_loss) / (1 - eta * h),
                name="(D²/(2η) + ηHL*)/(1 − ηH)",
            )
        return arena.Guarantee(
            lambda run: 4 * h * d**2 + 2 * d * np.sqrt(h * np.maximum(run.best_loss, 0)),
            name="4HD² + 2D√(HL*)",
        )
