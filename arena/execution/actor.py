"""What lives in a Ray worker. It only looks after a child process, where the real work is done."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray

from arena.isolation.child import Environment
from arena.isolation.limits import default_memory
from arena.version import __version__


@dataclass(frozen=True)
class Node:
    """The machine that a worker is on."""

    name: str
    version: str
    #: The default limit, in bytes, for one worker there.
    memory: int


class Actor:
    """Its methods give ``(True, result)`` or ``(False, exception)``, so that Ray's errors are Ray's alone."""

    def start(
        self,
        build: Callable[[bytes, Node, Environment | None], object],
        cargo: bytes,
        surroundings: Environment | None,
    ) -> tuple[bool, Any]:
        def settle_in() -> Node:
            name = ray.get_runtime_context().get_node_id()
            resources = next(node["Resources"] for node in ray.nodes() if node["NodeID"] == name)
            node = Node(
                name, __version__, default_memory(resources.get("CPU", 1), resources.get("memory", 0))
            )
            self._held = build(cargo, node, surroundings)
            return node

        return _attempt(settle_in)

    def call(self, method: str, *args: Any) -> tuple[bool, Any]:
        return _attempt(getattr(self._held, method), *args)


def _attempt(function: Callable[..., Any], *args: Any) -> tuple[bool, Any]:
    try:
        return True, function(*args)
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback does not pickle
        return False, error
