import numpy as np
import pytest
from arena_strategies.convex import losses

import arena
from tests.games.convex.references import best_loss, play, scripted, tournament


def points(learner, x, y=None, **game):
    return np.stack(play(learner, scripted(x, y), len(x), dimension=len(x[0]), **game)["point"])


@pytest.mark.parametrize(
    ("learner", "game", "x", "expected"),
    [
        (arena.Entrant("gradient_descent", eta=0.5), {}, [1, -1, 0], [0, -0.5, -0.5 + 0.5 / 2**0.5]),
        ("fixed_step_descent", {}, [0.25, 1, -1, 0], [0, -0.25, -1, 0]),
        ("adagrad", {}, [0, 0.3, -0.4, 0], [0, 0, -1, -1 + 2**0.5 * 0.8]),
        ("strongly_convex_descent", {"loss": "quadratic"}, [1, 0, -0.4, 0], [0, 1, 0.5, 0.2]),
        ("follow_the_leader", {"loss": "quadratic"}, [1, 0, -0.4, 0], [0, 1, 0.5, 0.2]),
        ("follow_the_leader", {}, [0.5, -1, 1], [0, -1, 1]),
        (arena.Entrant("regularised_leader", eta=2.0), {}, [1, -0.5, 0], [0, -1, -(3**-0.5)]),
        # B = 12 makes the step 1/(2(1 + 2)), and the gradient is 2(w − x).
        (arena.Entrant("small_loss_descent", budget=12.0), {"loss": "quadratic"}, [0.9, 0, 0], [0, 0.3, 0.2]),
        # β = 1/64, so A = 1024 + 4 after a gradient of −2.
        ("online_newton", {"loss": "quadratic"}, [1, 0], [0, 128 / 1028]),
    ],
)
def test_moves_worked_by_hand(learner, game, x, expected):
    assert points(learner, np.array(x)[:, None], **game)[:, 0] == pytest.approx(expected)


def test_exponentiated_gradient_worked_by_hand():
    learner = arena.Entrant("exponentiated_gradient", eta=float(np.log(3)))
    assert points(learner, [[1, 0], [0, 0]], domain="simplex")[1] == pytest.approx([0.25, 0.75])


def test_follow_the_leader_plays_least_squares_without_a_solve_in_each_round(monkeypatch):
    solves, newton_step = [], arena.Domain.newton_step
    monkeypatch.setattr(arena.Domain, "newton_step", lambda *given: solves.append(1) or newton_step(*given))
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-0.5, 0.5, (60, 3)), rng.uniform(-0.2, 0.2, 60)
    played = points("follow_the_leader", x, y, loss="square", radius=50)
    for t in range(3, 60):
        assert played[t] == pytest.approx(np.linalg.lstsq(x[:t], y[:t])[0], abs=1e-9)
    assert len(solves) <= 3


@pytest.mark.parametrize(("domain", "ridge"), [("ball", 0.0), ("box", 0.1), ("simplex", 0.0)])
def test_follow_the_leader_plays_the_best_point_of_twin_columns_within_the_domain(domain, ridge):
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (30, 2))[:, [0, 1, 1]]
    y = x @ [-1.6, 0.2, 0.2]
    last = points("follow_the_leader", x, y, loss="square", domain=domain, ridge=ridge)[-1]
    total = np.square(x[:-1] @ last - y[:-1]).sum() + 29 * ridge / 2 * last @ last
    region = arena.Domain.named(domain, 3)
    assert total == pytest.approx(best_loss(region, "square", x[:-1], y[:-1], ridge), abs=1e-6)


def test_follow_the_leader_reads_the_curvature_of_a_users_own_square_loss():
    class Square(losses.Square):
        def value(self, prediction, y):
            return (prediction - y) ** 2 / 2

        def slope(self, prediction, y):
            return prediction - y

        def smoothness(self, *limits):
            return 1.0

    assert points("follow_the_leader", [[1], [1]], [0.5, 0], loss=Square)[1] == pytest.approx([0.5])


def test_ader_is_the_textbook_mixture():
    """With T = 40, D = 2 and G = 1 it has four copies."""
    x = np.random.default_rng(4).uniform(-1, 1, 40)
    played = points("ader", x[:, None])[:, 0]
    i = np.arange(1, 5)
    steps, weights, copies = 2 ** (i - 1) * 2 * np.sqrt(7 / 80), 1.25 / (i * (i + 1)), np.zeros(4)
    for point, gradient in zip(played, x, strict=True):
        assert point == pytest.approx(weights @ copies)
        weights = weights * np.exp(-np.sqrt(2 / 40) * gradient * (copies - point) / 2)
        weights, copies = weights / weights.sum(), np.clip(copies - steps * gradient, -1, 1)


def test_bandit_descent_is_the_textbook_step():
    """With ρ = r = C = G = 1, d = 1 and T = 16: δ = 1/4 and η = 1/16. In one dimension u is ±1."""
    played, anchor = points("bandit_descent", np.ones((16, 1)), name="convex_bandit")[:, 0], 0.0
    for point in played:
        u = (point - anchor) * 4
        assert abs(u) == pytest.approx(1)
        anchor = np.clip(anchor - 4 * point * u / 16, -0.75, 0.75)


