"""The hard sequences of the advice game. The outcome is always the top of the range.

The advice is near the bottom, where the loss is steepest. A forecaster gains from averaging advice that
differs by ε, but under a curved loss that gain is of order ε², and what it loses is of order ε.
"""

import math

import numpy as np

import arena

from ..parameters import above, fraction, whole
from .simulated import Rounds


class _AlwaysHigh(arena.AdviceOblivious):
    def play(self, rounds: Rounds, advice: arena.Matrix) -> arena.Vector:
        return np.full(len(rounds), self.high)

    def in_range(self, share: float) -> float:
        return float(np.interp(share, (0, 1), (self.low, self.high)))


class Runaway(_AlwaysHigh):
    """Groups of experts take turns to be worse than the rest, and in the last rounds expert 0 is best.

    Exponential weights pays nearly ln N/η to follow that expert, and the turns lower a rate that adapts.
    With a group for each expert and a swing of 1, following the leader errs in every round.

    Args:
        gap: How much nearer the outcome expert 0 is in the last rounds, as a share of the range.
        sprint: The number of those rounds, by default √T/gap.
        swing: How much farther from it a group is in its turn, by default 6/√T. With 0 all agree.
        groups: The number of groups.

    Credit: after Gravin, Peres and Sivan 2017, whose sequence is for the experts game.
    """

    def __init__(
        self,
        game: arena.AdviceGame,
        rng: np.random.Generator,
        gap: float = 0.1,
        sprint: int | None = None,
        swing: float | None = None,
        groups: int = 2,
    ) -> None:
        super().__init__(game, rng)
        root = math.sqrt(game.horizon)
        self.ahead = self.in_range(above("gap", fraction("gap", gap)))
        self.turns = game.horizon - (root / gap if sprint is None else whole("sprint", sprint, 0))
        self.better = self.in_range(6 / root if swing is None else fraction("swing", swing))
        self.groups = whole("groups", groups, 2, game.actions)

    def advise(self, rounds: Rounds) -> arena.Matrix:
        worse = np.arange(self.actions) % self.groups == ((rounds - 1) % self.groups)[:, None]
        advice = np.where(worse, self.low, self.better)
        last = rounds > self.turns
        advice[last], advice[last, 0] = self.low, self.ahead
        return advice


class SteadyExpert(_AlwaysHigh):
    """Expert 0 never changes its advice, and all the others are above it and below it in turn.

    On the loss's tangent they are as good as it is. So a learner that weighs experts by their regret, with
    ``gradient = true``, keeps giving them weight just before they lose.

    Args:
        level: Expert 0's advice, as a share of the range up to ½. The others advise twice that, and 0.
    """

    def __init__(self, game: arena.AdviceGame, rng: np.random.Generator, level: float = 0.3) -> None:
        super().__init__(game, rng)
        if not 0 <= level <= 0.5:
            raise ValueError(f"level must be from 0 to 0.5, not {level}.")
        self.rows = np.repeat([[self.low], [self.in_range(2 * level)]], game.actions, axis=1).astype(float)
        self.rows[:, 0] = self.in_range(level)

    def advise(self, rounds: Rounds) -> arena.Matrix:
        return self.rows[rounds % 2]
