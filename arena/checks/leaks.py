"""Finds out by experiment whether a game's round tells a side what its kind may not know.

Each experiment plays a match again with one thing changed in one round: the learner's move, the
engine's draw or the adversary's move. A side that may not know that thing must be handed exactly the
same arguments as before, up to its own move in that round.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple
from unittest.mock import patch

import cloudpickle
import numpy as np

from arena.checks.cases import CaseResult
from arena.execution.runner import MatchRunner
from arena.match.adapters import ADAPTERS
from arena.match.marker import ROUND
from arena.match.protocol import base_of, kind_of, methods_of
from arena.plugins.sources import InMemory
from arena.strategy.base import Integers, Role, base_name
from arena.strategy.moves import Distribution
from arena.strategy.rules import bases_of
from arena.tournament.plan import Plan, ResolvedEntrant


class _Secret(NamedTuple):
    """What an experiment changes, and how to stop it from leaking."""

    what: str
    fix: str


_LEARNERS_MOVE = _Secret(
    "the learner's move in the same round",
    "Call adversary.update after adversary.play. Pass this round's move only in the arguments that "
    "a non-oblivious adversary's play has and an adaptive one's lacks.",
)
_PRIVATE_DRAW = _Secret(
    "the move that a privately randomising learner really plays in the same round",
    "Call self.draw and self.learner.commit only after adversary.play. They put the real move in "
    "place of the one that the adversary may see.",
)
_DRAW = _Secret(
    "the engine's draw in the same round",
    "Draw after adversary.play. Whatever the adversary may know must be drawn before learner.play.",
)
_ADVERSARYS_MOVE = _Secret(
    "the adversary's move in the same round",
    "Tell the learner about a round's losses only after its play for that round.",
)
_UNSHOWN_DRAW = _Secret(
    "the engine's draw, though the game has shows_draw = False",
    "Remove shows_draw = False. With it, verdicts rest on too few repeats.",
)


class _LoggedCall(NamedTuple):
    """One call of a strategy's method by the round."""

    method: str
    #: Pickled, by the names that the base class gives them.
    arguments: dict[str, bytes]
    #: The round, if this call is the side's move.
    move_of: int | None


class _Spy:
    """Wraps an entrant's class, to log what the round hands it and to replace one of its moves.

    Args:
        private: Whether to make a learner one that randomises privately, where its base class allows.
    """

    def __init__(self, plan: Plan, role: Role, marker: Integers, private: bool = False) -> None:
        (entrant,) = plan.learners if role == "learner" else plan.adversaries
        cls: type = entrant.plugin.load()
        self.role, self.base, self._marker = role, base_of(cls, bases_of(plan.rules, role)), marker
        methods = methods_of(ADAPTERS.get(self.base, self.base))
        self._play = methods.get("play")
        self._as_action = private and self._play is not None and self._play.move is Distribution
        members: dict[str, Any] = {
            method.name: self._wrapped(cls, method.name) for method in methods.values()
        }
        members |= {"randomised": True} if private and hasattr(self.base, "randomised") else {}
        spy = type(
            cls.__name__, (cls,), {**members, "name": entrant.plugin.name, "__module__": cls.__module__}
        )
        self.entrant: ResolvedEntrant = replace(entrant, plugin=replace(entrant.plugin, source=InMemory(spy)))
        self._inside = False
        self.reset()

    def reset(self) -> None:
        self.calls: list[_LoggedCall] = []
        #: Its moves by round. A learner that is asked twice has two.
        self.moves: dict[int, list[Any]] = {}
        #: What to play instead, by the round and the number of earlier moves in it.
        self.instead: dict[tuple[int, int], Any] = {}
        self.before_move: Callable[[int], object] = lambda t: None

    def _wrapped(self, cls: type, name: str) -> Callable[..., Any]:
        names = list(inspect.signature(getattr(self.base, name)).parameters)[1:]

        def method(strategy: Any, *args: Any) -> Any:
            if self._inside:  # the strategy is calling itself
                return getattr(cls, name)(strategy, *args)
            arguments = dict(zip(names, map(cloudpickle.dumps, args), strict=False))
            self._inside = True
            try:
                result = getattr(cls, name)(strategy, *args)
            finally:
                self._inside = False
            if self._play is None or name != self._play.name:
                self.calls.append(_LoggedCall(name, arguments, None))
                return result
            if kind_of(self.base) == "oblivious":
                return self._block(args[0], result)
            # A round may ask for a later round's move, so the argument counts for more than the marker.
            t = int(args[0] if names[:1] == ["t"] else self._marker[ROUND])
            self.calls.append(_LoggedCall(name, arguments, t))
            self.before_move(t)
            return self._move(t, int(np.argmax(result)) if self._as_action and np.ndim(result) else result)

        return method

    def _move(self, t: int, move: Any) -> Any:
        earlier = self.moves.setdefault(t, [])
        move = self.instead.get((t, len(earlier)), move)
        earlier.append(deepcopy(move))
        return move

    def _block(self, rounds: Integers, result: Any) -> Any:
        parts = result if isinstance(result, tuple) else (result,)
        rows = [self._move(int(t), row) for t, row in zip(rounds, zip(*parts, strict=True), strict=True)]
        columns = tuple(map(np.array, zip(*rows, strict=True)))
        return columns if isinstance(result, tuple) else columns[0]

    def told(self, t: int | None) -> list[_LoggedCall]:
        """Its calls up to its last move of round ``t``, if it has one; or with no ``t``, all of them."""
        moves = [position + 1 for position, call in enumerate(self.calls) if call.move_of == t]
        calls = self.calls[: max(moves, default=0)] if t else self.calls[:]
        if self.role == "learner" and not base_name(self.base).startswith("arena."):
            # A game's own learners may be meant to see the round's costs before they move.
            return [call if call.method == "update" else call._replace(arguments={}) for call in calls]
        return calls


