"""The stronger regrets of a game with actions. None keeps the match's history."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from arena.errors import InputError
from arena.regret import recurrences
from arena.regret.names import MAX_STATE, check_window
from arena.strategy.base import Game, Vector
from arena.strategy.comparator import Block, Comparator

MAX_SWITCHES = 10_000
MAX_SWAP_ACTIONS = 1024


class TrackingRegret(Comparator):
    """Against the best sequence of actions with at most ``m`` switches."""

    records: ClassVar[Mapping[str, Any]] = {"losses": Vector}

    def __init__(self, game: Game, m: int) -> None:
        if m < 0:
            raise InputError(f"needs m to be 0 or more, not {m}.")
        if m > (most := min(MAX_SWITCHES, MAX_STATE // game.actions - 1)):
            raise InputError(f"is too large. With {game.actions:,} actions, m can be at most {most:,}.")
        switches = min(m, game.horizon - 1)
        self.ending, self.best = np.zeros((switches + 1, game.actions)), np.zeros(switches + 1)

    def regret(self, block: Block) -> Vector:
        return recurrences.tracking(block["losses"], block.expected_loss, self.ending, self.best)


class AdaptiveRegret(Comparator):
    """The largest regret over any interval; or over ``window`` consecutive rounds, and NaN until then."""

    records: ClassVar[Mapping[str, Any]] = {"losses": Vector}

    def __init__(self, game: Game, window: int | None = None) -> None:
        if window is not None:
            check_window(window, game.horizon, game.actions)
        self.sums, self.earlier, self.peak = (
            np.zeros(game.actions),
            np.zeros((window or 0, game.actions)),
            -np.inf,
        )

    def regret(self, block: Block) -> Vector:
        losses, paid = block["losses"], block.expected_loss
        if len(self.earlier):
            values, self.peak = recurrences.windows(
                losses, paid, block.t[0], self.sums, self.earlier, self.peak
            )
        else:
            values = recurrences.intervals(losses, paid, self.sums, self.peak)
            self.peak = values[-1]
        return values


class SwapRegret(Comparator):
    """Against the best way to swap every action for another."""

    records: ClassVar[Mapping[str, Any]] = {"losses": Vector, "distribution": Vector}
    _one_action = False

    def __init__(self, game: Game) -> None:
        if game.actions > MAX_SWAP_ACTIONS:
            raise InputError(
                f"is computed for at most {MAX_SWAP_ACTIONS:,} actions, and the game has {game.actions:,}."
            )
        self.gains, self.best = np.zeros((game.actions, game.actions)), np.zeros(game.actions)

    def regret(self, block: Block) -> Vector:
        return recurrences.swaps(
            block["losses"], block["distribution"], self.gains, self.best, self._one_action
        )


class InternalRegret(SwapRegret):
    """Against the best way to swap one action for another."""

    _one_action = True
