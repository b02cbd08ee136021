"""One round of the convex games, written once for every pair of strategies."""

from arena.compiler.calls import ask, ask_number, tell
from arena.compiler.intrinsics import borrow, row
from arena.compiler.kernel import kernel
from arena.games.convex.limits import Limits, is_legal
from arena.match.marker import ADVERSARY, ENGINE, LEARNER, ROUND, SIDE
from arena.strategy.base import KINDS, Integers, Matrix, Vector
from arena.strategy.domain import SLACK
from arena.strategy.projections import contains

OBLIVIOUS, ADAPTIVE, NON_OBLIVIOUS = map(KINDS.index, ("oblivious", "adaptive", "non_oblivious"))


@kernel
def play_rounds(
    first: int,
    bandit: bool,
    randomised: bool,
    kind: int,
    handles: tuple[int, int, int, int, int],
    geometry: tuple[int, float, float],
    limits: Limits,
    points: Matrix,
    xs: Matrix,
    ys: Vector,
    marker: Integers,
) -> int:
    """Play a round for each row of ``points``, and return how many were played.

    It stops short at an illegal move, which is left in its row, with the marker on the culprit.
    An oblivious adversary's ``xs`` and ``ys`` are filled in beforehand.
    """
    learner_play, learner_update, adversary_play, adversary_target, adversary_update = handles
    shape, middle, radius = geometry
    marker = borrow(marker)
    for n in range(len(points)):
        t, point, x = first + n, row(points, n), row(xs, n)
        marker[ROUND], marker[SIDE] = t, LEARNER
        ask(learner_play, point, (t,))
        if not contains(shape, middle, radius, point, SLACK):
            return n

        marker[SIDE] = ADVERSARY
        if kind == ADAPTIVE:
            ask(adversary_play, x, (t,))
        elif kind == NON_OBLIVIOUS:
            ask(adversary_play, x, (t, point))
        if kind != OBLIVIOUS:
            ys[n] = ask_number(adversary_target, (t,))
        if not is_legal(x, ys[n], limits):
            return n

        marker[SIDE] = LEARNER
        if kind == NON_OBLIVIOUS and randomised:  # what it showed was one draw; this is the real one
            ask(learner_play, point, (t,))
            if not contains(shape, middle, radius, point, SLACK):
                return n
        if bandit:
            tell(learner_update, (t, x, ys[n], point))
        else:
            tell(learner_update, (t, x, ys[n]))
        if kind != OBLIVIOUS:
            marker[SIDE] = ADVERSARY
            tell(adversary_update, (t, point))
    marker[SIDE] = ENGINE
    return len(points)
