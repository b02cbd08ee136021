"""A process that runs code which may hang, crash or eat memory, watched from outside."""

import mmap
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Self

import numpy as np
import psutil

from arena.execution.cells import CELLS
from arena.execution.dump import authors_traceback
from arena.execution.spawner import FORK, LAST_WORDS, REAP, kill_family

_KEPT_OUTPUT = 4096  # bytes between two calls of ``printed``
#: Workers already fill the cores, and a sum split among threads can round differently.
_ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "NUMEXPR_NUM", "VECLIB_MAXIMUM")
}
_BOOT = "import sys; sys.path[:] = {path!r}; from arena.execution.spawner import main; main(*{args!r})"


@dataclass(frozen=True)
class Surroundings:
    """What a child starts with."""

    environment: Mapping[str, str]
    directory: str
    path: Sequence[str]

    @classmethod
    def here(cls) -> Self:
        return cls(dict(os.environ), os.getcwd(), [str(entry) for entry in sys.path])


class Halted(Exception):
    """The child died, or was killed for passing a limit. The message completes "It ..."."""

    def __init__(self, status: str, reason: str, *, from_outside: bool = False) -> None:
        super().__init__(reason)
        self.status = status
        #: Whether it got a signal that may have had nothing to do with the code that it ran.
        self.from_outside = self.transient = from_outside
        self.traceback: str | None = None


#: Looks at the running child, and gives the seconds until the next look. Raises ``Halted`` to kill it.
Watch = Callable[[psutil.Process], float]


class Child:
    """Holds one object in another process, and calls its methods.

    Args:
        recipe: A pickled callable that builds the object from ``cells``, an int64 array that both
            processes see. After a halt, the next call builds it again in a new process.
        warm_up: A function, as ``module:name``, whose work every such process inherits.
    """

    def __init__(self, recipe: bytes, *, warm_up: str = "", surroundings: Surroundings | None = None) -> None:
        where = surroundings or Surroundings.here()
        self._recipe = recipe
        self._running: tuple[psutil.Process, Connection] | None = None
        self._printed = bytearray()
        self._dump = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._control, far_end = socket.socketpair()
        with far_end, tempfile.TemporaryFile(buffering=0) as shared:
            shared.write(bytes(8 * CELLS))
            self.cells = np.frombuffer(mmap.mmap(shared.fileno(), 0), np.int64)
            descriptors = far_end.fileno(), shared.fileno(), self._dump.fileno()
            self._spawner = subprocess.Popen(
                [sys.executable, "-c", _BOOT.format(path=list(where.path), args=(*descriptors, warm_up))],
                env={**where.environment, **_ONE_THREAD, "MPLBACKEND": "agg"},  # or plt.show() would wait
                cwd=where.directory,
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C is for the driver
            )
        assert self._spawner.stdout
        self._output = self._spawner.stdout.fileno()
        os.set_blocking(self._output, False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call(
        self, method: str, *args: Any, watch: Watch, dumps: Callable[[Any], bytes] = pickle.dumps
    ) -> Any:
        """What the method returns. Raises what it raises, or ``Halted``."""
        request = dumps((method, args))
        process, connection = self._running or self._fork()
        try:
            connection.send_bytes(request)
            self._await(process, connection, watch)
            reply = connection.recv_bytes()
        except Halted as halted:
            with suppress(psutil.Error, OSError):
                process.send_signal(LAST_WORDS)
                connection.poll(1)
            halted.traceback = self._reap()[1]
            raise
        except (EOFError, OSError, psutil.NoSuchProcess):
            code, traceback = self._reap()
            died = _death(code)
            died.traceback = traceback
            raise died from None
        succeeded, value = pickle.loads(reply)
        if succeeded:
            return value
        raise value

    def renew(self) -> None:
        """Have the next call served by a new process."""
        if self._running:
            self._reap()

    def printed(self) -> str:
        """The start of what the child has printed since this was last asked."""
        self._drain()
        text = self._printed.decode(errors="replace")
        self._printed.clear()
        return text

    def interrupt(self) -> None:
        """Kill everything now. Another thread may call this to end a ``call``."""
        if running := self._running:
            kill_family(running[0].pid)
        self._spawner.kill()

    def close(self) -> None:
        self.interrupt()
        if self._running:
            self._running[1].close()
            self._running = None
        with self._spawner, self._control, self._dump:
            pass

    def _fork(self) -> tuple[psutil.Process, Connection]:
        self.cells[:] = 0
        self._dump.seek(0)
        self._dump.truncate()
        near_end, far_end = socket.socketpair()
        connection = Connection(near_end.detach())
        with far_end:
            pid = self._ask(FORK, far_end.fileno())
        try:
            self._running = psutil.Process(pid), connection
        except psutil.NoSuchProcess:
            raise ChildProcessError("Arena's helper process has ended.") from None
        with suppress(ConnectionError):  # the call finds out how it died
            connection.send_bytes(self._recipe)
        return self._running

    def _reap(self) -> tuple[int, str | None]:
        """End the forked process. Gives its exit code and its last stack."""
        assert self._running
        code = self._ask(REAP)
        self._running[1].close()
        self._running = None
        self._dump.seek(0)
        return code, authors_traceback(self._dump.read(1 << 16).decode(errors="replace"))

    def _ask(self, request: bytes, *descriptors: int) -> int:
        answer = b""
        with suppress(ConnectionError):
            socket.send_fds(self._control, [request], descriptors)
            answer = self._control.recv(4, socket.MSG_WAITALL)
        if not answer:
            raise ChildProcessError(f"Arena's helper process has ended. {self.printed()}".strip())
        return int.from_bytes(answer, signed=True)

    def _await(self, process: psutil.Process, connection: Connection, watch: Watch) -> None:
        due = time.monotonic() + watch(process)
        while connection not in (ready := wait([connection, self._output], max(due - time.monotonic(), 0))):
            if ready:
                self._drain()
            if time.monotonic() >= due:
                with process.oneshot():
                    if process.status() == psutil.STATUS_ZOMBIE:  # and its own child holds the connection
                        raise EOFError
                    due = time.monotonic() + watch(process)

    def _drain(self) -> None:
        with suppress(BlockingIOError):
            self._printed += os.read(self._output, 1 << 16)[: _KEPT_OUTPUT - len(self._printed)]


def _death(code: int) -> Halted:
    if code >= 0:
        return Halted("crash", f"ended its process with exit status {code}")
    from_outside = -code in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
    return Halted("crash", f"crashed its process ({signal.strsignal(-code)})", from_outside=from_outside)
