"""A hash of code and of everything that it reaches.

Compiled code freezes the helpers and constants that it uses, so the source of one function says too
little about what it does. This module needs no numba.
"""

import dis
import hashlib
import inspect
import operator
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from arena.compiler.installed import was_installed

_ABSENT = object()
_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, type(np.ma.masked))
# What Python, abc and pickle keep on a class for their own use.
_BOOKKEEPING = re.compile(r"_abc_impl|__(?!init__|post_init__|call__|getitem__)\w+__")


def fingerprint(value: Any, *, located: bool = False) -> str:
    """A hash of a class, function or constant that is the same in every process.

    With ``located``, file names and line numbers count too, and so does Arena's own code.
    """
    root = getattr(value, "py_func", value)
    walk = Walk(package_of(root), located)
    return hashlib.sha256(repr(walk.describe(value)).encode()).hexdigest()


def package_of(value: Any) -> str:
    """The top-level package of a module, class or function."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return str(name).partition(".")[0]


def is_library(value: Any) -> bool:
    """Whether a module, class or function comes from Python itself or from an installed package."""
    package = package_of(value)
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    if package == "__main__":
        return False
    usual = package in sys.stdlib_module_names or "site-packages" in file or "dist-packages" in file
    return usual or was_installed(file)


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """``code`` and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


@lru_cache(maxsize=4096)
def _reads(code: CodeType) -> list[tuple[Any, ...]]:
    """Each ``name.attribute...`` that starts outside the function, after whether the name is a global."""
    reads: list[list[Any]] = []
    following = False
    for step in (step for inner in code_objects(code) for step in dis.get_instructions(inner)):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            reads.append([step.opname == "LOAD_GLOBAL", step.argval])
            following = True
        elif following and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            reads[-1].append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            following = False
    return list(dict.fromkeys(map(tuple, reads)))


def outside_values(function: FunctionType) -> Iterator[Any]:
    """The globals and closure cells that ``function`` reads, following ``module.name`` to its value.

    For ``Class.name`` it gives both the class and the value.
    """
    cells = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            cells[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            continue
    for is_global, name, *attributes in _reads(function.__code__):
        value = (function.__globals__ if is_global else cells).get(name, _ABSENT)
        while isinstance(value, ModuleType) and attributes:
            value = getattr(value, attributes.pop(0), None)
        if value is not _ABSENT:
            yield value
        if isinstance(value, type) and attributes and not is_library(value):
            yield inspect.getattr_static(value, attributes[0], None)


class Frozen:
    """The outside values that some classes and functions use, which compiling turns into constants."""

    def __init__(self, roots: Iterable[Any]) -> None:
        seen = []
        for root in roots:
            walk = Walk(package_of(root), located=False)
            walk.describe(root)
            seen += [value for _, value in walk.seen.values()]
        functions = [value for value in seen if isinstance(value, FunctionType)]
        own = [f for f in functions if package_of(f) != "arena" and f.__name__ != "__init__"]
        self._uses = [(function, list(outside_values(function))) for function in own]
        #: The arrays that per-round code names directly, and so only ever sees as they were when compiled.
        self.arrays = [value for _, values in self._uses for value in values if isinstance(value, np.ndarray)]
        self._contents = [np.asarray(array).tobytes() for array in self.arrays]
        # Code is as good as fixed within a run. Data is what a constructor might set.
        self._uses = [use for use in self._uses if not all(map(_is_code, use[1]))]

    def changed(self) -> bool:
        """Whether any has been assigned or written to since, as by a constructor that sets a global."""
        if [np.asarray(array).tobytes() for array in self.arrays] != self._contents:
            return True
        for function, before in self._uses:
            now = list(outside_values(function))
            if len(now) != len(before) or not all(map(operator.is_, now, before)):
                return True
        return False


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


class Walk:
    """Describes a value and all that it reaches, as nested lists of text. ``home`` is the value's package."""

    def __init__(self, home: str, located: bool) -> None:
        self.home = home
        self.located = located
        self.seen: dict[int, tuple[int, Any]] = {}  # holds the values, so that no id is reused

    def describe(self, value: Any) -> Any:
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, tuple):
            kind = None if type(value) is tuple else self.describe(type(value))
            return kind, [self.describe(item) for item in value]
        if id(value) in self.seen:
            return "again", self.seen[id(value)][0]
        self.seen[id(value)] = len(self.seen), value
        if isinstance(value, ModuleType | type | FunctionType):
            return self._name(value) if self.is_foreign(value) else self._definition(value)
        return self._instance(value)

    def is_foreign(self, value: Any) -> bool:
        if package_of(value) == "arena":
            return not self.located
        return is_library(value) and (package_of(value) != self.home or self.home in sys.stdlib_module_names)

    def _name(self, value: Any) -> Any:
        name = getattr(value, "__module__", None), getattr(value, "__qualname__", value.__name__)
        if not self.located:
            return name
        file = getattr(sys.modules.get(package_of(value)), "__file__", None)  # a reinstall rewrites it
        return name, os.stat(file).st_mtime_ns if file and os.path.exists(file) else None

    def _definition(self, value: ModuleType | type | FunctionType) -> Any:
        if isinstance(value, FunctionType):
            used = (value.__defaults__, value.__kwdefaults__, *outside_values(value))
            return [self.code(code) for code in code_objects(value.__code__)], self.describe(used)
        members = {name: v for name, v in sorted(vars(value).items()) if not _BOOKKEEPING.fullmatch(name)}
        bases = value.__bases__ if isinstance(value, type) else ()
        return value.__name__, self.describe(bases), self.describe(members)

    def code(self, code: CodeType) -> Any:
        constants = tuple(c for c in code.co_consts if not isinstance(c, CodeType))
        what = code.co_code, code.co_names, code.co_varnames, code.co_exceptiontable, self.describe(constants)
        return (what, code.co_filename, code.co_firstlineno, code.co_linetable) if self.located else what

    def _instance(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if value.dtype.hasobject:
                return self.describe(value.tolist())
            plain = np.asarray(np.ma.filled(value))  # a subclass may refuse `tobytes`
            return str(value.dtype), value.shape, hashlib.sha256(plain.tobytes()).hexdigest()
        if isinstance(value, list):
            return "list", [self.describe(item) for item in value]
        if isinstance(value, dict):
            return "dict", [self.describe(item) for item in value.items()]
        if isinstance(value, set | frozenset):
            return "set", [self.describe(item) for item in sorted(value, key=repr)]
        if isinstance(value, property):
            return type(value).__name__, self.describe((value.fget, value.fset))
        if isinstance(value, partial):
            return self.describe((value.func, value.args, value.keywords))
        if isinstance(value, MethodType):
            return self.describe((value.__func__, value.__self__))
        wrapped = inspect.getattr_static(value, "__wrapped__", None)
        if wrapped is not None:  # kernels, numba's own wrappers, static and class methods, caches
            options = getattr(value, "reorder", None), getattr(value, "inline", None)
            return type(value).__name__, options, self.describe(value.__wrapped__)
        if hasattr(value, "to_numpy"):  # a pandas object, whose repr leaves rows out
            return repr(value), self.describe(value.to_numpy())
        if hasattr(value, "__dict__") and not self.is_foreign(type(value)):
            return self.describe((type(value), vars(value)))
        return re.sub(r"0x[0-9a-fA-F]+", "", repr(value))
