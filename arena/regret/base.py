"""What the engine needs from a stronger regret."""

from abc import ABC, abstractmethod

from arena.games.rules import Block
from arena.strategy.base import Vector


class Tracker(ABC):
    """Follows one stronger regret through one match."""

    @abstractmethod
    def observe(self, block: Block) -> Vector:
        """The regret after each round of the next block, in the learner's units."""

    def close(self) -> None:
        """Release what it holds. Called whether or not the match finished."""
