"""The universal portfolio against Cover's bound, where a fixed number of portfolios breaks it."""

import numpy as np
import pytest
from arena_strategies.convex.learners.universal_portfolio import UniversalPortfolio

import arena
from tests.games.convex.references import play, scripted, tournament


def race(winners, assets, low=0.5, high=1.5):
    """A market in which one asset rises in each round, and the others fall."""
    return scripted(np.where(np.eye(assets)[winners], high, low))


def regrets(market, horizon, assets, learner="universal_portfolio", **game):
    rounds = play(learner, market, horizon, loss="neg_log", dimension=assets, **game)
    return rounds.set_index("t")["regret"].dropna()


def test_two_assets_get_the_integral_at_a_long_horizon():
    """When the first asset always triples the second, ∫((1 + 2b)/3)^t db = 1.5(1 − 3^(−t − 1))/(t + 1)."""
    found = regrets(race(np.zeros(8000, int), 2), 8000, 2)
    t = found.index.to_numpy()
    np.testing.assert_allclose(found, np.log((t + 1) / 1.5) - np.log1p(-(3.0 ** (-t - 1))), atol=1e-7)


def test_it_meets_the_bound_exactly_when_the_other_asset_is_worthless():
    found = regrets(race(np.ones(3000, int), 2, 1e-12, 1), 3000, 2, feature_range=[1e-12, 1])
    np.testing.assert_allclose(found, np.log1p(found.index), atol=1e-8)


@pytest.mark.parametrize(
    ("assets", "horizon", "points", "winners"),
    [
        (3, 12_000, 32, [2]),  # the best mix is a vertex
        (4, 4500, 12, [0, 3]),  # on an edge
        (5, 1500, 7, [4]),
        (5, 2500, 7, [0, 1, 1, 4, 4]),  # on a face
    ],
)
def test_it_keeps_the_bound_where_a_fixed_rule_does_not(assets, horizon, points, winners):
    market = race(np.resize(winners, horizon), assets)
    found = regrets(market, horizon, assets)
    assert (found <= (assets - 1) * np.log1p(found.index)).all()
    fixed = regrets(market, horizon, assets, {"name": "universal_portfolio", "points": points})
    assert fixed[horizon] > (assets - 1) * np.log1p(horizon)


def test_the_audit_holds_it_to_the_bound_in_every_round(tmp_path):
    inside = race(np.random.default_rng(0).choice(4, 600, p=[0.3, 0.27, 0.23, 0.2]), 4)
    game, adversaries = {"loss": "neg_log", "dimension": 4}, [inside, "constant_push", "punish_point"]
    results = tournament(tmp_path, game, ["universal_portfolio"], adversaries, 600)
    assert results.guarantees["verdict"].tolist() == ["holds"] * 3
    assert set(results.guarantees["name"]) == {"(d − 1) ln(t + 1)"}


def test_on_a_calm_market_the_reserve_leaves_it_near_the_integral():
    market = scripted(np.exp(np.random.default_rng(1).normal(0, 0.02, (400, 3))))
    exact = {"name": "universal_portfolio", "points": 201}
    found, wanted = (regrets(market, 400, 3, learner)[400] for learner in ("universal_portfolio", exact))
    assert found == pytest.approx(wanted, abs=1e-4)


def test_what_it_cannot_keep_is_refused_unless_points_are_given():
    with pytest.raises(arena.InputError, match=r"5 assets for 1,000,000 rounds.*give points"):
        regrets("constant_push", 10**6, 5)
    assert len(regrets("constant_push", 5, 6, arena.Entrant(UniversalPortfolio, points=3))) == 5
