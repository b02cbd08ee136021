"""Spends one search's budget on the workers, and keeps what went wrong along the way."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.isolation.limits import COMPILE_SECONDS, allowed_seconds
from arena.isolation.stopped import Stopped
from arena.search.probe import Fault, Played, Probe, Trial
from arena.search.script import Script, transcribe
from arena.tournament.plan import ResolvedEntrant

#: The search plays the repeats from here on. No tournament has so many, so its seeds are never scored on.
FIRST_SEARCH_REPEAT = 10**9
#: A call to a worker is taken to hang after this long, or after many times what it should take.
HANG_SECONDS, _HANG_FACTOR = 20.0, 50
LEAST_EVALUATIONS = 10
_HOPELESS = 100  # matches, if the learner has finished none of them
_CALL_SECONDS = 0.15
_CALLS_A_WAVE = 3  # for each worker, between two looks at the clock


@dataclass(frozen=True)
class Budget:
    """One of the two is given."""

    evaluations: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        evaluations, seconds = self.evaluations, self.seconds
        if evaluations is not None and seconds is not None:
            raise InputError("an attack has one budget. Give seconds or evaluations, and not both.")
        if seconds is None:
            if not isinstance(evaluations, Integral) or evaluations < LEAST_EVALUATIONS:
                raise InputError(
                    f"evaluations is {evaluations!r}. Give a whole number, {LEAST_EVALUATIONS} or more."
                )
        elif isinstance(seconds, bool) or not isinstance(seconds, Real) or not 0 < seconds < math.inf:
            raise InputError(f"seconds is {seconds!r}. Give a number above 0.")


class Witness(NamedTuple):
    """A fault, with the sequence and the repeat that bring it about."""

    fault: Fault
    script: Script | None
    repeat: int


class Over(Exception):
    """The search cannot go on: its budget is spent, or the learner hung or crashed."""


class Bench:
    """Evaluates sequences against one learner. Results never depend on how they are shared out.

    Attributes:
        used: The evaluations that count against the budget.
        random: Whether the learner's expected regret on some sequence has depended on the seed.
        unseeded: Whether two matches have differed though the learner drew nothing from its ``rng``.
        failure, breach: The earliest in a match of those that were seen.
    """

    def __init__(
        self, pool: Pool[Probe], probe: Probe, learner: int, budget: Budget, report: Callable[[float], None]
    ) -> None:
        self.horizon, self.actions = probe.horizon, probe.actions
        self.used = 0
        self.random = self.unseeded = self.sampled = self.halted = False
        self.failure: Witness | None = None
        self.breach: Witness | None = None
        self._pool, self._learner, self._budget, self._report = pool, learner, budget, report
        self._finished = False
        self._compiled: set[str] = set()
        self._timeout = probe.plan.timeout
        self._next_repeat = FIRST_SEARCH_REPEAT
        self._started = time.monotonic()
        self._cost: float | None = None  # seconds of one worker for an evaluation

    def prepare(self, script: Script) -> None:
        """Compile, and then start the clock. A first match loads the engine, so that comes before."""
        self._compile(())
        if self.timed:
            import_module("scipy.optimize")
            self._run([Trial(self._learner, script, n) for n in self.new_repeats(self._pool.workers)], False)
        self._started, self._cost = time.monotonic(), None

    def _compile(self, adversaries: Sequence[ResolvedEntrant]) -> None:
        """Compile the learner and these adversaries, with the clock stopped."""
        began = time.monotonic()
        # One worker compiles. If time is the budget, the rest then load what it has cached.
        for copies in (1, self._pool.workers) if self.timed else (1,):
            tasks = [(self._learner, adversaries)] * copies
            last = self._pool.attempt(Probe.prepare, tasks, timeout=COMPILE_SECONDS)[-1]
            if isinstance(last, Stopped):
                raise self._halt(last, None, 0)
        self._started += time.monotonic() - began
        self._compiled.update(adversary.plugin.name for adversary in adversaries)

    def spent(self) -> float:
        """The share of the budget that is gone."""
        if self._budget.seconds is not None:
            return (time.monotonic() - self._started) / self._budget.seconds
        return self.used / (self._budget.evaluations or 1)

    def room(self, share: float) -> int:
        """How many more evaluations fit before that share of the budget is gone."""
        if self._budget.seconds is None:
            return max(0, int(share * (self._budget.evaluations or 0)) - self.used)
        left = (share - self.spent()) * self._budget.seconds
        return max(0, int(left * self._pool.workers / (self._cost or _CALL_SECONDS)))

    @property
    def timed(self) -> bool:
        return self._budget.seconds is not None

    def new_repeats(self, count: int) -> range:
        self._next_repeat += count
        return range(self._next_repeat - count, self._next_repeat)

    def play(
        self, scripts: Sequence[Script], repeats: Sequence[int], detailed: bool = False
    ) -> list[list[Played] | None]:
        """Each sequence's matches, or None if one of them failed. They are charged to the budget."""
        trials = [Trial(self._learner, script, repeat, detailed) for script in scripts for repeat in repeats]
        if not self.timed and len(trials) > self.room(1):
            raise Over
        results = self._run(trials, charged=True)
        if self.failure and not self._finished and (self.used >= _HOPELESS or not self.failure.fault.round):
            raise Over  # it fails whatever is played, and a compiler's error is slow to come each time
        groups = (results[first : first + len(repeats)] for first in range(0, len(results), len(repeats)))
        finished = ([played for played in group if isinstance(played, Played)] for group in groups)
        return [group if len(group) == len(repeats) else None for group in finished]

    def score(self, script: Script, repeats: Sequence[int]) -> list[Played | Fault]:
        """Matches in full detail, outside the budget."""
        return self._run([Trial(self._learner, script, repeat, True) for repeat in repeats], charged=False)

    def compare(self, one: Played, other: Played) -> None:
        """Two matches on one sequence show any randomness that the engine did not give the learner."""
        if not (one.random or other.random or np.array_equal(one.curve, other.curve)):
            self.random = self.unseeded = True

    def ceilings(self) -> dict[tuple[int, float | None], float]:
        (answer,) = self.ask(Probe.ceilings, [self._learner])
        return {} if isinstance(answer, Stopped) else answer

    def record(self, adversaries: Sequence[ResolvedEntrant]) -> list[Script]:
        """What each of these adversaries plays against the learner."""
        if new := [adversary for adversary in adversaries if adversary.plugin.name not in self._compiled]:
            self._compile(new)
        repeat = self.new_repeats(1)[0]
        tasks = [(self._learner, adversary, repeat) for adversary in adversaries]
        results = self.ask(Probe.record, tasks)
        self.used += len(results)
        if results and isinstance(stopped := results[-1], Stopped):
            error = f"{stopped.error} against {adversaries[len(results) - 1].label}"
            raise self._halt(Stopped(stopped.status, error, stopped.traceback), None, repeat)
        return [transcribe(losses) for losses in results]

    def ask(self, function: Callable[[Probe, Any], Any], tasks: Sequence[Any], matches: int = 1) -> list[Any]:
        """Call the workers with tasks of so many matches. The list ends at a call that did not return."""
        timeout = allowed_seconds(self._timeout, self.horizon)
        if self._cost is not None:
            timeout = self._timeout or _HANG_FACTOR * self._cost * matches
        return self._pool.attempt(function, tasks, timeout=max(HANG_SECONDS, timeout))

    def _run(self, trials: Sequence[Trial], charged: bool) -> list[Played | Fault]:
        results: list[Played | Fault] = []
        singly = 0  # up to here a call plays one match, to find the one that does not return
        while len(results) < len(trials):
            if charged and self.timed and self.used and self.spent() >= 1:
                raise Over
            first, workers = len(results), self._pool.workers
            each = 1 if first < singly else int(_CALL_SECONDS / (self._cost or _CALL_SECONDS)) or 1
            calls = workers * (_CALLS_A_WAVE if self._cost and self._cost < _CALL_SECONDS else 1)
            wave = trials[first : first + each * calls]
            each = min(each, math.ceil(len(wave) / workers))
            began = time.monotonic()
            answers = self.ask(Probe.play, [wave[n : n + each] for n in range(0, len(wave), each)], each)
            stopped = answers.pop() if isinstance(answers[-1], Stopped) else None
            results += [result for answer in answers for result in answer]
            for trial, result in zip(wave, results[first:], strict=False):
                self._note(trial, result)
            self.used += (len(results) - first) * charged
            if stopped and each == 1:
                raise self._halt(stopped, trials[len(results)].script, trials[len(results)].repeat)
            if stopped:
                singly = len(results) + each
            else:
                cost = (time.monotonic() - began) * min(workers, len(wave)) / len(wave)
                self._cost = cost if self._cost is None else (self._cost + cost) / 2
            if self.used:
                self._report(min(self.spent(), 1))
        return results

    def _note(self, trial: Trial, result: Played | Fault) -> None:
        if isinstance(result, Fault):
            self.failure = _earlier(self.failure, Witness(result, trial.script, trial.repeat))
            return
        self._finished = True
        self.random |= result.random
        self.sampled |= result.sampled
        if result.breach:
            self.breach = _earlier(self.breach, Witness(result.breach, trial.script, trial.repeat))

    def _halt(self, stopped: Stopped, script: Script | None, repeat: int) -> Over:
        self.halted, self._cost = True, None  # the next call has a new process to start
        self.failure = Witness(Fault(f"It {stopped.error}.", None, stopped.traceback), script, repeat)
        return Over()


def _earlier(known: Witness | None, new: Witness) -> Witness:
    if known is None or (known.fault.round is not None and (new.fault.round or 0) < known.fault.round):
        return new
    return known
