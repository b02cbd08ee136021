"""One match in progress: its round, both sides, and the comparators that score each block."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from arena.compiler.trail import take_frames
from arena.errors import IllegalMove
from arena.match.loop import Layout, Loop
from arena.match.marker import ADVERSARY, ENGINE, GAME, ROUND, SIDE
from arena.match.protocol import base_of, kind_of
from arena.match.proxies import RANDOMISED, SAMPLED, WATCHED
from arena.match.recorder import check_records
from arena.regret.convex.problem import NotCertified
from arena.regret.names import ChosenRegret
from arena.regret.scoring import Scorer, checked, is_trusted, read_only
from arena.strategy.base import Adversary, Game, Integers, Role, Strategy, Vector, read_horizon
from arena.strategy.comparator import Block, Comparator
from arena.strategy.rules import Rules, bases_of


class Built(NamedTuple):
    """A constructed strategy, with the ``game`` that it was given."""

    player: Any
    game: Game


@dataclass(slots=True)
class MatchInputs:
    """What a match is played from."""

    learner: Built
    adversary: Built
    #: The learner's entry keys that belong to the game, as in ``Rules.entry_keys``.
    options: Mapping[str, Any]
    horizon: int
    #: Starts the engine's own stream.
    new_rng: Callable[[], np.random.Generator]
    #: False to run even ``compiled`` plugins as plain Python.
    compile: bool
    full_log: bool
    regrets: Sequence[ChosenRegret]
    #: The rounds, ascending, at which ``curves`` needs the regret. The last is the horizon.
    checkpoints: Integers
    #: The learner's guarantees, as the audit reads them.
    claims: Any
    #: Builds the adversary again, with the same seed.
    new_adversary: Callable[[], Built]


class Loops:
    """The loops of one game that no match is using. All keep the same ``marker``."""

    def __init__(self, rules: Rules, marker: Integers) -> None:
        self.rules, self.marker = rules, marker
        self._free: defaultdict[Layout, list[Loop]] = defaultdict(list)

    @contextmanager
    def lent(self, layout: Layout) -> Iterator[Loop]:
        free = self._free[layout]
        loop = free.pop() if free else Loop(self.rules, layout, self.marker)
        try:
            yield loop
        finally:
            loop.disconnect()
            free[:] = [loop]  # more are needed only for replays, and each holds megabytes

    def bases(self, player: Any, role: Role) -> tuple[type, tuple[type, ...]]:
        """A strategy's base class in the game, and all those that share its proxy."""
        bases = bases_of(self.rules, role)
        base = base_of(player.__class__, bases)
        return base, tuple(b for b in bases if issubclass(b, Adversary)) if issubclass(base, Adversary) else (
            base,
        )

    def prepare(self, role: Role, built: Built, horizon: int) -> None:
        """Compile one strategy ahead of its matches."""
        base, bases = self.bases(built.player, role)
        with self.lent(Layout(((role, bases),), horizon, compiled=False)) as loop:
            loop.sides[role].connect(built.player, base, built.game, compile=True)


