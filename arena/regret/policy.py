"""Policy regret: the adversary is replayed against each fixed action, in step with the match."""

from dataclasses import replace

import numpy as np

from arena.games.rules import Block, Bout, Rules, Seats
from arena.regret.base import Tracker
from arena.strategy.base import Vector
from arena.strategy.finite import BanditLearner, ExpertsLearner


class _Fixed:
    def __init__(self, action: int) -> None:
        self.action = action

    def play(self, t: int) -> int:
        return self.action


class _FixedExpert(_Fixed, ExpertsLearner):
    compiled = True


class _FixedArm(_Fixed, BanditLearner):
    compiled = True


class Policy(Tracker):
    """Against the best action, had it been played throughout and the adversary answered to that."""

    def __init__(self, actions: int, seats: Seats, rules: Rules) -> None:
        self.seats, self.rules = seats, rules
        self.shadows: list[Bout] = []
        self.regrets = np.zeros(actions)

    def observe(self, block: Block) -> Vector:
        if self.seats.adversary.kind == "oblivious":  # every replay would be the match's own sequence
            return block.expected_regret
        while len(self.shadows) < len(self.regrets):
            self.shadows.append(self._shadow(len(self.shadows)))
        values = np.full(len(block.t), -np.inf)
        for action, shadow in enumerate(self.shadows):
            regret = self.regrets[action] + np.cumsum(block.expected_loss - shadow.advance(block.t).loss)
            self.regrets[action] = regret[-1]
            np.maximum(values, regret, out=values)
        return values

    def _shadow(self, action: int) -> Bout:
        seats = replace(
            self.seats,
            learner=(_FixedArm if self.rules.name == "bandit" else _FixedExpert)(action),
            adversary=self.seats.new_adversary(),
            rng=np.random.default_rng(0),  # nothing is drawn for a fixed action; the match's stream is spared
            log="curves",
            regrets=(),
        )
        return self.rules.start(seats)

    def close(self) -> None:
        while self.shadows:
            self.shadows.pop().close()
