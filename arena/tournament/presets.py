"""The tournaments that ship with Arena, and with any package of strategies that has a ``presets`` folder."""

import os
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from arena.errors import InputError, did_you_mean
from arena.plugins.catalogue import GROUP
from arena.plugins.plugin import BUILTIN
from arena.tournament.settings import Tournament


def presets() -> dict[str, Path]:
    found: dict[str, Path] = {}
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name != BUILTIN):
        spec = find_spec(point.module.partition(".")[0])  # imports nothing
        for folder in (spec and spec.submodule_search_locations) or ():
            for file in sorted(Path(folder, *point.module.split(".")[1:], "presets").glob("*.toml")):
                found.setdefault(file.stem, file)
    return found


def find_tournament(name: str | os.PathLike[str]) -> Tournament:
    """The tournament in a file, or else the preset of that name."""
    if os.path.isfile(name):
        return Tournament.from_file(name)
    known, text = presets(), os.fspath(name)
    if text in known:
        return Tournament.from_file(known[text])
    if os.path.isdir(name):
        raise InputError(f"{text} is a folder. Give a tournament file or a preset: {', '.join(known)}.")
    nearby = [str(file) for file in Path(name).parent.glob("*.toml")]
    hint = did_you_mean(text, [*known, *nearby]) or f" The presets are {', '.join(known)}."
    raise InputError(f'there is no tournament file or preset "{text}".{hint}')
