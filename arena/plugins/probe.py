"""Imports users' code for the first time in child processes, where it can hang or crash at no cost."""

import contextlib
import os
import signal
from collections.abc import Sequence
from importlib import import_module
from typing import TypeAlias

from arena.errors import InputError
from arena.isolation.calls import each
from arena.isolation.limits import GIB
from arena.isolation.stopped import Stopped, format_frames
from arena.plugins.bundle import Bundle
from arena.plugins.plugin import Broken
from arena.plugins.reentry import PROBING, refuse_during_import
from arena.plugins.scan import Findings, scan_bundle, scan_package

#: A plugin file, or an entry point's name and target.
Subject: TypeAlias = Bundle | tuple[str, str]

TIMEOUT_VARIABLE = "ARENA_IMPORT_TIMEOUT"
DEFAULT_SECONDS = 15.0
MAX_BYTES = 2 * GIB


def probe(subjects: Sequence[Subject]) -> list[Findings]:
    """What each file or package holds, or why it cannot be imported. None sees what another did."""
    if not subjects:
        return []
    refuse_during_import()
    seconds = _seconds()
    found = each(
        _scan, subjects, timeout=seconds, memory=MAX_BYTES, apart=True, warm_up=f"{__name__}:warm_up"
    )
    return [
        Findings(broken=[_broken(subject, result, seconds)]) if isinstance(result, Stopped) else result
        for subject, result in zip(subjects, found, strict=True)
    ]


def warm_up() -> None:
    """Import once, before any fork, what most plugin files import."""
    os.environ[PROBING] = "1"
    for shared in ("numpy.random", "arena.strategy.finite", "arena.strategy.kernels"):
        import_module(shared)


def _scan(subject: Subject) -> Findings:
    return scan_bundle(subject) if isinstance(subject, Bundle) else scan_package(*subject)


def _seconds() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE, str(DEFAULT_SECONDS))
    with contextlib.suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise InputError(f'{TIMEOUT_VARIABLE} is "{text}". Set it to a positive number of seconds.')


def _broken(subject: Subject, stopped: Stopped, seconds: float) -> Broken:
    cause = _cause(stopped, seconds)
    if not isinstance(subject, Bundle):
        return Broken(subject[1], f"{subject[1]}: {cause}")
    own = {subject.filename(path): path for path, _ in subject.files}
    frames = [frame for frame in stopped.frames if frame.file in own]
    line = next((f":{frame.line}" for frame in frames if own[frame.file] == subject.main), "")
    return Broken(subject.file, f"{subject.shown}{line}: {cause}", format_frames(frames) or stopped.traceback)


def _cause(stopped: Stopped, seconds: float) -> str:
    if stopped.status == "error":
        return stopped.error
    if stopped.status == "timeout":
        return (
            f"it was still importing after {seconds:g} s. Move slow code under "
            f'if __name__ == "__main__": or raise {TIMEOUT_VARIABLE}.'
        )
    if stopped.exit_code is None:
        return f"it took over {MAX_BYTES // GIB} GB of memory on import."
    if stopped.exit_code < 0:
        return f"it crashed Python on import ({signal.strsignal(-stopped.exit_code)})."
    return f"it ended Python on import, with status {stopped.exit_code}."
