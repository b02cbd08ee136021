import numpy as np

import arena

from .losses import ZeroOne


class Halving(arena.AdviceLearner):
    """Sides with the majority of the experts that have never erred.

    Each mistake at least halves them, so if one is always right it makes at most log₂ N. When none is
    left, it trusts them all again.

    Credit: Barzdin and Freivald 1972. The restarts, and the bound for L* above 0, are Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.AdviceGame, rng: np.random.Generator) -> None:
        if not isinstance(game.loss, ZeroOne):
            raise arena.NotApplicable("it needs zero_one loss")
        self.loss = game.loss
        self.low, self.high = game.range
        self.trusted = np.ones(game.actions)
        self.voters = np.ones(game.actions)
        self.prediction = 0.0

    def play(self, t: int, advice: arena.Vector) -> float:
        self.voters = self.trusted * ~np.isnan(advice)
        if not self.voters.any():
            self.voters = 1.0 * ~np.isnan(advice)
        for_high = (self.voters * (advice >= (self.low + self.high) / 2)).sum()
        self.prediction = self.high if 2 * for_high >= self.voters.sum() else self.low
        return self.prediction

    def update(self, t: int, advice: arena.Vector, outcome: float) -> None:
        self.trusted *= 1 - self.loss.charge(advice, self.prediction, outcome)
        if not self.trusted.any():
            self.trusted[:] = 1.0

    def weights(self) -> arena.Vector:
        return arena.normalise(self.voters)

    def guarantee(self) -> arena.Guarantee:
        # Every expert errs between one fresh start and the next, and the learner at most ⌊log₂ N⌋ + 1 times.
        halvings = len(self.trusted).bit_length() - 1
        return arena.Guarantee(lambda run: halvings * (run.best_loss + 1), name="(L* + 1)⌊log₂ N⌋")
