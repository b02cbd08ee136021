"""Sequences to try: every 0/1 one, and random phases and periodic patterns. None depends on the learner."""

import math
from collections.abc import Iterator

import numpy as np

from arena.search.script import Phase, Script, fit, phase
from arena.strategy.base import Integers, Matrix


def every_binary(actions: int, horizon: int) -> Iterator[Script]:
    """All sequences of 0/1 losses."""
    bits = np.arange(actions * horizon)
    for code in range(1 << len(bits)):
        yield (Phase(horizon, (code >> bits & 1).reshape(horizon, actions).astype(np.float64)),)


def random_level(rng: np.random.Generator) -> float:
    return float(rng.integers(2) if rng.random() < 0.4 else rng.integers(11) / 10)


def random_pattern(rng: np.random.Generator, cast: Integers, actions: int) -> Matrix:
    """A short cycle of losses in which some of ``cast`` differ from the rest."""
    period = rng.choice([1, 2, 3, 4], p=[0.6, 0.3, 0.05, 0.05])
    low, high = (0.0, 1.0) if rng.random() < 0.4 else sorted([random_level(rng), random_level(rng)])
    pattern = np.full((period, actions), 1.0 if rng.random() < 0.7 else high)
    pattern[:, cast] = high
    groups = np.array_split(rng.permutation(cast), min(len(cast), rng.choice([max(2, period), len(cast)])))
    for row in range(period):
        pattern[row, groups[row % len(groups)]] = low
    return np.repeat(pattern, rng.integers(2, 9), axis=0) if period == 2 and rng.random() < 0.2 else pattern


def random_length(rng: np.random.Generator, most: int) -> int:
    """From 1 to ``most``, with every scale about as likely."""
    return min(most, int((most + 1) ** rng.random()))


def random_phases(rng: np.random.Generator, actions: int, horizon: int) -> Script:
    cast = rng.permutation(actions)[: rng.choice([2, 2, actions, int(rng.integers(2, actions + 1))])]
    shares = np.sort(rng.dirichlet(np.ones(rng.integers(2, 5))))
    shares = shares if rng.random() < 0.5 else rng.permutation(shares)
    return fit([phase(math.ceil(s * horizon), random_pattern(rng, cast, actions)) for s in shares], horizon)
