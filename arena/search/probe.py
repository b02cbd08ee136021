"""Plays one learner through the engine, against one sequence after another. It runs in the workers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.audit.claims import Claims
from arena.execution.outcome import Outcome
from arena.execution.runner import MatchRunner
from arena.plugins.plugin import BUILTIN, Plugin
from arena.search.script import Script, bin_means, bins, expand
from arena.strategy.base import Game, Integers, Matrix, Vector
from arena.strategy.finite import Oblivious
from arena.tournament.hashing import stream
from arena.tournament.plan import Match, Plan, ResolvedEntrant

_MARKS = 512


class Trial(NamedTuple):
    """One evaluation: a match of a learner, by its position in the plan, on the seeds of ``repeat``."""

    learner: int
    script: Script
    repeat: int
    #: Whether to bring back the audit's rows and the learner's response.
    detailed: bool = False


class Fault(NamedTuple):
    """An exception, an illegal move or a broken pathwise bound."""

    reason: str
    round: int | None
    traceback: str | None = None


@dataclass(frozen=True, slots=True)
class Played:
    """What came of a match that finished."""

    #: The expected regret at each of ``marks``.
    curve: Vector
    #: Its highest value, and the first round with that.
    peak: float
    peak_round: int
    #: Whether other seeds could give another curve.
    random: bool
    #: Whether the learner returned actions, and so may have drawn them out of the engine's sight.
    sampled: bool
    breach: Fault | None
    guarantees: Sequence[Mapping[str, Any]] = ()
    #: The mean weight on each action in each of the script's ``bins``, and the regret at the end of each.
    weights: Matrix | None = None
    bin_regrets: Vector | None = None
    #: The regret at the end of each phase.
    phase_regrets: Vector | None = None


def marks(horizon: int) -> Integers:
    """Evenly spaced rounds, which end at the horizon."""
    count = min(_MARKS, horizon)
    return np.arange(1, count + 1) * horizon // count


def in_range(losses: Matrix, span: tuple[float, float]) -> Matrix:
    """Losses in [0, 1] as a table with that range holds them."""
    low, high = span
    return np.asarray((low + (high - low) * losses).clip(low, high))


class _Sequence(Oblivious):
    def __init__(self, game: Game, rng: np.random.Generator, probe: "Probe") -> None:
        self.table = probe.losses

    def losses(self, rounds: Integers) -> Matrix:
        return self.table[rounds[0] - 1 : rounds[-1]]


class _AtHand(NamedTuple):
    """The source of a class that never leaves this process."""

    cls: type

    def load(self) -> type:
        return self.cls


def _plugin(cls: Any) -> Plugin:
    return Plugin.of(cls, BUILTIN, _AtHand(cls))  # type: ignore[arg-type]


class Probe:
    """``plan`` has the learners, one horizon and losses in [0, 1].

    ``span`` is the range of the table that a sequence will be written to. Sequences are played as they
    will be read back from it, since a learner may turn on the last bit.
    """

    def __init__(self, plan: Plan, span: tuple[float, float] = (0.0, 1.0)) -> None:
        self.plan = replace(plan, adversaries=(), regrets=(), attacks={})
        self.span = span
        self.horizon = plan.horizons[0]
        self.actions = plan.rules.view(1).actions
        self.losses: Matrix = np.empty((0, self.actions))
        self._marks = marks(self.horizon)

    @cached_property
    def _runner(self) -> MatchRunner:
        sequence = ResolvedEntrant("sequence", _plugin(_Sequence), {"probe": self}, {}, {}, "", "")
        return MatchRunner(replace(self.plan, adversaries=[sequence], log="full"))

    def prepare(self, task: tuple[int, Sequence[ResolvedEntrant]]) -> None:
        """Compile a learner and these adversaries, so that the budget is not spent on it."""
        learner, adversaries = task
        runner = MatchRunner(replace(self._runner.plan, adversaries=adversaries), edited=False)
        for position in range(len(adversaries)):
            runner.prepare("adversary", position)
        try:
            runner.prepare("learner", learner)
        except (Exception, SystemExit):
            return  # its first match fails in the same way, and says why

    def play(self, trials: Sequence[Trial]) -> list[Played | Fault]:
        results, last = [], None
        for trial in trials:
            if trial.script is not last:
                self.losses, last = expand(trial.script), trial.script
                if self.span != (0, 1):
                    self.losses = (in_range(self.losses, self.span) - self.span[0]) / np.diff(self.span)
            results.append(self._play(trial))
        return results

    def _play(self, trial: Trial) -> Played | Fault:
        regret, drawn = np.empty(self.horizon), False
        weights = np.empty((self.horizon if trial.detailed else 0, self.actions))
        is_bandit = self.plan.rules.name == "bandit"

        def keep(block: Mapping[str, NDArray[Any]]) -> None:
            nonlocal drawn
            rounds = slice(block["t"][0] - 1, block["t"][-1])
            regret[rounds] = block["expected_regret"]
            # Only a bandit learner is told of the engine's draw, and only a mixed move leaves room for one.
            drawn = drawn or bool(is_bandit and np.count_nonzero(block["distribution"]) > len(block["t"]))
            if trial.detailed:
                weights[rounds] = block["distribution"]

        outcome = self._runner.play(Match("", trial.learner, 0, self.horizon, trial.repeat), keep)
        row = outcome.row
        if row["status"] != "ok":
            return Fault(row["error"], row["error_round"], row["traceback"])
        top = int(regret.argmax())
        random = bool(drawn or row["uses_rng"])
        played = Played(
            regret[self._marks - 1], float(regret[top]), top + 1, random, row["sampled"], _breach(outcome)
        )
        if not trial.detailed:
            return played
        edges = bins(trial.script)
        return replace(
            played,
            guarantees=outcome.guarantees,
            weights=bin_means(weights, edges),
            bin_regrets=regret[edges[1:] - 1],
            phase_regrets=regret[np.cumsum([part.rounds for part in trial.script]) - 1],
        )

    def ceilings(self, learner: int) -> dict[tuple[int, float | None], float]:
        """The bounds at the horizon that hold whatever is played, by their position and their δ."""
        entrant, rules = self.plan.learners[learner], self.plan.rules
        rng = stream(self.plan.seed, entrant.stream, self.horizon, 0)
        found = {}
        with suppress(Exception, SystemExit):  # its matches have failed in the same way
            player = entrant.plugin.load()(rules.view(self.horizon), rng, **entrant.arguments())
            for claim in Claims(player, rules=rules, horizon=self.horizon, regrets=()).claims:
                run: Any = SimpleNamespace(
                    t=np.array([float(self.horizon)]), horizon=self.horizon, delta=claim.delta
                )
                with suppress(Exception), np.errstate(all="ignore"):  # it reads the play
                    # Of a bound for each action, only the largest covers every sequence.
                    found[claim.position, claim.delta] = float(np.max(claim.guarantee.bound(run)))
        return {key: bound for key, bound in found.items() if np.isfinite(bound)}

    def record(self, task: tuple[int, ResolvedEntrant, int]) -> Matrix:
        """What an adversary that reacts plays against a learner, for as long as both last."""
        learner, adversary, repeat = task
        losses = np.zeros((self.horizon, self.actions))

        def keep(block: Mapping[str, NDArray[Any]]) -> None:
            losses[block["t"] - 1] = block["losses"]

        def finishes(opponent: ResolvedEntrant) -> bool:
            runner = MatchRunner(replace(self._runner.plan, adversaries=[opponent]), edited=False)
            outcome = runner.play(Match("", learner, 0, self.horizon, repeat), keep)
            return outcome.row.get("culprit") != "learner"

        if not finishes(adversary):  # the block in which it failed was never handed over
            finishes(replace(adversary, plugin=_plugin(_taped(adversary.plugin.load(), losses))))
        return losses


def _taped(cls: Any, tape: Matrix) -> type:
    def play(self: Any, t: int, *seen: Any) -> Vector:
        tape[t - 1] = losses = cls.play(self, t, *seen)
        return np.asarray(losses)

    return type(cls.__name__, (cls,), {"compiled": False, "play": play})


def _breach(outcome: Outcome) -> Fault | None:
    broken = [row for row in outcome.guarantees if row["verdict"] == "violated"]
    if not broken:
        return None
    row = min(broken, key=lambda row: row["round"])
    return breach(row["name"], row["round"], row["round_regret"], row["round_bound"])


def breach(name: str, round_number: int, regret: float, bound: float) -> Fault:
    from arena.audit.pooled import above  # imports pandas, which most workers never need

    formula = f" The guarantee is {name}." if name else ""
    return Fault(f"In round {round_number:,}, regret is {above(regret, bound)}.{formula}", round_number)
