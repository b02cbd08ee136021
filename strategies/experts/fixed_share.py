import numpy as np

import arena

from ..parameters import above, whole


class FixedShare(arena.ExpertsLearner):
    """Hedge that spreads a share of its weight evenly after each round, so that it can track a change.

    Args:
        switches: The number of switches m that it is tuned to. For none, use ``hedge``.
        alpha: The share, at most ½. By default m/(T − 1).
        eta: The rate. By default the best for m switches and the horizon.

    Credit: Herbster and Warmuth 1998; this form, which shares among all N actions and not the other N − 1,
    is from Cesa-Bianchi and Lugosi 2006. These forms of the bounds are Arena's own.
    """

    compiled = True

    def __init__(
        self,
        game: arena.Game,
        rng: np.random.Generator,
        switches: int = 5,
        alpha: float | None = None,
        eta: float | None = None,
    ) -> None:
        whole("switches", switches, 1)
        if alpha is None:
            alpha = switches / max(game.horizon - 1, 2 * switches)
        if not 0 < alpha <= 0.5:
            raise ValueError(f"alpha must be above 0 and at most 0.5, not {alpha}.")
        self.actions = game.actions
        self.alpha = alpha
        if eta is None:
            eta = float(np.sqrt(8 * self.surprise(switches, np.array(game.horizon)) / game.horizon))
        self.eta = above("eta", eta)
        self.weights = np.full(game.actions, 1 / game.actions)

    def play(self, t: int) -> arena.Vector:
        return self.weights

    def update(self, t: int, losses: arena.Vector) -> None:
        posterior = arena.normalise(self.weights * arena.softmin(losses, self.eta))
        self.weights = (1 - self.alpha) * posterior + self.alpha / self.actions

    def surprise(self, switches: int, t: arena.Vector) -> arena.Vector:
        """At most −ln of the prior probability of a sequence of ``t`` actions with this many switches."""
        changes = np.minimum(switches, t - 1)
        moving = np.log(self.actions) - np.log(self.alpha)
        return np.asarray(np.log(self.actions) + changes * moving - (t - 1 - changes) * np.log1p(-self.alpha))

    def guarantee(self) -> list[arena.Guarantee]:
        def bound(switches: int, t: arena.Vector) -> arena.Vector:
            return self.surprise(switches, t) / self.eta + self.eta * t / 8

        return [
            arena.Guarantee(lambda run: bound(0, run.t), name="(ln N − (t − 1) ln(1 − α))/η + ηt/8"),
            arena.Guarantee(
                lambda run: bound(run.switches, run.t),
                regret="tracking",
                name="(ln N + m ln(N/α) − (t − 1 − m) ln(1 − α))/η + ηt/8",
            ),
            arena.Guarantee(
                lambda run: bound(0, run.window) - np.log(self.alpha) / self.eta,
                regret="adaptive",
                name="(ln(N/α) − (τ − 1) ln(1 − α))/η + ητ/8",
            ),
        ]
