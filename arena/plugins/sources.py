"""The three ways in which a class reaches another process: as source, by name, or by value.

Each has a ``digest`` of what can change its play, and a ``text_digest``, which results of format 1 hold.
"""

import inspect
import pickle
import sys
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from arena.compiler.fingerprint import fingerprint
from arena.plugins.behaviour import class_digest, syntax_digest, without_comments
from arena.plugins.bundle import Bundle, hash_of, quiet_import, read_source, remember_source
from arena.plugins.imports import closure
from arena.plugins.unused_classes import without_unused_classes


def _digest(attribute: str, main: str, helpers: dict[str, str]) -> str:
    """The name of the class's own file plays no part. Those of its helpers are in its imports anyway."""
    return hash_of([attribute, syntax_digest(main), {path: syntax_digest(t) for path, t in helpers.items()}])


@dataclass(frozen=True)
class InFile:
    """A class of a plugin file. The source travels with it."""

    bundle: Bundle
    attribute: str

    @cached_property
    def digest(self) -> str:
        files = {path: without_comments(text) for path, text in self.bundle.files}
        main = without_unused_classes(files.pop(self.bundle.main), self.attribute, files.values())
        return _digest(self.attribute, main, files)

    @cached_property
    def text_digest(self) -> str:
        files = dict(self.bundle.files)
        main = files.pop(self.bundle.main)
        return hash_of([self.attribute, without_unused_classes(main, self.attribute, files.values()), files])

    def load(self) -> Any:
        return getattr(self.bundle.load(), self.attribute)


@cache
def package_files(top: str) -> dict[str, str]:
    """An installed package's source. It is read once, like the package, so that the two stay in step."""
    module = import_module(top)
    if not hasattr(module, "__path__"):
        return {f"{top}.py": read_source(Path(inspect.getfile(module)))}
    return {
        f"{top}/{path.relative_to(root).as_posix()}": read_source(path)
        for root in map(Path, module.__path__)
        for path in root.rglob("[!.]*.py")
    }


def _module_files(module: str) -> tuple[str, dict[str, str]]:
    """The path of an installed module, and its source with that of all that it imports from its package."""
    top, stem = module.partition(".")[0], module.replace(".", "/")
    files = package_files(top)
    start = f"{stem}/__init__.py" if f"{stem}/__init__.py" in files else f"{stem}.py"
    return start, closure(start, files.get, lambda name: name == top)


@cache
def module_digest(module: str) -> str:
    return hash_of(_module_files(module)[1])


@dataclass(frozen=True)
class InPackage:
    """A class of an installed package, which every node must have in the same version."""

    module: str
    attribute: str
    #: The module's digest in the process that pickled this.
    expected: str | None = field(default=None, compare=False)

    @cached_property
    def digest(self) -> str:
        start, files = _module_files(self.module)
        return _digest(self.attribute, files.pop(start, ""), files)

    @property
    def text_digest(self) -> str:
        return hash_of([self.attribute, self.expected or module_digest(self.module)])

    def __reduce__(self) -> tuple[Any, ...]:
        return InPackage, (self.module, self.attribute, self.expected or module_digest(self.module))

    def load(self) -> Any:
        if self.module not in sys.modules:
            with quiet_import():
                import_module(self.module)
        if self.expected not in (None, module_digest(self.module)):
            raise ImportError(
                f"{self.module} is not the same here as where the run began. "
                "Install one version on every node, and restart Python after editing it."
            )
        return getattr(import_module(self.module), self.attribute)


class InMemory:
    """A class that was handed over as an object, as from a notebook. It travels by cloudpickle."""

    def __init__(self, cls: type) -> None:
        self.digest, self.text_digest = class_digest(cls), fingerprint(cls)
        self._class: type | None = cls
        self._pickled: bytes | None = None
        self._texts: dict[str, str] = {}

    def __getstate__(self) -> dict[str, Any]:
        if self._pickled is None and self._class is not None:
            from arena.plugins.by_value import pickle_by_value

            self._pickled, self._texts = pickle_by_value(self._class)
        return vars(self) | {"_class": None}

    def load(self) -> Any:
        if self._class is None and self._pickled is not None:
            for filename, text in self._texts.items():
                remember_source(filename, text)
            self._class = pickle.loads(self._pickled)
        return self._class