class _Experiments:
    """The experiments on one match, with a learner that is ``private`` or not."""

    def __init__(self, plan: Plan, marker: Integers, private: bool) -> None:
        self._private = private
        self.learner, self.adversary = _Spy(plan, "learner", marker, private), _Spy(plan, "adversary", marker)
        self._plan = replace(plan, learners=[self.learner.entrant], adversaries=[self.adversary.entrant])
        self._runner = MatchRunner(self._plan, marker, edited=False)
        self._round: Any = None

    def run(self) -> Iterator[CaseResult | None]:
        """For each experiment, the leak that it found or None."""
        learner, adversary, kind = self.learner, self.adversary, kind_of(self.adversary.base)
        if not self._play():
            return
        rounds = range(1, self._plan.horizons[0] + 1)
        moves = {spy: spy.moves for spy in (learner, adversary)}
        told = {(spy, t): spy.told(t) for spy in (learner, adversary) for t in (None, *rounds)}

        def experiment(secret: _Secret, observer: _Spy, t: int | None) -> CaseResult | None:
            with suppress(Exception):  # the changed match may fail, after it has shown what it had to
                self._play()
            return _leak(secret, observer, t, told[observer, t])

        def change_move(spy: _Spy, t: int) -> bool:
            """Have it play in round ``t`` what it played in another, which is sure to be legal."""
            self._reset()
            if own := moves[spy].get(t):
                others = (each[-1] for each in moves[spy].values())
                different = (move for move in others if cloudpickle.dumps(move) != cloudpickle.dumps(own[-1]))
                spy.instead = {(t, len(own) - 1): move for move in islice(different, 1)}
            return bool(spy.instead)

        def change_draw(t: int) -> None:
            self._reset()
            learner.before_move = lambda now: self._skip_draws() if now == t else None

        for t in rounds:
            if self._private:
                if len(moves[learner].get(t, ())) > 1 and change_move(learner, t):
                    yield experiment(_PRIVATE_DRAW, adversary, t)
                continue
            if kind == "adaptive" and change_move(learner, t):
                yield experiment(_LEARNERS_MOVE, adversary, t)
            if change_move(adversary, t):
                yield experiment(_ADVERSARYS_MOVE, learner, t)
            change_draw(t)
            if kind != "oblivious":
                yield experiment(_DRAW, adversary, t)
            elif not self._plan.rules.shows_draw:
                yield experiment(_UNSHOWN_DRAW, learner, None)

    def _skip_draws(self) -> None:
        """Change what the round draws next, both for actions and for its own chance."""
        for rng in filter(None, (self._round._draws, getattr(self._round, "rng", None))):
            rng.random(7)

    def _reset(self) -> None:
        self.learner.reset()
        self.adversary.reset()

    def _play(self) -> bool:
        """Play the match, keeping hold of its round. Returns whether it finished."""
        rules = type(self._plan.rules)
        start = rules.start

        def start_and_keep(*args: Any) -> Any:
            self._round = start(*args)
            return self._round

        with patch.object(rules, "start", start_and_keep):
            return self._runner.play(next(self._plan.matches()), None).failure is None


def _leak(secret: _Secret, observer: _Spy, t: int | None, before: list[_LoggedCall]) -> CaseResult | None:
    """The first difference between what ``observer`` was told before and what it is told now."""
    for old, new in zip(before, observer.told(t), strict=False):
        if old != new:
            changed = [name for name, value in old.arguments.items() if value != new.arguments.get(name)]
            what = (
                f'The "{changed[0]}" that it passes to'
                if old.method == new.method and changed
                else "Whether it calls"
            )
            kind = f" {kind_of(observer.base).replace('_', '-')}" * (observer.role == "adversary")
            when = f" That is before the {observer.role} has played round {t}." if t else ""
            error = f"{what} the{kind} {observer.role}'s {old.method} depends on {secret.what}.{when}"
            return CaseResult("leak", error, advice=secret.fix)
    return None


def find_leak(plan: Plan, marker: Integers) -> CaseResult:
    """The first leak in the plan's one match, or how many experiments found none."""
    experiments = 0
    for private in (False, True) if plan.adversaries[0].plugin.kind == "non_oblivious" else (False,):
        for leak in _Experiments(plan, marker, private).run():
            if leak:
                return leak
            experiments += 1
    return CaseResult("ok", experiments=experiments)
