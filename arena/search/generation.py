"""Sequences to start a local search from: every 0/1 one, the built-in adversaries', and random phases."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from arena.errors import NotApplicable
from arena.games.finite import Experts
from arena.plugins.catalogue import Catalogue, builtins
from arena.search.sequence import LossSequence, Phase, fit, phase, transcribe
from arena.strategy.base import Integers, Matrix
from arena.strategy.rules import Rules, bases_of
from arena.tournament.plan import ResolvedEntrant
from arena.tournament.roster import Roster


def builtin_roster(actions: int, folder: Path = Path()) -> Roster:
    """Resolves the built-in adversaries that choose a loss for each action, as in the experts game."""
    return Roster("adversary", Experts(actions=actions), Catalogue(builtins().plugins), folder)


def builtin_sequences(
    rules: Rules, horizon: int, rng: np.random.Generator
) -> tuple[Iterator[LossSequence], list[ResolvedEntrant]]:
    """One draw of each oblivious built-in that suits the game, and the built-ins that react."""
    oblivious, reacting, rounds = [], [], np.arange(1, horizon + 1)
    for candidate in builtin_roster(rules.size()).everyone([]):
        with suppress(ValueError, NotApplicable):
            adversary = candidate.entrant.plugin.load()(
                rules.view(horizon, "adversary"), rng, **candidate.entrant.params
            )
            if adversary.kind == "oblivious":
                oblivious.append(adversary)
            elif isinstance(adversary, bases_of(rules, "adversary")):
                reacting.append(candidate.entrant)
    return (transcribe(np.asarray(each.losses(rounds), np.float64)) for each in oblivious), reacting


def every_binary(actions: int, horizon: int) -> Iterator[LossSequence]:
    """All sequences of 0/1 losses."""
    bits = np.arange(actions * horizon)
    for code in range(1 << len(bits)):
        yield (Phase(horizon, (code >> bits & 1).reshape(horizon, actions).astype(np.float64)),)


def random_level(rng: np.random.Generator) -> float:
    return float(rng.integers(2) if rng.random() < 0.4 else rng.integers(11) / 10)


def random_pattern(rng: np.random.Generator, group: Integers, actions: int) -> Matrix:
    """A short cycle of losses in which some of ``group`` differ from the rest."""
    period = rng.choice([1, 2, 3, 4], p=[0.6, 0.3, 0.05, 0.05])
    low, high = (0.0, 1.0) if rng.random() < 0.4 else sorted([random_level(rng), random_level(rng)])
    pattern = np.full((period, actions), 1.0 if rng.random() < 0.7 else high)
    pattern[:, group] = high
    parts = np.array_split(rng.permutation(group), min(len(group), rng.choice([max(2, period), len(group)])))
    for row in range(period):
        pattern[row, parts[row % len(parts)]] = low
    return np.repeat(pattern, rng.integers(2, 9), axis=0) if period == 2 and rng.random() < 0.2 else pattern


def random_length(rng: np.random.Generator, most: int) -> int:
    """From 1 to ``most``, with every scale about as likely."""
    return min(most, int((most + 1) ** rng.random()))


def random_phases(rng: np.random.Generator, actions: int, horizon: int) -> LossSequence:
    group = rng.permutation(actions)[: rng.choice([2, 2, actions, int(rng.integers(2, actions + 1))])]
    shares = np.sort(rng.dirichlet(np.ones(rng.integers(2, 5))))
    shares = shares if rng.random() < 0.5 else rng.permutation(shares)
    return fit([phase(math.ceil(s * horizon), random_pattern(rng, group, actions)) for s in shares], horizon)