@pytest.mark.parametrize("domain", ["ball", "box", "simplex"])
def test_online_newton_is_the_textbook_step_and_projection(domain):
    rng = np.random.default_rng(1)
    x, y = rng.uniform(0, 0.5, (60, 3)), np.ones(60)
    keys = {} if domain == "simplex" else {"radius": 0.3}
    played = points(arena.Entrant("online_newton", beta=0.2), x, y, loss="square", domain=domain, **keys)
    region = arena.Domain.named(domain, 3, **keys)
    matrix, projected = np.eye(3) / (0.2 * region.diameter) ** 2, 0
    for t in range(59):
        gradient = 2 * (x[t] @ played[t] - 1) * x[t]
        matrix += np.outer(gradient, gradient)
        free = played[t] - np.linalg.solve(matrix, gradient) / 0.2
        projected += not region.contains(free)
        assert played[t + 1] == pytest.approx(region.project_in_norm(free, matrix), abs=1e-8)
    assert projected > 10


def test_leading_history_is_the_textbook_mixture():
    x = np.random.default_rng(2).uniform(-1, 1, 70)
    played = points("leading_history", x[:, None], loss="quadratic")[:, 0]
    weights, copies = {1: 1.0}, {1: 0.0}
    for t, target in enumerate(x, start=1):
        assert played[t - 1] == pytest.approx(sum(weights[born] * copies[born] for born in weights))
        alive = [born for born in weights if t < born + 4 * (born & -born)]
        weights = {born: weights[born] * np.exp(-((copies[born] - target) ** 2) / 8) for born in alive}
        copies = {born: copies[born] + (target - copies[born]) / (t + 1 - born) for born in alive}
        copies[t + 1] = sum(weights[born] * copies[born] for born in alive) / sum(weights.values())
        weights = {born: weights[born] / sum(weights.values()) * t / (t + 1) for born in alive}
        weights[t + 1] = 1 / (t + 1)


def test_the_perceptron_makes_the_classic_mistakes(tmp_path):
    x = np.random.default_rng(3).uniform(-0.5, 0.5, (600, 3))
    x = x[np.abs(x[:, 0]) > 0.1]
    y, weights, mistakes = np.sign(x[:, 0]), np.zeros(3), 0
    for row, label in zip(x, y, strict=True):
        if label * (row @ weights) <= 0:
            weights, mistakes = weights + label * row, mistakes + 1
    game = {"loss": "hinge", "dimension": 3}
    row = tournament(tmp_path, game, ["perceptron"], [scripted(x, y)], len(x)).matches.iloc[0]
    assert row.mistakes == mistakes <= 0.75 / 0.1**2


@pytest.mark.parametrize("dimension", [3, 8])
def test_the_orthogonal_adversary_forces_the_value_of_the_game(tmp_path, dimension):
    game = {"dimension": dimension, "radius": 2, "feature_bound": 3, "centre": dimension - 3}
    results = tournament(tmp_path, game, None, ["orthogonal"], 200)
    curves = results.curves
    assert curves["learner"].nunique() >= 6
    if dimension == 3:
        assert results.facts.minimax[200] == pytest.approx(6 * 200**0.5)
    np.testing.assert_allclose(curves["regret"], 6 * np.sqrt(curves["t"]), rtol=1e-9)


def test_the_leader_killer_costs_the_leader_half_of_gd_a_round():
    assert play("follow_the_leader", "ftl_killer", 100, domain="box", dimension=4)["regret"].iloc[-1] == 199


def quadruplings(learner, adversary, **game):
    """What regret gains from round 250 to 1,000, and from there to 4,000."""
    regret = play(learner, adversary, 4000, dimension=2, **game).set_index("t")["regret"]
    return np.diff(regret[[250, 1000, 4000]])


def test_gradient_descent_grows_as_the_square_root():
    early, late = quadruplings("gradient_descent", "punish_point")
    assert late / early == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(
    ("learner", "loss"), [("strongly_convex_descent", "quadratic"), ("online_newton", "square")]
)
def test_curvature_makes_growth_logarithmic(learner, loss):
    early, late = quadruplings(learner, "ftl_killer", loss=loss, radius=0.5)
    assert late / early == pytest.approx(1, abs=0.25)
    early, late = quadruplings("gradient_descent", "ftl_killer", loss=loss, radius=0.5)
    assert late / early > 1.8


@pytest.mark.parametrize("domain", ["ball", "box", "simplex"])
def test_bandit_descent_finds_its_way_downhill(tmp_path, domain):
    game = {"name": "convex_bandit", "domain": domain, "dimension": 2}
    results = tournament(tmp_path, game, None, ["constant_push"], 3000)
    regret = results.matches.set_index("learner")["regret"]
    assert regret["bandit_descent"] < regret["stand_still"] / 2
    assert regret["bandit_descent"] < regret["doubling_bandit_descent"] < regret["stand_still"]  # it restarts
    assert set(results.audit()["verdict"]) == {"undecided", "not_applicable"}  # one repeat shows no mean
    # The Hannan check's envelope follows the theorem, whose constant depends on the domain's shape.
    size, power = results.facts.envelope
    bound = results.leaderboard().set_index("learner")["bound"]["bandit_descent"]
    assert bound / 2 <= size * 3000**power * results.facts.round_range * (1 + 1e-9) <= bound
