"""The workers' side of a search: it hands sequences to ``MatchRunner``, and condenses what comes back."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena.audit.claims import Claims
from arena.errors import InputError
from arena.execution.runner import MatchRunner
from arena.plugins.plugin import BUILTIN, Plugin
from arena.search.result import Incident, breach
from arena.search.sequence import LossSequence, bin_means, bins, expand, in_range
from arena.strategy.base import Game, Integers, Matrix, Vector
from arena.strategy.finite import Oblivious
from arena.tournament.hashing import stream
from arena.tournament.plan import Match, Plan, ResolvedEntrant

#: Bounds at the horizon, by the guarantee's position and its δ.
Bounds: TypeAlias = dict[tuple[int, float | None], float]


class Evaluation(NamedTuple):
    """A match of a learner, given by its position in the plan, against a sequence on one repeat's seeds."""

    learner: int
    sequence: LossSequence
    repeat: int
    detailed: bool = False


class Details(NamedTuple):
    """A match's audit rows, and what the plot and the table of phases show of it."""

    guarantees: Sequence[Mapping[str, Any]]
    #: The mean weight on each action in each of the sequence's ``bins``.
    weights: Matrix
    #: The regret at the end of each bin, and of each phase.
    bin_regrets: Vector
    phase_regrets: Vector


class Evaluated(NamedTuple):
    """An evaluation that finished."""

    #: The expected regret at the horizon, its highest value, and the first round with that.
    regret: float
    peak: float
    peak_round: int
    #: Whether other seeds could give another regret.
    random: bool
    #: Whether the learner returned actions, and so may have drawn them out of the engine's sight.
    sampled: bool
    #: The earliest breach of a pathwise bound.
    breach: Incident | None
    details: Details | None


class _CurrentSequence(Oblivious):
    def __init__(self, game: Game, rng: np.random.Generator, runner: "SequenceRunner") -> None:
        self.table = runner.losses

    def losses(self, rounds: Integers) -> Matrix:
        return self.table[rounds[0] - 1 : rounds[-1]]


class _LocalSource(NamedTuple):
    """The source of a plugin class that never leaves this process."""

    cls: type

    def load(self) -> type:
        return self.cls


def _plugin(cls: Any) -> Plugin:
    return Plugin.of(cls, BUILTIN, _LocalSource(cls))  # type: ignore[arg-type]


class SequenceRunner:
    """Plays a plan's learners against given sequences, at its largest horizon and with losses in [0, 1].

    Attributes:
        span: The plan's own range of losses. A sequence is played as it will be read back from a table
            in that range, since a learner's play may depend on the last bit.
    """

    def __init__(self, plan: Plan) -> None:
        rules = plan.rules
        self.horizon, self.actions = max(plan.horizons), rules.size()
        self.span = rules.offset, rules.offset + rules.scale
        unscaled = rules.resolve({}, NotImplemented)  # with no table to give it a range
        bare: dict[str, Any] = {"adversaries": (), "regrets": (), "attacks": {}, "settings": {}}
        self.plan = replace(plan, rules=unscaled, horizons=[self.horizon], log="full", **bare)
        self.losses: Matrix = np.empty((0, self.actions))

    @cached_property
    def _runner(self) -> MatchRunner:
        current = ResolvedEntrant("sequence", _plugin(_CurrentSequence), {"runner": self}, {}, {}, "", "")
        return MatchRunner(replace(self.plan, adversaries=[current]))

    def prepare(self, learner: int) -> None:
        """Compile a learner. If that fails, its first match fails in the same way and says why."""
        with suppress(Exception, SystemExit):
            self._runner.prepare("learner", learner)

    def play(self, evaluations: Sequence[Evaluation]) -> list[Evaluated | Incident]:
        results, last = [], None
        for evaluation in evaluations:
            if evaluation.sequence is not last:
                self.losses, last = expand(evaluation.sequence), evaluation.sequence
                if self.span != (0, 1):
                    self.losses = (in_range(self.losses, self.span) - self.span[0]) / np.diff(self.span)
            results.append(self._play(*evaluation))
        return results

    def _play(
        self, learner: int, sequence: LossSequence, repeat: int, detailed: bool
    ) -> Evaluated | Incident:
        regret, mixed = np.empty(self.horizon), False
        weights = np.empty((self.horizon if detailed else 0, self.actions))
        shows_draw = self.plan.rules.shows_draw

        def keep(block: Mapping[str, NDArray[Any]]) -> None:
            nonlocal mixed
            rounds = slice(block["t"][0] - 1, block["t"][-1])
            regret[rounds] = block["expected_regret"]
            # The engine's draw matters only if the learner is shown it, and its move left room for one.
            mixed = mixed or bool(shows_draw and np.count_nonzero(block["distribution"]) > len(block["t"]))
            if detailed:
                weights[rounds] = block["distribution"]

        outcome = self._runner.play(Match("", learner, 0, self.horizon, repeat), keep)
        if failure := outcome.failure:
            if failure.culprit != "learner":
                raise InputError(f"the game failed during the attack. {failure.error}")
            return Incident(failure.error, None, repeat, failure.round, failure.traceback)
        details = None
        if detailed:
            edges, ends = bins(sequence), np.cumsum([part.rounds for part in sequence])
            regrets = regret[edges[1:] - 1], regret[ends - 1]
            details = Details(outcome.guarantees, bin_means(weights, edges), *regrets)
        top, row = int(regret.argmax()), outcome.row
        random, broken = bool(mixed or row["uses_rng"]), breach(outcome.guarantees, repeat)
        return Evaluated(
            float(regret[-1]), float(regret[top]), top + 1, random, row["sampled"], broken, details
        )

    def universal_bounds(self, learner: int) -> Bounds:
        """A learner's bounds that can be worked out with no match, and so cover every sequence."""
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
        """The losses that a reacting adversary gives a learner, for as long as both last."""
        learner, adversary, repeat = task
        losses, cls = np.zeros((self.horizon, self.actions)), adversary.plugin.load()

        # The log would not do: a block in which the learner fails is never handed over.
        def play(self: Any, t: int, *seen: Any) -> Vector:
            losses[t - 1] = move = cls.play(self, t, *seen)
            return np.asarray(move)

        recording = _plugin(type(cls.__name__, (cls,), {"compiled": False, "play": play}))
        plan = replace(self.plan, adversaries=[replace(adversary, plugin=recording)])
        MatchRunner(plan, edited=False).play(Match("", learner, 0, self.horizon, repeat), None)
        return losses
