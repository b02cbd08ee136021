"""What comes back from playing a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from arena.execution.backlog import Side
from arena.execution.outcome import Failure
from arena.store.staging import Part
from arena.tournament.plan import Match

#: What tells one way of failing from another: the culprit, and the failure's signature.
Symptom: TypeAlias = tuple[Side | None, tuple[str, str]]


class Doubt(Exception):
    """A match failed, but perhaps only because of what ran before it in the same process."""


@dataclass(frozen=True)
class Report:
    """Each of the batch's matches is in one of ``played``, ``fault``, ``unplayed`` and ``spoiled``."""

    part: Part | None = None
    played: Sequence[Match] = ()
    seconds: float = 0.0
    #: Those of the failed rows that this process has produced.
    failures: frozenset[Symptom] = frozenset()
    fault: tuple[Match, Failure] | None = None
    unplayed: Sequence[Match] = ()
    #: Played, but lost with the process that played them.
    spoiled: Sequence[Match] = ()
    printed: str = ""
