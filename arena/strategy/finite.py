"""Base classes for the games on a finite set of actions: ``experts`` and ``bandit``."""

from abc import abstractmethod
from typing import Annotated

from arena.strategy.base import Adversary, Integers, Learner, Matrix, Vector
from arena.strategy.moves import Losses


class ExpertsLearner(Learner):
    """Chooses among actions, then sees the loss of every one. It can enter the advice game too."""

    games = ("experts", "advice")

    @abstractmethod
    def play(self, t: int) -> Vector | int:
        """A distribution over the actions for round ``t``, counted from 1, or an action.

        A ``play`` that returns an action may be called twice in a round, so it must learn nothing.
        """

    def update(self, t: int, losses: Vector) -> None:
        """Learn from the round's losses, each in [0, 1]. The array is yours to keep."""


class BanditLearner(Learner):
    """Chooses among actions, then sees the loss of the one that was drawn."""

    games = ("bandit",)

    @abstractmethod
    def play(self, t: int) -> Vector | int:
        """A distribution over the actions for round ``t``, counted from 1, or an action.

        A ``play`` that returns an action may be called twice in a round, so it must learn nothing.
        """

    def update(self, t: int, action: int, loss: float) -> None:
        """Learn from the action that was drawn and its loss, in [0, 1]."""


class Oblivious(Adversary):
    """Chooses losses knowing nothing about the learner."""

    games = ("experts", "bandit")
    kind = "oblivious"

    @abstractmethod
    def losses(self, rounds: Integers) -> Annotated[Matrix, Losses]:
        """A ``(len(rounds), actions)`` array in [0, 1] for these consecutive rounds.

        It is plain NumPy, never compiled, and is called with each block of rounds in order.
        """


class Adaptive(Adversary):
    """Chooses losses knowing the learner's past actions."""

    games = ("experts", "bandit")
    kind = "adaptive"

    @abstractmethod
    def play(self, t: int) -> Annotated[Vector, Losses]:
        """The loss of every action in round ``t``, each in [0, 1]."""

    def update(self, t: int, action: int) -> None:
        """Learn which action was drawn."""


class NonOblivious(Adversary):
    """Chooses losses knowing the learner's past actions and this round's distribution."""

    games = ("experts", "bandit")
    kind = "non_oblivious"

    @abstractmethod
    def play(self, t: int, distribution: Vector) -> Annotated[Vector, Losses]:
        """The loss of every action in round ``t``, each in [0, 1]. The draw has not been made yet."""

    def update(self, t: int, action: int) -> None:
        """Learn which action was drawn."""
