"""What the engine needs from a game. Each game implements ``Rules`` and ``Bout`` once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from arena.errors import InputError
from arena.strategy.base import Description, Game, Integers, Matrix, Vector

MOST_ACTIONS = 10_000

Log: TypeAlias = Literal["curves", "rounds", "full"]
#: A column's type. A "vector" is a list of floats, given as one row of a matrix. NaN is stored as null.
ColumnType: TypeAlias = Literal["int", "float", "bool", "text", "vector"]
Columns: TypeAlias = dict[str, ColumnType]


class Loadable(Protocol):
    """A plugin class that can be pickled with its source, such as a game's loss."""

    @property
    def digest(self) -> str: ...

    def load(self) -> Any: ...


@dataclass(slots=True)
class Block:
    """Consecutive rounds of a match, one entry or row a round. Valid until the next block is played.

    Losses are in the learner's units; ``Rules.offset`` and ``Rules.scale`` lead to the user's.
    Regrets and ``best_loss`` are cumulative, and NaN in rounds where they were not computed.
    """

    t: Integers
    loss: Vector
    expected_loss: Vector
    regret: Vector
    expected_regret: Vector
    best_loss: Vector
    #: Every action's loss, and the weight put on it, in games that have actions.
    losses: Matrix | None = None
    distributions: Matrix | None = None
    #: The game's own columns of ``rounds`` and ``curves``, in the user's units.
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    #: More attributes for a guarantee's ``run``.
    facts: Mapping[str, Any] = field(default_factory=dict)
    #: The game that the learner believes it is playing, where that differs. Its theorem speaks of this.
    inner: "Block | None" = None
    #: The expected regret to each action after the last round, if the game has it to hand.
    action_regret: Vector | None = None


@dataclass(slots=True)
class Seats:
    """All that one match starts from."""

    learner: Any
    adversary: Any
    #: The learner's entry keys that belong to the game, as in ``Rules.entry_keys``.
    options: Mapping[str, Any]
    horizon: int
    #: The engine's own stream.
    rng: np.random.Generator
    #: False to run even ``compiled`` strategies as plain Python.
    compile: bool
    marker: Integers
    log: Log
    regrets: Sequence[str]
    #: The rounds, ascending, at which ``curves`` needs the regret. The last is the horizon.
    checkpoints: Integers
    #: Builds the adversary again, with the same seed.
    new_adversary: Callable[[], Any]


class Bout(ABC):
    """One match in progress. It keeps the marker true, so that an exception has a culprit."""

    #: The most rounds in a block. It depends on the game's size alone, since oblivious adversaries see it.
    block_rounds: int

    @abstractmethod
    def advance(self, t: Integers) -> Block:
        """Play rounds ``t``, which come next. Raises ``IllegalMove``, or what a strategy raised."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The finished match's ``sampled``, and its ``Rules.match_columns`` in the user's units.

        It may also correct ``learner_compiled`` and ``adversary_compiled``.
        """

    def close(self) -> None:
        """Release the strategies' compiled state. Called whether or not the match finished."""


class Rules(BaseModel, ABC):
    """The ``game`` key of a tournament, and all that follows from it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    #: Keys of a learner's entry that the game reads, with their defaults.
    entry_keys: ClassVar[Mapping[str, Any]] = {}
    #: Whether what a learner is shown depends on the action that the engine drew for it.
    shows_draw: ClassVar[bool] = False

    name: str

    @abstractmethod
    def resolve(
        self, described: Mapping[str, Description | None], find_loss: Callable[[str], Loadable]
    ) -> Self:
        """These rules with every default filled in, given each adversary's description by label.

        Raises ``InputError`` if they disagree with the rules or with each other.
        """

    def identity(self) -> dict[str, Any]:
        """All of the resolved rules that decides a match, as JSON.

        Keys at their defaults are left out, so that a game can gain a key and its matches keep their ids.
        """
        loss = {"loss_digest": self.loss_plugin.digest} if self.loss_plugin else {}
        return self.model_dump(mode="json", exclude_defaults=True) | loss

    def defaults(self) -> dict[str, Any]:
        """The default of every key, as JSON."""
        return self.model_construct().model_dump(mode="json")

    @property
    def loss_plugin(self) -> Loadable | None:
        """The plugin that the game's loss comes from, if it has one."""
        return None

    @abstractmethod
    def view(self, horizon: int) -> Game:
        """A new ``game`` argument for one strategy's constructor."""

    def admit(self, player: Any, options: Mapping[str, Any]) -> None:
        """Raise ``NotApplicable`` if a strategy that could be constructed still cannot play."""

    def prepare(self, player: Any, options: Mapping[str, Any]) -> None:
        """Compile one strategy ahead of its matches: seat it as ``start`` would, and close the seat."""

    def notes(self) -> Sequence[str]:
        """What the user should be told about the resolved rules, a sentence each."""
        return ()

    @abstractmethod
    def start(self, seats: Seats) -> Bout:
        """Seat both sides, compiling them if need be."""

    def check(self, horizons: Sequence[int], regrets: Sequence[str]) -> None:
        """Raise ``InputError`` if these horizons or stronger regrets cannot be played exactly."""

    @property
    def scale(self) -> float:
        """A loss in the user's units is ``offset + scale * loss``."""
        return 1.0

    @property
    def offset(self) -> float:
        return 0.0

    def round_columns(self, log: Log) -> Columns:
        """The game's own columns of ``rounds``. Each is a key of ``Block.columns``."""
        return {}

    def curve_columns(self) -> Columns:
        """The game's own columns of ``curves``. Each is a key of ``Block.columns``."""
        return {}

    def match_columns(self) -> Columns:
        """The game's own columns of ``matches``. Each is a key of ``Bout.summary``."""
        return {}

    def leaderboard_columns(self) -> Sequence[str]:
        """Float columns of ``matches`` whose means the leaderboard shows."""
        return ()

    @property
    def round_range(self) -> float:
        """The most regret that one round can add, in the learner's units."""
        return 1.0

    @abstractmethod
    def envelope(self) -> tuple[float, float]:
        """``(c, e)``: regret below ``c * T**e * round_range`` never convicts in the Hannan check."""

    def lower_bound(self, horizon: int) -> float | None:
        """A regret, in the learner's units, that some adversary forces on every learner."""
        return None

    def minimax(self, horizon: int) -> float | None:
        """The game's exact value in the learner's units, where it is known."""
        return None


class ActionRules(Rules):
    """The rules of a game with a number of actions, or of experts."""

    default_actions: ClassVar[int]

    actions: Annotated[int, Field(strict=True, ge=2, le=MOST_ACTIONS)] | None = None

    @property
    def size(self) -> int:
        assert self.actions is not None, "the rules are not resolved"
        return self.actions

    def _agreed_actions(self, offers: Mapping[str, Description], noun: str) -> int:
        sizes = {label: offer.actions for label, offer in offers.items()}
        actions: int = agreed("actions", self.actions, sizes, self.default_actions)
        if not 2 <= actions <= MOST_ACTIONS:
            raise InputError(f"the game needs from 2 to {MOST_ACTIONS:,} {noun}, and has {actions:,}.")
        return actions


def agreed(key: str, given: Any, offers: Mapping[str, Any], default: Any) -> Any:
    """The one value of a game's ``key`` on which the file and the adversaries' offers agree."""
    source = "the game has"
    for label, offer in offers.items():
        if offer is None:
            continue
        if given is None:
            given, source = offer, f'"{label}" has'
        elif offer != given:
            raise InputError(f'{source} {key} = {given}, but "{label}" has {offer}. They must agree.')
    return default if given is None else given
