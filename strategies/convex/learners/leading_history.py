import numpy as np

import arena

from .online_newton import newton_beta, newton_bound, newton_update


class LeadingHistory(arena.ConvexLearner):
    """Follow the leading history: exponential weights over copies of a learner, one born in each round.

    The copy born in round r·2^k, with r odd, is pruned after 2^(k+2) + 1 rounds, so O(log t) are alive.
    Any τ consecutive rounds are covered by the early lives of at most 2 + log₄ τ copies, and each costs
    its own regret plus ln(t)/α. The copies step by 1/(λ × age) if the loss is strongly convex, and
    are online Newton steps if it is only exp-concave.

    Credit: Hazan and Seshadhri 2007. The bounds' constants are Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.ConvexGame, rng: np.random.Generator) -> None:
        self.domain, self.d, self.g = game.domain, game.diameter, game.gradient_bound
        self.alpha, self.beta, self.curvature = game.exp_concavity, newton_beta(game), game.strong_convexity
        slots, size = 3 * 48, 0 if self.curvature else game.dimension  # three of each k are alive at most
        if size > 200:
            raise arena.NotApplicable("it keeps too many matrices for more than 200 dimensions")
        self.born, self.dies = np.zeros(slots, np.int64), np.zeros(slots, np.int64)
        self.scores = np.full(slots, np.inf)  # −ln of the weights, give or take a constant
        self.copies = np.zeros((slots, game.dimension))
        self.matrices, self.inverses = np.zeros((slots, size, size)), np.zeros((slots, size, size))
        self.used, self.flat = 0, game.domain.name == "simplex"
        self.point = game.domain.centre()
        self.start_copy(1, 0.0)

    def start_copy(self, t: int, score: float) -> None:
        """The copy for round ``t`` starts from the latest point."""
        odd, level = t, 0
        while odd % 2 == 0:
            odd, level = odd // 2, level + 1
        slot = 3 * level + odd // 2 % 3
        self.used = max(self.used, slot + 1)
        self.born[slot], self.dies[slot], self.scores[slot] = t, t + 2 ** (level + 2), score
        self.copies[slot] = self.point
        self.matrices[slot], self.inverses[slot] = 0.0, 0.0
        for i in range(self.matrices.shape[1]):
            self.matrices[slot, i, i] = 1 / (self.beta * self.d) ** 2
            self.inverses[slot, i, i] = (self.beta * self.d) ** 2

    def play(self, t: int) -> arena.Vector:
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        for slot in range(self.used):
            if self.dies[slot] <= t:
                self.scores[slot] = np.inf
                continue
            copy = self.copies[slot]
            self.scores[slot] += self.alpha * loss.value(copy)
            gradient = loss.gradient(copy)
            if self.curvature > 0:
                copy[:] = self.domain.project(copy - gradient / (self.curvature * (t + 1 - self.born[slot])))
            else:
                matrix, inverse = self.matrices[slot], self.inverses[slot]
                copy[:] = newton_update(self.domain, copy, gradient, self.beta, matrix, inverse, self.flat)
        scores = self.scores[: self.used]
        scores -= scores.min()
        weights = arena.softmin(scores, 1.0)
        self.point = weights @ self.copies[: self.used]
        # The survivors' weights add up to 1/max, and the newcomer gets 1/(t + 1) of the whole. Since it
        # starts from their mean, the point stays where it is.
        self.start_copy(t + 1, np.log(t * weights.max()))

    def guarantee(self) -> list[arena.Guarantee]:
        def bound(t: arena.Vector, length: arena.Vector) -> arena.Vector:
            own: arena.Vector = newton_bound(length, self.beta, self.domain.dimension, self.g * self.d)
            if self.curvature:
                own = self.g**2 * (1 + np.log(length)) / (2 * self.curvature)
            pieces: arena.Vector = 2 + np.floor(np.log2(length) / 2)
            return pieces * (np.log(t) / self.alpha + own)

        return [
            arena.Guarantee(lambda run: bound(run.t, run.t), name="(2 + log₄ t)(ln t/α + a copy's bound)"),
            arena.Guarantee(
                lambda run: bound(run.t, run.window),
                regret="adaptive",
                name="(2 + log₄ τ)(ln t/α + a copy's bound)",
            ),
        ]
