import math

import numpy as np
import pytest

import arena
from arena.games.convex.online_to_batch import hindsight
from arena.regret.convex import history
from tests.games.convex.references import DOMAINS, LOSSES, best_loss, draw, objective, scripted, tournament


class Absolute(arena.ConvexLoss):
    """Written for numbers only."""

    def value(self, prediction, y):
        return math.fabs(prediction - y)

    def slope(self, prediction, y):
        return 1.0 if prediction > y else -1.0


class Huber(arena.ConvexLoss):
    def value(self, prediction, y):
        miss = np.abs(prediction - y)
        return np.where(miss < 1, miss**2, 2 * miss - 1)

    def slope(self, prediction, y):
        return 2 * np.clip(prediction - y, -1, 1)


class Tube(arena.ConvexLoss):
    def value(self, prediction, y):
        return np.maximum(np.abs(prediction - y) - 0.5, 0)

    def slope(self, prediction, y):
        return np.sign(prediction - y) * (np.abs(prediction - y) > 0.5)


class Elastic(arena.ConvexLoss):
    """Both curved and kinked."""

    def value(self, prediction, y):
        return np.abs(prediction - y) + (prediction - y) ** 2

    def slope(self, prediction, y):
        return np.sign(prediction - y) + 2 * (prediction - y)


@pytest.mark.parametrize("ridge", [0.0, 0.1])
@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("loss", [*LOSSES, Absolute, Huber, Tube, Elastic])
def test_the_best_loss_agrees_with_cvxpy(loss, domain, ridge):
    game = objective(domain, loss, ridge=ridge)
    x, y = draw(game, 120, np.random.default_rng(0))
    solver = hindsight(game, 120, None)
    for first, last in [(0, 2), (2, 120)]:  # fewer rounds than dimensions, and then many
        checkpoints = np.unique([0, (last - first) // 2, last - first - 1])
        value, gap, _ = solver.observe(x[first:last], y[first:last], checkpoints)[:, -1]
        expected = best_loss(game.domain, game.constants.loss, x[:last], y[:last], ridge)
        assert value == pytest.approx(expected, rel=1e-6, abs=1e-6)
        assert 0 <= gap <= 1e-9 * last * game.round_range
        assert game.domain.contains(solver.point)
        assert game.losses_at(solver.point, x[:last], y[:last]).sum() == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("loss", ["square", "logistic", "hinge", "neg_log"])
def test_degenerate_histories_are_certified(loss, domain):
    """Repeated rows, tied kinks, twin columns and a column on a far smaller scale."""
    rng = np.random.default_rng(1)
    for trial in range(12):
        game = objective(domain, loss, int(rng.integers(2, 7)))
        x, y = draw(game, int(rng.integers(1, 12)), rng)
        if loss != "neg_log":
            x = np.round(x) if trial % 2 else x * 10.0 ** -rng.integers(7, size=x.shape[1])
        x[:, 0] = x[:, -1] if trial % 3 == 0 else x[:, 0]
        rows = rng.integers(len(x), size=300)
        x, y = x[rows], y[rows] * rng.choice([1, 1, -1], 300)
        value, gap, _ = hindsight(game, 300, None).observe(x, y, np.array([0, 3, 30, 299]))[:, -1]
        assert gap <= 1e-9 * 300 * game.round_range
        rivals = [game.domain.project(3 * rng.normal(size=x.shape[1])) for _ in range(20)]
        assert value - gap <= min(game.losses_at(point, x, y).sum() for point in rivals) + 1e-9


@pytest.mark.parametrize("domain", ["ball", "box"])
@pytest.mark.parametrize("loss", ["logistic", "hinge"])
def test_badly_scaled_features_are_solved_to_a_share_of_the_loss(tmp_path, loss, domain):
    """Columns differ in scale by a million, the early rounds are separable, and G·D dwarfs the best loss."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 12)) @ rng.normal(size=(12, 12))
    y = np.sign(x @ rng.normal(size=12) + 3 * rng.normal(size=200))
    x = (x + 3) * 10 ** np.linspace(-3, 3, 12)
    game = {"loss": loss, "domain": domain, "dimension": 12, "radius": 50, "feature_bound": 1e5}
    row = tournament(tmp_path, game, ["adagrad"], [scripted(x, y)], 200).matches.iloc[0]
    expected = best_loss(arena.Domain.named(domain, 12, radius=50), loss, x, y)
    assert row.best_loss == pytest.approx(expected, rel=1e-5)


def test_a_remembered_answer_has_the_same_bits_and_belongs_to_its_own_rounds():
    game = objective("ball", "logistic")
    x, y = draw(game, 200, np.random.default_rng(2))
    checkpoints, other = np.array([9, 99, 199]), np.concatenate([y[:150], -y[150:]])
    for labels in (y, y, other):
        alone = hindsight(game, 200, None).observe(x, labels, checkpoints)
        np.testing.assert_array_equal(hindsight(game, 200, "shared").observe(x, labels, checkpoints), alone)


def test_an_uncertified_point_fails_the_match_instead_of_giving_a_regret(tmp_path, monkeypatch):
    def give_up(problem, point, *rest):
        return history.Solution(point, 1.0, 0.5)

    monkeypatch.setattr(history, "solve_smooth", give_up)
    monkeypatch.setattr(history, "solve_kinked", give_up)
    row = tournament(tmp_path, {"loss": "logistic"}, ["adagrad"], ["punish_last"], 10).matches.iloc[0]
    assert (row.status, row.culprit) == ("error", "adversary")
    assert "could not be certified" in row.error
    assert np.isnan(row.regret)
