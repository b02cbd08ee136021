"""The best fixed convex mix of the experts, in hindsight. A value is given only with a certificate.

The total loss is a sum of convex functions, each of one number: that round's mixed prediction. Newton's
method settles smooth losses in a few steps, and cutting planes settle those with kinks. Both give a lower
bound as well as a mix, and the answer stands only if the two meet.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linprog, nnls

from arena.strategy.advice import AdviceLoss
from arena.strategy.base import Matrix, Vector

#: The most by which the loss given can exceed the least, as a share of it. For a mix that is all but
#: perfect, it is a share of a thousandth of the plain average's loss.
TOLERANCE = 1e-9
_STEPS = 40
#: Beyond these a solve takes minutes: the operations in a Newton step, and a linear programme's cells.
_MAX_WORK, _MAX_CELLS = 10**10, 2_000_000


class _Mix:
    """The mix's total loss, with advice measured from the outcome in units of its largest error."""

    def __init__(self, loss: AdviceLoss, advice: Matrix, outcomes: Vector) -> None:
        self.loss, self.outcomes = loss, outcomes
        self.unit = float(np.abs(advice - outcomes[:, None]).max()) or 1.0
        self.errors = (advice - outcomes[:, None]) / self.unit
        self.least, self.most = advice.min(axis=1), advice.max(axis=1)
        self.uniform = np.full(advice.shape[1], 1 / advice.shape[1])
        #: The plain average's mean loss, in which losses are measured so that the solvers see numbers near 1.
        self.typical = float(self._each(loss.value, self.errors @ self.uniform).mean()) or 1.0

    def values(self, errors: Vector) -> Vector:
        return self._each(self.loss.value, errors) / self.typical

    def slopes(self, errors: Vector) -> Vector:
        return self._each(self.loss.gradient, errors) * (self.unit / self.typical)

    def solved(self, total: float, bound: float) -> bool:
        return total - max(bound, 0) <= TOLERANCE * max(total, 1e-3 * len(self.outcomes))

    def _each(self, function: Callable[[float, float], float], errors: Vector) -> Vector:
        predictions = np.clip(self.outcomes + self.unit * errors, self.least, self.most)
        return np.fromiter(map(function, predictions.tolist(), self.outcomes.tolist()), float)


def best_mix_loss(loss: AdviceLoss, advice: Matrix, outcomes: Vector) -> float | None:
    """The least mean loss of a fixed mix of experts who never sleep, or None if it cannot be certified."""
    problem = _Mix(loss, advice, outcomes)
    total = _newton(problem) if advice.size * min(advice.shape) <= _MAX_WORK else None
    if total is None:
        total = _cutting_planes(problem)
    return None if total is None else total * problem.typical / len(outcomes)


def _newton(problem: _Mix) -> float | None:
    errors, weights = problem.errors, problem.uniform
    lowest, highest = errors.min(axis=1), errors.max(axis=1)
    free = highest > lowest  # where the experts agree, the mix has no say
    total = float(problem.values(errors @ weights).sum())
    for _ in range(_STEPS):
        mixed = errors @ weights
        slopes = problem.slopes(mixed)
        gradient = slopes @ errors
        if problem.solved(total, total - (gradient @ weights - gradient.min())):
            return total
        nudge = 1e-5 * (highest - lowest)
        left, right = np.maximum(mixed - nudge, lowest), np.minimum(mixed + nudge, highest)
        curvature = (problem.slopes(right) - problem.slopes(left))[free] / (right - left)[free]
        if (curvature > 0).mean() < 0.1:  # mostly straight pieces
            return None
        curvature = np.maximum(curvature, 1e-4 * curvature.mean())
        aims = mixed[free] - slopes[free] / curvature
        try:
            step = _nearest_to_zero(np.sqrt(curvature)[:, None] * (errors[free] - aims[:, None])) - weights
        except RuntimeError:  # the solver ran out of iterations
            return None
        for length in 0.5 ** np.arange(30):
            tried = float(problem.values(errors @ (weights + length * step)).sum())
            if tried <= total * (1 + 1e-14):
                weights, total = weights + length * step, tried
                break
        else:
            return None
    return None


def _nearest_to_zero(points: Matrix) -> Vector:
    """The mix of the columns with the least norm.

    Adding (Σw − 1)² to the squared norm only shrinks the best mix, so non-negative least squares finds it.
    """
    system = np.vstack([points / np.linalg.norm(points, axis=0).mean(), np.ones(points.shape[1])])
    weights, _ = nnls(system, np.append(np.zeros(len(points)), 1), maxiter=30 * points.shape[1])
    return np.asarray(weights / weights.sum())


def _cutting_planes(problem: _Mix) -> float | None:
    """Minimise the highest of some tangents to each round's loss, adding tangents until that is the loss."""
    errors = problem.errors
    touches = np.column_stack([errors.min(axis=1), errors.max(axis=1)])
    values = np.column_stack([problem.values(column) for column in touches.T])
    slopes = np.column_stack([problem.slopes(column) for column in touches.T])
    for _ in range(_STEPS):
        order = np.argsort(slopes, axis=1)
        slope, height = (np.take_along_axis(a, order, axis=1) for a in (slopes, values - slopes * touches))
        # Each tangent takes over from the last by a hinge. The dual has a variable in [0, 1] for each hinge,
        # and only one constraint an expert.
        rows, hinges = np.nonzero(np.diff(slope) > 0)
        if len(rows) * errors.shape[1] > _MAX_CELLS:
            return None
        bends, drops = np.diff(slope)[rows, hinges], np.diff(height)[rows, hinges]
        base, pulls = slope[:, 0] @ errors, (bends[:, None] * errors[rows]).T
        result = linprog(
            -np.append(drops, 1),
            A_ub=np.column_stack([-pulls, np.ones(len(base))]),
            b_ub=base,
            bounds=[(0, 1)] * len(rows) + [(None, None)],
            method="highs-ipm",
        )
        if not result.success or result.x is None:
            return None
        shares = np.clip(result.x[:-1], 0, 1)
        bound = height[:, 0].sum() + drops @ shares + (base + pulls @ shares).min()
        weights = np.maximum(-np.asarray(result.ineqlin.marginals), 0)
        mixed = errors @ (weights / weights.sum())
        losses = problem.values(mixed)
        if problem.solved(losses.sum(), bound):
            return float(losses.sum())
        touches, values = np.column_stack([touches, mixed]), np.column_stack([values, losses])
        slopes = np.column_stack([slopes, problem.slopes(mixed)])
    return None
