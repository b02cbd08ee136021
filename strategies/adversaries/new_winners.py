import math

import numpy as np

import arena

from ..parameters import whole
from .coins import Rounds


class NewWinners(arena.Oblivious):
    """In each phase one more action, in order, is the only one that does not lose.

    The best sequence of actions loses nothing in these phases, while a learner that never forgets takes a
    whole phase to notice each change. Before them two halves of the actions lose in turn.

    Args:
        switches: The number of changes, at equal intervals.
        length: Each phase lasts length·√T rounds, and they come last, which is worst for a learner that
            forgets. With 0 there are none. By default they fill the horizon.
        lone: Before them action 0 and all the others lose in turn, and it loses a little less. Regret
            matching+ then gives the others weight just before they lose, and nears √((N − 1)t).
        doubling: Put the changes where they cost most to a learner that starts afresh in rounds 2, 4, 8, ….
    """

    def __init__(
        self,
        game: arena.Game,
        rng: np.random.Generator,
        switches: int = 5,
        length: float | None = None,
        lone: bool = False,
        doubling: bool = False,
    ) -> None:
        super().__init__(game, rng)
        whole("switches", switches, 0, 10**4)
        if length is not None and not 0 <= length < math.inf:
            raise ValueError(f"length must be a finite number from 0, not {length}.")
        span = math.inf if length is None else (switches + 1) * length * math.sqrt(game.horizon)
        self.wait, self.lone = round(max(game.horizon - span, 0)), lone
        restarts = [2**k - 1 for k in range(game.horizon.bit_length())] if doubling else []
        edges = np.unique(np.clip([0, *restarts, game.horizon], self.wait, None))
        # Of n rounds in k + 1 equal phases all but the first are lost, so the k-th change adds n/(k(k + 1)).
        lengths, phases = np.diff(edges), np.ones(len(edges) - 1, np.int64)
        for _ in range(switches if len(lengths) else 0):
            phases[np.argmax(lengths / (phases * (phases + 1)))] += 1
        epochs = zip(edges, lengths, phases, strict=False)
        self.changes = np.array([edge + n * j // k for edge, n, k in epochs for j in range(1, k)], np.int64)

    def losses(self, rounds: Rounds) -> arena.Matrix:
        losses = np.ones((len(rounds), self.actions))
        split = int(np.count_nonzero(rounds <= self.wait))
        early, side = rounds[:split], 1 if self.lone else self.actions // 2
        # Action 0 saves twice the weight that the others have, so that their regrets fall back to 0.
        saving = np.minimum(2 * np.sqrt((self.actions - 1) / early), 1) * self.lone
        losses[:split, :side] = ((1 - early % 2) * (1 - saving))[:, None]
        losses[:split, side:] = (early % 2)[:, None]
        losses[np.arange(split, len(rounds)), self.changes.searchsorted(rounds[split:]) % self.actions] = 0
        return losses
