"""The match lengths at which the Hannan check compares regret."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

#: The least ratio of the longest length to the shortest that tells linear growth from the rest.
SPAN = 16


class Lengths(NamedTuple):
    """Match lengths of about T/64, T/16 and T/4, and T. Where horizons are few, some coincide."""

    far: int
    middle: int
    near: int
    top: int
    #: True if the lengths are prefixes of one match, and false if each is a match of its own.
    prefixes: bool

    @property
    def distinct(self) -> list[int]:
        """The distinct lengths, ascending."""
        return sorted({self.far, self.middle, self.near, self.top})

    @property
    def by_horizon(self) -> dict[int, list[int]]:
        """For each horizon that must be played, the lengths that its matches supply."""
        return {self.top: self.distinct} if self.prefixes else {h: [h] for h in self.distinct}


def prefix_lengths(top: int) -> Lengths | None:
    """Lengths within the longest match. They are among the checkpoints of ``curves``."""
    if top < SPAN:
        return None
    far, middle, near = (max(1, round(top / ratio)) for ratio in (64, 16, 4))
    return Lengths(far, middle, near, top, prefixes=True)


def horizon_lengths(horizons: Sequence[int]) -> Lengths | None:
    """The horizons that come closest to the ideal lengths, or None if they span too little."""
    top = max(horizons)

    def closest(ideal: int, least: int) -> int:
        usable = [h for h in sorted(horizons) if h * least <= top]
        return min(usable, key=lambda h: abs(log(top / h / ideal)))

    if min(horizons) * SPAN > top:
        return None
    # A slope between horizons less than a doubling apart would be mostly noise.
    return Lengths(closest(64, SPAN), closest(16, SPAN), closest(4, 2), top, prefixes=False)


def horizons_to_add(horizons: Sequence[int]) -> list[int]:
    """Horizons that would supply the missing lengths: shorter ones if there is room, as they cost least."""
    top = max(horizons)
    if top < SPAN:
        return [top * 4, top * SPAN]
    has_near = any(2 * h <= top <= 8 * h for h in horizons)
    return [top // SPAN] if has_near else [top // SPAN, top // 4]
