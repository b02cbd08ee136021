"""The two child processes in which checks are played, and the limits on each match there."""

import math
import os
import pickle
from collections.abc import Mapping
from typing import Any

import psutil

from arena.checks.cases import Case, Trace
from arena.isolation.child import Child, Environment, ForkServer
from arena.isolation.limits import COMPILE_SECONDS, PERIOD, Stopwatch, default_memory, too_much_memory
from arena.isolation.stopped import Stopped
from arena.match.marker import COMPILING, ENGINE, ROUND, SIDE
from arena.plugins.plugin import Plugin
from arena.strategy.base import Integers

DEFAULT_TIMEOUT = 20.0  # seconds in one round


def _bench(cells: Integers) -> object:
    from arena.checks.bench import Bench  # it imports numba, which only the child needs

    return Bench(cells)


class Ring:
    """One child process. Its ``hash_seed`` fixes the order in which it walks a set of strings."""

    def __init__(self, hash_seed: int, timeout: float, warm_up: str) -> None:
        self._server = ForkServer(warm_up, Environment({**os.environ, "PYTHONHASHSEED": str(hash_seed)}))
        self._child = Child(self._server, pickle.dumps(_bench))
        self._timeout = timeout
        self._seated: tuple[Plugin, Mapping[str, Any]] | None = None
        self._alive = False
        self._memory = default_memory()

    def seat(self, plugin: Plugin, params: Mapping[str, Any]) -> str | None:
        """Start on a strategy in a new process, and say what it seems to have misspelt."""
        self._child.end()
        self._seated, self._alive = (plugin, params), False
        misspelt: str | None = self._call("seat", plugin, params, Environment())
        self._alive = True
        return misspelt

    def play(self, case: Case) -> Trace:
        assert self._seated
        try:
            if not self._alive:
                self.seat(*self._seated)
            trace: Trace = self._call("play", case, budget=case.budget)
        except Stopped as halted:
            self._alive = False
            reached = int(self._child.cells[ROUND])
            if halted.status == "cut":
                return Trace("cut", game=case.game, horizon=reached, cpu_seconds=case.budget)
            when = f"in round {reached:,}" if reached else "before round 1"
            return Trace("halted", f"It {halted} {when}.", halted.traceback, game=case.game)
        return trace

    def close(self) -> None:
        self._server.close()

    def _call(self, method: str, *args: Any, budget: float = math.inf) -> Any:
        stopwatch, place = Stopwatch(), (ENGINE, 0)
        stuck = playing = 0.0

        def watch(process: psutil.Process) -> float:
            nonlocal place, stuck, playing
            side, reached = int(self._child.cells[SIDE]), int(self._child.cells[ROUND])
            is_own = method == "play" and ENGINE < side < COMPILING
            lap = stopwatch.lap(process)
            playing += lap if is_own else 0.0
            if playing > budget and reached > place[1] > 0:
                raise Stopped("cut", "used up its budget")
            stuck, place = (stuck + lap if (side, reached) == place else 0.0), (side, reached)
            limit = self._timeout if is_own else max(self._timeout, COMPILE_SECONDS)
            if stuck > limit:
                raise Stopped("timeout", f"was still running after {limit:g} s")
            if process.memory_info().rss > self._memory:
                raise Stopped("crash", too_much_memory(self._memory))
            return PERIOD

        return self._child.call(method, *args, watch=watch)


class Gym:
    """Where strategies are checked: a ring for every match, and another that a few are repeated in."""

    def __init__(self, timeout: float, warm_up: str = "arena.checks.bench:warm_up") -> None:
        self.main, self.second = Ring(1, timeout, warm_up), Ring(2, timeout, warm_up)

    def close(self) -> None:
        self.main.close()
        self.second.close()
