"""One round of the advice game, written once for every mix of strategies and losses."""

import math

from arena.compiler.calls import VECTOR, ask, ask_number, tell
from arena.compiler.intrinsics import borrow, row
from arena.compiler.kernel import kernel
from arena.games.advice.loss import SLACK
from arena.games.moves import dot, draw, is_distribution
from arena.match.marker import ADVERSARY, ENGINE, LEARNER, ROUND, SIDE
from arena.strategy.base import KINDS, Integers, Matrix, Vector
from arena.strategy.kernels import smallest

OBLIVIOUS, ADAPTIVE, NON_OBLIVIOUS = (
    KINDS.index(kind) for kind in ("oblivious", "adaptive", "non_oblivious")
)
#: How a learner comes to its prediction: by itself, as its weighted average, or by following a drawn expert.
FORECAST, AVERAGE, FOLLOW = range(3)
#: The rows of ``series``. ACTION is the expert that was followed, where one is.
PREDICTION, OUTCOME, LOSS, EXPECTED_LOSS, ACTION = range(5)
#: The cells of ``state``.
STEP, SAMPLED, SLEPT = range(3)
#: The values of its STEP cell: which answer is being asked for or checked.
ADVISING, PREDICTING, REVEALING, WEIGHING, CHARGING, LINEARISING, LEARNING = range(7)


@kernel
def _awake(advice: Vector, low: float, high: float, margin: float) -> int:
    """How many experts are awake, or 0 if any advice is out of range. It moves advice inside the margin."""
    count = 0
    for i in range(len(advice)):
        if not math.isnan(advice[i]):
            if not low <= advice[i] <= high:
                return 0
            advice[i] = min(max(advice[i], low + margin), high - margin)
            count += 1
    return count


@kernel
def _blend(p: Vector, advice: Vector, awake: int, weights: Vector) -> float:
    """Renormalise ``p`` over the experts who are awake, into ``weights``, and give their mean advice."""
    mass = 0.0
    for i in range(len(p)):
        mass += 0.0 if math.isnan(advice[i]) else p[i]
    mean, least, most = 0.0, math.inf, -math.inf
    for i in range(len(p)):
        weights[i] = 0.0
        if not math.isnan(advice[i]):
            weights[i] = p[i] / mass if mass > 0 else 1 / awake
            mean += weights[i] * advice[i]
            least, most = min(least, advice[i]), max(most, advice[i])
    return min(max(mean, least), most)  # rounding must not take it past all the advice


@kernel
def _predict(
    style: int, play: int, t: int, advice: Vector, awake: int, p: Vector, weights: Vector, state: Integers
) -> tuple[float, int]:
    """The learner's mean prediction, which is NaN for an illegal ``p``, and the expert that it named."""
    if style == FORECAST:
        return ask_number(play, (t, advice)), VECTOR
    chosen: int = ask(play, p, (t,))
    if chosen != VECTOR:
        state[SAMPLED] = 1
        for i in range(len(p)):
            p[i] = i == chosen
    elif not is_distribution(p):
        return math.nan, chosen
    return _blend(p, advice, awake, weights), chosen


@kernel
def _to_unit(losses: Vector, largest: float) -> bool:
    """Divide the losses by the largest there can be. False if any is not from 0 to that."""
    for i in range(len(losses)):
        if not 0 <= losses[i] <= largest * (1 + SLACK):
            return False
    for i in range(len(losses)):
        losses[i] = min(losses[i] / largest, 1.0)
    return True


@kernel
def _linearise(advice: Vector, prediction: float, slope: float, fed: Vector) -> None:
    """Each expert's loss along the tangent at the prediction, less the smallest."""
    for i in range(len(fed)):
        fed[i] = 0.0 if math.isnan(advice[i]) else slope * (advice[i] - prediction)
    least = smallest(fed)
    for i in range(len(fed)):
        fed[i] = min(fed[i] - least, 1.0)


