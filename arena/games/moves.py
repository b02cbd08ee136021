"""What the games' loops share: seating a side, checking its move, and drawing an action."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.compiler import lanes
from arena.compiler.kernel import inline_kernel
from arena.compiler.plain import plain_array
from arena.compiler.seat import Method, Seat
from arena.errors import IllegalMove
from arena.match.marker import COMPILING, ENGINE, SIDE, WEIGHING
from arena.match.weighing import weighed
from arena.strategy.base import Integers, Vector

MASS_TOLERANCE = 1e-9
_CHUNK = 32


def take_seat(strategy: Any, methods: Sequence[Method], compiled: bool, marker: Integers, side: int) -> Seat:
    """Seat one side. If that fails, the marker is left naming it."""
    marker[SIDE] = side + COMPILING
    seat = Seat(strategy, methods, compiled, partial(weighed, marker, side) if marker[WEIGHING] else None)
    marker[SIDE] = ENGINE
    return seat


def numbers(given: Any, shape: tuple[int, ...], meaning: str = "", what: str = "") -> NDArray[Any]:
    """An oblivious adversary's block of moves as a plain array. Copy it before checking or keeping it.

    ``meaning`` is the shape in words, and ``what`` names the block if the method returns several.
    """
    array = plain_array(given)
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise IllegalMove(
            f"returned {what and f'{what} as '}{array.dtype} values of shape {array.shape}",
            f"Return numbers of shape {meaning and f'{meaning}, here '}{shape}.",
        )
    return array


@inline_kernel
def is_distribution(p: Vector) -> bool:
    mass, lowest = lanes.spread(0.0), lanes.spread(0.0)
    for i in range(0, len(p), lanes.WIDTH):
        some = lanes.load(p, i, 0.0)
        mass, lowest = mass + some, lanes.minimum(lowest, some)
    return bool(
        abs(lanes.total(mass) - 1) <= MASS_TOLERANCE and lanes.least(lowest) >= 0
    )  # NaN fails the first


def illegal_distribution(p: Vector) -> IllegalMove:
    """Why ``p`` is not a distribution."""
    for action in np.flatnonzero(~np.isfinite(p))[:1]:
        return IllegalMove(
            f"returned probability {p[action]} for action {action}",
            "Look for 0/0 or an overflow; arena.softmin and arena.normalise avoid both.",
        )
    for action in np.flatnonzero(p < 0)[:1]:
        return IllegalMove(f"returned probability {p[action]:g} for action {action}", "None may be negative.")
    advice = "Divide by their sum." if abs(p.sum() - 1) > 1e-5 else "Divide by their sum, in float64."
    return IllegalMove(f"returned probabilities that sum to {p.sum():.12g}", advice)


@inline_kernel
def is_within(values: Vector, low: float, high: float) -> bool:
    outside = lanes.spread(0.0)
    for i in range(0, len(values), lanes.WIDTH):
        some = lanes.load(values, i, low)
        outside += lanes.exceeds(some, high) + lanes.exceeds(low, some)
    return bool(lanes.total(outside) == 0)


def illegal_losses(losses: Vector) -> IllegalMove:
    action = np.flatnonzero(~((losses >= 0) & (losses <= 1)))[0]
    return IllegalMove(f"returned loss {losses[action]} for action {action}", "Losses must lie in [0, 1].")


@inline_kernel
def dot(a: Vector, b: Vector) -> float:
    total = lanes.spread(0.0)
    for i in range(0, len(a), lanes.WIDTH):
        total += lanes.load(a, i, 0.0) * lanes.load(b, i, 0.0)
    return float(lanes.total(total))


@inline_kernel
def accumulate(totals: Vector, losses: Vector) -> float:
    """Add a round's losses to the totals, and return the best total."""
    best = lanes.spread(np.inf)
    for i in range(0, len(totals), lanes.WIDTH):
        some = lanes.load(totals, i, np.inf) + lanes.load(losses, i, 0.0)
        lanes.store(totals, i, some)
        best = lanes.minimum(best, some)
    return float(lanes.least(best))


@inline_kernel
def _chunk_mass(p: Vector, start: int) -> float:
    mass = lanes.spread(0.0)
    for i in range(start, start + _CHUNK, lanes.WIDTH):
        mass += lanes.load(p, i, 0.0)
    return float(lanes.total(mass))


@inline_kernel
def draw(p: Vector, uniform: float) -> int:
    """The first action at which the running sum of ``p`` passes ``uniform``. Never one with no weight."""
    start, below = 0, 0.0
    while len(p) - start > _CHUNK:
        through = below + _chunk_mass(p, start)
        if through > uniform:
            break
        start, below = start + _CHUNK, through
    action = start
    for i in range(start, min(start + _CHUNK, len(p))):  # counting, since a branch here cannot be predicted
        below += p[np.uint64(i)]
        action += below <= uniform
    action = min(action, start + _CHUNK - 1, len(p) - 1)
    while p[action] == 0:  # only when rounding left the sum just short of ``uniform``
        action -= 1
    return action
