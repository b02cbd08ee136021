import math

import numpy as np
from numpy.typing import NDArray

import arena

from ...parameters import above, fraction, whole
from .pusher import Pusher

_LEAD_PUSH = 0.05  # gentle, so that the first, long steps do not take the point to the edge all at once


class Reversal(arena.ConvexOblivious):
    """Leads the learner towards one end of a diameter, zigzags across it, and at last makes the other best.

    Gradient descent pays ηG²/2 for each round of the zigzag, and up to D²/(2η) to cross the domain with its
    last, short steps. On the linear loss that is nearly its worst case: (5/8)DG√T from the centre of a ball
    with the step D/(G√T), and DG√(2T) with the step D/(G√(2t)).

    Args:
        push: The share of the strongest move that goes along the diameter in the last 2.5√T/push rounds.
            Under the square loss a gentle push is harder, since the loss is then nearly linear that way.
        lead: The number of first rounds, which push the other way with 1/20 of the strongest move.
    """

    def __init__(
        self, game: arena.ConvexGame, rng: np.random.Generator, push: float = 1.0, lead: int = 64
    ) -> None:
        self.pusher, self.lead = Pusher(game), whole("lead", lead, 0)
        self.push = above("push", fraction("push", push))
        self.turn = game.horizon - 2.5 * math.sqrt(game.horizon) / push
        flat = game.domain.name == "simplex"
        if game.dimension - flat < 2:
            raise arena.NotApplicable("the domain is a line, so there is no way across it")
        across = arena.one_hot(game.dimension, game.dimension - 1) - flat / game.dimension
        across -= (across @ self.pusher.axis) * self.pusher.axis
        self.across = across / np.linalg.norm(across)

    def losses(self, rounds: NDArray[np.int64]) -> tuple[arena.Matrix, arena.Vector]:
        along = np.where(rounds > self.turn, self.push, -_LEAD_PUSH * (rounds <= self.lead))
        signs = np.where(rounds == 1, 0.5, rounds % 2 * 2.0 - 1)  # half a step centres the zigzag
        across = signs * np.sqrt(1 - along**2)
        return self.pusher.push_rows(np.outer(along, self.pusher.axis) + np.outer(across, self.across))
