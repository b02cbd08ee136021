"""What the best possible learner can do in the basic games, on which every game's lower bound rests."""

import math
from functools import lru_cache

import numpy as np

#: The closed form for three actions is proved to be a lower bound only. Up to here it equals the upper
#: bound of the dynamic programme in tests/games/three_experts.py, to 3e-12.
THREE_ACTIONS_CHECKED = 100_000
#: The value under square loss takes a step of a recursion for each round, and is worked out up to here.
SQUARE_LOSS_COMPUTED = 1_000_000


def experts_minimax(actions: int, horizon: int) -> float | None:
    """The exact minimax expected regret with full information and losses in [0, 1], or None if unknown.

    These are values for 0/1 losses. Fractions do not raise them, since the value still to come is convex
    in the total losses, and so the adversary has a best move at a corner of the cube.
    """
    if actions == 2:
        return _cover(horizon)
    if actions == 3 and horizon <= THREE_ACTIONS_CHECKED:
        return _three(horizon)
    return None


def experts_lower_bound(actions: int, horizon: int) -> float:
    """An expected regret that some oblivious adversary forces on every learner, at this very horizon."""
    symmetric = symmetric_lower_bound(actions, horizon)
    return symmetric if actions == 2 else max(_three(horizon), symmetric)


def symmetric_lower_bound(actions: int, horizon: int) -> float:
    """The same, from 0/1 losses that are as likely as their opposites in every round, given the past.

    These carry over to expert advice: the outcome is a fair coin, and an expert is wrong when it loses 1.
    The advice then tells the learner nothing.
    """
    if actions == 2:
        return _cover(horizon)
    return max(_cover(horizon), _coin_flips(actions, horizon), halvings(actions, horizon) / 2)


def halvings(actions: int, horizon: int) -> int:
    """For how many rounds a fair coin can pick half of the actions that have not lost yet, and leave one."""
    return min(horizon, int(actions).bit_length() - 1)


def bandit_lower_bound(actions: int, horizon: int) -> float:
    """The same with bandit feedback, where a learner can do no better than with full information."""
    # Hide one action that is better by `gap` among fair coins. By Pinsker's inequality a learner plays it in
    # at most the share `found` of rounds (Auer, Cesa-Bianchi, Freund and Schapire 2002), whatever the gap.
    gap = np.linspace(0, min(0.499, math.sqrt(actions / horizon)), 1000)
    found = 1 / actions + np.sqrt(-horizon / actions * np.log1p(-4 * gap**2)) / 2
    return max(float((gap * horizon * (1 - found)).max()), experts_lower_bound(actions, horizon))


@lru_cache(maxsize=64)
def square_loss_lower_bound(horizon: int) -> float:
    """The minimax regret to the best constant, under square loss, of predicting numbers in [−1, 1].

    It is c_1 + … + c_T, where c_T = 1/T and c_(t−1) = c_t + c_t² (Takimoto and Warmuth 2000). That grows
    with T, so past ``SQUARE_LOSS_COMPUTED`` rounds the value there is given, as a lower bound.
    """
    rounds = min(horizon, SQUARE_LOSS_COMPUTED)
    term, total = 1 / rounds, 0.0
    for _ in range(rounds):
        term, total = term + term * term, total + term
    return total


def _cover(horizon: int) -> float:
    """The value for two actions, k·C(2k, k)/4^k with k = ⌈T/2⌉ (Cover 1965)."""
    k = (int(horizon) + 1) // 2
    if k <= 1000:
        return k * math.comb(2 * k, k) / (1 << 2 * k)
    # Stirling's series; what it leaves out is below a float's precision from here on.
    return math.sqrt(k / math.pi) * (
        1 - 1 / (8 * k) + 1 / (128 * k**2) + 5 / (1024 * k**3) - 21 / (32768 * k**4)
    )


def _three(horizon: int) -> float:
    """Every learner's mean regret against the adversary ``minimax_three``.

    Only a round that starts with a tie adds to it: 2/3 where Cover's game adds 1/2, and ties come as in
    that game. For an even horizon the opening gains a third of the chance that T coins split evenly.
    """
    return 2 / 3 * (_cover(horizon) + _cover(horizon + 1))


def _coin_flips(actions: int, horizon: int) -> float:
    """Every learner's mean regret when all losses are fair coins: T/2 − Σ_k P(Binomial(T, ½) > k)^N.

    The terms fall as k grows, so taking the first of each stride for all of it errs on the safe side.
    The stride is 1 up to about 160,000 rounds.
    """
    from scipy.special import betainc

    reach = 5 * math.isqrt(horizon) + 10  # ten standard deviations, past which a term is 1 or 0
    first, last = max(0, horizon // 2 - reach), min(horizon, horizon // 2 + reach)
    stride = 1 + (last - first) // 4096
    k = np.arange(first, last, stride)
    return float(horizon / 2 - first - stride * (betainc(k + 1, horizon - k, 0.5) ** actions).sum())
