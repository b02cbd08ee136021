"""Layout, lines and labels for the figures. Nothing touches pyplot or matplotlib's settings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from io import BytesIO
from math import ceil
from textwrap import fill
from typing import Any, TypeVar, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator
from matplotlib.transforms import Affine2DBase, ScaledTranslation, Transform, blended_transform_factory

from arena.errors import InputError
from arena.report.reader import Curve
from arena.report.scales import COLOURS, DASHES, Scale, tick_text
from arena.report.text_values import label

Item = TypeVar("Item")

#: For users' text, which must be neither mathtext nor TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
GREY = "#555555"
SMALL = 8.5  # points
LETTER = 0.07  # inches, at that size
MARKERS = "osD^vPX*"
MOST_ENTRANTS = 100
_LONGEST_LABEL = 36


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def figure(width: float, height: float, title: str, caption: str) -> Figure:
    """An empty figure. Sizes are in inches, without the title and the caption, which are folded to fit."""
    title, caption = fill(title, int(width * 10.5)), fill(caption, int(width * 14.5))
    lines = title.count("\n") + caption.count("\n") + 2
    made = NotebookFigure(figsize=(width, height + 0.17 * lines), dpi=150)
    made.set_layout_engine("constrained", w_pad=0.08, h_pad=0.06)
    made.suptitle(title, x=0.01, ha="left", fontsize=11, **LITERAL)
    made.supxlabel(caption, x=0.01, ha="left", fontsize=8, color=GREY, **LITERAL)
    return made


def panels(
    items: Sequence[Item], title: str, caption: str, names: Iterable[str]
) -> tuple[Figure, list[tuple[Axes, list[Item]]]]:
    """A panel for each handful of items, so that no two lines in one share a style.

    Each has room beside it for a legend of ``names``.
    """
    groups = np.array_split(np.arange(len(items)), ceil(len(items) / len(COLOURS)))
    columns = 1 if len(groups) < 3 else 2
    rows = ceil(len(groups) / columns)
    if len(groups) > 1:
        caption += " Each panel has its own scale."
    width = 6.1 + LETTER * max(len(line) for name in names for line in name.splitlines())
    made = figure(width * columns, 4 if len(groups) == 1 else 3.6 * rows, title, caption)
    return made, [
        (tidy(made.add_subplot(rows, columns, place)), [items[i] for i in group])
        for place, group in enumerate(groups, 1)
    ]


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=SMALL)
    return axes


def set_scale(axes: Axes, side: str, scale: Scale, name: str) -> None:
    """Scale the ``"x"`` or ``"y"`` axis. Its limits are left to the data."""
    if scale.threshold:
        # With this linscale the linear part is as long as a decade on each side, as in `Scale.warp`.
        getattr(axes, f"set_{side}scale")("symlog", linthresh=scale.threshold, linscale=0.9)
    elif scale.logarithmic:
        getattr(axes, f"set_{side}scale")("log")
    axis: Axis = getattr(axes, f"{side}axis")
    if scale.threshold or scale.logarithmic:
        axis.set_ticks(scale.ticks(8))
        axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_tick))
    note = f" (linear within ±{tick_text(scale.threshold)})" if scale.threshold else ""
    axis.set_label_text(name + note, fontsize=9.5, **LITERAL)


def _tick(value: float, _position: int) -> str:
    return tick_text(value)


def draw(axes: Axes, curve: Curve, style: int) -> Line2D:
    """A line and its band. Markers are staggered, so that lines which coincide all show."""
    (line,) = axes.plot(
        curve.t,
        curve.mean,
        color=COLOURS[style],
        linestyle=(0, DASHES[style]),
        linewidth=1.5,
        marker=MARKERS[style],
        markersize=4.5,
        markevery=None if curve.ends or len(curve.t) < 12 else _staggered(axes, curve, style),
    )
    if (curve.margin > 0).any():
        low, high = curve.mean - curve.margin, curve.mean + curve.margin
        axes.fill_between(curve.t, low, high, color=COLOURS[style], alpha=0.15, linewidth=0)
    return line


def _staggered(axes: Axes, curve: Curve, style: int) -> list[int]:
    along = np.log(curve.t) if axes.get_xscale() == "log" else curve.t
    shares = (np.arange(4) + (style + 1) / (len(MARKERS) + 2)) / 4
    return [int(np.abs(along - along[0] - share * np.ptp(along)).argmin()) for share in shares]


def beside(axes: Axes) -> Transform:
    """A transform: across in inches from the axes' right edge, and up in shares of their height.

    With shares across too, the layout would chase a margin that changes with the axes' width.
    """
    inches = axes.figure.dpi_scale_trans + ScaledTranslation(1, 0, cast("Affine2DBase", axes.transAxes))
    return blended_transform_factory(inches, axes.transAxes)


def legend(axes: Axes, entries: Iterable[tuple[Artist, str]], *, gap: float = 0) -> None:
    """Put a legend beside the axes, after a further ``gap`` in inches."""
    handles, texts = zip(*entries, strict=True)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (gap + 0.05, 1), "borderaxespad": 0}
    place["bbox_transform"] = beside(axes)
    # The texts are set afterwards, since a leading underscore would hide an entry.
    made = axes.legend(handles, ["-"] * len(texts), frameon=False, fontsize=SMALL, handlelength=3, **place)
    for shown, text in zip(made.get_texts(), texts, strict=True):
        shown.set(text=text, **LITERAL)


def title_label(text: str) -> str:
    return short_labels([text], 2 * _LONGEST_LABEL)[text]


def short_labels(labels: Iterable[str], longest: int = _LONGEST_LABEL) -> dict[str, str]:
    """Each label, without its middle if it is long. Those that then look alike get their position."""
    half = longest // 2
    shown = {text: label(text) for text in labels}
    cut = {k: v if len(v) <= longest else f"{v[: half - 1]}…{v[-half:]}" for k, v in shown.items()}
    uses = Counter(cut.values())
    return {k: v if uses[v] == 1 else f"{v} #{place}" for place, (k, v) in enumerate(cut.items(), 1)}


def require(count: int, what: str, horizon: int) -> None:
    """Refuse a plot of nothing, or of more learners or adversaries than can be read."""
    if not count:
        raise InputError(
            f"there is nothing to plot: none of the matches chosen has a result at horizon {horizon}. "
            "The status column of .matches says which failed."
        )
    if count > MOST_ENTRANTS:
        raise InputError(f"a plot shows {MOST_ENTRANTS} at most, not {count:,}. Choose some with {what}=.")
