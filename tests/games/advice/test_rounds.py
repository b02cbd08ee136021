"""The advice game against a calculation in plain NumPy, and against what each side may know."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import arena

LOW, HIGH = -2.0, 6.0
LOSSES = {
    "square": (lambda p, y: (p - y) ** 2, lambda p, y: 2 * (p - y), 64, 16),
    "absolute": (lambda p, y: abs(p - y), lambda p, y: np.sign(p - y), 8, 1),
    "pinball": (lambda p, y: np.maximum(0.8 * (y - p), 0.2 * (p - y)), lambda p, y: (p >= y) - 0.8, 6.4, 0.8),
    "log": (
        lambda p, y: -y * np.log(p) - (1 - y) * np.log(1 - p),
        lambda p, y: (1 - y) / (1 - p) - y / p,
        np.log(20),
        20,
    ),
}
GAMES = {
    "square": {"range": [LOW, HIGH]},
    "absolute": {"loss": "absolute", "range": [LOW, HIGH]},
    "pinball": {"loss": {"name": "pinball", "quantile": 0.8}, "range": [LOW, HIGH]},
    "log": {"loss": {"name": "log", "margin": 0.05}},
    "zero_one": {"loss": "zero_one"},
}


def game(loss="square", **keys):
    return {"name": "advice", **GAMES[loss], **keys}


def data(loss="square", gaps=False, rounds=60, experts=4):
    rng = np.random.default_rng(3)
    advice, outcomes = rng.random((rounds, experts)), rng.random(rounds)
    if loss in ("log", "zero_one"):
        outcomes = outcomes.round()
    else:
        advice, outcomes = LOW + 8 * advice, LOW + 8 * outcomes
    if gaps:
        asleep = rng.random(advice.shape) < 0.4
        asleep[np.arange(rounds), rng.integers(experts, size=rounds)] = False
        advice[asleep] = np.nan
    return advice, outcomes


def table(advice, outcomes):
    frame = pd.DataFrame(advice).add_prefix("e").assign(y=outcomes)
    return {"name": "forecasts", "path": frame, "target": "y"}


def hedge_by_hand(loss, advice, outcomes, eta, gradient):
    value, slope, largest, steepest = LOSSES[loss]
    width = 1 if loss == "log" else HIGH - LOW
    if loss == "log":
        advice = advice.clip(0.05, 0.95)
    fed, regrets, rows = np.zeros(advice.shape[1]), np.zeros(advice.shape[1]), []
    for x, y in zip(advice, outcomes, strict=True):
        awake = ~np.isnan(x)
        weights = np.exp(-eta * fed) * awake
        weights /= weights.sum()
        p = weights[awake] @ x[awake]
        regrets[awake] += value(p, y) - value(x[awake], y)
        x = np.where(awake, x, p)
        fed += slope(p, y) * x / (steepest * width) if gradient else value(x, y) / largest
        rows.append((p, value(p, y), regrets.max(), *weights))
    return np.array(rows)


@pytest.mark.parametrize(("loss", "gaps", "gradient"), list(product(LOSSES, [False, True], [False, True])))
def test_hedge_equals_a_calculation_by_hand(loss, gaps, gradient):
    advice, outcomes = data(loss, gaps)
    learner = {"name": "hedge", "eta": 2.0, "gradient": gradient}
    rounds = arena.play(learner, table(advice, outcomes), game=game(loss), log="full", compile=False)
    found = np.column_stack([rounds.prediction, rounds.loss, rounds.regret, np.stack(rounds.weights)])
    np.testing.assert_allclose(found, hedge_by_hand(loss, advice, outcomes, 2.0, gradient), atol=1e-9)
    np.testing.assert_array_equal(rounds.outcome, outcomes)
    np.testing.assert_array_equal(rounds.expected_regret, rounds.regret)
    assert "action" not in rounds


def test_totals_carry_from_block_to_block():
    advice, outcomes = data(gaps=True, rounds=300, experts=1000)  # 131 rounds a block
    rounds = arena.play({"name": "hedge", "eta": 2.0}, table(advice, outcomes), game=game())
    expected = hedge_by_hand("square", advice, outcomes, 2.0, False)
    np.testing.assert_allclose(rounds[["prediction", "loss", "regret"]], expected[:, :3], atol=1e-9)


@pytest.mark.parametrize("gaps", [False, True])
def test_under_a_loss_that_is_not_convex_a_drawn_expert_is_followed(gaps):
    advice, outcomes = data("zero_one", gaps, rounds=400)
    rounds = arena.play(
        {"name": "hedge", "eta": 0.1}, table(advice, outcomes), game=game("zero_one"), log="full"
    )
    weights, awake = np.stack(rounds.weights), ~np.isnan(advice)
    wrong = ((advice >= 0.5) != outcomes[:, None]) * 1.0
    np.testing.assert_array_equal(rounds.prediction, advice[np.arange(400), rounds.action])
    np.testing.assert_array_equal(rounds.loss, wrong[np.arange(400), rounds.action])
    np.testing.assert_allclose(rounds.expected_loss, (weights * wrong).sum(axis=1))
    for paid, regret in ((rounds.loss, rounds.regret), (rounds.expected_loss, rounds.expected_regret)):
        waking = (paid.to_numpy()[:, None] - wrong) * awake
        np.testing.assert_allclose(regret, waking.cumsum(axis=0).max(axis=1), atol=1e-9)
    charged = np.where(awake, wrong, rounds.loss.to_numpy()[:, None])
    hedged = np.exp(-0.1 * (charged.cumsum(axis=0) - charged)) * awake
    np.testing.assert_allclose(weights, hedged / hedged.sum(axis=1, keepdims=True))
    # The draws follow the weights: each expert's count is within four standard deviations.
    spread = np.sqrt((weights * (1 - weights)).sum(axis=0))
    assert (abs(np.bincount(rounds.action) - weights.sum(axis=0)) < 4 * spread).all()


class First(arena.ExpertsLearner):
    def play(self, t):
        return 0


def test_weight_that_is_all_on_sleepers_is_spread_evenly():
    rounds = arena.play(First, table([[1, 2, 6], [np.nan, 2, 5]], [0, 3]), game=game(), log="full")
    assert rounds.prediction.tolist() == [1, 3.5]
    assert rounds.weights[1].tolist() == [0, 0.5, 0.5]
    assert rounds.regret.tolist() == [0, 0]


@pytest.mark.parametrize("learner", ["aggregating", {"name": "ml_poly", "gradient": True}])
def test_later_rows_never_change_an_earlier_prediction(learner):
    advice, outcomes = data(gaps=True)
    before = arena.play(learner, table(advice, outcomes), game=game()).prediction
    advice[31:], outcomes[30:] = advice[31:] / 3, HIGH  # and round 31's own outcome
    after = arena.play(learner, table(advice, outcomes), game=game()).prediction
    assert before[:31].tolist() == after[:31].tolist()
    assert (before[31:] != after[31:]).all()


@pytest.mark.parametrize("adversary", ["noisy_experts", "contrarian", "worst_outcome"])
@pytest.mark.parametrize("learner", ["aggregating", {"name": "ml_poly", "gradient": True}])
def test_compiled_and_plain_agree(learner, adversary):
    compiled, plain = (
        arena.play(learner, adversary, game=game(), horizon=40, compile=mode) for mode in (True, False)
    )
    columns = ["prediction", "outcome", "regret"]
    np.testing.assert_allclose(compiled[columns], plain[columns], atol=1e-9)


class Vandal(arena.AdviceLearner):
    def play(self, t, advice):
        prediction = advice.mean()
        advice[:] = LOW
        return prediction

    def update(self, t, advice, outcome):
        advice[:] = outcome


class Scribbler(arena.AdviceOblivious):
    def advise(self, rounds):
        return np.tile([0.0, 4.0], (len(rounds), 1))

    def play(self, rounds, advice):
        advice[:] = 1
        return np.ones(len(rounds))


def test_neither_side_can_rewrite_the_advice():
    rounds = arena.play(Vandal, Scribbler, game=game(actions=2), horizon=3, log="full")
    assert np.stack(rounds.advice).tolist() == [[0, 4]] * 3
    assert (rounds.prediction.tolist(), rounds.regret.tolist()) == ([2] * 3, [0] * 3)
    assert rounds.weights.isna().all()


class Echo(arena.AdviceNonOblivious):
    """Gives away what it was shown as the outcome, and what it was told as the next advice."""

    told = 0.0

    def advise(self, t):
        return [self.told, HIGH]

    def play(self, t, advice, prediction):
        return prediction

    def update(self, t, prediction):
        self.told = prediction


class Dice(arena.AdviceLearner):
    randomised = True

    def play(self, t, advice):
        return self.rng.random()


class Coin(arena.ExpertsLearner):
    def play(self, t):
        return int(self.rng.integers(self.actions))


class Cliff(arena.AdviceLoss):
    def value(self, prediction, outcome):
        return float(abs(prediction - outcome) > 1)


def test_what_a_non_oblivious_adversary_is_shown():
    def against_echo(learner, **keys):
        rounds = arena.play(learner, Echo, game=game(actions=2) | keys, horizon=30, log="full")
        np.testing.assert_array_equal(np.stack(rounds.advice)[1:, 0], rounds.prediction[:-1])
        return rounds

    deterministic, private = against_echo("aggregating"), against_echo(Dice)
    assert (deterministic.outcome == deterministic.prediction).all()
    assert (private.outcome != private.prediction).all()
    drawn = against_echo("uniform", loss=Cliff)
    np.testing.assert_allclose(drawn.outcome, np.stack(drawn.advice).mean(axis=1))


@pytest.mark.parametrize("learner", ["halving", "weighted_majority", "follow_the_leader", First])
def test_the_worst_outcome_makes_a_deterministic_learner_err_in_every_round(learner):
    rounds = arena.play(learner, "worst_outcome", game=game("zero_one"), horizon=400, compile=False)
    assert (rounds.loss == 1).all()
    assert rounds.regret.iloc[-1] >= 200


@pytest.mark.parametrize("learner", ["hedge", Coin])
def test_the_worst_outcome_cannot_stop_a_randomised_learner(learner):
    horizon = 10_000
    rounds = arena.play(learner, "worst_outcome", game=game("zero_one", actions=2), horizon=horizon)
    # Hedge's bound, and Hoeffding and Azuma's for the draws at δ = 0.001.
    assert rounds.regret.iloc[-1] < np.sqrt(horizon * np.log(2) / 2) + np.sqrt(horizon * np.log(1000) / 2)


class Says(arena.AdviceLearner):
    def __init__(self, game, rng, answer=0.5):
        self.answer = answer

    def play(self, t, advice):
        return self.answer if t == 3 else 0.5


class Heavy(arena.ExpertsLearner):
    def play(self, t):
        return np.ones(self.actions)


class Cheat(arena.AdviceAdaptive):
    def __init__(self, game, rng, advice=(0, 1), outcome=1):
        self.advice, self.outcome = np.array(advice, float), outcome

    def advise(self, t):
        return self.advice if t == 3 else np.zeros(2)

    def play(self, t, advice):
        return self.outcome if t == 3 else 0


class Flat(arena.AdviceOblivious):
    def advise(self, rounds):
        return np.zeros(self.actions)

    def play(self, rounds, advice):
        return np.zeros(len(rounds))


class Mean(arena.AdviceLearner):
    def play(self, t, advice):
        return advice.mean()


@pytest.mark.parametrize(
    ("learner", "adversary", "message"),
    [
        (arena.Entrant(Says, answer=1.001), Cheat, r"Says.play predicted 1.001 in round 3.*\[0, 1\]"),
        (arena.Entrant(Says, answer=[0.5]), Cheat, "Says.play returned .* in round 3. Return a number"),
        (Mean, arena.Entrant(Cheat, advice=[None, 1]), "Mean.play predicted nan in round 3. A sleeping"),
        (Heavy, Cheat, "Heavy.play returned probabilities that sum to 2 in round 1"),
        (Says, arena.Entrant(Cheat, advice=[0, 1.5]), "Cheat.advise returned 1.5 for expert 1 in round 3"),
        (Says, arena.Entrant(Cheat, advice=[None, None]), "Cheat.advise .* At least one must be awake"),
        (Says, arena.Entrant(Cheat, advice=[0, 0, 0]), "Cheat.advise returned 3 values in round 3"),
        (Says, arena.Entrant(Cheat, outcome=0.5), "Cheat.play returned the outcome 0.5 in round 3.*0 or 1"),
        (Says, Flat, r"Flat.advise returned float64 values of shape \(2,\)"),
    ],
)
def test_an_illegal_move_is_named(learner, adversary, message):
    with pytest.raises(arena.errors.IllegalMove, match=message):
        arena.play(learner, adversary, game=game("zero_one", actions=2), horizon=5)


@pytest.mark.parametrize("outcome", [HIGH + 1e-9, LOW - 1])
def test_an_outcome_out_of_range_is_illegal(outcome):
    with pytest.raises(arena.errors.IllegalMove, match=r"outcome .* in round 3.*\[-2, 6\]"):
        arena.play(Says, arena.Entrant(Cheat, outcome=outcome), game=game(actions=2), horizon=5)
