"""Numbers and users' text, as every table shows them."""

import re
import shlex
from collections.abc import Iterable
from math import isfinite, isnan, log10

MISSING = "-"


def plain(text: str) -> str:
    """The text with every control or invisible character spelled out, so that none can act."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def label(text: str) -> str:
    """A label, in quotes if it could otherwise pass for another."""
    return text if text.isprintable() and text == " ".join(text.split()) else repr(text)


def replay_line(folder: str, match_id: str) -> str:
    """The shell command that plays a stored match again."""
    return shlex.join(["arena", "replay", folder, match_id])


def number(value: float, digits: int = 4) -> str:
    """At least ``digits`` significant digits, and all of those before the point."""
    return numbers([value], digits)[0]


def grouped(value: float, digits: int = 4) -> str:
    """A number for a sentence or a figure, with commas between its thousands."""
    return re.sub(r"^-?\d{4,}", lambda whole: f"{int(whole[0]):,}", number(value, digits))


def numbers(values: Iterable[float], digits: int = 3) -> list[str]:
    """A column of numbers with their points in line, or in powers of ten if that would be too wide."""
    column = list(values)
    sizes = [abs(value) for value in column if isfinite(value) and value]
    decimals = decimals_for(sizes, digits)
    wide = sizes and max(0, log10(max(sizes))) + decimals >= digits + 7
    style = f"z.{digits}g" if wide else f"z.{decimals}f"
    return [MISSING if isnan(value) else format(value, style) for value in column]


def decimals_for(values: Iterable[float], digits: int) -> int:
    """The places after the point that give the smallest of these ``digits`` significant digits."""
    sizes = [abs(value) for value in values if isfinite(value) and value]
    # The power of ten is taken after rounding, or 0.99999 would be 1.0000 beside 1.000.
    return max(0, digits - 1 - int(f"{min(sizes):.{digits - 1}e}".split("e")[1])) if sizes else 0


def digits_to_tell_apart(values: Iterable[float], least: int = 3, most: int = 7) -> int:
    """The fewest digits with which ``numbers`` shows different values differently."""
    distinct = {value for value in values if not isnan(value)}
    shown_at_most = len(set(numbers(distinct, most)))
    return next(d for d in range(least, most + 1) if len(set(numbers(distinct, d))) >= shown_at_most)
