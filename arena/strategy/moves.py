"""``arena.Move``, and the moves of the games with actions."""

import reprlib
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from arena.compiler.declarations import Fixed, trusted
from arena.errors import IllegalMove
from arena.strategy.base import Game, Vector
from arena.strategy.distributions import is_distribution, is_within


class Move(Fixed, ABC):
    """Says which results of a strategy's method are legal. The engine checks every one in every round.

    Only a game with base classes of its own needs one. Name it in the method's annotation, as in
    ``def play(self, t: int) -> Annotated[float, Bid]``. With no ``Move``, all finite values are legal.
    One instance serves many matches, so nothing in it can change after ``__init__``.

    Attributes:
        shape: The shape of the vector or matrix. By default a vector has one entry for each action.
        rule: A sentence that tells a strategy's author what is legal.
    """

    shape: tuple[int, ...]
    rule = "The game does not allow that."
    #: What messages call the parts of a plain tuple.
    _names: tuple[str, ...] = ()

    def __init__(self, game: Game) -> None:
        self.shape = (game.actions,)

    def _freeze(self, game: Game) -> None:
        vars(self).setdefault("shape", (game.actions,))
        for name, value in list(vars(self).items()):
            if isinstance(value, np.ndarray):
                vars(self)[name] = np.broadcast_to(value, value.shape)  # a read-only view
        vars(self)["_frozen"] = True

    def __setattr__(self, name: str, value: Any) -> None:
        if "_frozen" in vars(self):
            raise AttributeError(
                f"a Move serves many matches, so self.{name} cannot change. Keep it in the Round"
            )
        super().__setattr__(name, value)

    @abstractmethod
    def allows(self, move: Any) -> bool:
        """Whether the move is legal. It is compiled if the game's round is."""

    def _illegal(self, move: Any) -> IllegalMove:
        """What is wrong with a move that is not allowed."""
        return IllegalMove(f"returned {reprlib.repr(np.asarray(move, object).tolist())}", self.rule)


class Unchecked(Move):
    """Allows any result of the right shape."""

    @trusted
    def allows(self, move: Any) -> bool:
        return True


class Finite(Move):
    """Allows finite numbers. It is given all the parts of a result as one vector."""

    @trusted
    def allows(self, move: Vector) -> bool:
        return is_within(move, -1.7976931348623157e308, 1.7976931348623157e308)

    def _illegal(self, move: Vector) -> IllegalMove:
        return IllegalMove(f"returned {move[~np.isfinite(move)][0]}", "Look for 0/0 or an overflow.")


class Distribution(Move):
    """A probability for each action."""

    @trusted
    def allows(self, move: Vector) -> bool:
        return is_distribution(move)

    def _illegal(self, move: Vector) -> IllegalMove:
        for action in np.flatnonzero(~np.isfinite(move))[:1]:
            return IllegalMove(
                f"returned probability {move[action]} for action {action}",
                "Look for 0/0 or an overflow; arena.softmin and arena.normalise avoid both.",
            )
        for action in np.flatnonzero(move < 0)[:1]:
            what = f"returned probability {move[action]:g} for action {action}"
            return IllegalMove(what, "None may be negative.")
        advice = "Divide by their sum." if abs(move.sum() - 1) > 1e-5 else "Divide by their sum, in float64."
        return IllegalMove(f"returned probabilities that sum to {move.sum():.12g}", advice)


class Losses(Move):
    """A loss in [0, 1] for each action."""

    @trusted
    def allows(self, move: Vector) -> bool:
        return is_within(move, 0.0, 1.0)

    def _illegal(self, move: Vector) -> IllegalMove:
        action = np.flatnonzero(~((move >= 0) & (move <= 1)))[0]
        return IllegalMove(f"returned loss {move[action]} for action {action}", "Losses must lie in [0, 1].")
