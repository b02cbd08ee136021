"""Keeps a number of Ray actors at work, with one of the driver's threads for each."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import ActorDiedError, GetTimeoutError, RayError

from arena.errors import InputError
from arena.execution.actor import Actor, Node
from arena.execution.placement import Placement, cpus
from arena.isolation.child import Environment
from arena.version import __version__

_POLL_SECONDS = 0.25
_POLLS_A_SECOND = 400  # by all threads together, or a thousand of them would keep half a core busy
_SPARE_LOSSES = 5


class Lost(Exception):
    """A worker is gone, with whatever it was doing. It runs no plugin code, so no strategy is to blame."""


class Dismissed(Exception):
    """The crew is closing."""


class Worker:
    """The driver's end of one actor."""

    node: Node

    def __init__(self, actor: Any, closing: threading.Event) -> None:
        self.actor = actor
        self.answers = 0
        self._closing = closing

    def call(self, method: str, *args: Any) -> Any:
        """Call a method of the object that the actor holds. Raises what that raises, or ``Lost``."""
        value = self.get(self.actor.call.remote(method, *args))
        self.answers += 1
        return value

    def get(self, reference: Any) -> Any:
        while not self._closing.is_set():
            patience = max(_POLL_SECONDS, threading.active_count() / _POLLS_A_SECOND)
            try:
                succeeded, value = ray.get(reference, timeout=patience)
            except GetTimeoutError:
                continue
            except RayError as error:
                if isinstance(error, ActorDiedError) and error.actor_init_failed:
                    raise _unfit(f"cannot start Arena ({str(error).strip().splitlines()[-1]})") from None
                raise Lost(str(error)) from None
            if succeeded:
                return value
            raise Lost(str(value)) if isinstance(value, ChildProcessError) else value
        raise Dismissed


class Crew:
    """Runs ``shift(worker)`` on each worker, and again on a new worker if it raises ``Lost``.

    Args:
        build: Makes the object that a worker holds, from ``cargo``, the ``Node`` and ``Environment``.
        cargo: What every worker needs. It crosses the network once for each node.
        most: More workers than this would have nothing to do.
    """

    def __init__(
        self,
        placement: Placement,
        build: Callable[[bytes, Node, Environment | None], object],
        cargo: bytes,
        shift: Callable[[Worker], None],
        most: int = sys.maxsize,
    ) -> None:
        self._placement, self._shift, self._most = placement, shift, most
        self._embedded = placement.embedded
        # Arena's own Ray has a private home, and may have been started for an earlier run.
        self._arguments = build, ray.put(cargo), Environment() if self._embedded else None
        self._actors = ray.remote(num_cpus=0 if self._embedded else 1, scheduling_strategy="SPREAD")(Actor)
        self._threads: list[threading.Thread] = []
        self._working: set[Worker] = set()
        self._closing = threading.Event()
        self._error: BaseException | None = None
        self._losses = 0
        self.size = 0

    @property
    def working(self) -> int:
        """Workers that are up. The rest are starting, or waiting for a free CPU."""
        return len(self._working)

    def tend(self) -> None:
        """Take on workers for any new CPUs, and raise what a shift raised. Call it every so often."""
        if self._error:
            raise self._error
        wanted = self._placement.workers
        if wanted is None:
            wanted = int(ray.cluster_resources().get("CPU", 0))
            wanted = min(wanted, cpus()) if self._embedded else wanted
        self.size = max(1, min(wanted, self._most))
        while len(self._threads) < self.size:
            self._threads.append(threading.Thread(target=self._employ, daemon=True))
            self._threads[-1].start()

    def close(self) -> None:
        """End every worker. No shift is running when this returns."""
        self._closing.set()
        for thread in self._threads:
            thread.join()

    def _employ(self) -> None:
        try:
            while not self._closing.is_set() and not self._one_worker():
                pass
        except Dismissed:
            pass
        except BaseException as error:
            self._error = self._error or error

    def _one_worker(self) -> bool:
        """Whether its shift came to an end."""
        worker = Worker(self._actors.remote(), self._closing)
        try:
            worker.node = worker.get(worker.actor.start.remote(*self._arguments))
            if worker.node.version != __version__:
                raise _unfit(f"has Arena {worker.node.version}")
            self._working.add(worker)
            self._shift(worker)
            return True
        except Lost as lost:
            self._losses = 1 if worker.answers else self._losses + 1
            if self._losses > 2 * len(self._threads) + _SPARE_LOSSES:
                raise InputError(
                    f"Ray's workers keep dying before they finish anything. The last one: {lost}\n"
                    "What was finished is kept. Mend the nodes and run again."
                ) from None
            return False
        finally:
            self._working.discard(worker)
            with suppress(RayError):
                ray.kill(worker.actor)


def _unfit(problem: str) -> InputError:
    return InputError(f"a node of the cluster {problem}. Install regret-arena=={__version__} on every node.")
