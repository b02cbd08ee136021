"""The rules of the experts and bandit games, against a direct NumPy calculation."""

import numpy as np
import pytest

import arena
from arena.errors import IllegalMove
from arena.strategy.distributions import sample
from arena.tournament.hashing import stream

TWO = {"name": "experts", "actions": 2}


class Waves(arena.Oblivious):
    def losses(self, rounds):
        return np.sin(np.outer(rounds, np.arange(1, self.actions + 1))) ** 2


def by_hand(bandit, adversary, actions, horizon, eta):
    uniforms = stream(3, "engine", horizon, 1).random(horizon)
    sums, totals, last, rows = np.zeros(actions), np.zeros(actions), None, []
    for t in range(1, horizon + 1):
        p = np.exp(-eta * (sums - sums.min()))
        p /= p.sum()
        if adversary is Waves:
            losses = np.sin(t * np.arange(1, actions + 1)) ** 2
        else:
            losses = 1.0 * (np.arange(actions) == (last if adversary == "punish_last" else p.argmax()))
        last = np.searchsorted(p.cumsum(), uniforms[t - 1], side="right")
        sums += losses * (np.arange(actions) == last) / p if bandit else losses
        totals += losses
        rows.append((last, losses[last], p @ losses, totals.min()))
    action, loss, expected, best = np.array(rows).T
    return np.column_stack([action, loss, expected, loss.cumsum() - best, expected.cumsum() - best])


