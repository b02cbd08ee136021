"""The leaderboard in a terminal."""

from collections.abc import Iterator

import pandas as pd
from rich.console import RenderableType

from arena.report.leaderboard_cells import (
    GAME_DIGITS,
    board_notes,
    bound_shares,
    given_once,
    intervals,
    rank_cells,
    statuses,
    worst_heading,
)
from arena.report.text_layout import TextColumn, notes, panels
from arena.report.text_values import MISSING, digits_to_tell_apart, label, numbers
from arena.strategy.base import KINDS


def leaderboard_text(board: pd.DataFrame, page: int, *, by_kind: bool = False) -> Iterator[RenderableType]:
    """``by_kind`` adds the worst case within each kind of adversary."""
    keys = [TextColumn("#", rank_cells(board), "words"), _labels("learner", board["learner"])]
    digits = digits_to_tell_apart(board["worst_case_regret"])
    kinds = [_numbers(kind.replace("_", "-"), board[f"worst_{kind}"], digits) for kind in KINDS]
    given = given_once(board)
    own = [name for name in board.attrs["game_columns"] if name not in given]
    groups = [
        [
            _numbers(worst_heading(board), board["worst_case_regret"], digits),
            TextColumn("95% interval", intervals(board, digits)),
        ],
        [TextColumn("status", statuses(board), "words")],
        *([_numbers(label(name), board[name], GAME_DIGITS)] for name in own),
        [_numbers("bound", board["bound"]), TextColumn("reached", bound_shares(board))],
        [] if "worst_adversary" in given else [_labels("worst adversary", board["worst_adversary"])],
        [
            TextColumn(f"{side} Hannan", list(board[f"{side}_hannan"]), "verdicts")
            for side in ("weak", "strong")
        ],
        [_numbers("ratio", board["minimax_ratio"])],
        kinds if by_kind and len(_filled(kinds)) > 1 else [],
    ]
    yield from panels(keys, map(_filled, groups), page)
    yield from notes(board_notes(board))


def _labels(heading: str, labels: "pd.Series[str]") -> TextColumn:
    return TextColumn(heading, [label(text) for text in labels.fillna(MISSING)], "labels")


def _numbers(heading: str, values: "pd.Series[float]", digits: int = 3) -> TextColumn:
    return TextColumn(heading, numbers(values, digits))


def _filled(columns: list[TextColumn]) -> list[TextColumn]:
    return [column for column in columns if set(column.cells) - {"", MISSING}]
