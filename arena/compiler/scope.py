"""Keeps Arena's compilations apart from those of a user's own numba code in the same process."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core.registry import cpu_target

_helpers: defaultdict[tuple[bool, bool], dict[Any, Any]] = defaultdict(dict)


def arena_is_compiling() -> bool:
    """Whether numba is at work for Arena, so that what Arena adds to its language applies."""
    return any(cpu_target.target_context.cached_internal_func is own for own in _helpers.values())


@contextmanager
def own_compilation(state: Any) -> Iterator[None]:
    """Give the compilation with this state its own copies of numba's helpers. numba's lock is held.

    numba compiles a helper, such as that of ``x ** n``, with the flags of its first caller, and then links
    that copy into every later one. ``fastmath`` would pass from a kernel to a user's function, and back.
    """
    root = cpu_target.target_context
    outer = root.cached_internal_func
    own = _helpers[bool(state.flags.fastmath), bool(state.flags.boundscheck)]
    root.cached_internal_func = state.targetctx.cached_internal_func = own
    try:
        yield
    finally:
        root.cached_internal_func = outer
