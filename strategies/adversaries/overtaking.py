import numpy as np

import arena

from ..parameters import fraction
from .coins import Rounds
from .phases import losses_in, sparing


class Overtaking(arena.Oblivious):
    """Action 1 leads at first, and then falls behind action 0. Within each phase the losses are constant.

    It is hard for a learner that is slow to change its mind, and for one that stops exploring.

    Args:
        turn: The share of the rounds in which action 1 loses least. With 0 the whole sequence is constant.
        lead: How much less than the rest action 1 loses in each of those rounds.
        gap: How much less than the rest action 0 loses in each later round.
        level: Where the losses lie: with 0 the lower of a round's two is 0, and with 1 the higher is 1.
            That decides how noisy a bandit learner's estimates are.
        falling: Make the level 0 after the turn. The old leader can then do better than it did, so a
            learner that has written action 0 off sees no reason to look again.
        wait: The share of the horizon, before all that, in which every action loses 1. It buries a later
            change under a long record.
    """

    def __init__(
        self,
        game: arena.Game,
        rng: np.random.Generator,
        turn: float = 1 / 3,
        lead: float = 1.0,
        gap: float = 1.0,
        level: float = 1.0,
        falling: bool = False,
        wait: float = 0.0,
    ) -> None:
        super().__init__(game, rng)
        idle, level = round(fraction("wait", wait) * game.horizon), fraction("level", level)
        early = round(fraction("turn", turn) * (game.horizon - idle))

        def favouring(action: int, by: float, level: float) -> arena.Matrix:
            low = level * (1 - by)
            return sparing(game.actions, action, low, low + by).round(12)

        self.phases = [
            (idle, np.ones((1, game.actions))),
            (early, favouring(1, fraction("lead", lead), level)),
            (game.horizon - idle - early, favouring(0, fraction("gap", gap), 0 if falling else level)),
        ]

    def losses(self, rounds: Rounds) -> arena.Matrix:
        return losses_in(self.phases, rounds)
