"""What the convex games allow each side to play, and what to say when it does not."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.compiler.kernel import kernel
from arena.compiler.plain import plain_array
from arena.errors import IllegalMove
from arena.games.moves import is_within, numbers
from arena.strategy.base import Matrix, Vector
from arena.strategy.convex import Constants
from arena.strategy.domain import SLACK, Domain, coordinate_range
from arena.strategy.projections import contains, distance_from

#: The most for ‖x‖, the range of its entries, and the least and most for |y|.
Limits = tuple[float, float, float, float, float]

PAIR_ADVICE = "Return the pair (x, y), with y = 0 if the loss has no target."


def limits(constants: Constants) -> Limits:
    """The adversary's limits, each widened by a rounding error."""
    low, high = constants.feature_range
    sizes = {"real": (0.0, constants.target_bound * (1 + SLACK)), "sign": (1.0, 1.0), "none": (0.0, 0.0)}
    norm = constants.feature_bound * (1 + SLACK)
    return norm, low - SLACK * abs(low), high + SLACK * abs(high), *sizes[constants.targets]


@kernel
def is_legal(x: Vector, y: float, limits: Limits) -> bool:
    norm, low, high, least, most = limits
    return least <= abs(y) <= most and is_within(x, low, high) and distance_from(0.0, x) <= norm


@kernel
def all_inside(shape: int, middle: float, radius: float, points: Matrix) -> NDArray[np.bool_]:
    inside = np.empty(len(points), np.bool_)
    for row in range(len(points)):
        inside[row] = contains(shape, middle, radius, points[row], SLACK)
    return inside


def illegal_move(x: Vector, y: float, constants: Constants) -> IllegalMove:
    """Why an adversary may not play ``(x, y)``."""
    norm, low, high, _, _ = limits(constants)
    for i in np.flatnonzero(~np.isfinite(x))[:1]:
        return IllegalMove(f"returned x[{i}] = {x[i]}", "Look for 0/0 or an overflow.")
    if (length := math.hypot(*x)) > norm:
        advice = f"Keep it within game.feature_bound, which is {constants.feature_bound:.12g}."
        return IllegalMove(f"returned an x of norm {length:.12g}", advice)
    for i in np.flatnonzero((x < low) | (x > high))[:1]:
        advice = f"Keep it within game.feature_range, which is {list(constants.feature_range)}."
        return IllegalMove(f"returned x[{i}] = {x[i]:.12g}", advice)
    wanted = {
        "real": f"Keep its size within game.target_bound, which is {constants.target_bound:.12g}.",
        "sign": f"The {constants.loss} loss takes the labels -1 and 1.",
        "none": f"The {constants.loss} loss has no target, so return 0.",
    }
    return IllegalMove(f"returned y = {y:.12g}", wanted[constants.targets])


def illegal_point(point: Vector, domain: Domain) -> IllegalMove:
    """Why ``point`` is not in the domain."""
    advice = "game.domain.project gives the nearest legal point."
    for i in np.flatnonzero(~np.isfinite(point))[:1]:
        return IllegalMove(f"returned a point with w[{i}] = {point[i]}", "Look for 0/0 or an overflow.")
    if domain.name == "ball":
        far = math.hypot(*(point - domain.middle))
        what = f"a point {far:.12g} from the centre of a ball of radius {domain.radius:.12g}"
        return IllegalMove(f"returned {what}", advice)
    if domain.name == "simplex" and point.min() >= -SLACK:
        return IllegalMove(f"returned weights that sum to {point.sum():.12g}", advice)
    low, high = coordinate_range(domain)
    i = np.argmin(point) if domain.name == "simplex" else np.argmax(np.abs(point - domain.middle))
    return IllegalMove(f"returned a point with w[{i}] = {point[i]:.12g}, outside [{low:g}, {high:g}]", advice)


@contextmanager
def returned_by(method: str) -> Iterator[None]:
    """Name the method in an illegal move that did not come from ``play`` or ``losses``."""
    try:
        yield
    except IllegalMove as move:
        move.method = method
        raise


def pair(given: Any) -> tuple[Any, Any]:
    items = tuple(given) if isinstance(given, tuple) else ()
    if len(items) != 2:
        raise IllegalMove(f"returned one {type(given).__name__}", PAIR_ADVICE)
    return items


def rows(given: Any, count: int | None, dimension: int) -> tuple[Matrix, Vector]:
    """An oblivious adversary's ``(x, y)`` as plain arrays, not copied, with ``count`` rows or any number."""
    x, y = map(plain_array, pair(given))
    count = max(1, y.size) if count is None else count
    return numbers(x, (count, dimension), what="x"), numbers(y, (count,), what="y")


def check_rows(x: Matrix, y: Vector, constants: Constants) -> None:
    """Hold rows that are not played, such as a population, to the game's limits."""
    norm, low, high, least, most = limits(constants)
    legal = ((x >= low) & (x <= high)).all(axis=1) & (np.einsum("ij,ij->i", x, x) <= norm**2)
    for row in np.flatnonzero(~(legal & (np.abs(y) >= least) & (np.abs(y) <= most)))[:1]:
        raise illegal_move(x[row], y[row], constants)