class RunningMatch:
    """Plays a match a block at a time. It keeps the marker true, so that an exception has a culprit.

    ``cleanup`` releases the strategies' compiled state, whether or not the match finishes.
    """

    def __init__(self, loops: Loops, inputs: MatchInputs, cleanup: ExitStack) -> None:
        self._loops, self._inputs, self._cleanup = loops, inputs, cleanup
        self.rules, self.marker, self.checkpoints = loops.rules, loops.marker, inputs.checkpoints
        self.learner, self.adversary = inputs.learner.player, inputs.adversary.player
        #: What the user's round and comparators were given, since they may read the horizon too.
        self._views: list[Game] = []
        self.claims = inputs.claims
        self._connect()
        self._scorer = Scorer(self._comparator(self.rules.comparator, {}))
        self._regrets = {r.column: self._comparator(r.plugin.load(), r.params) for r in inputs.regrets}
        take_frames()

    def _connect(self) -> None:
        rules, inputs, game = self.rules, self._inputs, self.rules.view(self._inputs.horizon)
        self._views.append(game)
        self._mark(rules.is_builtin)
        round = rules.start(game, self.learner, inputs.options)
        round.rng, round.full_log = inputs.new_rng(), inputs.full_log
        self._learner_base, learner_bases = self._loops.bases(self.learner, "learner")
        adversary_base, adversary_bases = self._loops.bases(self.adversary, "adversary")
        self.adversary_kind = kind_of(adversary_base)
        # A plugin that the round holds, such as its loss, is called through a proxy too.
        held = {name: v for name, v in vars(round).items() if Strategy in type(v).__mro__}
        bases = {name: (base_of(plugin.__class__, bases_of(rules, "loss")),) for name, plugin in held.items()}
        compiled = bool(round.compiled and (inputs.compile or rules.is_builtin))
        everyone = ("learner", learner_bases), ("adversary", adversary_bases), *bases.items()
        self._loop = loop = self._cleanup.enter_context(
            self._loops.lent(Layout(everyone, inputs.horizon, compiled))
        )
        for name, plugin in held.items():
            loop.sides[name].connect(plugin, bases[name][0], game, inputs.compile)
        loop.sides["learner"].connect(self.learner, self._learner_base, inputs.learner.game, inputs.compile)
        loop.sides["adversary"].connect(self.adversary, adversary_base, inputs.adversary.game, inputs.compile)
        self._state = state = loop.sides["learner"].proxy.play.state
        state.fill(0)
        state[RANDOMISED] = hasattr(self._learner_base, "randomised") and bool(self.learner.randomised)
        state[WATCHED] = self.adversary_kind == "non_oblivious"
        loop.connect(round)

    def _mark(self, trusted: bool) -> None:
        self.marker[SIDE] = ENGINE if trusted else GAME

    def _comparator(self, cls: type[Comparator], params: Mapping[str, Any]) -> Comparator:
        game = self.rules.view(self._inputs.horizon)
        if not is_trusted(cls):
            self._views.append(game)
        self._mark(is_trusted(cls))
        comparator = cls(game, **params)
        comparator._match = self
        self.marker[SIDE] = ENGINE
        return comparator

    def advance(self, t: Integers) -> tuple[Block, dict[str, Vector]]:
        """Play rounds ``t``, which come next. Gives their block, and each of the other regrets by column."""
        columns = self._loop.play(t)
        if not self.rules.is_builtin:
            check_records(t, columns, self.rules.size(), self.rules.round_range)
        block, regrets = Block(t, columns, {"sampled": bool(self._state[SAMPLED])}), {}
        try:
            self._mark(self.rules.is_builtin)
            self._scorer.score(block)
            for column, comparator in self._regrets.items():
                trusted = is_trusted(type(comparator))
                self._mark(trusted)
                regrets[column] = checked(
                    comparator, comparator.regret, block if trusted else read_only(block)
                )
        except NotCertified:
            self.marker[SIDE] = ADVERSARY  # it is these rounds that cannot be solved
            raise
        self.marker[SIDE] = ENGINE
        return block, regrets

    def summary(self, last: Block) -> dict[str, Any]:
        """The columns of ``matches`` that the round, the proxies and the comparators decide."""
        row: dict[str, Any] = {}
        for comparator in (self._scorer.comparator, *self._regrets.values()):
            self._mark(is_trusted(type(comparator)))
            row |= comparator.summary(last)
        self.marker[SIDE] = ENGINE
        return row | {
            "adversary_kind": self.adversary_kind,
            "sampled": last.facts["sampled"],
            "uses_horizon": any(
                map(read_horizon, (self._inputs.learner.game, self._inputs.adversary.game, *self._views))
            ),
            "learner_uses_horizon": read_horizon(self._inputs.learner.game),
            "learner_compiled": self._loop.sides["learner"].compiled,
            "adversary_compiled": self._loop.sides["adversary"].compiled,
        }

    @contextmanager
    def asking_adversary(self, method: str, t: int = 0) -> Iterator[None]:
        self.marker[SIDE], self.marker[ROUND] = ADVERSARY, t
        try:
            yield
        except IllegalMove as move:
            move.method = method
            raise
        self.marker[SIDE] = ENGINE

    def replay(self, build: Callable[[Any], Any]) -> Callable[[Integers], Block]:
        inputs = replace(
            self._inputs,
            learner=Built(build(self._learner_base), self.rules.view(self._inputs.horizon)),
            adversary=self._inputs.new_adversary(),
            full_log=False,
            regrets=(),
        )
        again = RunningMatch(self._loops, inputs, self._cleanup)
        return lambda t: again.advance(t)[0]
