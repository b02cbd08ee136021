"""The best fixed point for a loss with kinks, such as the hinge.

A gradient certifies nothing at a kink. So each round's loss is replaced by the larger of two of its
tangents, taken a little to either side of the current prediction. That model lies below the true loss,
so any solution of its dual is a true lower bound. For most rounds the two tangents are one line, which
leaves a small problem.
"""

import math

import numpy as np

from arena.compiler.kernel import kernel, simd_kernel
from arena.regret.convex.newton import add_curvature
from arena.regret.convex.problem import Problem, Solution, combine
from arena.strategy.base import Matrix, Vector
from arena.strategy.projections import bottom_in_place, distance_from, dot, duality_gap, times
from arena.strategy.quadratics import newton_step


@simd_kernel
def _along(levels: Vector, rates: Vector, turns: Vector, length: float) -> tuple[float, float]:
    """The first and second derivatives of the rounded hinges, ``length`` along a step."""
    first, second = 0.0, 0.0
    for row in range(len(levels)):
        level = levels[row] + length * rates[row]
        first += turns[row] * rates[row] * min(max(level, 0.0), 1.0)
        second += turns[row] * rates[row] ** 2 * ((level > 0) & (level < 1))
    return first, second


@kernel
def _line_search(
    levels: Vector, rates: Vector, turns: Vector, width: float, tilt: float, bowl: float
) -> float:
    """The length, at most 1, at which the derivative along a step is 0."""
    short, long, length = 0.0, 1.0, 1.0
    for _ in range(60):
        first, second = _along(levels, rates, turns, length)
        first, second = width * first + tilt + bowl * length, width * second + bowl
        short, long = (length, long) if first <= 0 else (short, length)
        guess = length - first / second
        if short == 1 or abs(guess - length) <= 1e-6 * length:
            break
        length = guess if short < guess < long else (short + long) / 2
    return length


@kernel
def _round_off(
    shape: int,
    middle: float,
    radius: float,
    x: Matrix,
    turns: Vector,
    shifts: Vector,
    tilt: Vector,
    bowl: float,
    width: float,
    point: Vector,
    enough: float,
) -> Vector:
    """One step of the method of multipliers: minimise with each kink rounded over ``width``.

    A row's slope is its turn times ``clip(x·w/width + shift, 0, 1)``. Moves ``point`` in place, and
    returns those shares of the turns, which are the dual variables.
    """
    size, rows = len(point), len(x)
    shares, weights, inside = np.empty(rows), np.empty(rows), np.empty(rows)
    caution = 0.0  # lends curvature to the kinks nearby, after a step that ran straight into one
    for attempt in range(10 * size + 31):
        levels = times(x, point)
        for row in range(rows):
            levels[row] = levels[row] / width + shifts[row]
            shares[row] = min(max(levels[row], 0.0), 1.0)
            weights[row] = turns[row] * shares[row]
            away = abs(levels[row] - 0.5)
            inside[row] = turns[row] / width * (1.0 if away < 0.5 else caution / (2 * away))
        gradient, hessian = combine(x, weights), np.zeros((size, size))
        for i in range(size):
            gradient[i] += tilt[i] + bowl * point[i]
            hessian[i, i] = bowl
        if attempt == 10 * size + 30 or duality_gap(shape, middle, radius, point, gradient) <= enough:
            break
        add_curvature(hessian, x, inside)
        step = newton_step(shape, middle, radius, point, gradient, hessian)
        for i in range(size):
            step[i] -= point[i]
        if distance_from(0.0, step) <= 1e-15 * radius:
            break
        rates = times(x, step)
        for row in range(rows):
            rates[row] /= width
        noise = 1e-15 * distance_from(0.0, gradient) * (radius + distance_from(0.0, point))
        slant = dot(tilt, step) + bowl * dot(point, step) - noise
        length = _line_search(levels, rates, turns, width, slant, bowl * dot(step, step))
        for i in range(size):
            point[i] += length * step[i]
        if length < 0.2:
            caution = min(1.0, max(4 * caution, 0.01))
        elif length > 0.9:
            caution = caution / 4 if caution > 1e-4 else 0.0
    return shares


def _solve_model(
    problem: Problem, point: Vector, predictions: Vector, reach: float, enough: float
) -> Solution:
    """Minimise the model whose tangents are taken ``reach`` from these predictions."""
    objective, y, bowl = problem.objective, problem.y, problem.bowl
    left = np.maximum(predictions - reach, objective.low)
    right = np.minimum(predictions + reach, objective.high)
    slopes = objective.slope(left, y)
    turns = objective.slope(right, y) - slopes
    intercepts = objective.value(left, y) - slopes * left
    tilt, constant = combine(problem.x, slopes) + problem.tilt, float(intercepts.sum()) + problem.constant

    # The second tangent exceeds the first by turn·prediction + lift.
    bent = np.flatnonzero(turns > 0)
    x, turns, left, right = problem.x[bent], turns[bent], left[bent], right[bent]
    lifts = objective.value(right, y[bent]) - (slopes[bent] + turns) * right - intercepts[bent]
    corners = np.clip(-lifts / turns, left, right)

    point, shares, width, lower = point.copy(), np.full(len(bent), 0.5), reach / 4, -math.inf
    for _ in range(40):
        shifts = shares - corners / width
        shares = _round_off(*problem.geometry, x, turns, shifts, tilt, bowl, width, point, enough / 4)
        slant = tilt + combine(x, turns * shares)
        bottom = slant.copy()
        bottom_in_place(*problem.geometry, bowl, bottom)
        lower = max(lower, float((shares * lifts).sum()) + dot(slant + bowl / 2 * bottom, bottom))
        hinges = np.maximum(turns * times(x, point) + lifts, 0.0)
        upper = float(hinges.sum()) + dot(tilt + bowl / 2 * point, point)
        if upper - lower <= enough:
            break
        width = max(width / 5, 1e-7 * reach)
    return Solution(point, upper + constant, upper - lower)


def solve_kinked(problem: Problem, point: Vector) -> Solution:
    objective, x = problem.objective, problem.x
    predictions = times(x, point)
    value, lower = problem.value(point, predictions), -math.inf
    span = objective.high - objective.low + 1e-200
    reach = min(span, (float(predictions.std()) + span / 100) * 4 * math.sqrt(x.shape[1] / len(x)))
    stalls = 0
    for _ in range(100):
        enough, before = problem.aim(value) / 2, value - lower
        model = _solve_model(problem, point, predictions, reach, enough)
        lower = max(lower, model.value - model.gap)
        trial, predicted = model.point, times(x, model.point)
        strayed = float(np.abs(predicted - predictions).max()) > reach
        tried, improved = problem.value(trial, predicted), False
        for _ in range(12):  # the model may be true only on the way there
            if tried < value:
                point, predictions, value, improved = trial, predicted, tried, True
                break
            if not strayed or value - lower <= problem.aim(value):
                break
            trial, predicted = (point + trial) / 2, (predictions + predicted) / 2
            tried = problem.value(trial, predicted)
        # A model that cannot be solved either is at the limit of rounding, and each attempt is dear.
        stalls += model.gap > enough and value - lower > before / 2
        if value - lower <= problem.aim(value) or stalls == 5:
            break
        reach = min(span, reach * (2 if improved else 3)) if strayed else reach / 4
    return Solution(point, value, max(value - lower, 0.0))
