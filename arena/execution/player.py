"""Plays batches in this process, whether that is the driver or a supervised child."""

import time
from collections.abc import Iterator, Set
from contextlib import suppress

from arena.errors import CompileError
from arena.execution.backlog import Batch, Side, side_called, sides
from arena.execution.batch import play_batch
from arena.execution.blame import explain
from arena.execution.cells import POSITION, STARTED, STRANGERS
from arena.execution.outcome import Failure, Outcome
from arena.execution.reports import Doubt, Report, Symptom
from arena.execution.runner import MatchRunner
from arena.match.marker import MARKER_CELLS, WEIGHING
from arena.store.staging import Staging
from arena.strategy.base import Integers
from arena.tournament.plan import Match, Plan


class Player:
    """Keeps ``cells`` true, so that a supervisor knows what it was doing if it dies."""

    def __init__(self, plan: Plan, cells: Integers) -> None:
        self._plan, self._cells = plan, cells
        self._runner = MatchRunner(plan, cells[:MARKER_CELLS])
        self._guests: set[Side] = set()  # those who have run here, apart from the built-ins
        self._failures: set[Symptom] = set()

    def prepare(self, side: Side) -> Failure | None:
        """Compile one entrant. Gives the fault if it cannot be compiled."""
        self._begin(0, side)
        # Anything else that goes wrong may depend on the match, so the matches find it out.
        with suppress(Exception, SystemExit):
            try:
                self._runner.prepare(*side)
            except CompileError as error:
                return explain(error, side.role)
        return None

    def play(
        self,
        batch: Batch,
        staging: Staging,
        name: str | None = None,
        known: Set[Symptom] | None = None,
        weighing: bool = False,
    ) -> Report:
        """Play as much of a batch as its time allows.

        Given the ``known`` symptoms, any other failure raises ``Doubt`` if a third
        party has run in this process, since that may have broken something that all share.
        """
        start, played = time.monotonic(), list[Match]()

        def while_there_is_time() -> Iterator[Match]:
            for position, match in enumerate(batch.matches):
                if position and time.monotonic() - start > batch.seconds:
                    return
                self._begin(position, *sides(match))
                self._cells[WEIGHING] = weighing
                yield match

        def on_match(match: Match, outcome: Outcome) -> None:
            played.append(match)
            if outcome.failure:
                failure = side_called(outcome.failure.culprit, match), outcome.failure.signature
                if known is not None and failure not in known and self._cells[STRANGERS]:
                    raise Doubt
                self._failures.add(failure)

        part = play_batch(self._runner, while_there_is_time(), staging, on_match, name)
        seconds = time.monotonic() - start
        return Report(part, played, seconds, frozenset(self._failures), unplayed=batch.matches[len(played) :])

    def _begin(self, position: int, *present: Side) -> None:
        guests = {side for side in present if not side.of(self._plan).plugin.builtin}
        self._guests |= guests
        self._cells[:MARKER_CELLS] = 0
        self._cells[POSITION] = position
        self._cells[STRANGERS] = len(self._guests) > len(guests)
        self._cells[STARTED] += 1


def warm_up() -> None:
    """Pay once, before forking, for what every player needs."""
    import pandas  # noqa: F401  # pyarrow imports it for the first array

    from arena.compiler import dispatch

    dispatch.warm_up()
