"""Has a child process play batches, and finds the culprit when that process dies."""

import pickle
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

import cloudpickle

from arena.errors import TRANSIENT_ERRORS, InputError
from arena.execution.backlog import Batch, Side, sides
from arena.execution.cells import POSITION, STARTED, STRANGERS
from arena.execution.child import Child, Halted, Surroundings
from arena.execution.meter import Meter, OverLimit
from arena.execution.outcome import Failure
from arena.execution.reports import Doubt, Report, Symptom
from arena.match.marker import ADVERSARY, COMPILING, ENGINE, LEARNER, ROUND, SIDE, culprit
from arena.store.staging import Part, Staging
from arena.strategy.base import Integers
from arena.tournament.plan import Match, Plan

if TYPE_CHECKING:
    from arena.execution.actor import Node

_MARKS = {"learner": LEARNER, "adversary": ADVERSARY}
_GRACE_SECONDS = 1  # for a node that is going down to take this process too
_PARCEL_BYTES = 4 << 20


@dataclass(frozen=True)
class Orders:
    """What a supervisor is told. The plan stays pickled, since opening it may run a user's code."""

    plan: bytes
    labels: dict[Side, str]
    builtins: frozenset[Side]
    timeout: float | None
    memory: int | None
    staging: Staging
    #: False if the worker cannot reach the staging area, so that the driver must fetch its parts.
    direct: bool

    @classmethod
    def of(cls, plan: Plan, staging: Staging, *, direct: bool) -> Self:
        everyone = [Side("learner", i) for i in range(len(plan.learners))]
        everyone += [Side("adversary", i) for i in range(len(plan.adversaries))]
        labels = {side: side.of(plan).label for side in everyone}
        builtins = frozenset(side for side in everyone if side.of(plan).plugin.builtin)
        return cls(cloudpickle.dumps(plan), labels, builtins, plan.timeout, plan.memory, staging, direct)


