"""Plays the checks' matches. It lives in a child process, where a strategy can do no harm."""

import os
import pickle
import random
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.checks.cases import Case, Trace
from arena.checks.grounds import GROUNDS
from arena.checks.sparring import Chooser
from arena.checks.twice import asked_twice
from arena.errors import CompileError, InputError
from arena.execution.blame import explain
from arena.execution.runner import MatchRunner
from arena.isolation.child import Environment
from arena.match.marker import MARKER_CELLS, new_marker
from arena.plugins.catalogue import Catalogue, builtins
from arena.plugins.misspelt import misspelt_override
from arena.plugins.plugin import Plugin
from arena.plugins.sources import InMemory
from arena.strategy.base import Description, Integers
from arena.tournament.plan import Plan
from arena.tournament.resolve import resolve
from arena.tournament.roster import Roster
from arena.tournament.settings import Entrant, Tournament
from arena.tournament.trials import describe


class Bench:
    """Holds the strategy under test."""

    def __init__(self, cells: Integers) -> None:
        self._marker = cells[:MARKER_CELLS]
        warnings.simplefilter("ignore")  # overflow that matters shows in the moves

    def seat(self, plugin: Plugin, params: Mapping[str, Any], where: Environment) -> str | None:
        """Import the strategy, and say what it seems to have misspelt."""
        os.chdir(where.directory)  # a test may have moved since this process's parent began
        sys.path[:] = where.path
        self._plugin, self._params = plugin, params
        self._catalogue = Catalogue(dict.fromkeys([*builtins().plugins, plugin]))
        return misspelt_override(plugin.load())

    def play(self, case: Case) -> Trace:
        self._marker[:] = 0
        try:
            plan = self._plan(case)
        except InputError as error:
            return Trace("refused", error.reason)
        draws: set[int] = set()
        if case.twice:
            (learner,) = plan.learners
            source = InMemory(asked_twice(learner.plugin.load(), draws))
            plan = replace(plan, learners=[replace(learner, plugin=replace(learner.plugin, source=source))])
        try:
            trace = self._match(plan, case)
        except Exception as error:  # a loss has no side, so what it raises is not made a row
            failure = explain(error, None)
            trace = Trace("uncompilable" if failure.compiling else "error", failure.error, failure.traceback)
        trace.game, trace.horizon, trace.draws_in_play = plan.settings["game"], plan.horizons[0], bool(draws)
        return trace

    def _plan(self, case: Case) -> Plan:
        plugin, game, horizon = self._plugin, dict(case.game), case.horizon
        entrants = [Entrant(other.strategy, params=other.params) for other in case.opponents]
        if plugin.role == "loss":
            game["loss"] = {"name": plugin.qualified, **self._params} if self._params else plugin.qualified
        else:
            entrants.insert(plugin.role == "adversary", Entrant(plugin.qualified, params=self._params))
        if plugin.role == "adversary":
            game, horizon = self._as_described(game, horizon, entrants[1])
        tournament = Tournament(
            game=game,
            horizons=horizon,
            learners=entrants[0],
            adversaries=entrants[1],
            log="full" if case.record else "curves",
        )
        return resolve(tournament, compile=case.compile, catalogue=self._catalogue)

    def _as_described(
        self, game: dict[str, Any], horizon: int, entrant: Entrant
    ) -> tuple[dict[str, Any], int]:
        """The game and horizon, less what the adversary settles for itself."""
        roster = Roster("adversary", self._catalogue.game(game["name"]).load()(), self._catalogue, Path())
        (candidate,) = roster.named([entrant], "the tournament")
        described = describe(candidate.entrant)
        if not isinstance(described, Description):
            return game, horizon
        settled = set(described.settings)
        settled |= {"actions", "dimension"} if described.actions else set()
        settled |= {"range"} if described.range else set()
        kept = {key: value for key, value in game.items() if key not in settled}
        return kept, min(horizon, described.horizon or horizon)

    def _match(self, plan: Plan, case: Case) -> Trace:
        runner = MatchRunner(plan, self._marker, edited=False)
        blocks = defaultdict(list)

        def keep(columns: Mapping[str, NDArray[Any]]) -> None:
            for name, values in columns.items():
                blocks[name].append(values.copy())

        if case.compile and self._plugin.compiled and self._plugin.role != "loss":
            try:
                runner.prepare(self._plugin.role, 0)
            except (Exception, SystemExit) as error:
                if isinstance(error, CompileError):  # the match reports any other, with its place
                    raise
        before, began = _global_state(), time.process_time()
        outcome = runner.play(next(plan.matches()), keep)
        row, cls = outcome.row, self._plugin.load()
        is_learner = self._plugin.role == "learner"
        return Trace(
            row["status"],
            row.get("error") or "",
            row.get("traceback"),
            rounds={name: np.concatenate(parts) for name, parts in blocks.items()},
            guarantees=list(outcome.guarantees) if is_learner else [],
            cpu_seconds=time.process_time() - began,
            may_play_twice=is_learner and bool(getattr(cls, "randomised", row.get("sampled"))),
            claims_determinism=is_learner and not getattr(cls, "randomised", True),
            used_global_generator=_global_state() != before,
        )


def _global_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


def warm_up() -> None:
    """Do once, before any fork, what every strategy's process would otherwise repeat."""
    from arena.compiler.dispatch import warm_up as start_compiler

    start_compiler()
    bench = Bench(new_marker())
    bench.seat(Catalogue([]).add(Chooser), {"pattern": "tied"}, Environment())
    bench.play(Case({"name": "experts"}, (GROUNDS["experts"].adversaries[0],), 1))
