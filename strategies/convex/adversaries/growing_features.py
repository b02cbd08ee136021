import numpy as np
from numpy.typing import NDArray

import arena

from ...parameters import above, fraction
from .pusher import Pusher


class GrowingFeatures(arena.ConvexOblivious):
    """The coordinates of x take turns, with targets that alternate, and x grows from very short to full.

    Least squares overfits short features, and pays for it when they grow. Its regret follows the logarithm
    of how much Σxxᵀ has grown, so it is larger than when x is of full length throughout.

    Args:
        until: The share of the horizon after which x is of full length.
        size: With n rounds to go until then, x has the share size/n of its full length.
    """

    def __init__(
        self, game: arena.ConvexGame, rng: np.random.Generator, until: float = 0.3, size: float = 3.0
    ) -> None:
        if game.targets == "none":
            raise arena.NotApplicable(f"the {game.loss} loss has no target")
        self.pusher, self.dimension, self.target = Pusher(game), game.dimension, game.target_bound
        self.grown, self.size = fraction("until", until) * game.horizon, above("size", size)

    def losses(self, rounds: NDArray[np.int64]) -> tuple[arena.Matrix, arena.Vector]:
        sweep, coordinate = np.divmod(rounds - 1, self.dimension)
        length = self.pusher.room * self.size / np.maximum(self.grown - rounds, self.size)
        x = np.full((len(rounds), self.dimension), self.pusher.middle)
        x[np.arange(len(rounds)), coordinate] += length
        return x, np.where(sweep % 2, -self.target, self.target)
