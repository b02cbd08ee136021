"""The stronger regrets' inner loops. Each plays a block into its state and gives a value a round.

The state is kept as regret and not as loss, so that nothing is the difference of two large totals.
"""

import numpy as np

from arena.compiler.kernel import kernel
from arena.strategy.base import Matrix, Vector


@kernel
def tracking(losses: Matrix, expected: Vector, ending: Matrix, best: Vector) -> Vector:
    """``ending[k, i]`` is the regret to the best sequence with at most k switches that ends on i.

    ``best[k]`` is the largest of ``ending[k]``.
    """
    values = np.empty(len(losses))
    for row in range(len(losses)):
        for k in range(len(best) - 1, -1, -1):  # downwards, so that best[k - 1] is still last round's
            switched = best[k - 1] if k else -np.inf
            top = -np.inf
            for i in range(losses.shape[1]):
                regret = max(ending[k, i], switched) + (expected[row] - losses[row, i])
                ending[k, i] = regret
                top = max(top, regret)
            best[k] = top
        values[row] = best[-1]
    return values


@kernel
def windows(
    losses: Matrix, expected: Vector, first: int, totals: Vector, earlier: Matrix, peak: float
) -> tuple[Vector, float]:
    """``totals`` is the regret to each action, and ``earlier`` a ring of its last values."""
    values = np.empty(len(losses))
    window = len(earlier)
    slot = first % window
    for row in range(len(losses)):
        top = -np.inf
        for i in range(losses.shape[1]):
            totals[i] += expected[row] - losses[row, i]
            top = max(top, totals[i] - earlier[slot, i])
            earlier[slot, i] = totals[i]
        slot = slot + 1 if slot + 1 < window else 0
        if first + row < window:
            values[row] = np.nan
        else:
            values[row] = peak = max(peak, top)
    return values, peak


@kernel
def intervals(losses: Matrix, expected: Vector, ending: Vector, peak: float) -> Vector:
    """``ending[i]`` is the largest regret to action i over an interval that ends with the last round."""
    values = np.empty(len(losses))
    for row in range(len(losses)):
        for i in range(losses.shape[1]):
            ending[i] = max(ending[i], 0.0) + (expected[row] - losses[row, i])
            peak = max(peak, ending[i])
        values[row] = peak
    return values


@kernel
def swaps(losses: Matrix, distributions: Matrix, gains: Matrix, best: Vector, internal: bool) -> Vector:
    """``gains[i, j]`` is what moving all weight from i to j would have saved; ``best[i]`` is the most."""
    values = np.empty(len(losses))
    for row in range(len(losses)):
        value = 0.0
        for i in range(losses.shape[1]):
            weight = distributions[row, i]
            if weight > 0:
                top = 0.0
                for j in range(losses.shape[1]):
                    gains[i, j] += weight * (losses[row, i] - losses[row, j])
                    top = max(top, gains[i, j])
                best[i] = top
            value = max(value, best[i]) if internal else value + best[i]
        values[row] = value
    return values
