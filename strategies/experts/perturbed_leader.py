import numpy as np

import arena


class PerturbedLeader(arena.ExpertsLearner):
    """Follows the leader after adding noise, uniform on [0, √(tN)], to each total loss.

    Args:
        fresh: Draw new noise in every round. If false, one draw is rescaled for the whole match. That
            is as good against an oblivious adversary, and fails against an adaptive one.

    Credit: Hannan 1957; Kalai and Vempala 2005. The size of the noise and the bound's constant are not
    those papers', but Arena's own choice.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator, fresh: bool = True) -> None:
        super().__init__(game, rng)
        self.fresh = fresh
        self.noise = rng.random(game.actions)
        self.total = np.zeros(game.actions)

    def play(self, t: int) -> int:
        noise = self.rng.random(self.actions) if self.fresh else self.noise
        return int((self.total + np.sqrt(t * self.actions) * noise).argmin())

    def update(self, t: int, losses: arena.Vector) -> None:
        self.total += losses

    def guarantee(self) -> arena.Guarantee:
        return arena.Guarantee(
            lambda run: 2 * np.sqrt(2 * self.actions * run.t),
            "pathwise" if self.fresh else "expectation",
            against="non_oblivious" if self.fresh else "oblivious",
            name="2√(2Nt)",
        )
