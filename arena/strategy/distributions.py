"""The kernels that every round of a game with actions runs: checking moves, drawing, and adding up."""

import numpy as np

from arena.compiler.kernel import inline_kernel, lanes
from arena.strategy.base import Vector

MASS_TOLERANCE = 1e-9
_CHUNK = 32


@inline_kernel
def is_distribution(p: Vector) -> bool:
    mass, lowest = lanes.spread(0.0), lanes.spread(0.0)
    for i in range(0, len(p), lanes.WIDTH):
        some = lanes.load(p, i, 0.0)
        mass, lowest = mass + some, lanes.minimum(lowest, some)
    return bool(
        abs(lanes.total(mass) - 1) <= MASS_TOLERANCE and lanes.least(lowest) >= 0
    )  # NaN fails the first


@inline_kernel
def is_within(values: Vector, low: float, high: float) -> bool:
    outside = lanes.spread(0.0)
    for i in range(0, len(values), lanes.WIDTH):
        some = lanes.load(values, i, low)
        outside += lanes.exceeds(some, high) + lanes.exceeds(low, some)
    return bool(lanes.total(outside) == 0)


@inline_kernel
def expectation(p: Vector, losses: Vector) -> float:
    total = lanes.spread(0.0)
    for i in range(0, len(p), lanes.WIDTH):
        total += lanes.load(p, i, 0.0) * lanes.load(losses, i, 0.0)
    return float(lanes.total(total))


@inline_kernel
def _chunk_mass(p: Vector, start: int) -> float:
    mass = lanes.spread(0.0)
    for i in range(start, start + _CHUNK, lanes.WIDTH):
        mass += lanes.load(p, i, 0.0)
    return float(lanes.total(mass))


@inline_kernel
def sample(p: Vector, uniform: float) -> int:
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


@inline_kernel
def draw_action(distribution: Vector, move: Vector, choice: int, uniform: float) -> int:
    """``sample`` for any vector of probabilities.

    It is quicker for ``move``, which has been checked already, and is all on ``choice`` if that is 0 or more.
    """
    p = np.ascontiguousarray(np.asarray(distribution, np.float64))
    if p.ctypes.data == move.ctypes.data and len(p) == len(move):
        if choice >= 0:
            return choice
    elif not is_distribution(p):
        raise ValueError("draw needs probabilities that are 0 or more and sum to 1")
    return sample(p, uniform)