@kernel
def play_rounds(
    first: int,
    kind: int,
    style: int,
    flags: tuple[bool, bool, bool, bool],
    limits: tuple[float, float, float, float, float],
    learner: tuple[int, int, int],
    adversary: tuple[int, int, int],
    loss: tuple[int, int, int],
    uniforms: Vector,
    matrices: tuple[Matrix, Matrix, Matrix, Matrix, Matrix],
    series: Matrix,
    state: Integers,
    marker: Integers,
) -> int:
    """Play a round for each of ``uniforms``, and return how many were played.

    It stops short at an illegal answer, which is left in its row, with the marker on the culprit and the
    step in ``state``. An oblivious adversary's advice and outcomes are filled in beforehand.
    """
    randomised, binary, linearised, weighed = flags
    low, high, margin, largest, steepest = limits
    learner_play, learner_update, learner_weights = learner
    adversary_advise, adversary_play, adversary_update = adversary
    loss_charge, loss_value, loss_gradient = loss
    all_advice, distributions, all_weights, all_losses, all_fed = matrices
    state, marker = borrow(state), borrow(marker)
    slack = SLACK * (high - low) + 1e-15 * max(abs(low), abs(high))
    for n in range(len(uniforms)):
        t, advice, p, weights = first + n, row(all_advice, n), row(distributions, n), row(all_weights, n)
        losses, fed = row(all_losses, n), row(all_fed, n)
        marker[ROUND], marker[SIDE], state[STEP] = t, ADVERSARY, ADVISING
        if kind != OBLIVIOUS:
            ask(adversary_advise, advice, (t,))
        awake = _awake(advice, low, high, margin)
        if awake == 0:
            return n
        state[SLEPT] |= awake < len(advice)

        # A private draw that a non-oblivious adversary has seen is spent, so the learner is asked again.
        prediction = outcome = 0.0
        for again in range(2):
            marker[SIDE], state[STEP] = LEARNER, PREDICTING
            prediction, chosen = _predict(style, learner_play, t, advice, awake, p, weights, state)
            series[PREDICTION, n] = prediction
            if not low - slack <= prediction <= high + slack:
                return n
            prediction = min(max(prediction, low + margin), high - margin)
            if again:
                break
            marker[SIDE], state[STEP] = ADVERSARY, REVEALING
            if kind == ADAPTIVE:
                series[OUTCOME, n] = ask_number(adversary_play, (t, advice))
            elif kind == NON_OBLIVIOUS:
                series[OUTCOME, n] = ask_number(adversary_play, (t, advice, prediction))
            outcome = series[OUTCOME, n]
            if not (outcome in (low, high) or (not binary and low < outcome < high)):
                return n
            if kind != NON_OBLIVIOUS or (chosen == VECTOR and not randomised):
                break
        if weighed:
            marker[SIDE], state[STEP] = LEARNER, WEIGHING
            ask(learner_weights, weights, ())

        marker[SIDE], state[STEP] = ENGINE, CHARGING
        if style == FOLLOW:
            action = draw(weights, uniforms[n])
            prediction, series[ACTION, n] = advice[action], action
        series[PREDICTION, n] = prediction
        ask(loss_charge, losses, (advice, prediction, outcome))
        paid = series[LOSS, n] = ask_number(loss_value, (prediction, outcome))
        if not (0 <= paid <= largest * (1 + SLACK) and _to_unit(losses, largest)):
            return n
        paid = series[LOSS, n] = min(paid / largest, 1.0)
        series[EXPECTED_LOSS, n] = dot(weights, losses) if style == FOLLOW else paid
        if linearised:
            state[STEP] = LINEARISING
            slope = ask_number(loss_gradient, (prediction, outcome)) / steepest
            if not abs(slope) <= 1 + SLACK:
                return n
            _linearise(advice, prediction, slope / (high - low), fed)

        marker[SIDE], state[STEP] = LEARNER, LEARNING
        if style == FORECAST:
            tell(learner_update, (t, advice, outcome))
        else:
            tell(learner_update, (t, fed))
        if kind != OBLIVIOUS:
            marker[SIDE] = ADVERSARY
            tell(adversary_update, (t, prediction))
    marker[SIDE] = ENGINE
    return len(uniforms)
