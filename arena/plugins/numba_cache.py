"""Finds functions that a plugin has numba cache.

numba checks only the file of the function itself, so its cache goes on serving the old code after a
constant or a helper in another file is edited.
"""

import ast
import os
from types import ModuleType

from arena.plugins.behaviour import reached
from arena.plugins.imports import is_user_module

_ADVICE = (
    "which can run stale code after an edit. Remove cache=True: Arena caches compiled strategies itself."
)


def cached_in_source(filename: str, text: str) -> str | None:
    """A refusal if the source asks numba to cache. It sees helpers that are imported late."""
    if "numba" not in text or "cache" not in text:
        return None
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return None
    names = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {a.asname or "numba" for a in node.names if a.name.partition(".")[0] == "numba"}
        elif isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "numba":
            names |= {"njit", "jit", *(alias.asname or alias.name for alias in node.names)}
    for node in nodes:
        if isinstance(node, ast.Call):
            asks = any(k.arg == "cache" and ast.unparse(k.value) == "True" for k in node.keywords)
            if asks and any(isinstance(part, ast.Name) and part.id in names for part in ast.walk(node)):
                return f"{filename}:{node.lineno}: this uses numba's own cache, {_ADVICE}"
    return None


def cached_in_module(module: ModuleType) -> str | None:
    """A refusal if an imported module defines a cached function, however it asked for that."""
    for value in list(vars(module).values()):
        if refusal := _cached_function(value, module.__name__):
            return refusal
    return None


def cached_in_class(cls: type) -> str | None:
    """A refusal if a class's methods reach a cached function through the user's own code."""
    for value in reached(cls):
        whole_module = type(value) is ModuleType and is_user_module(value.__name__)
        if refusal := cached_in_module(value) if whole_module else _cached_function(value):
            return refusal
    return None


def _cached_function(value: object, module: str | None = None) -> str | None:
    """A refusal if numba caches ``value`` and it is from ``module`` or else from the user's own code."""
    if not type(value).__module__.startswith("numba."):
        return None
    if type(getattr(value, "_cache", None)).__name__ != "FunctionCache":
        return None
    function = vars(value)["py_func"]
    home = function.__module__
    if not (home == module if module else home == "__main__" or is_user_module(home)):
        return None
    place = f"{os.path.basename(function.__code__.co_filename)}:{function.__code__.co_firstlineno}"
    return f"{place}: {function.__name__} uses numba's own cache, {_ADVICE}"
