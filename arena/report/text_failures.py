"""Failed matches and broken files in a terminal: an entry for each author, with a way to see it again."""

from collections.abc import Iterator, Sequence

import pandas as pd
from rich.console import RenderableType
from rich.text import Text

from arena.report.text_layout import command, paragraph
from arena.report.text_values import label, replay_line
from arena.store.facts import BrokenFile
from arena.wording import listed, plural

_ERROR_LINES = 6
_ERROR_LENGTH = 600


def failures_text(
    matches: pd.DataFrame, broken: Sequence[BrokenFile], location: str
) -> Iterator[RenderableType]:
    failed = matches[matches["status"] != "ok"]
    if len(failed):
        yield Text()
        yield Text(f"{plural(len(failed), 'match', 'matches')} failed", style="bold red")
    for side, other in [("learner", "adversary"), ("adversary", "learner")]:
        for name, rows in failed[failed["culprit"] == side].groupby(side, sort=False):
            yield from _entry(f"The {side} {label(str(name))}", rows, other, location)
    if len(unblamed := failed[failed["culprit"].isna()]):
        yield from _entry("Neither side", unblamed, "adversary", location)

    if broken:
        yield Text()
        yield Text("Not entered", style="bold red")
    for file in broken:
        yield paragraph(file.file, indent=2, style="bold")
        yield from _error(file.error)


def _entry(who: str, rows: pd.DataFrame, other: str, location: str) -> Iterator[RenderableType]:
    """The counts by status, and for each status the failure that is quickest to play again."""
    counts = listed(f"{count:,} {status}" for status, count in rows["status"].value_counts().items())
    yield paragraph(f"{who}: {counts}", indent=2, style="bold")
    played = rows[rows["status"] != "forfeit"]  # a forfeit only follows from the failures before it
    examples = (played if len(played) else rows).sort_values(["horizon", "error_round", other, "repeat"])
    for row in examples.drop_duplicates("status").to_dict("records"):
        when = "" if pd.isna(row["error_round"]) else f", in round {int(row['error_round']):,}"
        yield paragraph(f"Against {label(row[other])}{when}:", indent=4, style="dim")
        yield from _error(row["error"] if isinstance(row["error"], str) else row["status"])
        yield command(replay_line(location, row["match_id"]), indent=4)


def _error(message: str) -> Iterator[RenderableType]:
    lines = message[:_ERROR_LENGTH].splitlines()
    yield from (paragraph(line, indent=4) for line in lines[:_ERROR_LINES])
    if len(lines) > _ERROR_LINES or len(message) > _ERROR_LENGTH:
        yield paragraph("(The report has the rest.)", indent=4, style="dim")
