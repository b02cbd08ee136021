"""An attack's sequence, and what the learner made of it."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from arena.errors import InputError
from arena.report.figures import GREY, SMALL, figure, legend, short_labels, tidy
from arena.report.scales import COLOURS, DASHES
from arena.report.text_attack import heading
from arena.report.text_values import number
from arena.search.result import AttackResult, Score
from arena.search.sequence import bin_means, expand
from arena.strategy.base import Integers, Matrix

_MOST_MARKED_PHASES = 16
_MOST_LINES = 5


def attack_figure(result: AttackResult) -> Figure:
    score = result.score
    if score is None:
        raise InputError("there is nothing to plot: no sequence could be scored. .failure says why.")
    losses, edges = expand(score.sequence), score.edges
    # The actions that get a line are the best one, and those that the learner plays most.
    played = np.diff(edges) @ score.weights
    played[losses.sum(axis=0).argmin()] = np.inf
    shown = np.sort(np.argsort(-played, kind="stable")[:_MOST_LINES])

    caption = []
    if len(edges) <= result.horizon:
        caption.append(f"Losses and weights are means over about {np.diff(edges).max():,} rounds.")
    if score.margin:
        caption.append(f"Weights and regret are means over {score.repeats:,} seeds, with a 95% band.")
    if len(shown) < result.actions:
        caption.append("Lines show the best action and those played most.")
    if marked := 1 < len(score.sequence) <= _MOST_MARKED_PHASES:
        caption.append("Dotted lines part the phases.")
    title = heading(replace(result, learner=short_labels([result.learner])[result.learner]))
    made = figure(7.6, 7.2, title, " ".join(caption))
    strip, behind, weights, regret = panels = made.subplots(4, sharex=True, height_ratios=(2, 3, 3, 3))

    _strip(made, strip, edges, bin_means(losses, edges))
    totals = np.cumsum(losses, axis=0)
    deficits = totals[:, shown] - totals.min(axis=1, keepdims=True)
    lines = []
    for style, action in enumerate(shown):
        look: dict[str, Any] = {"color": COLOURS[style], "linestyle": (0, DASHES[style]), "linewidth": 1.5}
        lines += behind.plot(edges, np.append(0, deficits[edges[1:] - 1, style]), **look)
        weights.stairs(score.weights[:, action], edges, baseline=None, **look)
    legend(behind, zip(lines, (f"action {action}" for action in shown), strict=True))
    weights.set_ylim(-0.04, 1.04)
    _regret(regret, result, score)

    names = "losses, by action", "total loss above\nthe leader's", "learner's weight", "expected regret"
    for axes, name in zip(panels, names, strict=True):
        axes.set_ylabel(name, fontsize=9.5)
        if axes is not strip:
            tidy(axes)
            for end in np.cumsum([part.rounds for part in score.sequence[:-1]]) if marked else ():
                axes.axvline(end, color=GREY, linewidth=0.7, linestyle=":", zorder=1)
    regret.set_xlim(0, result.horizon)
    regret.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    regret.set_xlabel("round", fontsize=9.5)
    made.align_ylabels()
    return made


def _strip(made: Figure, axes: Axes, edges: Integers, losses: Matrix) -> None:
    rows = np.arange(losses.shape[1] + 1) - 0.5
    mesh = axes.pcolormesh(edges, rows, losses.T, cmap="Purples", vmin=0, vmax=1, rasterized=True)
    axes.invert_yaxis()
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.tick_params(labelsize=SMALL)
    bar = made.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.02, 1)), ticks=[0, 0.5, 1])
    bar.ax.tick_params(labelsize=SMALL)


def _regret(axes: Axes, result: AttackResult, score: Score) -> None:
    mean, margin = np.append(0, score.bin_regrets), np.append(0, score.bin_margins)
    (line,) = axes.plot(score.edges, mean, color="#222222", linewidth=1.5)
    axes.fill_between(score.edges, mean - margin, mean + margin, color="#222222", alpha=0.15, linewidth=0)
    entries = [(line, f"found: {number(score.regret)}")]
    bound = result.bound.value if result.bound and result.bound.universal else None
    for name, value, style in (("bound", bound, 7), ("minimax", result.minimax, 2)):
        if value is not None and value <= 4 * np.abs(mean).max():  # or the curve would be flattened
            level = axes.axhline(
                value, color=COLOURS[style], linestyle=(0, DASHES[style // 2]), linewidth=1.2
            )
            entries.append((level, f"{name}: {number(value)}"))
    legend(axes, entries)
