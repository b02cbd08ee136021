import numpy as np

import arena


class DoublingHedge(arena.ExpertsLearner):
    """Hedge restarted in rounds 1, 2, 4, 8, …, each time tuned to the length of the new epoch.

    Credit: Cesa-Bianchi, Freund, Haussler, Helmbold, Schapire and Warmuth 1997; this form and its bound are
    from Cesa-Bianchi and Lugosi 2006.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator) -> None:
        self.log_n = np.log(game.actions)
        self.epoch = 1  # its first round, and also its length
        self.total = np.zeros(game.actions)

    def play(self, t: int) -> arena.Vector:
        return arena.softmin(self.total, np.sqrt(8 * self.log_n / self.epoch))

    def update(self, t: int, losses: arena.Vector) -> None:
        self.total += losses
        if t + 1 == 2 * self.epoch:
            self.epoch *= 2
            self.total[:] = 0.0

    def guarantee(self) -> arena.Guarantee:
        return arena.Guarantee(
            lambda run: (2 + np.sqrt(2)) * np.sqrt(run.t * self.log_n / 2), name="(2 + √2)√(t ln N/2)"
        )
