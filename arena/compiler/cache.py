"""Machine code on disk, one file a function, named by a hash of all that went into it.

There is no index to race on and no modification time to trust: different code has a different name.
"""

import hashlib
import itertools
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.core import bytecode, serialize, sigutils, types
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path

from arena.compiler import memory  # noqa: F401  cached code may name its symbol
from arena.compiler.fingerprint import fingerprint


def _renumber_symbols() -> None:
    # numba numbers its symbols from 1 in each process and links by name, so code loaded from the
    # cache could be bound to a different function that happened to get the same number here.
    bytecode.FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(7)))


_renumber_symbols()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renumber_symbols)


def cache_folder() -> Path:
    return Path(os.environ.get("ARENA_CACHE") or user_cache_path("arena"))


@cache
def _toolchain() -> str:
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    settings = numba.config.BOUNDSCHECK, numba.config.OPT
    return (
        f"{hashlib.sha256(sources).hexdigest()} {sys.version} {numba.__version__} {np.__version__} {settings}"
    )


def _describe(kind: Any) -> Any:
    """A type's name, with the code of any named tuple in it, whose methods may have been compiled in."""
    if isinstance(kind, types.Dispatcher):
        return fingerprint(kind.dispatcher, located=True)
    if isinstance(kind, types.BaseTuple):
        named = isinstance(kind, types.BaseNamedTuple)
        return named and fingerprint(kind.instance_class, located=True), [_describe(item) for item in kind]
    return str(kind)


class DiskCache:
    """Puts itself in the place of a numba dispatcher's cache. ``code`` is the function's fingerprint."""

    #: Gives the context in which every kernel and entry point of this process is compiled or loaded.
    while_compiling: Callable[[], AbstractContextManager[Any]] = nullcontext

    def __init__(self, dispatcher: Any, code: str) -> None:
        self.code = code
        compile_alone = dispatcher.compile

        def compile_once(signature: Any) -> Any:
            """Wait for another process that is compiling the same thing, and then load its work."""
            path = self._path(signature, dispatcher.targetctx.codegen())
            with DiskCache.while_compiling(), ExitStack() as held:
                with suppress(OSError):  # a read-only cache, or a long wait: compile it here
                    if not path.exists():
                        held.enter_context(FileLock(path.with_suffix(".lock"), timeout=60, is_singleton=True))
                return compile_alone(signature)

        dispatcher._cache, dispatcher.compile = self, compile_once

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments = [_describe(kind) for kind in sigutils.normalize_signature(signature)[0]]
        key = repr((_toolchain(), codegen.magic_tuple(), self.code, arguments))
        return cache_folder() / hashlib.sha256(key.encode()).hexdigest()[:40]

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            payload = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except Exception:  # absent, cut short, or naming a module that is gone: compile it again
            return None
        return CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals or result.lifted:
            return  # it holds addresses that mean nothing to another process
        path = self._path(signature, result.codegen)
        with suppress(OSError, pickle.PicklingError, TypeError):  # a cache is never worth a failed match
            payload = serialize.dumps(result._reduce())
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, prefix="_", delete=False) as file:
                file.write(payload)
            os.replace(file.name, path)