@pytest.mark.parametrize("compile", [True, False])
@pytest.mark.parametrize("adversary", [Waves, "punish_last", "punish_likeliest"])
@pytest.mark.parametrize(("game", "learner"), [("experts", "hedge"), ("bandit", "exp3")])
@pytest.mark.parametrize("actions", [3, 1000])  # 1,000 actions take several blocks
def test_every_round_equals_numpy(actions, game, learner, adversary, compile):
    eta, horizon = 0.03 / actions**0.5, 600
    table = {"name": game, "actions": actions}
    entrant = arena.Entrant(learner, eta=eta)
    rounds = arena.play(entrant, adversary, game=table, horizon=horizon, seed=3, repeat=1, compile=compile)
    assert rounds["t"].tolist() == list(range(1, horizon + 1))
    columns = ["action", "loss", "expected_loss", "regret", "expected_regret"]
    expected = by_hand(game == "bandit", adversary, actions, horizon, eta)
    np.testing.assert_allclose(rounds[columns], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("actions", [2, 31, 32, 33, 64, 65, 500])
def test_a_draw_inverts_the_distribution_and_never_picks_a_zero(actions):
    rng = np.random.default_rng(actions)
    p = rng.random(actions) * (rng.random(actions) < 0.5)
    p[0] += 0.1
    p /= p.sum()
    for uniform in rng.random(300):
        assert sample(p, uniform) == np.searchsorted(p.cumsum(), uniform, side="right")
    assert sample(p * (1 - 1e-10), 1 - 1e-16) == np.flatnonzero(p)[-1]
    assert sample(np.roll(np.eye(actions)[0], -1), 0.0) == actions - 1


def spy(base, heard):
    """A strategy that records what it is told. Its random draws are its moves."""

    class Spy(base):
        def play(self, t, *shown):
            move = self.rng.random(2) if self.role == "adversary" else int(self.rng.integers(2))
            heard.append(("play", t, *(vector.tolist() for vector in shown), np.asarray(move).tolist()))
            return move

        def update(self, t, *told):
            heard.append(("update", t, *(np.asarray(value).tolist() for value in told)))

    return Spy


def test_each_side_is_told_what_its_kind_may_know_and_no_more():
    learner, adversary = [], []
    rounds = arena.play(
        spy(arena.BanditLearner, learner), spy(arena.Adaptive, adversary), game="bandit", horizon=9
    )
    for t, (action, loss) in enumerate(zip(rounds["action"], rounds["loss"], strict=True), 1):
        assert learner[2 * t - 2 : 2 * t] == [("play", t, action), ("update", t, action, loss)]
        (_, _, losses), update = adversary[2 * t - 2 : 2 * t]
        assert (losses[action], update) == (loss, ("update", t, action))


def test_a_non_oblivious_adversary_sees_another_draw_than_the_real_one():
    learner, adversary = [], []
    rounds = arena.play(
        spy(arena.ExpertsLearner, learner), spy(arena.NonOblivious, adversary), game=TWO, horizon=50
    )
    first, second = ([move for _, _, move in learner[start::3]] for start in (0, 1))
    assert [shown for _, _, shown, _ in adversary[::2]] == np.eye(2)[first].tolist()
    assert rounds["action"].tolist() == second != first
    assert rounds["expected_loss"].equals(rounds["loss"])


def test_an_oblivious_adversary_hears_nothing_and_is_the_same_for_every_learner():
    class Nosy(arena.Oblivious):
        def losses(self, rounds):
            rounds[:] = 0
            return self.rng.random((len(rounds), 2))

        def update(self, t, action):
            raise AssertionError("it was told an action")

    first, second = (
        arena.play(name, Nosy, game=TWO, horizon=20, log="full") for name in ("hedge", "uniform")
    )
    assert (np.stack(first["losses"]) == np.stack(second["losses"])).all()
    assert first["t"].tolist() == list(range(1, 21))


class Slips(arena.ExpertsLearner):
    compiled = True

    def __init__(self, game, rng, move: arena.Vector):
        self.move = move

    def play(self, t):
        return self.move if t == 7 else np.array([0.5, 0.5])


class Overreaches(arena.Adaptive):
    compiled = True

    def __init__(self, game, rng, move: arena.Vector):
        self.move = move

    def play(self, t):
        return self.move if t == 7 else np.zeros(2)


class Strays(arena.ExpertsLearner):
    compiled = True

    def __init__(self, game, rng, action: int):
        self.action = action

    def play(self, t):
        return self.action if t == 7 else 0


@pytest.mark.parametrize("compile", [True, False])
@pytest.mark.parametrize(
    ("cheat", "params", "message"),
    [
        (Slips, {"move": [0.8, 0.5]}, "probabilities that sum to 1.3 in round 7. Divide by their sum"),
        (Slips, {"move": [0.5, 0.499999]}, "probabilities that sum to 0.999999 in round 7"),
        (Slips, {"move": [1.5, -0.5]}, "probability -0.5 for action 1 in round 7"),
        (Slips, {"move": [1.0, np.nan]}, "probability nan for action 1 in round 7"),
        (Slips, {"move": [0.5, 0.25, 0.25]}, "3 values in round 7. Return 2"),
        (Strays, {"action": 2}, "action 2 in round 7. The actions are 0 to 1"),
        (Strays, {"action": -1}, "action -1 in round 7"),
        (Overreaches, {"move": [0.0, 1.001]}, "loss 1.001 for action 1 in round 7"),
        (Overreaches, {"move": [-0.1, 0.0]}, "loss -0.1 for action 0 in round 7"),
        (Overreaches, {"move": [0.0, np.nan]}, "loss nan for action 1 in round 7"),
        (Overreaches, {"move": [0.0]}, "1 values in round 7"),
    ],
)
def test_an_illegal_move_names_the_method_the_round_and_the_cause(cheat, params, message, compile):
    entrant = arena.Entrant(cheat, **params)
    sides = (entrant, "coin_flips") if cheat.role == "learner" else ("uniform", entrant)
    with pytest.raises(IllegalMove, match=rf"^test_finite.py:\d+: {cheat.__name__}.play returned {message}"):
        arena.play(*sides, game=TWO, horizon=10, compile=compile)


@pytest.mark.parametrize("move", [None, 1.0, True, "01", ["0.5", "0.5"], [[0.5, 0.5]], [0.5j, 0.5], [1, [0]]])
def test_what_is_neither_a_vector_nor_an_action_is_illegal(move):
    class Odd(arena.ExpertsLearner):
        def play(self, t):
            return move

    with pytest.raises(IllegalMove, match=r"in round 1\. Return a vector or an int"):
        arena.play(Odd, "coin_flips", game=TWO, horizon=3)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (lambda t: np.zeros(2), r"shape \(2,\) in round 1.*shape \(9, 2\)"),
        (lambda t: np.outer(t, [0.25, 0]), "loss 1.25 for action 0 in round 5"),
    ],
)
def test_an_oblivious_adversary_is_held_to_the_rules_too(table, message):
    class Careless(arena.Oblivious):
        def losses(self, rounds):
            return table(rounds)

    with pytest.raises(IllegalMove, match=message):
        arena.play("uniform", Careless, game=TWO, horizon=9)
