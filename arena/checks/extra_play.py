"""Calls a learner's ``play`` an extra time each round, as a non-oblivious adversary makes the engine do."""

import copy
import gc
import pickle
import random
from collections.abc import Callable
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

_MOST_OBJECTS = 20_000


def _generators(root: object) -> list[Any]:
    """The random generators that an object holds, at any depth. A wrapped library may have its own."""
    found: list[Any] = []
    waiting, seen = [root], {id(root)}
    for value in waiting:
        if isinstance(value, np.random.Generator):
            found.append(value.bit_generator)
        elif isinstance(value, np.random.BitGenerator | np.random.RandomState | random.Random):
            found.append(value)
        elif len(waiting) < _MOST_OBJECTS and not isinstance(value, type | ModuleType | FunctionType):
            inside = {id(item): item for item in gc.get_referents(value) if id(item) not in seen}
            seen.update(inside)
            waiting += inside.values()
    return found


def _state(generator: Any) -> tuple[Any, Callable[[], None]]:
    """A generator's state, and a function that puts it back."""
    if isinstance(generator, random.Random):
        return generator.getstate(), partial(generator.setstate, generator.getstate())
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(), partial(generator.set_state, generator.get_state())
    return generator.state, partial(setattr, generator, "state", generator.state)


def with_extra_play(cls: Any, draws: set[int]) -> type[Any]:
    """A subclass that makes each move, then rewinds its generators and moves again.

    If ``play`` learns nothing, its match is exactly that of ``cls``. The rounds in which ``play`` drew
    at random are added to ``draws``.
    """

    def play(self: Any, t: int, *seen: Any) -> Any:
        generators = _generators(self)
        saved = [_state(generator) for generator in generators]
        cls.play(self, t, *copy.deepcopy(seen))
        for generator, (state, restore) in zip(generators, saved, strict=True):
            if not _same(_state(generator)[0], state):
                draws.add(t)
            restore()
        return cls.play(self, t, *seen)

    return type(cls.__name__, (cls,), {"play": play, "name": cls.name, "__module__": cls.__module__})


def _same(first: Any, second: Any) -> bool:
    return pickle.dumps(first) == pickle.dumps(second)
