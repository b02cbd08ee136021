import numpy as np

import arena


class AnytimeHedge(arena.ExpertsLearner):
    """Exponential weights with the decreasing rate √(8 ln N/t), which needs no horizon.

    The weights are worked out afresh from the total losses. Multiplying the old weights by
    exp(−η_t × loss) is a different algorithm, with linear regret.

    Credit: Auer, Cesa-Bianchi and Gentile 2002; Cesa-Bianchi and Lugosi 2006. The bound's constant is
    Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator) -> None:
        self.log_n = np.log(game.actions)
        self.total = np.zeros(game.actions)

    def play(self, t: int) -> arena.Vector:
        return arena.softmin(self.total, np.sqrt(8 * self.log_n / t))

    def update(self, t: int, losses: arena.Vector) -> None:
        self.total += losses

    def guarantee(self) -> arena.Guarantee:
        return arena.Guarantee(lambda run: 1.5 * np.sqrt(run.t * self.log_n / 2), name="1.5√(t ln N/2)")
