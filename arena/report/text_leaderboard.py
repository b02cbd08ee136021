"""The leaderboard in a terminal."""

from collections.abc import Iterator

import pandas as pd
from rich.console import RenderableType

from arena.report.leaderboard_cells import BoardColumns, board_notes
from arena.report.text_layout import notes, panels


def leaderboard_text(board: pd.DataFrame, page: int, *, by_kind: bool = False) -> Iterator[RenderableType]:
    """``by_kind`` adds the worst case within each kind of adversary."""
    shown = BoardColumns(board)
    groups = [shown.worst_case, shown.status, *([score] for score in shown.scores), shown.bound]
    groups += [shown.worst_adversary, shown.verdicts, shown.ratio, shown.by_kind if by_kind else []]
    yield from panels([shown.rank._replace(heading="#", holds="words"), shown.learner], groups, page)
    yield from notes(board_notes(board))
