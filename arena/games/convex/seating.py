"""Adapters between the loop, which passes only numbers and vectors, and the convex base classes.

Each is compiled together with the strategy inside it, if that strategy asks to be.
"""

import inspect
from functools import lru_cache
from typing import Any

import numpy as np

from arena.compiler.seat import Method, Seat
from arena.errors import IllegalMove
from arena.games.convex.limits import PAIR_ADVICE, pair
from arena.games.convex.objective import Objective
from arena.games.moves import take_seat
from arena.match.marker import ADVERSARY, LEARNER, SIDE
from arena.strategy.base import Integers, Vector
from arena.strategy.convex import ConvexLoss, RoundLoss

_PLAY = Method("play", (int,), "vector")
_REST = Method("target", (int,), "number"), Method("update", (int, np.ndarray), "nothing")


class _FullInformation:
    def __init__(self, learner: Any, function: ConvexLoss, ridge: float) -> None:
        self.learner, self.function, self.ridge = learner, function, ridge

    def play(self, t: int) -> Any:
        return self.learner.play(t)

    def update(self, t: int, x: Vector, y: float) -> None:
        self.learner.update(t, RoundLoss(self.function, x, y, self.ridge))


class _Bandit(_FullInformation):
    def observe(self, t: int, x: Vector, y: float, point: Vector) -> None:
        self.learner.update(t, RoundLoss(self.function, x, y, self.ridge).value(point))


class _CompiledAdversary:
    """Splits a move in two: ``play`` gives x, and then ``target`` gives y."""

    def __init__(self, adversary: Any) -> None:
        self.adversary, self.y = adversary, 0.0

    def play(self, t: int) -> Any:
        x, self.y = self.adversary.play(t)
        return x

    def answer(self, t: int, point: Vector) -> Any:
        x, self.y = self.adversary.play(t, point)
        return x

    def target(self, t: int) -> float:
        return self.y

    def update(self, t: int, point: Vector) -> None:
        self.adversary.update(t, point)


class _PlainAdversary(_CompiledAdversary):
    def play(self, t: int) -> Any:
        x, self.y = pair(self.adversary.play(t))
        return x

    def answer(self, t: int, point: Vector) -> Any:
        x, self.y = pair(self.adversary.play(t, point))
        return x


@lru_cache(maxsize=256)
def _check_signatures(cls: type, play: str, update: str) -> None:
    """Name the author's method, since the failed call would be in an adapter's line."""
    for name, wanted in (("play", play), ("update", update)):
        method = inspect.getattr_static(cls, name)
        try:
            if inspect.isfunction(method):
                inspect.signature(method).bind(cls, *wanted.split(","))
        except TypeError:
            raise TypeError(f"{cls.__name__}.{name} must take (self, {wanted}).") from None


def seat_learner(learner: Any, objective: Objective, bandit: bool, compile: bool, marker: Integers) -> Seat:
    """A learner runs as plain Python if its loss does."""
    marker[SIDE] = LEARNER
    _check_signatures(learner.__class__, "t", "t, loss")
    function = type(objective.function)()  # its own, since a learner can reach it
    adapter = (_Bandit if bandit else _FullInformation)(learner, function, objective.ridge)
    takes = (int, np.ndarray, float)
    update = (
        Method("observe", (*takes, np.ndarray), "nothing") if bandit else Method("update", takes, "nothing")
    )
    compiled = bool(compile and learner.compiled and function.compiled)
    return take_seat(adapter, (_PLAY, update), compiled, marker, LEARNER)


def seat_adversary(adversary: Any, compile: bool, marker: Integers) -> Seat | None:
    """An oblivious adversary has no seat, since it is never told anything."""
    if adversary.kind == "oblivious":
        return None
    marker[SIDE] = ADVERSARY
    _check_signatures(adversary.__class__, "t" if adversary.kind == "adaptive" else "t, point", "t, point")
    play = _PLAY if adversary.kind == "adaptive" else Method("answer", (int, np.ndarray), "vector")
    compiled = bool(compile and adversary.compiled)
    adapter = (_CompiledAdversary if compiled else _PlainAdversary)(adversary)
    try:
        return take_seat(adapter, (play, *_REST), compiled, marker, ADVERSARY)
    except IllegalMove:  # what it says is about the adapter's half of the move
        raise IllegalMove("does not return a vector and a number", PAIR_ADVICE) from None
