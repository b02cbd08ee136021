import numpy as np

import arena

from ...parameters import above


class RegularisedLeader(arena.ConvexLearner):
    """Follow the regularised leader: the point that minimises (Σg)·w + ‖w − centre‖²√t/(2η).

    It is gradient descent with the projection put off until a point is needed.

    Args:
        eta: By default R/(G√2), where R is the distance from the centre to the farthest point.

    Credit: Shalev-Shwartz and Singer 2007; Nesterov 2009; this form of the bound is from Xiao 2010.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator, eta: float | None = None) -> None:
        self.domain, self.r, self.g = game.domain, game.domain.reach, game.gradient_bound
        self.eta = self.r / (self.g * np.sqrt(2)) if eta is None else above("eta", eta)
        self.total = np.zeros(game.dimension)
        self.point = game.domain.centre()

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        self.total += loss.gradient(self.point)
        self.point = self.domain.project(self.domain.middle - self.eta / np.sqrt(t + 1) * self.total)

    def guarantee(self) -> arena.Guarantee:
        scale = self.r**2 / (2 * self.eta) + self.eta * self.g**2
        return arena.Guarantee(lambda run: scale * np.sqrt(run.t), name="(R²/(2η) + ηG²)√t")
