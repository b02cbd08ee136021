import numpy as np

import arena


class MLPoly(arena.ExpertsLearner):
    """Polynomial weights with a rate for each action: its weight is R₊/(1 + V).

    R and V are the sum, and the sum of squares, of the rounds' regrets to that action. On losses far below 1
    the rates are all alike, and it becomes regret matching.

    Credit: Gaillard, Stoltz and van Erven 2014.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator) -> None:
        self.actions = game.actions
        self.regrets = np.zeros(game.actions)
        self.variation = np.zeros(game.actions)
        self.weights = np.full(game.actions, 1 / game.actions)

    def play(self, t: int) -> arena.Vector:
        return self.weights

    def update(self, t: int, losses: arena.Vector) -> None:
        r = (self.weights * losses).sum() - losses
        self.regrets += r
        self.variation += r * r
        self.weights = arena.normalise(np.maximum(self.regrets, 0.0) / (1 + self.variation))

    def guarantee(self) -> arena.Guarantee:
        return arena.Guarantee(
            lambda run: np.sqrt(self.actions * (1 + np.log1p(run.t[:, None])) * (1 + run.action_variation)),
            name="√(N(1 + ln(1 + t))(1 + V_i))",
        )
