"""A loss sequence as phases, the form in which it is varied, simplified and sent to workers."""

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from arena.strategy.base import Integers, Matrix

#: A sequence with more rows of losses than this is a recording, which no person would read.
LEGIBLE_ROWS = 64
_LONGEST_PERIOD = 12
_MOST_BINS = 250


class Phase(NamedTuple):
    """For ``rounds`` rounds, the rows of ``pattern`` in turn, over and over. It is never changed in place."""

    rounds: int
    pattern: Matrix


LossSequence: TypeAlias = tuple[Phase, ...]


def phase(rounds: float, pattern: ArrayLike) -> Phase:
    return Phase(int(rounds), np.atleast_2d(np.asarray(pattern, np.float64)))


def expand(sequence: LossSequence) -> Matrix:
    """The losses, with a row for each round."""
    return np.concatenate([np.tile(rows, (-(-count // len(rows)), 1))[:count] for count, rows in sequence])


def length(sequence: Iterable[Phase]) -> int:
    return sum(part.rounds for part in sequence)


def size(sequence: LossSequence) -> int:
    """How many rows it takes to write down."""
    return sum(len(part.pattern) for part in sequence)


def key(sequence: LossSequence) -> int:
    """A hash of its phases, by which a sequence is recognised when it comes up again."""
    return hash(tuple((part.rounds, part.pattern.tobytes()) for part in sequence))


def between(sequence: LossSequence, start: int, stop: int) -> LossSequence:
    """The rounds from ``start`` up to ``stop``, counted from 0."""
    parts, first = [], 0
    for rounds, pattern in sequence:
        low, high = max(start - first, 0), min(stop - first, rounds)
        if low < high:
            if shift := low % len(pattern):
                pattern = np.concatenate([pattern[shift:], pattern[:shift]])
            parts.append(Phase(high - low, pattern[: high - low]))
        first += rounds
    return tuple(parts)


def fit(parts: Iterable[Phase], horizon: int) -> LossSequence:
    """Exactly ``horizon`` rounds: the excess is dropped, or the last phase goes on. Like phases merge."""
    fitted: list[Phase] = []
    given = [part for part in parts if part.rounds > 0]
    given[-1] = given[-1]._replace(rounds=horizon)
    for rounds, pattern in between(tuple(given), 0, horizon):
        if 1 < len(pattern) <= LEGIBLE_ROWS and (pattern == pattern[0]).all():
            pattern = pattern[:1]
        if fitted and fitted[-1].rounds % len(pattern) == 0 and np.array_equal(fitted[-1].pattern, pattern):
            rounds += fitted.pop().rounds
        fitted.append(Phase(rounds, pattern))
    return tuple(fitted)


def mirrored(sequence: LossSequence) -> LossSequence:
    """With the actions in reverse order."""
    return tuple(Phase(rounds, pattern[:, ::-1]) for rounds, pattern in sequence)


def truncated(sequence: LossSequence, rounds: int) -> LossSequence:
    """The first ``rounds`` rounds, and then no loss at all, which keeps any learner's regret where it is."""
    horizon = length(sequence)
    if rounds >= horizon:
        return sequence
    return fit(
        [*between(sequence, 0, rounds), phase(horizon, np.zeros(sequence[0].pattern.shape[1]))], horizon
    )


def in_range(losses: Matrix, span: tuple[float, float]) -> Matrix:
    """Losses in [0, 1] as a table with that range holds them."""
    low, high = span
    return np.asarray((low + (high - low) * losses).clip(low, high))


def bins(sequence: LossSequence) -> Integers:
    """The edges of a few hundred stretches to average over. Each holds whole cycles, or means would beat."""
    horizon, start = length(sequence), 0
    width, edges = -(-horizon // _MOST_BINS), [0]
    for rounds, pattern in sequence:
        cycle = 1 if width == 1 else len(pattern) if len(pattern) <= LEGIBLE_ROWS else 2
        step = math.ceil(width / cycle) * cycle
        edges += [*range(start + step, start + rounds - step + 1, step), start + rounds]
        start += rounds
    return np.array(edges)


def bin_means(rows: Matrix, edges: Integers) -> Matrix:
    return np.asarray(np.add.reduceat(rows, edges[:-1]) / np.diff(edges)[:, None])


def transcribe(losses: Matrix) -> LossSequence:
    """The same losses, as repeating phases for as long as those are legible, and verbatim after that."""
    horizon = len(losses)
    breaks = {
        period: np.append(np.flatnonzero((losses[period:] != losses[:-period]).any(axis=1)) + period, horizon)
        for period in range(1, min(_LONGEST_PERIOD, horizon) + 1)
    }
    parts: list[Phase] = []
    start = rows = 0
    while start < horizon and rows < LEGIBLE_ROWS:
        ends = {p: int(at[at.searchsorted(min(start + p, horizon))]) for p, at in breaks.items()}
        period = max((p for p in ends if p == 1 or ends[p] - start >= 2 * p), key=ends.__getitem__)
        parts.append(Phase(ends[period] - start, losses[start : start + period].copy()))
        start, rows = ends[period], rows + period
    if start < horizon:
        while parts and parts[-1].rounds < _LONGEST_PERIOD:  # those were chance runs in the noise
            start -= parts.pop().rounds
        parts.append(Phase(horizon - start, losses[start:]))
    return tuple(parts)
