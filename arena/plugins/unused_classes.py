"""Cuts a file down to what one of its classes depends on, so that editing another replays nothing."""

import ast
import re
from collections.abc import Iterable

_REFLECTION = re.compile(r"\b(globals|eval|vars|__subclasses__|__init_subclass__|metaclass|modules)\b")


def without_unused_classes(text: str, name: str, helpers: Iterable[str]) -> str:
    """``text`` less the top-level classes that can have no effect on the class called ``name``.

    It errs towards keeping. A class goes only if defining it runs no code, and nothing that is kept
    so much as mentions it.
    """
    lines = text.split("\n")
    classes = [node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)]
    outside = "\n".join(helpers)
    if _REFLECTION.search(text) or _REFLECTION.search(outside):
        return text  # it could reach a class without naming it
    spare = [node for node in classes if node.name != name and _is_inert(node)]
    while True:
        kept = _cut(lines, spare)
        words = set(re.findall(r"\w+", f"{kept}\n{outside}"))
        if not any(node.name in words for node in spare):
            return kept
        spare = [node for node in spare if node.name not in words]


def _is_inert(node: ast.ClassDef) -> bool:
    run_at_import: list[ast.AST] = [*node.bases, *node.keywords]
    for statement in node.body:
        if isinstance(statement, ast.FunctionDef):
            if any(ast.unparse(d) not in ("classmethod", "staticmethod") for d in statement.decorator_list):
                return False
            run_at_import += [statement.args, *filter(None, [statement.returns])]
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if not all(isinstance(target, ast.Name) for target in targets):
                return False
            run_at_import.append(statement)
        elif isinstance(statement, ast.Expr | ast.Pass):
            run_at_import.append(statement)
        else:
            return False
    calls = any(isinstance(part, ast.Call) for root in run_at_import for part in ast.walk(root))
    return not calls and not node.decorator_list


def _cut(lines: list[str], classes: list[ast.ClassDef]) -> str:
    gone: set[int] = set()
    for node in classes:
        first = node.lineno - 1
        while first and not lines[first - 1].strip():
            first -= 1
        gone.update(range(first, node.end_lineno or node.lineno))
    return "\n".join(line for number, line in enumerate(lines) if number not in gone).strip()
