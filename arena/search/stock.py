"""The built-in adversaries as a source of sequences, with their own parameters and with others."""

import typing
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from arena.errors import NotApplicable
from arena.plugins.catalogue import Catalogue, builtins
from arena.plugins.plugin import own_parameters
from arena.search.bench import Bench
from arena.search.patterns import random_length
from arena.search.script import Script, transcribe
from arena.strategy.rules import Rules
from arena.tournament.plan import ResolvedEntrant
from arena.tournament.roster import Roster


class Stock:
    def __init__(self, rules: Rules, horizon: int, rng: np.random.Generator) -> None:
        self._rules, self._horizon, self._rng = rules, horizon, rng

    @cached_property
    def _everyone(self) -> list[ResolvedEntrant]:
        roster = Roster("adversary", self._rules, Catalogue(builtins().plugins), Path())
        return [c.entrant for c in roster.everyone([]) if self._built(c.entrant) is not None]

    @property
    def oblivious(self) -> list[ResolvedEntrant]:
        return [adversary for adversary in self._everyone if adversary.plugin.kind == "oblivious"]

    @property
    def reactive(self) -> list[ResolvedEntrant]:
        return [adversary for adversary in self._everyone if adversary.plugin.kind != "oblivious"]

    def sequence(self, adversary: ResolvedEntrant) -> Script:
        """One draw of an oblivious adversary."""
        losses = self._built(adversary).losses(np.arange(1, self._horizon + 1))
        return transcribe(np.asarray(losses, np.float64))

    def variant(self, bench: Bench) -> Script:
        """The sequence of any adversary, with its parameters moved at random."""
        rng = self._rng
        reacts = rng.random() < 0.15 and bench.room(1) > 0
        side: Sequence[ResolvedEntrant] = self.reactive if reacts else self.oblivious
        adversary = side[int(rng.integers(len(side)))]
        declared = own_parameters(adversary.plugin.load())
        kinds = {p.name: (p.annotation, *typing.get_args(p.annotation)) for p in declared}
        moved = replace(adversary, params={k: self._moved(v, kinds[k]) for k, v in adversary.params.items()})
        adversary = adversary if self._built(moved) is None else moved
        return bench.record([adversary])[0] if reacts else self.sequence(adversary)

    def _moved(self, value: Any, kinds: Sequence[Any]) -> Any:
        rng = self._rng
        if isinstance(value, bool):
            return bool(rng.integers(2))
        if value is None and (int in kinds or float in kinds):  # by default it follows the horizon
            return (int if int in kinds else float)(1 + random_length(rng, self._horizon))
        if isinstance(value, int):
            return round(value * 4 ** rng.uniform(-1.5, 1))
        if isinstance(value, float):
            moved = value * 4 ** rng.uniform(-1.5, 1.5)
            return min(moved, 1.0) if value <= 1 else moved
        return value

    def _built(self, adversary: ResolvedEntrant) -> Any:
        """None if the game or the parameters do not suit it."""
        with suppress(ValueError, NotApplicable):
            return adversary.plugin.load()(self._rules.view(self._horizon), self._rng, **adversary.params)
