import numpy as np
from numpy.typing import NDArray

import arena

from ...parameters import fraction, whole
from .pusher import Pusher


class Jumps(arena.ConvexOblivious):
    """The best point jumps between the ends of a diameter. That path is dynamic regret's comparator.

    Under a curved loss a few long jumps cost a learner more than many short ones of the same total length.

    Args:
        switches: The number of jumps, at equal intervals.
        start: The share of the horizon before they begin. Until then the pushes alternate and the comparator
            is the centre, which teaches a learner that chooses its step to choose a short one.
    """

    def __init__(
        self, game: arena.ConvexGame, rng: np.random.Generator, switches: int = 5, start: float = 0.0
    ) -> None:
        self.pusher, self.phases = Pusher(game), whole("switches", switches, 0, 10**6) + 1
        self.wait = round(fraction("start", start) * game.horizon)
        self.rest = max(game.horizon - self.wait, 1)
        ends = [game.domain.lowest(sign * self.pusher.axis) for sign in (1, -1)]
        self.points = np.array([*ends, game.domain.centre()])

    def side(self, rounds: NDArray[np.int64]) -> NDArray[np.int64]:
        """0 in the rounds whose loss rises along the diameter, and 1 in those whose loss falls."""
        return np.where(rounds > self.wait, (rounds - self.wait - 1) * self.phases // self.rest, rounds) % 2

    def losses(self, rounds: NDArray[np.int64]) -> tuple[arena.Matrix, arena.Vector]:
        return self.pusher.push_rows(np.outer(1 - 2 * self.side(rounds), self.pusher.axis))

    def comparators(self, rounds: NDArray[np.int64]) -> arena.Matrix:
        return self.points[np.where(rounds > self.wait, self.side(rounds), 2)]
