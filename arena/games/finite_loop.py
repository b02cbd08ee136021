"""One round of the experts and bandit games, written once for every pair of strategies."""

import numpy as np

from arena.compiler.calls import VECTOR, ask, tell
from arena.compiler.intrinsics import borrow, row
from arena.compiler.kernel import inline_kernel, kernel
from arena.games.moves import accumulate, dot, draw, is_distribution, is_within
from arena.match.marker import ADVERSARY, ENGINE, LEARNER, ROUND, SIDE
from arena.strategy.base import KINDS, Integers, Matrix, Vector

ADAPTIVE, NON_OBLIVIOUS = KINDS.index("adaptive"), KINDS.index("non_oblivious")
LOSS, EXPECTED_LOSS, REGRET, EXPECTED_REGRET, BEST_LOSS = range(5)  # the rows of ``series``
PAID, EXPECTED_PAID, SAMPLED = range(3)  # the cells of ``running``


@inline_kernel
def _ask_learner(play: int, t: int, p: Vector) -> int:
    chosen: int = ask(play, p, (t,))
    if chosen != VECTOR:
        for i in range(len(p)):
            p[i] = i == chosen
    return chosen


@kernel
def play_rounds(
    first: int,
    bandit: bool,
    kind: int,
    handles: tuple[int, int, int, int],
    uniforms: Vector,
    losses: Matrix,
    distributions: Matrix,
    actions: Integers,
    series: Matrix,
    totals: Vector,
    running: Vector,
    marker: Integers,
) -> int:
    """Play a round for each of ``uniforms``, and return how many were played.

    It stops short at an illegal move, which is left in its row, with the marker on the culprit.
    An oblivious adversary's ``losses`` are filled in beforehand.
    """
    learner_play, learner_update, adversary_play, adversary_update = handles
    totals, marker = borrow(totals), borrow(marker)
    paid, expected_paid = running[PAID], running[EXPECTED_PAID]
    for n in range(len(uniforms)):
        t, p, loss = first + n, row(distributions, n), row(losses, n)
        marker[ROUND], marker[SIDE] = t, LEARNER
        chosen = _ask_learner(learner_play, t, p)
        if chosen == VECTOR and not is_distribution(p):
            return n

        marker[SIDE] = ADVERSARY
        if kind == ADAPTIVE:
            ask(adversary_play, loss, (t,))
        elif kind == NON_OBLIVIOUS:
            ask(adversary_play, loss, (t, p))
        if not is_within(loss, 0.0, 1.0):
            return n

        marker[SIDE] = LEARNER
        if kind == NON_OBLIVIOUS and chosen != VECTOR:  # what it showed was one draw; this is the real one
            chosen = _ask_learner(learner_play, t, p)
            if chosen == VECTOR and not is_distribution(p):
                return n
        if chosen == VECTOR:
            action, expected = draw(p, uniforms[n]), dot(p, loss)
        else:
            action, expected = chosen, loss[chosen]
            running[SAMPLED] = 1
        taken = loss[np.uint64(action)]
        if bandit:
            tell(learner_update, (t, action, taken))
        else:
            tell(learner_update, (t, loss))
        marker[SIDE] = ADVERSARY
        tell(adversary_update, (t, action))

        marker[SIDE] = ENGINE
        best = accumulate(totals, loss)
        paid, expected_paid = paid + taken, expected_paid + expected
        actions[n] = action
        series[LOSS, n], series[EXPECTED_LOSS, n], series[BEST_LOSS, n] = taken, expected, best
        series[REGRET, n], series[EXPECTED_REGRET, n] = paid - best, expected_paid - best
    running[PAID], running[EXPECTED_PAID] = paid, expected_paid
    return len(uniforms)
