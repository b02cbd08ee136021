"""The driver's books: what is left to play, who may not play it, and what is done."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from arena.execution.backlog import Backlog, Batch, Side, side_called, sides
from arena.execution.batch import record
from arena.execution.limits import STRIKES
from arena.execution.outcome import Failure, failed
from arena.execution.progress import Progress
from arena.execution.reports import Report
from arena.store.folder import Folder
from arena.tournament.plan import Match, Plan

_SHOWN_LINES, _SHOWN_WIDTH = 20, 200  # of what strategies print
_FAULTS_A_PART = 20_000
_FAULTS_WAIT = 2.0  # seconds for which rows of faults gather, so that each does not become a file


class Ledger:
    """Hands out batches and commits what comes back. Any thread may call it."""

    def __init__(self, plan: Plan, matches: Sequence[Match], folder: Folder, progress: Progress) -> None:
        self._plan, self._folder, self._progress = plan, folder, progress
        self._backlog = Backlog(plan, matches)
        self.total, self._total_cost = len(matches), self._backlog.cost(matches)
        self._done, self._failed, self._done_cost = 0, 0, 0.0
        self._strikes: Counter[Side] = Counter()
        self._barred: dict[Side, Failure] = {}
        self._faults: list[tuple[Match, Failure]] = []
        self._faults_due = 0.0
        self._lines = 0
        self._closed = False
        self._changed = threading.Condition()

    @property
    def finished(self) -> bool:
        return self._done == self.total

    def wait(self, seconds: float) -> bool:
        """Whether every match is over, after waiting a while for that."""
        with self._changed:
            return self._changed.wait_for(lambda: self.finished, seconds)

    def take(self, workers: int) -> Batch | None:
        """The next batch, or None once there will be no more. Another worker may yet hand some back."""
        with self._changed:
            self._changed.wait_for(lambda: self._backlog or self.finished or self._closed)
            if self.finished or self._closed:
                return None
            self._count([], 0)
            return self._backlog.take(workers)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def settle(self, report: Report) -> None:
        failed = 0
        if report.part:
            self._folder.commit(report.part)
            failed = sum(status != "ok" for status in report.part.statuses.values())
        with self._changed:
            self._show(report.printed)
            if report.played:
                self._backlog.measure(report.played, report.seconds)
                self._count(report.played, failed)
            if report.fault:
                self._charge(*report.fault)
            self.put_back(report.unplayed)
            # Behind the rest, or a batch with many faults would replay its first matches for each.
            self.put_back(report.spoiled, last=True)

    def put_back(self, matches: Sequence[Match], *, last: bool = False) -> None:
        with self._changed:
            free = []
            for match in matches:
                if faults := [self._barred[side] for side in sides(match) if side in self._barred]:
                    self._fail([match], faults[0])
                else:
                    free.append(match)
            self._backlog.put_back(free, last=last)
            if free:
                self._changed.notify_all()

    def bar(self, side: Side, fault: Failure) -> None:
        """Fail all of an entrant's remaining matches without playing them."""
        with self._changed:
            if side not in self._barred:
                self._barred[side] = fault
                self._fail(self._backlog.withdraw(side), fault)

    def record_faults(self, *, now: bool = False) -> None:
        """Write the rows of the faults that have gathered, if it is time."""
        with self._changed:
            if not self._faults or (not now and time.monotonic() < self._faults_due):
                return
            faults, self._faults = self._faults, []
            self._faults_due = time.monotonic() + _FAULTS_WAIT
        plan = self._plan
        for start in range(0, len(faults), _FAULTS_A_PART):
            rows = [(match, failed(plan, match, f)) for match, f in faults[start : start + _FAULTS_A_PART]]
            self._folder.commit(record(plan, rows, self._folder.staging))

    def _charge(self, match: Match, fault: Failure) -> None:
        self._fail([match], fault)
        side = side_called(fault.culprit, match)
        if side is None or side in self._barred:
            return
        if fault.compiling:
            self.bar(side, fault)
        elif fault.status == "timeout":
            self._strikes[side] += 1
            if self._strikes[side] == STRIKES:
                label = side.of(self._plan).label
                error = (
                    f"{label} timed out in {STRIKES} matches, so it forfeits the rest. "
                    "A later run tries them again."
                )
                self._progress.note(error)
                self.bar(side, replace(fault, status="forfeit", error=error, round=None, traceback=None))

    def _fail(self, matches: Sequence[Match], fault: Failure) -> None:
        self._faults += [(match, fault) for match in matches]
        if matches:
            self._count(matches, len(matches))

    def _count(self, matches: Sequence[Match], failed: int) -> None:
        self._done += len(matches)
        self._failed += failed
        self._done_cost += self._backlog.cost(matches)
        self._progress.playing(self._done, self.total, self._failed, self._done_cost / self._total_cost)
        if self.finished:
            self._changed.notify_all()

    def _show(self, printed: str) -> None:
        for line in printed.splitlines():
            if self._lines < _SHOWN_LINES:
                self._progress.note(f"printed: {line[:_SHOWN_WIDTH]}")
            elif self._lines == _SHOWN_LINES:
                self._progress.note(
                    "The rest of what strategies print is dropped. `arena replay` shows it all."
                )
            self._lines += 1
