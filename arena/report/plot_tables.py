"""The matrix and the leaderboard, drawn."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from arena.report.figures import (
    GREY,
    LETTER,
    LITERAL,
    SMALL,
    figure,
    require,
    set_scale,
    short_labels,
    tidy,
    title_label,
)
from arena.report.heat_map import HeatMap
from arena.report.leaderboard_cells import statuses, worst_case_words
from arena.report.reader import Labels, ResultsReader
from arena.report.scales import COLOURS, Scale, spread_out, tick_text

if TYPE_CHECKING:
    from arena.results import Results

_ROW = 0.27  # inches


def matrix(
    results: "Results",
    *,
    learner: Labels = None,
    adversary: Labels = None,
    horizon: int | None = None,
    value: str = "expected_regret",
) -> Figure:
    """``Results.matrix`` as a heat map, with its number in each cell.

    For a regret, the learners are in the order of their worst cases, which are boxed. Those that lack
    some results come last.

    Args:
        results: What ``arena.run`` or ``arena.load`` gave.
        learner: A label or several, by default all. Likewise ``adversary``.
        horizon: By default the largest.
        value: Any numeric column of ``matches``.
    """
    reader = ResultsReader(results)
    horizon = reader.grid.horizon(horizon)
    means = reader.means(value, horizon)
    means = means.loc[reader.chosen("learner", learner), reader.chosen("adversary", adversary)]
    require(len(means) if means.notna().to_numpy().any() else 0, "learner", horizon)
    require(len(means.columns), "adversary", horizon)
    if reader.is_regret(value):
        counts = reader.repeats(value, horizon).loc[means.index, means.columns]
        lacking = ((counts < reader.facts.repeats) & (counts > 0).any()).any(axis=1)
        means = means.iloc[np.lexsort((means.max(axis=1), lacking))]
    heat = HeatMap.of(reader, means, value, horizon)
    scale, texts = heat.scale, heat.texts
    shades = scale.shade(means.to_numpy())
    ours, theirs = short_labels(reader.facts.learners), short_labels(reader.facts.adversaries)
    rows, columns = [ours[text] for text in means.index], [theirs[text] for text in means.columns]

    cell = max(0.15 + 0.062 * max(map(len, texts.flat)), 2.8 / len(columns))
    longest = LETTER * max(map(len, columns))
    slant = longest * 0.65 if longest > cell else 0
    width = max(LETTER * max(map(len, rows)), slant) + cell * len(columns) + 1.5
    caption = [*reader.grid.notes, *heat.notes]
    caption += ["A grey cell has no result."] if np.isnan(shades).any() else []
    title = f"Mean {value.replace('_', ' ')} at round {horizon:,}"
    made = figure(width, max(_ROW * len(rows), 1.2) + slant + 0.65, title, " ".join(caption))
    axes = made.add_subplot()
    colours = colormaps["RdBu_r"].with_extremes(bad="#dddddd")
    mesh = axes.pcolormesh(shades, cmap=colours, vmin=-1.15, vmax=1.15, edgecolors="white", linewidth=0.5)
    axes.invert_yaxis()
    centred: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 7.5, "in_layout": False}
    for (i, j), shade in np.ndenumerate(shades):
        ink = "white" if abs(shade) > 0.68 else "black"
        axes.text(j + 0.5, i + 0.5, str(texts[i, j]), color=ink, **centred)
    for i, j in np.argwhere(heat.boxed):
        axes.add_artist(Rectangle((j + 0.03, i + 0.05), 0.94, 0.9, fill=False, linewidth=1.2, color="black"))
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows, **LITERAL)
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slant else {}
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, **slanted, **LITERAL)
    axes.tick_params(length=0, labelsize=SMALL)
    axes.spines[:].set_visible(False)

    bar = made.colorbar(mesh, aspect=max(8, 1.8 * len(rows)), pad=0.15 / width)
    ticks = scale.ticks(min(max(len(rows), 4), 9))
    bar.set_ticks(scale.shade(ticks).tolist(), labels=[tick_text(tick) for tick in ticks], fontsize=8)
    bar.ax.set_ylim(*scale.shade([scale.low, scale.high]))
    bar.ax.spines[:].set_visible(False)
    return made


def worst_cases(
    results: "Results", *, learner: Labels = None, by: str = "expected_regret", log: bool | None = None
) -> Figure:
    """The leaderboard: each learner's worst case, with its 95% interval, its adversary and its bound.

    Args:
        results: What ``arena.run`` or ``arena.load`` gave.
        learner: A label or several, by default all.
        by: The regret to rank by, as in ``Results.leaderboard``.
        log: Whether the axis is logarithmic. By default it is if the regrets differ greatly in size.
    """
    reader = ResultsReader(results)
    board = results.leaderboard(by=by)
    horizon, method = board.attrs["horizon"], board.attrs["notes"][0]
    board = board[board["learner"].isin(reader.chosen("learner", learner))]
    worst = board["worst_case_regret"]
    require(len(board) if worst.notna().any() else 0, "learner", horizon)
    ours = short_labels(reader.facts.learners)
    names, remarks = [ours[text] for text in board["learner"]], _remarks(board, reader)

    width = 4.2 + LETTER * (max(map(len, names)) + max(map(len, remarks)))
    title = f"Worst-case {by.replace('_', ' ')}"
    if len(reader.facts.adversaries) == 1:
        title += f" against {title_label(reader.facts.adversaries[0])}"
    made = figure(width, _ROW * len(board) + 1.3, title, method)
    axes = tidy(made.add_subplot())
    shown = board[["worst_case_regret", "ci_low", "ci_high", "bound", "lower_bound"]].to_numpy(np.float64)
    if not (spread_out([*worst, *board["bound"]]) if log is None else log):
        scale = Scale.signed(shown, log=False)
    else:
        scale = Scale.positive(shown) if np.nanmin(shown) > 0 else Scale.signed(shown, log=True)
    set_scale(axes, "x", scale, f"regret at round {horizon:,}")
    rows = np.arange(len(board))
    axes.hlines(rows, board["ci_low"], board["ci_high"], color=COLOURS[0], linewidth=1.8)
    keys: dict[str, Artist] = {"worst case": axes.plot(worst, rows, "o", color=COLOURS[0], zorder=3)[0]}
    if board["bound"].notna().any():
        keys["declared bound"] = axes.plot(board["bound"], rows, "|", color=COLOURS[1], ms=11, mew=2)[0]
    if board["lower_bound"].notna().any():
        keys["lower bound"] = axes.axvline(board["lower_bound"].max(), color=GREY, linestyle=":")
    axes.set_ylim(len(board) - 0.4, -0.6)
    axes.set_yticks(rows, names, **LITERAL)
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(rows, remarks, color=GREY, fontsize=SMALL, **LITERAL)
    beside.spines[:].set_visible(False)
    for side in (axes, beside):
        side.tick_params(axis="y", length=0)
    above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
    axes.legend(
        list(keys.values()), list(keys), ncols=3, columnspacing=1, frameon=False, fontsize=SMALL, **above
    )
    return made


def _remarks(board: pd.DataFrame, reader: ResultsReader) -> list[str]:
    theirs = short_labels(reader.facts.adversaries)
    remarks = []
    for size, gap, row in zip(
        worst_case_words(board), statuses(board), board.to_dict("records"), strict=True
    ):
        said = "no result"
        if pd.notna(row["worst_case_regret"]):
            said = size + (f" vs {theirs[row['worst_adversary']]}" if len(theirs) > 1 else "")
        remarks.append(f"{said} ({gap})" if gap else said)
    return remarks
