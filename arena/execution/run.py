"""Plays what a folder lacks of a plan."""

import os
from functools import partial
from typing import TYPE_CHECKING

from arena.execution.disk import require_room
from arena.execution.progress import Progress
from arena.execution.scheduler import play_all
from arena.store.folder import open_folder
from arena.store.location import Location

if TYPE_CHECKING:
    from arena.tournament.plan import Plan


def run_plan(
    plan: "Plan",
    out: "str | os.PathLike[str]",
    *,
    workers: int | None = None,
    address: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> None:
    """Raises ``InputError`` at once if the folder is in use, holds another game or is too small."""
    admit = partial(require_room, Location(out), plan)
    with open_folder(out, plan, overwrite=overwrite, admit=admit) as folder:
        if progress is not None:
            for note in folder.notes:
                progress.note(note)
        if folder.missing:
            play_all(folder.plan, folder.missing, folder, workers=workers, address=address, progress=progress)
