import numpy as np

import arena

from ..parameters import above


class SmallLossHedge(arena.ExpertsLearner):
    """Hedge whose regret grows with the best action's loss L*, not with time.

    Args:
        budget: A bound B on L*, known beforehand, which fixes the rate at ln(1 + √(2 ln N/B)).
            Without one the rate is √(ln N/(1 + H)), where H is the learner's own loss so far.
            That stays below √(ln N), however small the losses are.

    Credit: with a budget, Freund and Schapire 1997. Without, Arena's own rate and bound, after Auer,
    Cesa-Bianchi and Gentile 2002.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator, budget: float | None = None) -> None:
        self.log_n = np.log(game.actions)
        self.self_tuned = budget is None
        if budget is None:
            self.eta = np.sqrt(self.log_n)
        else:
            self.eta = np.log1p(np.sqrt(2 * self.log_n / above("budget", budget)))
        self.own_loss = 0.0
        self.total = np.zeros(game.actions)
        self.weights = np.full(game.actions, 1 / game.actions)

    def play(self, t: int) -> arena.Vector:
        return self.weights

    def update(self, t: int, losses: arena.Vector) -> None:
        self.total += losses
        if self.self_tuned:
            self.own_loss += (self.weights * losses).sum()
            self.eta = np.sqrt(self.log_n / (1 + self.own_loss))
        self.weights = arena.softmin(self.total, self.eta)

    def guarantee(self) -> arena.Guarantee:
        log_n, eta = self.log_n, self.eta
        if self.self_tuned:
            # R ≤ ln N/η_t + Σ η_s h_s/2 ≤ 2√((1 + H) ln N), solved for R with H = L* + R.
            return arena.Guarantee(
                lambda run: 2 * log_n + 2 * np.sqrt(log_n * (run.best_loss + 1 + log_n)),
                name="2√((L* + 1 + ln N) ln N) + 2 ln N",
            )
        # While L* ≤ B this is at most the better known √(2B ln N) + ln N.
        return arena.Guarantee(
            lambda run: (eta * run.best_loss + log_n) / -np.expm1(-eta) - run.best_loss,
            name="(ηL* + ln N)/(1 − exp(−η)) − L*",
        )
