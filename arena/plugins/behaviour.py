"""Hashes of a user's code that ignore comments, docstrings and layout, which cannot change its play."""

import ast
import dis
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from arena.compiler.fingerprint import Walk, is_library, outside_values, package_of
from arena.plugins.bundle import hash_of

BUILTIN_PACKAGE = "arena_strategies"
#: Text that is not Python, or is nested too deeply to rewrite, is taken as it stands.
_UNREADABLE = SyntaxError, ValueError, RecursionError, MemoryError


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return ast.Pass() if isinstance(node.value, ast.Constant) else node


@lru_cache(maxsize=1024)
def without_comments(text: str) -> str:
    """The source without its comments, and without its docstrings unless it reads one."""
    try:
        tree = ast.parse(text)
        if not any(getattr(node, "attr", getattr(node, "id", "")) == "__doc__" for node in ast.walk(tree)):
            tree = _WithoutDocstrings().visit(tree)
        return ast.unparse(tree)
    except _UNREADABLE:
        return text


@lru_cache(maxsize=1024)
def syntax_digest(text: str) -> str:
    """A hash of the source's syntax tree.

    ``ast.dump`` and ``ast.unparse`` differ between versions of Python. This does not, since the fields that
    a new version adds are empty in old code, and empty fields are left out.
    """
    try:
        tree = ast.parse(without_comments(text))
    except _UNREADABLE:
        return hash_of(text)

    def items(value: Any) -> list[str]:
        listed = value if isinstance(value, list) else [] if value is None else [value]
        kept = (item for item in listed if not isinstance(item, ast.Pass))
        return [type(item).__name__ if isinstance(item, ast.AST) else ascii(item) for item in kept]

    nodes = (node for node in ast.walk(tree) if not isinstance(node, ast.Pass))
    fields = ([(name, items(v)) for name, v in ast.iter_fields(node) if name != "kind"] for node in nodes)
    return hash_of([[field for field in node if field[1]] for node in fields])


class _Behaviour(Walk):
    """Describes live code by its instructions, and the built-ins that it uses by their names."""

    def is_foreign(self, value: Any) -> bool:
        return package_of(value) == BUILTIN_PACKAGE or super().is_foreign(value)

    def code(self, code: CodeType) -> Any:
        bytecode = dis.Bytecode(code)
        # These two hold a line's number or a wide index, which layout and a docstring can change.
        steps = [step for step in bytecode if step.opname not in ("NOP", "EXTENDED_ARG")]
        offsets = [step.offset for step in steps]

        def operand(step: dis.Instruction) -> Any:
            if step.opcode in dis.hasconst:
                value = code.co_consts[step.arg or 0]
                return None if isinstance(value, CodeType) else self.describe(value)
            return (
                bisect_left(offsets, step.argval) if step.opcode in dis.hasjrel else (step.arg, step.argval)
            )

        handlers = [
            [bisect_left(offsets, offset) for offset in (entry.start, entry.end, entry.target)]
            for entry in bytecode.exception_entries  # type: ignore[attr-defined]
        ]
        return code.co_varnames, [(step.opname, operand(step)) for step in steps], handlers


def class_digest(cls: type) -> str:
    """A hash of a class that has no file of its own, and of all that it reaches."""
    return hash_of(repr(_Behaviour(package_of(cls), located=False).describe(cls)))


def reached(cls: type) -> Iterator[Any]:
    """The class, and each value that it names through the user's own classes and functions."""
    seen = {}  # holds the values, so that no id is reused
    waiting: list[Any] = [cls]
    while waiting:
        value = waiting.pop()
        kind = type(value)  # isinstance would run a proxy's own code
        if id(value) in seen:
            continue
        seen[id(value)] = value
        yield value
        if kind in (list, tuple, dict):
            waiting += value.values() if kind is dict else value
        elif kind in (staticmethod, classmethod):
            waiting.append(value.__func__)
        elif not issubclass(kind, type | FunctionType) or package_of(value) in ("arena", BUILTIN_PACKAGE):
            continue
        elif package_of(value) == package_of(cls) or not is_library(value):
            is_function = kind is FunctionType
            waiting += (
                [*(value.__defaults__ or ()), *outside_values(value)]
                if is_function
                else [*value.__bases__, *vars(value).values()]
            )


def revisions_used(cls: type) -> dict[str, int]:
    """The revision of each corrected built-in that a class is, derives from or names, by its class name."""
    code = (value for value in reached(cls) if issubclass(type(value), type | FunctionType))
    revisions = ((c.__name__, getattr(c, "revision", 1)) for c in code if package_of(c) == BUILTIN_PACKAGE)
    return dict(sorted((name, revision) for name, revision in revisions if revision > 1))
