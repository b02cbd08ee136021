"""Stand between a round and the base classes whose arguments a call cannot carry.

A convex learner is given the round's loss as a function, so the round passes ``x`` and ``y`` to an adapter.
That is compiled together with the learner inside it, if the learner asks to be.
"""

import inspect
from functools import lru_cache
from typing import Annotated, Any

from arena.strategy.advice import AdviceAdaptive, AdviceLearner, AdviceNonOblivious
from arena.strategy.base import Vector
from arena.strategy.convex import ConvexBanditLearner, ConvexGame, ConvexLearner, RoundLoss
from arena.strategy.convex_moves import Point


@lru_cache(maxsize=256)
def _check_signatures(cls: type) -> None:
    """Name the author's method, since the failed call would be in an adapter's line."""
    for name, wanted in (("play", "t"), ("update", "t, loss")):
        method = inspect.getattr_static(cls, name)
        try:
            if inspect.isfunction(method):
                inspect.signature(method).bind(cls, *wanted.split(","))
        except TypeError:
            raise TypeError(f"{cls.__name__}.{name} must take (self, {wanted}).") from None


class _ConvexAdapter:
    def __init__(self, learner: Any, game: ConvexGame) -> None:
        _check_signatures(learner.__class__)
        self.learner, self.function, self.ridge = learner, game._function(), float(game.ridge)

    def play(self, t: int) -> Annotated[Vector, Point]:
        return self.learner.play(t)  # type: ignore[no-any-return]


class _FullInformation(_ConvexAdapter):
    def update(self, t: int, x: Vector, y: float) -> None:
        self.learner.update(t, RoundLoss(self.function, x, y, self.ridge))


class _ValueOnly(_ConvexAdapter):
    def update(self, t: int, x: Vector, y: float, point: Vector) -> None:
        self.learner.update(t, RoundLoss(self.function, x, y, self.ridge).value(point))


#: Each is built as ``adapter(strategy, game)``.
ADAPTERS: dict[type, type] = {ConvexLearner: _FullInformation, ConvexBanditLearner: _ValueOnly}


def can_compile(base: type, game: Any) -> bool:
    """Machine code cannot call a plain loss, and strategies of these base classes are given the loss."""
    if base in (AdviceLearner, AdviceAdaptive, AdviceNonOblivious):
        return bool(game.loss.compiled)
    return base not in ADAPTERS or bool(game._function.compiled)
