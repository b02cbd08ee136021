"""The page's tables as cells, in the terminal's words and number formats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from arena.report.columns import (
    TextColumn,
    filled,
    formatted_column,
    hannan_columns,
    label_column,
    verdict_column,
)
from arena.report.heat_map import HeatMap
from arena.report.leaderboard_cells import BoardColumns, board_notes
from arena.report.text_values import MISSING, label, number

_SHADES = 8  # on each side of zero, as in page.css
_MOST_REPEATED = 4
_SEVERITY = {"holds": 0, "consistent": 0, "not_applicable": 1, "inconclusive": 1, "undecided": 1}


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    #: Its CSS classes.
    style: str = ""
    #: The number that it sorts by. Text sorts as it reads.
    order: float | None = None
    #: The id of the section that it leads to.
    link: str | None = None


@dataclass(frozen=True)
class HtmlTable:
    """Columns of cells under their headings. The first column names the rows."""

    columns: Sequence[tuple[str, Sequence[Cell]]]
    notes: Sequence[str] = ()
    #: By row: sentences that run under it, each after its heading.
    details: Mapping[int, Sequence[tuple[str, str]]] = field(default_factory=dict)
    title: str = ""

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(cells for _, cells in self.columns), strict=True))


def leaderboard_table(board: pd.DataFrame, links: Mapping[str, str], most: int) -> HtmlTable:
    notes = board_notes(board)
    if len(board) > most:
        notes.insert(0, f'These are the first {most:,} of {len(board):,}. "arena leaderboard" gives all.')
    shown = BoardColumns(board, most)
    columns = [shown.learner, shown.rank, *shown.worst_case, *shown.status, *shown.scores[:1], *shown.bound]
    # The other scores come later, or they would push the verdicts off the screen.
    columns += [*shown.worst_adversary, *shown.verdicts, *shown.scores[1:], *shown.ratio]
    columns += [kind._replace(heading=f"worst {kind.heading}") for kind in shown.by_kind]
    return HtmlTable([_cells(column, links) for column in columns], notes)


def heat_table(heat: HeatMap, links: Mapping[str, str], title: str, notes: Sequence[str]) -> HtmlTable:
    """Every cell has its number, so the colour is only a guide."""
    values = heat.means.to_numpy()
    depths = (np.nan_to_num(heat.scale.shade(values)).clip(-1, 1) * _SHADES).round().astype(int)

    def cell(text: str, value: float, depth: int, boxed: bool) -> Cell:
        return Cell(
            text, f"number {'warm' if depth > 0 else 'cool'}{abs(depth)}{' worst' * boxed}", _order(value)
        )

    arrays = (heat.texts, values, depths, heat.boxed)
    columns = zip(heat.means.columns, *(array.T.tolist() for array in arrays), strict=True)
    cells = [(label(name), list(map(cell, *column))) for name, *column in columns]
    return HtmlTable([_cells(label_column("learner", heat.means.index), links), *cells], notes, title=title)


def pairs_table(pairs: pd.DataFrame, notes: Sequence[str]) -> HtmlTable:
    """One learner against each adversary: its regret, the Hannan check and the audit."""
    headings = {"why_hannan": "Hannan check", "why_audit": "Audit"}
    usual = {name: _usual(pairs[name]) for name in headings}
    details = {}
    for place, row in enumerate(pairs.to_dict("records")):
        details[place] = [
            (words, row[name]) for name, words in headings.items() if row[name] not in ("", usual[name])
        ]
        if row["replay"]:
            details[place].append(("Replay", row["replay"]))
    said = [
        f"{headings[name]}, against {'each' if (pairs[name] == reason).all() else 'the rest'}: {reason}"
        for name, reason in usual.items()
        if reason
    ]
    audited, claims = (pairs["verdict"] != "not_applicable").any(), pairs["guarantee"].dropna().unique()
    if audited and len(claims) == 1:
        said.append(f"The guarantee: {label(claims[0])}")
    columns = [
        TextColumn("mean regret", [number(value, 3) for value in pairs["mean"]], order=list(pairs["mean"])),
        *hannan_columns(pairs),
        *([verdict_column("audit", pairs["verdict"])] if audited else []),
        formatted_column("tightness", pairs["tightness"], "z.3f"),
        TextColumn("kind", [kind.replace("_", "-") for kind in pairs["kind"]], "words"),
        label_column("guarantee", pairs["guarantee"].fillna("") if audited and len(claims) > 1 else []),
    ]
    shown = [label_column("adversary", pairs["adversary"]), *filled(columns)]
    return HtmlTable([_cells(column, {}) for column in shown], [*said, *notes], details)


def _usual(reasons: "pd.Series[str]") -> str:
    """The reason to give once, under the table, because it would fill it. Empty if there is none."""
    counts = reasons.value_counts()
    fills = len(reasons) > 1 and counts.iloc[0] >= min(len(reasons), _MOST_REPEATED + 1)
    return str(counts.index[0]) if fills and "" not in counts else ""


def _cells(column: TextColumn, links: Mapping[str, str]) -> tuple[str, list[Cell]]:
    """The column's heading and cells. ``links`` has the id of each learner's section."""
    anchors = {label(name): anchor for name, anchor in links.items()}

    def cell(text: str, order: float) -> Cell:
        if column.holds == "labels":
            return Cell(text, "label", link=anchors.get(text))
        if column.holds == "verdicts" and text != MISSING:
            severity = _SEVERITY.get(text, 2)
            return Cell(text, ("good", "open", "bad")[severity], severity)
        # The only words with an order are statuses, which count the failures.
        return Cell(text, "number" if column.holds == "numbers" else "bad" * (order >= 1), _order(order))

    return column.heading, list(map(cell, column.cells, column.order or [np.nan] * len(column.cells)))


def _order(value: float) -> float | None:
    return None if np.isnan(value) else float(np.nan_to_num(value))
