import numpy as np

import arena


class RegretMatchingPlus(arena.ExpertsLearner):
    """Plays each action in proportion to its regret, which is reset to zero whenever it turns negative.

    So an action that starts to do well is played at once, and the bound holds on every interval.

    Credit: Tammelin, Burch, Johanson and Bowling 2015. The bound on adaptive regret is Arena's own
    corollary.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator) -> None:
        self.actions = game.actions
        self.regrets = np.zeros(game.actions)
        self.weights = np.full(game.actions, 1 / game.actions)

    def play(self, t: int) -> arena.Vector:
        return self.weights

    def update(self, t: int, losses: arena.Vector) -> None:
        self.regrets = np.maximum(self.regrets + ((self.weights * losses).sum() - losses), 0.0)
        self.weights = arena.normalise(self.regrets)

    def guarantee(self) -> list[arena.Guarantee]:
        return [
            arena.Guarantee(lambda run: np.sqrt(self.actions * run.t), regret=regret, name="√(Nt)")
            for regret in ("external", "adaptive")
        ]
