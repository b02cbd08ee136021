"""Recognises packages that pip installed outside site-packages, as ``pip install --target`` does."""

import os
import sys
from functools import cache
from importlib.metadata import PathDistribution
from pathlib import Path


@cache
def _recorded_names(folder: str) -> frozenset[str]:
    """The top-level modules that the installers' records in a folder list, which a user's files are not."""
    records = (PathDistribution(info).read_text("RECORD") or "" for info in Path(folder).glob("*.dist-info"))
    paths = (line.partition(",")[0] for record in records for line in record.splitlines())
    return frozenset(path.partition("/")[0].partition(".")[0] for path in paths)


def was_installed(file: str) -> bool:
    """Whether an installer put this module's file into a folder on ``sys.path``."""
    for folder in (os.path.abspath(entry) for entry in sys.path):
        inside = file.removeprefix(folder + os.sep)
        if inside != file and inside.partition(os.sep)[0].partition(".")[0] in _recorded_names(folder):
            return True
    return False
