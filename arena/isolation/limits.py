"""The limits on a strategy's time and memory, and how its time is counted."""

import time

import psutil

from arena.isolation.stopped import Stopped

GIB = 1 << 30
#: Seconds between looks at a running child.
PERIOD = 0.02
#: Seconds for importing or compiling one strategy.
COMPILE_SECONDS = 300.0

_ASLEEP = psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED
_LONGEST_GAP = 0.5  # a longer one means that the watcher itself was suspended
_LEAST_SHARE = 0.05  # of the clock, so that every kind of hang ends at last


def allowed_seconds(timeout: float | None, round: int) -> float:
    """The default grows as the match goes on: a long match may take long, but a hang ends soon."""
    return 60 + 0.005 * round if timeout is None else timeout


def default_memory(workers: float = 1, total: float | None = None) -> int:
    """One worker's share of a node's ``total`` bytes, by default this machine's, from 1 to 4 GiB."""
    total = psutil.virtual_memory().total if total is None else total
    return int(min(max(total / max(workers, 1), GIB), 4 * GIB))


def too_much_memory(limit: int) -> str:
    return f"took its process past the memory limit of {limit / 1e6:,.0f} MB"


class Stopwatch:
    """Counts the time that a process computes or sleeps, but not the time that it queues for a core."""

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None

    def lap(self, process: psutil.Process) -> float:
        """Seconds since the last lap."""
        times = process.cpu_times()
        clock, cpu = now = time.monotonic(), times.user + times.system
        (clock_before, cpu_before), self._last = self._last or now, now
        share = 1 if process.status() in _ASLEEP else _LEAST_SHARE
        return max(cpu - cpu_before, share * min(clock - clock_before, _LONGEST_GAP))


class CallLimit:
    """A watch on the time of one call, and on the memory of its process."""

    def __init__(self, timeout: float | None, memory: int) -> None:
        self._timeout, self._memory = timeout, memory
        self._stopwatch = Stopwatch()
        self._spent = 0.0

    def __call__(self, process: psutil.Process) -> float:
        self.charge(self._stopwatch.lap(process))
        if process.memory_info().rss > self._memory:
            raise Stopped("crash", too_much_memory(self._memory))
        return PERIOD

    def charge(self, seconds: float) -> None:
        """Count the time since the last look. Raises ``Stopped`` if it is too much."""
        self._spent += seconds
        if self._timeout is not None and self._spent > self._timeout:
            raise Stopped("timeout", f"did not finish in {self._timeout:g} s")
