"""A user's plugins for every game. The stored folders hash this text, so it must never change."""

import numpy as np
from arena_strategies.experts.hedge import Hedge
from rates import rate

import arena


class Softmin(arena.ExpertsLearner):
    """Exponential weights at a falling rate."""

    def __init__(self, game, rng, boldness=1.0):
        self.boldness, self.total = boldness, np.zeros(game.actions)

    def play(self, t):
        # The rate comes from a helper file.
        return arena.softmin(self.total, self.boldness * rate(t))

    def update(self, t, losses):
        self.total += losses


class Drawing(Hedge):
    """A built-in's subclass that draws its own action."""

    compiled = False

    def __init__(self, game, rng):
        super().__init__(game, rng)
        self.rng = rng

    def play(self, t):
        weights = super().play(t)
        return int(self.rng.choice(len(weights), p=weights))


class Cycling(arena.BanditLearner):
    def play(self, t):
        return t % self.actions


class Unlawful(arena.BanditLearner):
    def play(self, t):
        return 0 if t < 20 else self.actions


class Grudge(arena.Adaptive):
    def __init__(self, game, rng):
        self.counts = np.ones(game.actions)

    def play(self, t):
        return self.counts / self.counts.sum()

    def update(self, t, action):
        self.counts[action] += 1


class Median(arena.AdviceLearner):
    def play(self, t, advice):
        return float(np.nanmedian(advice))


class Cube(arena.AdviceLoss):
    convex = True

    def value(self, prediction, outcome):
        return abs(prediction - outcome) ** 3

    def gradient(self, prediction, outcome):
        return 3 * (prediction - outcome) * abs(prediction - outcome)


class Descent(arena.ConvexLearner):
    def __init__(self, game, rng):
        self.domain, self.point = game.domain, game.domain.centre()

    def play(self, t):
        return self.point

    def update(self, t, loss):
        self.point = self.domain.project(self.point - rate(t) * loss.gradient(self.point))


class Wandering(arena.ConvexBanditLearner):
    randomised = True

    def __init__(self, game, rng):
        self.domain, self.rng = game.domain, rng

    def play(self, t):
        return self.domain.project(self.rng.standard_normal(len(self.domain.centre())))

    def update(self, t, loss):
        pass
