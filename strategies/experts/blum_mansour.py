import numpy as np

import arena

from ..parameters import above

MOST_ACTIONS = 100


def stationary(chain: arena.Matrix) -> arena.Vector:
    """The p with p @ chain = p, for positive entries. ``chain`` is overwritten.

    This is the elimination of Grassmann, Taksar and Heyman 1985. It never subtracts, so it stays exact
    when the chain mixes slowly, where power iteration stalls and a linear solver loses its digits.
    """
    n = len(chain)
    for k in range(n - 1, 0, -1):
        leaving = chain[k, :k].sum()
        for i in range(k):
            chain[i, k] /= leaving
            for j in range(k):
                chain[i, j] += chain[i, k] * chain[k, j]
    p = np.zeros(n)
    p[0] = 1.0
    for k in range(1, n):
        for i in range(k):
            p[k] += p[i] * chain[i, k]
    return arena.normalise(p)


class BlumMansour(arena.ExpertsLearner):
    """Bounds swap regret with one Hedge for each action, which advises on what to play instead of it.

    It plays the distribution that the advice leaves unchanged. A round costs N³ steps, so it takes at
    most 100 actions.

    Args:
        eta: Each Hedge's rate. By default √(8N ln N/T), the best for the horizon.

    Credit: Blum and Mansour 2007. The default rate and the bounds' constants are Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator, eta: float | None = None) -> None:
        n = self.actions = game.actions
        if n > MOST_ACTIONS:
            raise arena.NotApplicable(
                f"a round costs N³ steps, so it takes at most {MOST_ACTIONS} actions, not {n}"
            )
        self.eta = np.sqrt(8 * n * np.log(n) / game.horizon) if eta is None else above("eta", eta)
        self.totals = np.zeros((n, n))
        self.weights = np.full(n, 1 / n)

    def play(self, t: int) -> arena.Vector:
        return self.weights

    def update(self, t: int, losses: arena.Vector) -> None:
        self.totals += np.outer(self.weights, losses)
        advice = np.empty_like(self.totals)
        for i in range(self.actions):
            advice[i] = arena.softmin(self.totals[i], self.eta)
        advice += 1e-100  # a weight that underflowed to 0 could cut the chain in two
        self.weights = stationary(advice)

    def guarantee(self) -> list[arena.Guarantee]:
        n, eta = self.actions, self.eta
        return [
            arena.Guarantee(
                lambda run: n * np.log(n) / eta + eta * run.t / 8, regret=regret, name="N ln N/η + ηt/8"
            )
            for regret in ("external", "swap", "internal")
        ]
