"""The Hannan check and the audit in a terminal: a section a learner, and a line an adversary."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from rich.cells import cell_len, set_cell_size
from rich.console import RenderableType
from rich.text import Text

from arena.report.columns import TextColumn, formatted_column, hannan_columns, label_column, verdict_column
from arena.report.text_layout import cell_text, command, console, notes, paragraph
from arena.report.text_values import label, replay_line


def hannan_text(verdicts: pd.DataFrame, page: int) -> Iterator[RenderableType]:
    columns = [label_column("adversary", verdicts["adversary"]), *hannan_columns(verdicts)]
    # The reason for a pass is in its numbers.
    reasons = verdicts["reason"].where(verdicts["strong"] != "consistent", "")
    tuned = verdicts.groupby("learner")["tuned_per_horizon"].transform("any")
    titles = [
        label(learner) + (", tuned per horizon" if is_tuned else "")
        for learner, is_tuned in zip(verdicts["learner"], tuned, strict=True)
    ]
    yield from _sections(titles, columns, [[_reason(reason)] if reason else [] for reason in reasons], page)
    yield from notes(verdicts.attrs["notes"])


def audit_text(audit: pd.DataFrame, page: int, location: str) -> Iterator[RenderableType]:
    # A learner with nothing to check needs one line, however many adversaries it met.
    alike = audit.groupby("learner")["reason"].transform("nunique") <= 1
    idle = audit["verdict"].eq("not_applicable").groupby(audit["learner"]).transform("all") & alike
    checked = audit[~idle]
    columns = [
        label_column("adversary", checked["adversary"]),
        verdict_column("verdict", checked["verdict"]),
        formatted_column("tightness", checked["tightness"], "z.3f"),
        label_column("guarantee", checked["guarantee"].fillna("")),
    ]
    details = [_details(row, location) for row in checked.to_dict("records")]
    yield from _sections([label(learner) for learner in checked["learner"]], columns, details, page)

    skipped = audit[idle].drop_duplicates("learner").fillna({"reason": ""})
    for why, learners in skipped.groupby("reason", sort=False)["learner"]:
        yield paragraph(f"not_applicable: {', '.join(map(label, learners))}", style="bold")
        yield _reason(str(why))
        yield Text()
    yield from notes(audit.attrs.get("notes", ()))


def _details(row: Mapping[Hashable, Any], location: str) -> list[RenderableType]:
    said = [row["reason"]] if isinstance(row["reason"], str) and row["reason"] else []
    if row["verdict"] != "violated":
        return [_reason(sentence) for sentence in said]
    where = f"First in round {row['round']:,}."
    return [_reason(" ".join([where, *said])), command(replay_line(location, row["match_id"]), indent=4)]


def _reason(sentence: str) -> RenderableType:
    return paragraph(sentence, indent=4, style="dim")


def _sections(
    titles: Sequence[str],
    columns: Sequence[TextColumn],
    details: Sequence[Sequence[RenderableType]],
    page: int,
) -> Iterator[RenderableType]:
    """Rows under their titles, each followed by its details, which run the whole width."""
    widths = [min(page, max(map(cell_len, [column.heading, *column.cells]))) for column in columns]
    folding = [place for place, column in enumerate(columns) if column.holds == "labels"]
    while sum(widths) + 2 * len(widths) > page:
        widths[max(folding, key=widths.__getitem__)] -= 1

    measure = console()

    def folded(cell: Text, width: int) -> list[str]:
        if cell.cell_len <= width:
            return [cell.plain]
        return [line.plain.rstrip() for line in cell.wrap(measure, width, overflow="fold")]

    def lines(cells: Sequence[Text]) -> Iterator[Text]:
        pieces = [folded(cell, width) for cell, width in zip(cells, widths, strict=True)]
        for depth in range(max(map(len, pieces))):
            line = Text(no_wrap=True)
            for column, cell, width, parts in zip(columns, cells, widths, pieces, strict=True):
                part = parts[depth] if depth < len(parts) else ""
                line.append("  ")
                line.append(
                    part.rjust(width) if column.holds == "numbers" else set_cell_size(part, width), cell.style
                )
            line.rstrip()
            yield line

    for row, title in enumerate(titles):
        if row == 0 or title != titles[row - 1]:
            yield paragraph(title, style="bold")
            yield from lines([Text(column.heading, style="dim") for column in columns])
        yield from lines([cell_text(column, row) for column in columns])
        yield from details[row]
        if row + 1 == len(titles) or title != titles[row + 1]:
            yield Text()
