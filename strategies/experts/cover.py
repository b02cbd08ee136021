import numpy as np

import arena


def central_mass(coins: int) -> float:
    """The probability that exactly ⌈coins/2⌉ of this many fair coins are heads."""
    from scipy.special import poch  # here, so that listing the strategies does not wait for it

    return float(poch((coins + 1) // 2 + 1, -0.5) / np.sqrt(np.pi))


class Binomial:
    """P(X < k) and P(X = k), for X the heads among n fair coins, kept up to date as k and n move."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.k = (n + 1) // 2
        self.mass = central_mass(n)
        self.below = 0.5 if n % 2 else (1 - self.mass) / 2

    def move_to(self, k: int) -> None:
        while self.k < k:
            self.below += self.mass
            self.mass *= (self.n - self.k) / (self.k + 1)
            self.k += 1
        while self.k > k:
            self.mass *= self.k / (self.n - self.k + 1)
            self.below -= self.mass
            self.k -= 1

    def drop_coin(self) -> None:
        self.below += self.mass * self.k / self.n
        self.mass *= 2 * (self.n - self.k) / self.n
        self.n -= 1


class Cover(arena.ExpertsLearner):
    """The minimax learner for two actions: no learner has a smaller worst case at the horizon.

    It plays each action with the probability that it would end best if the later rounds were fair coins,
    interpolated so that fractional losses cannot raise its regret. A round takes constant time.

    Credit: Cover 1965, for 0/1 losses. The extension to fractional losses is Arena's own.
    """

    compiled = True

    def __init__(self, game: arena.Game, rng: np.random.Generator) -> None:
        if game.actions != 2:
            raise arena.NotApplicable(f"it plays 2 actions, not {game.actions}")
        self.value = (game.horizon + 1) // 2 * central_mass(game.horizon)
        self.future = Binomial(game.horizon - 1)
        self.deficit = 0.0  # the first action's total loss less the second's
        self.first = 0.5

    def play(self, t: int) -> arena.Vector:
        return np.array([self.first, 1 - self.first])

    def update(self, t: int, losses: arena.Vector) -> None:
        self.deficit += losses[0] - losses[1]
        n = self.future.n - 1
        if n < 0:
            return
        # The first action ends best if it loses fewer than `allowed` of the n coins.
        allowed = (n + 1 - self.deficit) / 2
        # Ten standard deviations out the answer is 0 or 1, and further still the mass would underflow.
        reach = min(n / 2, 5 * np.sqrt(n))
        k = int(min(max(allowed, n / 2 - reach), n / 2 + reach))
        self.future.move_to(k)
        self.future.drop_coin()
        first = self.future.below + min(max(allowed - k, 0.0), 1.0) * self.future.mass
        self.first = min(max(first, 0.0), 1.0)

    def guarantee(self) -> arena.Guarantee:
        return arena.Guarantee(lambda run: np.full_like(run.t, self.value), name="k·C(2k, k)/4^k, k = ⌈T/2⌉")
