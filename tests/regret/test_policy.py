import numpy as np
import pytest

import arena


class Grudge(arena.Adaptive):
    """Random losses, and a fee for repeating an action that grows with its streak."""

    def __init__(self, game, rng):
        self.rng, self.last, self.streak = rng, 0, 0
        self.actions = game.actions

    def play(self, t):
        losses = self.rng.random(self.actions) / 2
        losses[self.last] += min(self.streak, self.last + 1) / 8
        return losses

    def update(self, t, action):
        self.streak = self.streak + 1 if action == self.last else 1
        self.last = action


class Mirror(arena.NonOblivious):
    def play(self, t, distribution):
        return distribution * self.rng.random(self.actions)


class Noise(arena.Oblivious):
    def losses(self, rounds):
        return self.rng.random((len(rounds), self.actions))


class Spread(arena.ExpertsLearner):
    """Plays one action, or all alike."""

    def __init__(self, game, rng, action=None):
        self.weights = (
            np.full(game.actions, 1 / game.actions) if action is None else np.eye(game.actions)[action]
        )

    def play(self, t):
        return self.weights


class BanditSpread(arena.BanditLearner):
    __init__, play = Spread.__init__, Spread.play


@pytest.mark.parametrize(
    ("adversary", "game", "learner", "horizon"),
    [
        (Grudge, "experts", Spread, 2**14 + 20),  # into a second block
        (Grudge, "bandit", BanditSpread, 60),
        (Mirror, "experts", Spread, 60),
        (Noise, "experts", Spread, 60),
    ],
)
def test_policy_regret_equals_a_separate_match_for_each_action(adversary, game, learner, horizon):
    settings = {"game": {"name": game, "actions": 3}, "horizon": horizon, "seed": 5, "repeat": 2}
    tracked = arena.play(learner, adversary, regrets=["policy"], **settings)
    fixed = [
        arena.play(arena.Entrant(learner, action=i), adversary, **settings).loss.cumsum() for i in range(3)
    ]
    expected = tracked.expected_loss.cumsum() - np.min(fixed, axis=0)
    np.testing.assert_allclose(tracked.policy_regret, expected, atol=1e-8)

    untracked = arena.play(learner, adversary, **settings)
    assert tracked[list(untracked)].equals(untracked)
