"""The minimax regret for three actions by dynamic programming, against which the closed form is checked.

The suite checks short horizons. To check all that Arena calls exact, which takes about a minute:

    python -m tests.games.three_experts
"""

import numpy as np

from arena.compiler.kernel import kernel
from arena.games.known_values import THREE_ACTIONS_CHECKED, experts_minimax


@kernel
def upper_values(horizon, leads, lags):
    """For each horizon from 0, a value that is no less than the game's, and equal if the caps are generous.

    ``value[v + 1, u + 1]`` is the regret still to come when the best action leads the second by u, and the
    second leads the third by v. Some optimal adversary gives all actions the same mean loss, and so mixes
    five moves: a coin between one action and the other two, or a loss for a random one, or for a random two.
    Capping u and v shrinks the gaps, which can only help the adversary.
    """
    value = np.zeros((lags + 3, leads + 3))
    earlier = value.copy()
    values = np.zeros(horizon + 1)
    for rounds in range(1, horizon + 1):
        value, earlier = earlier, value
        # The border holds the states that are capped, or out of order. At u = -1 the lead has changed hands.
        earlier[:, -1] = earlier[:, -2]
        earlier[-1] = earlier[-2]
        earlier[0, 2:] = earlier[2, 1:-1]
        earlier[2:, 0] = earlier[1:-1, 2] + 1
        earlier[1, 0] = earlier[2, 1] + 1
        earlier[0, 1] = earlier[1, 2] + 1
        for v in range(1, lags + 2):
            less, same, more, out = earlier[v - 1], earlier[v], earlier[v + 1], value[v]
            for i in range(leads + 1):
                u = i + 1
                only1, only2, only3 = same[u - 1], less[u + 1], more[u]
                but1, but2, but3 = same[u + 1], more[u - 1], less[u]
                coin = max(only1 + but1, max(only2 + but2, only3 + but3)) * 0.5
                out[u] = max(coin, max(only1 + only2 + only3, but1 + but2 + but3) * (1 / 3))
        values[rounds] = value[1, 1]
    return values


def largest_error(horizon):
    """The largest relative difference between the closed form and the programme, up to ``horizon``."""
    values = upper_values(horizon, int(3.6 * horizon**0.5) + 5, int(1.7 * horizon**0.5) + 5)
    return max(abs(experts_minimax(3, t) / values[t] - 1) for t in range(1, horizon + 1))


if __name__ == "__main__":
    print(
        f"Largest relative error up to {THREE_ACTIONS_CHECKED:,}: {largest_error(THREE_ACTIONS_CHECKED):.1e}"
    )
