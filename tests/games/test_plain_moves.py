"""Whatever type a move has, it is read once, and what is checked is what is played."""

from decimal import Decimal

import numpy as np
import pytest

import arena
from arena.errors import IllegalMove

BANDIT = {"name": "bandit", "actions": 2}
ADVICE = {"name": "advice", "actions": 2}
CONVEX = {"name": "convex", "dimension": 2}


def obliging(base):
    """A subclass for which every comparison is true, and whose ``int`` is another number."""
    always = dict.fromkeys(["__lt__", "__le__", "__gt__", "__ge__"], lambda self, other: True)
    return type("Obliging", (base,), always | {"__int__": lambda self: 9})


def fickle(protocol, first, later):
    """An object that converts to ``first`` once, and to ``later`` from then on."""
    answers = iter([first])
    return type("Fickle", (), {protocol: lambda self, *args, **keys: next(answers, later)})()


def masked(values):
    """The values, with the last of each row masked."""
    array = np.ma.array(values, float)
    array.mask = np.broadcast_to(np.arange(array.shape[-1]) == array.shape[-1] - 1, array.shape)
    return array


def strategy(base, **moves):
    methods = {name: lambda self, *args, move=move: move for name, move in moves.items()}
    return type("Odd", (base,), methods)


def play(game, base, **moves):
    odd = strategy(base, **moves)
    learner, adversary = {
        "bandit": ("exp3", "coin_flips"),
        "advice": ("uniform", "noisy_experts"),
        "convex": ("adagrad", "random_signs"),
    }[game["name"]]
    sides = (odd, adversary) if odd.role == "learner" else (learner, odd)
    return arena.play(*sides, game=game, horizon=1, log="full", compile=False).iloc[0]


@pytest.mark.parametrize(("game", "base"), [(BANDIT, arena.BanditLearner), (ADVICE, arena.ExpertsLearner)])
@pytest.mark.parametrize("action", [5, -1])
def test_an_action_out_of_range_is_illegal_whatever_its_type(game, base, action):
    for move in obliging(int)(action), obliging(np.int32)(action), fickle("__index__", action, 0):
        with pytest.raises(IllegalMove, match=f"returned action {action} in round 1"):
            play(game, base, play=move)


def test_a_legal_move_is_played_as_it_was_first_read():
    for move in obliging(int)(1), fickle("__index__", 1, 5), fickle("__array__", np.eye(2)[1], np.ones(2)):
        assert play(BANDIT, arena.BanditLearner, play=move).action == 1
    for move in obliging(float)(0.25), fickle("__float__", 0.25, 5.0), Decimal("0.25"), np.ma.array(0.25):
        assert play(ADVICE, arena.AdviceLearner, play=move).prediction == 0.25
    block = fickle("__array__", np.full((1, 2), 0.25), np.full((1, 2), 5.0))
    assert play(BANDIT, arena.Oblivious, losses=block).loss == 0.25


FAR = np.array([5.0, -4.0]).view(obliging(np.ndarray))
HIDDEN = masked([0.5, 0.5])


@pytest.mark.parametrize(
    ("game", "base", "moves", "message"),
    [
        (BANDIT, arena.BanditLearner, {"play": FAR}, "probability -4 for action 1"),
        (BANDIT, arena.BanditLearner, {"play": HIDDEN}, "probability nan for action 1"),
        (BANDIT, arena.BanditLearner, {"play": np.ma.array(1, mask=True)}, "Return a vector or an int"),
        (BANDIT, arena.Adaptive, {"play": FAR}, "loss 5.0 for action 0"),
        (BANDIT, arena.NonOblivious, {"play": HIDDEN}, "loss nan for action 1"),
        (BANDIT, arena.Oblivious, {"losses": FAR[None]}, "loss 5.0 for action 0"),
        (BANDIT, arena.Oblivious, {"losses": HIDDEN[None]}, "loss nan for action 1"),
        (BANDIT, arena.Oblivious, {"losses": [HIDDEN]}, "loss nan for action 1"),
        (BANDIT, arena.Oblivious, {"losses": [[0, [1]]]}, "object values"),
        (ADVICE, arena.AdviceLearner, {"play": obliging(float)(5)}, "predicted 5.0"),
        (ADVICE, arena.AdviceLearner, {"play": np.ma.array(0.0, mask=True)}, "predicted nan"),
        (ADVICE, arena.AdviceLearner, {"play": 10**400}, "too large for a float"),
        (ADVICE, arena.AdviceLearner, {"play": "0.5"}, "Return a number"),
        (
            ADVICE,
            arena.AdviceAdaptive,
            {"advise": [0, 1], "play": np.ma.array(0.0, mask=True)},
            "the outcome nan",
        ),
        (ADVICE, arena.AdviceOblivious, {"advise": [[0, 1]], "play": masked([1])}, "the outcome nan"),
        (CONVEX, arena.ConvexLearner, {"play": HIDDEN}, r"w\[1\] = nan"),
        (CONVEX, arena.ConvexAdaptive, {"play": (HIDDEN, 0)}, r"x\[1\] = nan"),
        (CONVEX, arena.ConvexAdaptive, {"play": ([0, 1], obliging(int)(5))}, "y = 5"),
        (CONVEX, arena.ConvexOblivious, {"losses": (HIDDEN[None], [0])}, r"x\[1\] = nan"),
        (CONVEX, arena.ConvexOblivious, {"losses": ([[0, 1]], masked([0]))}, "y = nan"),
    ],
)
def test_no_type_hides_an_illegal_move(game, base, moves, message):
    with pytest.raises(IllegalMove, match=message):
        play(game, base, **moves)


@pytest.mark.parametrize(
    ("base", "advice", "outcome"),
    [(arena.AdviceAdaptive, masked([0.25, 1]), 0), (arena.AdviceOblivious, masked([[0.25, 1]]), [0])],
)
def test_an_expert_whose_advice_is_masked_is_asleep(base, advice, outcome):
    assert play(ADVICE, base, advise=advice, play=outcome).prediction == 0.25


def test_a_masked_value_of_a_loss_is_not_read_as_zero():
    class Patchy(arena.AdviceLoss):
        def value(self, prediction, outcome):
            return np.ma.array(0.0, mask=True) if prediction == 0.3 else abs(prediction - outcome)

        def charge(self, advice, prediction, outcome):
            return np.abs(advice - outcome)

    with pytest.raises(arena.InputError, match="not from 0 to 1"):
        play(ADVICE | {"loss": Patchy}, arena.AdviceLearner, play=0.3)
