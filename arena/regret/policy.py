"""Policy regret: the adversary is replayed against each fixed action, in step with the match."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from arena.errors import InputError
from arena.strategy.base import Game, Integers, Vector
from arena.strategy.comparator import BestAction, Block, Comparator

#: It plays one more match for every action.
MAX_POLICY_ACTIONS = 64


class _FixedAction:
    compiled = True

    def __init__(self, action: int) -> None:
        self.action = action

    def play(self, t: int, *seen: Any) -> int:
        return self.action


@cache
def _fixed_action(base: type) -> type:
    """A learner of this base class that plays one action."""
    return type("FixedAction", (_FixedAction, base), {"__module__": __name__})


class PolicyRegret(Comparator):
    """Against the best action, had it been played throughout and the adversary answered to that."""

    records = BestAction.records

    def __init__(self, game: Game) -> None:
        if game.actions > MAX_POLICY_ACTIONS:
            raise InputError(
                f"is computed for at most {MAX_POLICY_ACTIONS} actions, and the game has {game.actions:,}."
            )
        self.replays: list[Callable[[Integers], Block]] = []
        self.regrets = np.zeros(game.actions)

    def regret(self, block: Block) -> Vector:
        match = self._match
        if (
            match.rules.is_builtin and match.adversary.kind == "oblivious"
        ):  # a replay would be the same sequence
            return block.expected_regret
        while (action := len(self.replays)) < len(self.regrets):
            self.replays.append(match.replay(lambda base: _fixed_action(base)(action)))
        values = np.full(len(block.t), -np.inf)
        for action, advance in enumerate(self.replays):
            regret = self.regrets[action] + np.cumsum(block.expected_loss - advance(block.t).loss)
            self.regrets[action] = regret[-1]
            np.maximum(values, regret, out=values)
        return values