class Supervisor:
    """One player is kept for as long as it lasts, because loading strategies takes time.

    So a failure may be the doing of an earlier match, which hoarded memory or damaged the process.
    Where that is possible the match is played again in a new process, and only that result counts.
    """

    def __init__(self, orders: Orders, default_memory: int, surroundings: Surroundings | None = None) -> None:
        self._orders = orders
        self._memory = orders.memory or default_memory
        recipe = pickle.dumps(partial(_new_player, orders.plan))
        self.child = Child(recipe, warm_up="arena.execution.player:warm_up", surroundings=surroundings)
        self._staging = orders.staging
        if not orders.direct:
            self._scratch = tempfile.TemporaryDirectory(prefix="arena-parts-")
            self._staging = orders.staging.at(self._scratch.name)
        self._known: frozenset[Symptom] = frozenset()
        self._present: Sequence[Sequence[Side]] = ()
        self._outbox: Iterator[tuple[str, bytes]] = iter(())
        self._renew()

    def prepare(self, side: Side, *, retry: bool = True) -> Failure | None:
        """Compile one entrant. Gives the fault if it cannot be compiled."""
        self._present = [[side]]
        try:
            fault: Failure | None = self._call("prepare", side)
        except Halted as halted:
            fault, _, doubtful = self._judge(halted)
            if doubtful and retry:
                return self.prepare(side, retry=False)
        return fault if fault and fault.compiling else None

    def play(self, batch: Batch) -> Report:
        report = self._play(batch, retry=True)
        if report.part and not self._orders.direct:
            self._outbox = self._pieces(report.part)
        return replace(report, printed=self.child.printed())

    def parcel(self) -> list[tuple[str, bytes]]:
        """The next pieces of the last part's files, or none when all are sent."""
        pieces, size = [], 0
        while size < _PARCEL_BYTES and (piece := next(self._outbox, None)):
            pieces.append(piece)
            size += len(piece[1])
        return pieces

    def _pieces(self, part: Part) -> Iterator[tuple[str, bytes]]:
        for file in part.files:
            yield from ((file, piece) for piece in self._staging.read(file))
            self._staging.delete(file)

    def _play(self, batch: Batch, *, retry: bool, weighing: bool = False) -> Report:
        self._present = [sides(match) for match in batch.matches]
        self.child.cells[POSITION] = 0
        name, fault, unweighed = uuid4().hex, None, False
        try:
            report: Report = self._call("play", batch, self._staging, name, self._known, weighing)
        except Doubt:
            position, doubtful = int(self.child.cells[POSITION]), True
            self._renew()
        except Halted as halted:
            fault, position, doubtful = self._judge(halted)
            self._staging.discard(name)
            unweighed = not weighing and isinstance(halted, OverLimit) and halted.guessed
        else:
            self._known |= report.failures
            return report
        match: Match = batch.matches[position]
        if fault is None or (doubtful and retry) or unweighed:
            report = self._play(replace(batch, matches=[match]), retry=False, weighing=unweighed)
        else:
            report = Report(fault=(match, fault))
        return replace(report, spoiled=batch.matches[:position], unplayed=batch.matches[position + 1 :])

    def _call(self, method: str, *args: object) -> Any:
        try:
            return self.child.call(method, *args, watch=self._meter)
        except (Doubt, Halted, InputError, ChildProcessError):
            raise
        except Exception as error:
            # A plugin can break the engine, or raise KeyboardInterrupt. That must not end the night.
            cells = self.child.cells
            if not cells[STARTED] or not (cells[STRANGERS] or self._suspects(cells[POSITION])):
                raise
            halted = Halted("error", f"raised {error!r}")
            halted.transient = isinstance(error, TRANSIENT_ERRORS)
            halted.traceback = "".join(getattr(error, "__notes__", ())) or None
            raise halted from None

    def _judge(self, halted: Halted) -> tuple[Failure, int, bool]:
        """The fault, the position of its match, and whether something else may have caused it."""
        cells: list[int] = self.child.cells.tolist()
        mark, round, position = cells[SIDE], cells[ROUND], cells[POSITION]
        if isinstance(halted, OverLimit):
            mark, round, position = halted.side, halted.round, halted.position
        if not cells[STARTED]:
            raise ChildProcessError(f"A player {halted} before it could play. {self.child.printed()}")
        role = culprit(mark)
        suspects = self._suspects(position)
        if (
            role is None
            and len(suspects) == 1
            and halted.status == "crash"
            and not isinstance(halted, OverLimit)
        ):
            role = culprit(suspects[0])  # the engine fell over memory that only this side can have damaged
        side = next((side for side in self._present[position] if side.role == role), None)
        who = self._orders.labels[side] if side else "The engine"
        error = f"{who} {halted}" + (f", in round {round:,}." if round else ".")
        traceback = halted.traceback if mark == cells[SIDE] else None  # or it shows the other side
        fault = Failure(
            halted.status,
            role,
            error,
            round,
            traceback,
            transient=halted.transient,
            compiling=mark >= COMPILING and bool(side),
        )
        earlier = cells[STRANGERS] if halted.status == "timeout" else cells[STARTED] > 1 or mark == ENGINE
        self._renew()
        if halted.from_outside:
            time.sleep(_GRACE_SECONDS)
        return fault, position, bool(earlier) or halted.from_outside

    def _suspects(self, position: int) -> list[int]:
        return [_MARKS[side.role] for side in self._present[position] if side not in self._orders.builtins]

    def _renew(self) -> None:
        self.child.renew()
        self._meter = Meter(self.child.cells, self._orders.timeout, self._memory, self._suspects)


def supervisor_on(orders: bytes, node: "Node", surroundings: Surroundings | None) -> Supervisor:
    return Supervisor(pickle.loads(orders), node.memory, surroundings)


def _new_player(plan: bytes, cells: Integers) -> Any:
    # By name, so that only the child pays for importing the games.
    return resolve_name("arena.execution.player:Player")(pickle.loads(plan), cells)
