"""A parallel ``map``, for work other than a tournament's matches."""

import pickle
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import cloudpickle
from threadpoolctl import threadpool_limits

from arena.errors import InputError
from arena.execution.placement import cpus, place
from arena.execution.progress import Progress, Silent
from arena.isolation.child import Child, Environment, ForkServer
from arena.isolation.limits import CallLimit, default_memory
from arena.isolation.stopped import Stopped

if TYPE_CHECKING:
    from arena.execution.actor import Node
    from arena.execution.crew import Crew, Worker

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool(Generic[Shared]):
    """A context manager whose workers each hold a copy of ``shared``, and last until it ends.

    On this machine they are child processes, which start much sooner than Ray. Unless they are this
    process, several threads may use them at once.

    Args:
        workers: None is one for each CPU, and 0 is this process.
        address: A Ray cluster to join.
        timeout: Seconds for one call in a worker. None is no limit.
    """

    def __init__(
        self,
        workers: int | None,
        address: str | None,
        shared: Shared,
        *,
        timeout: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._placement = place(workers, address)
        self._shared, self._timeout, self._progress = shared, timeout, progress or Silent()
        self._jobs: SimpleQueue[tuple[bytes, float | None, Future[bytes]] | None] = SimpleQueue()
        self._crew: Crew | None = None
        self._tending = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._placement.workers == 0:
                stack.enter_context(threadpool_limits(1))  # as in a worker, so that sums round alike
            else:
                recipe = cloudpickle.dumps(partial(_Resident, self._shared))
                (self._start_here if self._placement.embedded else self._start_on_cluster)(recipe, stack)
            stack.callback(self._jobs.put, None)
            stack.callback(setattr, self, "_closed", True)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def _start_here(self, recipe: bytes, stack: ExitStack) -> None:
        memory = default_memory(self.workers)
        for _ in range(self.workers):
            keeper = _Keeper(recipe, memory, Environment())
            thread = threading.Thread(target=self._serve, args=(keeper.call,), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(keeper.server.close)

    def _start_on_cluster(self, recipe: bytes, stack: ExitStack) -> None:
        from arena.execution.connection import connected
        from arena.execution.crew import Crew, Dismissed, Lost

        def shift(worker: "Worker") -> None:
            self._serve(partial(worker.call, "call"), (Lost, Dismissed))

        stack.enter_context(connected(self._placement, self._progress))
        self._crew = Crew(self._placement, _keeper_on, recipe, shift)
        stack.callback(self._crew.close)
        self._crew.tend()

    @property
    def workers(self) -> int:
        """How many calls run at once."""
        if self._crew:
            return self._crew.size
        return cpus() if self._placement.workers is None else max(self._placement.workers, 1)

    def map(self, function: Callable[[Shared, Item], Result], items: Iterable[Item]) -> list[Result]:
        """``function(shared, item)`` for each item, in order. A call costs a millisecond or two.

        Raises what a call raises, or ``InputError`` if one crashes or passes a limit. A call whose node
        is lost is made again.
        """
        results = []
        for result in self.attempt(function, items, timeout=self._timeout):
            if isinstance(result, Stopped):
                raise InputError(f"a strategy {result.error}.\n{result.traceback or ''}".strip())
            results.append(result)
        return results

    def attempt(
        self, function: Callable[[Shared, Item], Result], items: Iterable[Item], *, timeout: float | None
    ) -> list[Result | Stopped]:
        """As ``map``, but the list ends with ``Stopped`` at the first call that crashes or passes a limit."""
        if self._placement.workers == 0:
            return [function(self._shared, item) for item in items]
        futures: list[Future[bytes]] = []
        results: list[Result | Stopped] = []
        try:
            for item in items:
                futures.append(Future())
                self._jobs.put((cloudpickle.dumps((function, item)), timeout, futures[-1]))
            for future in futures:
                while not wait([future], 0.5).done:
                    self._tend()
                results.append(pickle.loads(future.result()))
                if isinstance(results[-1], Stopped):
                    break
            return results
        finally:
            for future in futures:
                future.cancel()

    def _tend(self) -> None:
        """Raise if no answer can be expected any more."""
        if self._closed:
            raise CancelledError
        if self._crew:
            with self._tending:
                self._crew.tend()

    def _serve(
        self, send: Callable[[bytes, float | None], bytes], lost: tuple[type[Exception], ...] = ()
    ) -> None:
        """Pass jobs to one worker. If it is ``lost``, its job is left for another."""
        while job := self._jobs.get():
            call, timeout, future = job
            if not (future.running() or future.set_running_or_notify_cancel()):
                continue
            try:
                future.set_result(send(call, timeout))
            except lost:
                self._jobs.put(job)
                raise
            except Exception as error:
                future.set_exception(error)
        self._jobs.put(None)  # for the next worker


class _Keeper:
    """Watches the process that makes the calls. It passes pickles on without opening them."""

    def __init__(self, recipe: bytes, memory: int, surroundings: Environment | None) -> None:
        self.server = ForkServer(environment=surroundings)
        self.child = Child(self.server, recipe)
        self._memory = memory

    def call(self, call: bytes, timeout: float | None, retry: bool = True) -> Any:
        try:
            return self.child.call("call", call, watch=CallLimit(timeout, self._memory))
        except Stopped as halted:
            if retry and halted.status == "crash":  # its node may be going down
                return self.call(call, timeout, retry=False)
            return pickle.dumps(Stopped(halted.status, str(halted), halted.traceback))


def _keeper_on(recipe: bytes, node: "Node", surroundings: Environment | None) -> _Keeper:
    return _Keeper(recipe, node.memory, surroundings)


class _Resident:
    """In the process that makes the calls."""

    def __init__(self, shared: object, cells: object) -> None:
        self._shared = shared

    def call(self, call: bytes) -> bytes:
        function, item = pickle.loads(call)
        return bytes(cloudpickle.dumps(function(self._shared, item)))
