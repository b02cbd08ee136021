"""One repeat, round by round: a learner's weights, and portfolios' wealth."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arena.analysis.grid import Floats
from arena.errors import InputError
from arena.report.figures import (
    GREY,
    LITERAL,
    draw,
    figure,
    legend,
    panels,
    require,
    set_scale,
    short_labels,
    tidy,
    title_label,
)
from arena.report.reader import Curve, Labels, ResultsReader
from arena.report.scales import COLOURS, Scale
from arena.report.text_values import number
from arena.report.traces import Weights, hindsight_wealths, played, read_wealth, read_weights, row_labels

if TYPE_CHECKING:
    from arena.results import Results

_HATCHES = ("", "///", "...", "\\\\\\", "xx", "--", "oo", "||")
_NOUNS = {"weights": "expert", "distribution": "action", "point": "coordinate"}


def weights(
    results: "Results",
    *,
    learner: str | None = None,
    adversary: str | None = None,
    horizon: int | None = None,
    repeat: int = 0,
) -> Figure:
    """A learner's weights over one match, stacked. The tournament must have had ``log = "full"``.

    Weights that are not shares of one, such as a point in a ball, are drawn as lines.

    Args:
        results: What ``arena.run`` or ``arena.load`` gave.
        learner: A label, which is needed if there are several. Likewise ``adversary``.
        horizon: By default the largest.
        repeat: Counted from 0.
    """
    reader = ResultsReader(results)
    learner, adversary = reader.only("learner", learner), reader.only("adversary", adversary)
    horizon = reader.grid.horizon(horizon)
    match = played(reader, [learner], adversary, horizon, repeat)
    require(len(match), "learner", horizon)
    found = read_weights(reader, match)
    values, noun = found.values, _NOUNS[found.column]
    entry = next(entry for entry in results.manifest.adversaries if entry.label == adversary)
    given = entry.action_names or [f"{noun} {place}" for place in range(values.shape[1])]
    short = short_labels(given)
    heaviest = np.argsort(-np.nanmean(np.abs(values), axis=0), kind="stable")
    shown, rest = np.sort(heaviest[: len(COLOURS)]), heaviest[len(COLOURS) :]
    known = values[~np.isnan(values[:, 0])]
    stacked = known.min() > -1e-9 and np.allclose(known.sum(axis=1), 1, atol=1e-6)

    caption = [f"Repeat {repeat}."]
    if found.stride > 1:
        caption.append(f"Each step is the mean of {found.stride:,} rounds.")
    if len(rest):
        caption.append(f"The {len(shown)} heaviest of {len(given):,} are {'named' if stacked else 'drawn'}.")
    title = f"Weights of {title_label(learner)} against {title_label(adversary)}"
    made = figure(7.5, 3.8, title, " ".join(caption))
    axes = tidy(made.add_subplot())
    set_scale(axes, "x", Scale(0, horizon), "round")
    set_scale(axes, "y", Scale(0, 1), "weight")
    names = [short[given[place]] for place in shown]
    if stacked:
        others = values[:, rest].sum(axis=1, keepdims=True)[:, : len(rest)]
        layers = _stack(axes, found, np.hstack([values[:, shown], others]))
        legend(axes, reversed(list(zip(layers, [*names, f"the other {len(rest):,}"], strict=False))))
    else:
        t = (found.edges[:-1] + found.edges[1:] + 1) / 2
        curves = [Curve(learner, adversary, t, values[:, place], np.zeros_like(t)) for place in shown]
        legend(
            axes, zip([draw(axes, curve, style) for style, curve in enumerate(curves)], names, strict=True)
        )
    _label_rows(axes, reader, match, horizon)
    return made


def wealth(
    results: "Results",
    *,
    learner: Labels = None,
    adversary: str | None = None,
    horizon: int | None = None,
    repeat: int = 0,
) -> Figure:
    """Portfolios' wealth in one market, with the final wealth of the best choices in hindsight.

    Args:
        results: What ``arena.run`` or ``arena.load`` gave.
        learner: A label or several, by default all.
        adversary: The market's label, which is needed if there are several.
        horizon: By default the largest.
        repeat: Counted from 0.
    """
    reader = ResultsReader(results)
    tables = results.manifest.tables
    if "wealth" not in tables["curves"]:
        raise InputError(
            "these results have no wealth. It needs a portfolio: the convex game, with the loss "
            '"neg_log" on the simplex.'
        )
    learners, adversary = reader.chosen("learner", learner), reader.only("adversary", adversary)
    horizon = reader.grid.horizon(horizon)
    matches = played(reader, learners, adversary, horizon, repeat)
    require(len(matches), "learner", horizon)
    curves = read_wealth(reader, matches, table="rounds" if "rounds" in tables else "curves")
    ours, best = short_labels(reader.facts.learners), hindsight_wealths(matches)

    names = {curve.learner: f"{ours[curve.learner]}: {number(curve.mean[-1])}" for curve in curves}
    caption = [f"Repeat {repeat}. Wealth starts at 1, and trading is free."]
    if best:
        caption.append("The level lines are final wealths, in hindsight.")
    if "rounds" not in tables:
        caption.append('Only checkpoints are drawn, since log was "curves".')
    if any(np.isnan(curve.mean).any() for curve in curves):
        caption.append("A line stops where wealth is too large or small for a float.")
    if absent := len(learners) - len(curves):
        caption.append(f"No line is drawn for {absent:,} with no result.")
    made, groups = panels(
        curves, f"Wealth against {title_label(adversary)}", " ".join(caption), names.values()
    )
    for axes, group in groups:
        scale = Scale.positive(
            np.concatenate([*(curve.mean for curve in group), list(best.values())])
        ).widened()
        set_scale(axes, "x", Scale(0, horizon), "round")
        set_scale(axes, "y", scale, "wealth")
        axes.set_ylim(scale.low, scale.high)
        entries: list[tuple[Artist, str]] = [
            (draw(axes, curve, style), names[curve.learner]) for style, curve in enumerate(group)
        ]
        for (words, final), dashes in zip(best.items(), ("--", ":"), strict=False):
            level = axes.axhline(final, color=GREY, linestyle=dashes, linewidth=0.9)
            entries.append((level, f"{words}: {number(final)}"))
        legend(axes, entries)
        _label_rows(axes, reader, matches, horizon)
    return made


def _stack(axes: Axes, found: Weights, layers: Floats) -> list[Artist]:
    tops = np.cumsum(layers, axis=1).T
    styles = [*zip(COLOURS, _HATCHES, strict=True), ("#cccccc", "")]
    axes.set(xlim=(0.5, found.edges[-1] + 0.5), ylim=(0, 1))
    axes.grid(False)
    return [
        axes.stairs(
            top,
            found.edges + 0.5,
            baseline=top - layer,
            fill=True,
            facecolor=colour,
            edgecolor=(1, 1, 1, 0.6),
            hatch=hatch,
            linewidth=0,
        )
        for top, layer, (colour, hatch) in zip(tops, layers.T, styles, strict=False)
    ]


def _label_rows(axes: Axes, reader: ResultsReader, matches: pd.DataFrame, horizon: int) -> None:
    """Put a replayed table's own row labels, such as dates, in place of the rounds' numbers."""
    rounds = sorted({round(t) for t in np.linspace(1, horizon, 5).tolist()})
    if labels := row_labels(reader, matches, rounds):
        short = short_labels(labels)
        slant: dict[str, Any] = {"rotation": 25, "ha": "right"} if max(map(len, labels)) > 12 else {}
        axes.set_xticks(rounds, [short[text] for text in labels], **slant, **LITERAL)
        axes.set_xlabel("")
