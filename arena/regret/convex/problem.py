"""The total loss of a fixed point over stored rounds, as the solvers see it."""

from typing import NamedTuple

import numpy as np

from arena.compiler.kernel import simd_kernel
from arena.regret.convex.objective import Objective
from arena.strategy.base import Matrix, Vector
from arena.strategy.domain import geometry

#: A solver that falls short of its aim by more than this factor has failed.
SHORTFALL = 1e3


class NotCertified(ArithmeticError):
    """The solvers could not prove a point to be best, so there is no regret to report."""

    def __init__(self, rounds: int, gap: float) -> None:
        super().__init__(
            f"the best fixed point over {rounds:,} rounds could not be certified: the duality gap "
            f"stayed at {gap:.3g}. Standardise the features, or add a ridge term."
        )


class Solution(NamedTuple):
    """The least total loss is at most ``value``, which ``point`` attains, and at least ``value − gap``."""

    point: Vector
    value: float
    gap: float


@simd_kernel
def combine(x: Matrix, weights: Vector) -> Vector:
    """``weights @ x``, with the same bits whatever the number of threads."""
    total, part = np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for row in range(len(x)):
        for i in range(len(part)):
            part[i] += weights[row] * x[row, i]
        if row % 1024 == 1023 or row == len(x) - 1:  # in parts, so that rounding errors do not pile up
            for i in range(len(part)):
                total[i] += part[i]
                part[i] = 0.0
    return total


class Problem:
    """Minimise ``Σ value(x·w, y) + tilt·w + bowl·‖w‖²/2 + constant`` over the domain."""

    def __init__(self, objective: Objective, x: Matrix, y: Vector) -> None:
        self.objective, self.x, self.y = objective, x, y
        self.geometry = geometry(objective.domain)
        self.bowl = objective.bowl * len(x)
        self.tilt, self.constant = np.zeros(x.shape[1]), 0.0
        if objective.distance:
            self.tilt = -2 * objective.distance * x.sum(axis=0)
            self.constant = objective.distance * float(np.square(x).sum())

    def value(self, point: Vector, predictions: Vector) -> float:
        rest = float(((self.tilt + self.bowl / 2 * point) * point).sum()) + self.constant
        return float(self.objective.value(predictions, self.y).sum()) + rest

    def gradient(self, point: Vector, slopes: Vector) -> Vector:
        gradient = combine(self.x, slopes)
        return gradient + self.tilt + self.bowl * point if self.bowl else gradient

    def aim(self, value: float, slopes: Vector | None = None) -> float:
        """The duality gap to stop at, when the least total is about ``value``.

        It is 1e-8 of the value, unless rounding errors in a gradient with these ``slopes`` are larger.
        It is never more than 1e-11 of t·G·D, which is well within the audit's slack.
        """
        constants = self.objective.constants
        worst = size = len(self.x) * self.objective.round_range
        if slopes is not None and not self.bowl:
            size = float(np.abs(slopes).sum()) * constants.feature_bound * constants.diameter
        return min(max(1e-8 * max(abs(value), 1.0), 1e-14 * size), 1e-11 * worst)
