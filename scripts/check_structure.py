"""Refuses an import cycle between the modules of a package, and two classes of one name in it.

    python scripts/check_structure.py [PACKAGE]

Imports inside functions and under ``TYPE_CHECKING`` count. The package is ``arena`` by default.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import grimp


def import_cycles(package: str) -> Iterator[str]:
    """The shortest cycle through each import that lies on one, each cycle once."""
    graph = grimp.build_graph(package, cache_dir=None)
    seen = set()
    for importer in sorted(graph.modules):
        for imported in sorted(graph.find_modules_directly_imported_by(importer) - {importer}):
            chain = graph.find_shortest_chain(imported, importer)
            if chain and frozenset(chain) not in seen:
                seen.add(frozenset(chain))
                yield f"import cycle: {' -> '.join([importer, *chain])}"


def namesakes(package: str) -> Iterator[str]:
    """Classes that share a name, but for leading underscores. One inside a class goes by both names."""
    root = Path(find_spec(package).origin).parent
    places = defaultdict(list)
    for file in sorted(root.rglob("*.py")):
        for name, line in _classes(ast.parse(file.read_text(encoding="utf-8"))):
            places[name].append(f"{file.relative_to(root.parent)}:{line}")
    for name, found in sorted(places.items()):
        if len(found) > 1:
            yield f"{len(found)} classes are called {name}: {', '.join(found)}"


def _classes(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, int]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            name = prefix + child.name.lstrip("_")
            yield name, child.lineno
            yield from _classes(child, f"{name}.")
        else:
            yield from _classes(child, prefix)


def main(package: str = "arena") -> int:
    problems = [*import_cycles(package), *namesakes(package)]
    print("\n".join(problems) or f"{package} has no import cycle, and no two classes of one name.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
