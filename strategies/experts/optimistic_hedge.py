import numpy as np

import arena

from ..parameters import above


class OptimisticHedge(arena.ExpertsLearner):
    """Hedge that expects the last round's losses again, and so does well when they change slowly.

    Its regret grows with Q, the sum over rounds of the largest squared change in a loss. Round 1 counts
    as a change from 0.

    Args:
        eta: A fixed rate. By default the rate is √(ln N/(1 + Q)), which needs no horizon. It stays
            below √(ln N), however small the losses are.

    Credit: Chiang, Yang, Lee, Mahdavi, Lu, Jin and Zhu 2012; Rakhlin and Sridharan 2013. The default
    rate and its bound are Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator, eta: float | None = None) -> None:
        self.log_n = np.log(game.actions)
        self.self_tuned = eta is None
        self.eta = np.sqrt(self.log_n) if eta is None else above("eta", eta)
        self.variation = 0.0
        self.last = np.zeros(game.actions)
        self.total = np.zeros(game.actions)

    def play(self, t: int) -> arena.Vector:
        return arena.softmin(self.total + self.last, self.eta)

    def update(self, t: int, losses: arena.Vector) -> None:
        if self.self_tuned:
            self.variation += np.abs(losses - self.last).max() ** 2
            self.eta = np.sqrt(self.log_n / (1 + self.variation))
        self.total += losses
        self.last = losses

    def guarantee(self) -> arena.Guarantee:
        if self.self_tuned:
            # R ≤ ln N/η_t + Σ η_s q_s/2, and as a round adds q_s ≤ 1 to Q, the sum is at most √(Q ln N).
            return arena.Guarantee(
                lambda run: 2 * np.sqrt((1 + run.loss_variation) * self.log_n), name="2√((1 + Q) ln N)"
            )
        return arena.Guarantee(
            lambda run: self.log_n / self.eta + self.eta * run.loss_variation / 2, name="ln N/η + ηQ/2"
        )
