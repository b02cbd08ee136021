"""Which files of a folder or package a module needs, found by reading its import statements."""

import ast
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath

from arena.compiler.installed import was_installed

OWN_PACKAGES = ("arena", "arena_strategies")


@cache
def _library_folders() -> list[str]:
    return [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]


def is_library(name: str) -> bool:
    """Whether a top-level name belongs to Python, to Arena or to an installed package."""
    if name in sys.stdlib_module_names or name in OWN_PACKAGES:
        return True
    spec = PathFinder.find_spec(name, _library_folders())
    if spec is not None and spec.origin is not None:
        return True
    spec = PathFinder.find_spec(name)
    return spec is not None and was_installed(spec.origin or "")


def is_user_module(name: str) -> bool:
    """Whether an imported module is someone's own file, which another machine cannot be expected to have."""
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    if not isinstance(file, str) or name.partition(".")[0] in OWN_PACKAGES or not Path(file).is_absolute():
        return False
    return not (
        any(Path(file).is_relative_to(folder) for folder in _library_folders()) or was_installed(file)
    )


@lru_cache(maxsize=1024)
def imports_of(text: str) -> tuple[tuple[int, str], ...]:
    """The level and dotted name of all that the source may import, inside functions too."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ()  # importing it will say what is wrong
    found: list[tuple[int, str]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            found += [(node.level, prefix + alias.name) for alias in node.names]
    return tuple(found)


def _candidates(parts: tuple[str, ...]) -> Iterator[str]:
    for end in range(1, len(parts) + 1):
        stem = "/".join(parts[:end])
        yield from (f"{stem}/__init__.py", f"{stem}.py")


def closure(start: str, read: Callable[[str], str | None], is_local: Callable[[str], bool]) -> dict[str, str]:
    """The source of ``start`` and of every local file that it imports, directly or not.

    Args:
        start: A path below the root, with forward slashes.
        read: Gives the source at such a path, or None if there is no file.
        is_local: Whether an absolute import of this top-level name means a file below the root.
    """
    files: dict[str, str] = {}
    waiting = [start, *(f"{parent}/__init__.py" for parent in PurePosixPath(start).parents[:-1])]
    while waiting:
        path = waiting.pop()
        if path in files or (text := read(path)) is None:
            continue
        files[path] = text
        here = PurePosixPath(path).parts
        for level, name in imports_of(text):
            parts = tuple(name.split("."))
            if 0 < level <= len(here):
                waiting += _candidates(here[:-level] + parts)
            elif level == 0 and is_local(parts[0]):
                waiting += _candidates(parts)
    return dict(sorted(files.items()))
