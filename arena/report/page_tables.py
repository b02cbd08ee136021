"""The page's tables as cells, in the terminal's words and number formats."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from arena.report.heat_map import HeatMap
from arena.report.leaderboard_cells import (
    GAME_DIGITS,
    NO_SPREAD,
    board_notes,
    bound_shares,
    given_once,
    intervals,
    rank_cells,
    statuses,
    worst_heading,
)
from arena.report.text_values import MISSING, digits_to_tell_apart, label, number, numbers
from arena.strategy.base import KINDS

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
    notes, given = board_notes(board), given_once(board)
    if len(board) > most:
        notes.insert(0, f'These are the first {most:,} of {len(board):,}. "arena leaderboard" gives all.')
    own, board = [name for name in board.attrs["game_columns"] if name not in given], board.head(most)
    digits = digits_to_tell_apart(board["worst_case_regret"])
    ranks = zip(rank_cells(board), board["rank"], strict=True)
    severity = board["failures"] + board["incomplete"] / 2 + board["too_low"] / 4
    gaps = zip(statuses(board), severity, strict=True)
    ranges = zip(intervals(board, digits), board["ci_high"] - board["ci_low"], strict=False)
    kinds = _filled((kind.replace("_", "-"), _figures(board[f"worst_{kind}"], digits)) for kind in KINDS)
    scores = [(label(name), _figures(board[name], GAME_DIGITS)) for name in own]
    columns = [
        ("learner", _labels(board["learner"], links)),
        ("rank", [Cell(text, "number", rank) for text, rank in ranks]),
        (worst_heading(board), _figures(board["worst_case_regret"], digits)),
        ("95% interval", [_figure(text, 0 if text == NO_SPREAD else width) for text, width in ranges]),
        ("status", [Cell(text, "bad" if order >= 1 else "", order) for text, order in gaps]),
        *scores[:1],
        ("bound", _figures(board["bound"])),
        ("reached", list(map(_figure, bound_shares(board), board["bound_ratio"]))),
        (
            "worst adversary",
            [] if "worst_adversary" in given else _labels(board["worst_adversary"].fillna(MISSING)),
        ),
        *((f"{side} Hannan", _verdicts(board[f"{side}_hannan"])) for side in ("weak", "strong")),
        *scores[1:],  # or they would push the verdicts off the screen
        ("ratio", _figures(board["minimax_ratio"])),
        *((f"worst {kind}", cells) for kind, cells in (kinds if len(kinds) > 1 else ())),
    ]
    return HtmlTable([columns[0], *_filled(columns[1:])], notes)


def heat_table(heat: HeatMap, links: Mapping[str, str], title: str, notes: Sequence[str]) -> HtmlTable:
    """Every cell has its number, so the colour is only a guide."""
    values = heat.means.to_numpy()
    depths = (np.nan_to_num(heat.scale.shade(values)).clip(-1, 1) * _SHADES).round().astype(int)

    def cell(text: str, value: float, depth: int, boxed: bool) -> Cell:
        return _figure(text, value, f"number {'warm' if depth > 0 else 'cool'}{abs(depth)}{' worst' * boxed}")

    arrays = (heat.texts, values, depths, heat.boxed)
    columns = zip(heat.means.columns, *(array.T.tolist() for array in arrays), strict=True)
    cells = [(label(name), list(map(cell, *column))) for name, *column in columns]
    return HtmlTable([("learner", _labels(heat.means.index, links)), *cells], notes, title=title)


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
        ("mean regret", [_figure(number(value, 3), value) for value in pairs["mean"]]),
        ("weak", _verdicts(pairs["weak"])),
        ("strong", _verdicts(pairs["strong"])),
        ("exponent", _formatted(pairs["exponent"], "z.2f")),
        ("resolution", _formatted(pairs["resolution"], ".2g")),
        ("audit", _verdicts(pairs["verdict"]) if audited else []),
        ("tightness", _formatted(pairs["tightness"], "z.3f")),
        ("kind", [Cell(kind.replace("_", "-")) for kind in pairs["kind"]]),
        ("guarantee", _labels(pairs["guarantee"].fillna("")) if audited and len(claims) > 1 else []),
    ]
    return HtmlTable(
        [("adversary", _labels(pairs["adversary"])), *_filled(columns)], [*said, *notes], details
    )


def _usual(reasons: "pd.Series[str]") -> str:
    """The reason to give once, under the table, because it would fill it. Empty if there is none."""
    counts = reasons.value_counts()
    fills = len(reasons) > 1 and counts.iloc[0] >= min(len(reasons), _MOST_REPEATED + 1)
    return str(counts.index[0]) if fills and "" not in counts else ""


def _filled(columns: Iterable[tuple[str, list[Cell]]]) -> list[tuple[str, list[Cell]]]:
    return [(name, cells) for name, cells in columns if any(cell.text not in ("", MISSING) for cell in cells)]


def _figure(text: str, value: float, style: str = "number") -> Cell:
    return Cell(text, style, None if np.isnan(value) else float(np.nan_to_num(value)))


def _figures(values: "pd.Series[float]", digits: int = 3) -> list[Cell]:
    return list(map(_figure, numbers(values, digits), values))


def _formatted(values: "pd.Series[float]", style: str) -> list[Cell]:
    return [
        _figure(MISSING if np.isnan(v) else format(v, style if abs(v) < 1e5 else ".3g"), v) for v in values
    ]


def _labels(labels: Iterable[str], links: Mapping[str, str] | None = None) -> list[Cell]:
    return [Cell(label(text), "label", link=(links or {}).get(text)) for text in labels]


def _verdicts(words: "pd.Series[str]") -> list[Cell]:
    def cell(word: str) -> Cell:
        severity = _SEVERITY.get(word, 2)
        return Cell(word, ("good", "open", "bad")[severity], severity)

    return [cell(word) if isinstance(word, str) else Cell(MISSING) for word in words]
