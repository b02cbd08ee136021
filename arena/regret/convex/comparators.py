"""The stronger regrets of the convex games: dynamic regret, and adaptive regret over windows."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from arena.compiler.forms import Result
from arena.compiler.kernel import kernel
from arena.compiler.plain import plain_rows
from arena.errors import InputError
from arena.regret.convex.objective import Objective, game_objective
from arena.regret.convex.running_sums import Delay, RunningSums
from arena.regret.names import check_window
from arena.strategy.base import Integers, Matrix, Vector
from arena.strategy.comparator import Block, Comparator
from arena.strategy.convex import ConvexGame
from arena.strategy.convex_moves import Point
from arena.strategy.domain import SLACK, geometry
from arena.strategy.projections import bottom_in_place, contains

_HALVINGS = 54  # a float has no more bits to find


@kernel
def _bottoms(shape: int, middle: float, radius: float, bowl: float, tilts: Matrix) -> Matrix:
    for row in range(len(tilts)):
        bottom_in_place(shape, middle, radius, bowl, tilts[row])
    return tilts


@kernel
def _all_inside(shape: int, middle: float, radius: float, points: Matrix) -> NDArray[np.bool_]:
    inside = np.empty(len(points), np.bool_)
    for row in range(len(points)):
        inside[row] = contains(shape, middle, radius, points[row], SLACK)
    return inside


def minimisers(objective: Objective, x: Matrix, y: Vector) -> Matrix:
    """Each round's own best point. One number decides it, and bisection finds that number."""
    domain, slope = objective.domain, objective.slope

    def best_if(slopes: Vector) -> Matrix:
        """The best points, were each loss linear in the prediction with these slopes."""
        return _bottoms(*geometry(domain), objective.bowl, (slopes - 2 * objective.distance)[:, None] * x)

    central = domain.middle * x.sum(axis=1)
    pull = slope(central, y)
    if objective.polynomial and not objective.curvature:
        return best_if(pull)
    if objective.bowl:  # look for the slope that is true of the point it leads to
        high = np.full(len(x), objective.constants.gradient_bound / objective.constants.feature_bound)
        low = -high
        for _ in range(_HALVINGS):
            guess = (low + high) / 2
            above = slope(np.einsum("ij,ij->i", x, best_if(guess)), y) > guess
            low, high = np.where(above, guess, low), np.where(above, high, guess)
        return best_if(high)
    # Many points share the best prediction. Take the first on the way downhill from the centre.
    corners = best_if(pull)
    travel = np.einsum("ij,ij->i", x, corners) - central
    low, high = np.zeros(len(x)), np.ones(len(x))
    for _ in range(_HALVINGS):
        guess = (low + high) / 2
        falling = slope(central + guess * travel, y) * travel < 0
        low, high = np.where(falling, guess, low), np.where(falling, high, guess)
    return domain.middle + high[:, None] * (corners - domain.middle)


class _ConvexComparator(Comparator):
    records: ClassVar[Mapping[str, Any]] = {"point": Vector, "x": Vector, "y": float}

    def __init__(self, game: ConvexGame) -> None:
        self._objective = game_objective(game)


class DynamicRegret(_ConvexComparator):
    """Against a point that moves: along the adversary's path, or else to each round's own minimiser."""

    def __init__(self, game: ConvexGame) -> None:
        super().__init__(game)
        self._point = Point(game)
        self._last: Matrix | None = None
        self._regret = self._length = 0.0

    def regret(self, block: Block) -> Vector:
        x, y, path = block["x"], block["y"], self._given_path(block.t)
        path = minimisers(self._objective, x, y) if path is None else path
        regret = self._regret + np.cumsum(block.loss - self._objective.rounds(path, x, y)[1])
        steps = np.diff(path, axis=0, prepend=path[:1] if self._last is None else self._last)
        length = block.facts["path_length"] = self._length + np.cumsum(
            np.sqrt(np.einsum("ij,ij->i", steps, steps))
        )
        self._last, self._regret, self._length = path[-1:].copy(), float(regret[-1]), float(length[-1])
        return regret

    def _given_path(self, t: Integers) -> Matrix | None:
        match, point = self._match, self._point
        if match.adversary.kind != "oblivious":
            return None
        with match.asking_adversary("comparators", t[0]):
            if (given := match.adversary.comparators(t.copy())) is None:
                return None
            path = plain_rows(Result((point.shape,)), given, len(t))[0].copy()
        for row in np.flatnonzero(~_all_inside(point.form, point.middle, point.radius, path))[:1]:
            with match.asking_adversary("comparators", t[row]):
                raise point._illegal(path[row])
        return path

    def summary(self, block: Block) -> Mapping[str, Any]:
        return {"path_length": self._length}


class WindowRegret(_ConvexComparator):
    """The largest regret over ``window`` consecutive rounds. NaN until that many have been played."""

    name = "adaptive_regret"

    def __init__(self, game: ConvexGame, window: int | None = None) -> None:
        super().__init__(game)
        if window is None:
            raise InputError(
                "would take a solve for every interval. Give a window's length, as in adaptive_regret_w100."
            )
        if not self._objective.polynomial:
            raise InputError(
                f"needs a loss with running statistics (linear, quadratic or square), and "
                f"{game.loss} has none. Use dynamic_regret."
            )
        check_window(window, game.horizon, game.dimension + 3)
        self._window, self._best, self._delay = window, RunningSums(self._objective, window), Delay(window, 1)
        self._paid, self._peaks = 0.0, np.full((2, 1), np.nan)

    def regret(self, block: Block) -> Vector:
        losses, whole = block.loss, block.t >= self._window
        paid = self._paid + np.cumsum(losses - self._delay.swap(losses[:, None])[:, 0])
        best, gap, _ = self._best.observe(block["x"], block["y"], np.flatnonzero(whole))
        regret = np.where(whole, paid - best, np.nan)
        peaks: Matrix = np.fmax(np.fmax.accumulate([regret, regret + gap], axis=1), self._peaks)
        self._paid, self._peaks = float(paid[-1]), peaks[:, -1:].copy()
        block.facts[f"adaptive_regret_w{self._window}_gap"] = peaks[1] - peaks[0]
        return peaks[0]  # type: ignore[no-any-return]
