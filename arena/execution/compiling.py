"""Shares out the compiling, so that each strategy is compiled once on each node."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena.execution.backlog import Side, sides
from arena.execution.ledger import Ledger
from arena.execution.outcome import Failure
from arena.execution.progress import Progress
from arena.tournament.plan import Match, Plan


@dataclass
class _Node:
    waiting: list[Side]
    busy: set[Side] = field(default_factory=set)


class Compiling:
    """A node's workers share its cache. Each compiles some strategies, and none plays until all are done."""

    def __init__(self, plan: Plan, matches: Sequence[Match], ledger: Ledger, progress: Progress) -> None:
        entered = {side for match in matches for side in sides(match)}
        self.sides = sorted(side for side in entered if plan.compile and side.of(plan).plugin.compiled)
        self._ledger, self._progress = ledger, progress
        self._nodes: dict[str, _Node] = defaultdict(lambda: _Node(list(self.sides)))
        self._faults: dict[Side, Failure | None] = {}
        self._closed = False
        self._changed = threading.Condition()

    def help(self, name: str, prepare: Callable[[Side], Failure | None]) -> None:
        """Compile for the node ``name`` until nothing is left to do there."""
        while side := self._take(name):
            try:
                fault = prepare(side)
            except BaseException:
                self._release(name, side, done=False)
                raise
            with self._changed:
                if side not in self._faults or fault:
                    self._faults[side] = fault
                    self._report()
                self._release(name, side, done=True)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _take(self, name: str) -> Side | None:
        with self._changed:
            if self.sides and not self._nodes:
                self._report()
            node = self._nodes[name]
            self._changed.wait_for(lambda: node.waiting or not node.busy or self._closed)
            if self._closed:
                return None
            while node.waiting:
                side = node.waiting.pop()
                if not self._faults.get(side):
                    node.busy.add(side)
                    return side
            # Learners first, so that who is blamed when both sides failed does not depend on timing.
            for side in reversed(self.sides):
                if fault := self._faults.get(side):
                    self._ledger.bar(side, fault)
            return None

    def _release(self, name: str, side: Side, *, done: bool) -> None:
        with self._changed:
            self._nodes[name].busy.remove(side)
            if not done:
                self._nodes[name].waiting.append(side)
            self._changed.notify_all()

    def _report(self) -> None:
        self._progress.compiling(len(self._faults), len(self.sides))
