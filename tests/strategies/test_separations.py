"""Each adversary does the job that it was made for."""

import tomllib
from importlib.resources import files

import pytest

import arena
from arena.games.known_values import bandit_lower_bound, experts_minimax
from tests.strategies.field import ADVERSARIES, BANDIT, EXPERTS, finished


def means(folder, game, actions, learners, adversary, horizon, repeats=1, regrets=()):
    results = finished(
        folder, game, actions, learners, [adversary], horizons=horizon, repeats=repeats, regrets=regrets
    )
    return results.matches.groupby("learner")[["expected_regret", *regrets]].mean()


@pytest.mark.parametrize("actions", [2, 3, 10_000])
def test_alternating_costs_the_leader_half_of_every_round(actions, tmp_path):
    table = means(tmp_path, "experts", actions, ["follow_the_leader"], "alternating", 1000)
    assert table["expected_regret"].item() == pytest.approx(500, abs=1)


@pytest.mark.parametrize(("actions", "horizon"), [(2, 10_000), (10, 10_000), (50, 10_000)])
def test_the_optimism_trap_works_with_more_actions(actions, horizon, tmp_path):
    table = means(tmp_path, "bandit", actions, ["ucb1", "thompson"], "optimism_trap", horizon, repeats=8)
    assert table["expected_regret"].min() > 0.08 * horizon


def test_ucb1_does_not_profit_from_the_trap_when_there_is_no_time_to_spring_it(tmp_path):
    table = means(tmp_path, "bandit", 1000, ["ucb1"], "optimism_trap", 30_000)
    assert table["expected_regret"].item() > 0.08 * 30_000


@pytest.mark.parametrize(("game", "learner"), [("experts", "follow_the_leader"), ("bandit", "ucb1")])
@pytest.mark.parametrize("adversary", ["punish_likeliest", "greedy_regret"])
def test_a_deterministic_learner_is_exposed(game, learner, adversary, tmp_path):
    assert means(tmp_path, game, 5, [learner], adversary, 1000)["expected_regret"].item() >= 800


def test_greedy_regret_hurts_hedge_more_than_one_loss_a_round_can(tmp_path):
    greedy, single = (
        means(tmp_path / name, "experts", 100, ["anytime_hedge"], name, 5000)["expected_regret"].item()
        for name in ("greedy_regret", "punish_likeliest")
    )
    assert greedy > 5 * single


def test_cover_has_the_minimax_regret_after_a_million_coins(tmp_path):
    table = means(tmp_path, "experts", 2, ["cover"], "minimax_two", 10**6)
    assert table["expected_regret"].item() == pytest.approx(experts_minimax(2, 10**6), rel=1e-8)


def test_the_needle_forces_the_lower_bound(tmp_path):
    table = means(tmp_path, "bandit", 10, ["exp3", "tsallis_inf", "ucb1"], "needle", 10_000, repeats=16)
    assert table["expected_regret"].min() > bandit_lower_bound(10, 10_000)


def test_a_small_best_loss_favours_the_learners_that_adapt_to_it(tmp_path):
    adapting, others = ["small_loss_hedge", "adahedge", "squint"], ["hedge", "anytime_hedge"]
    table = means(tmp_path, "experts", 10, adapting + others, "small_best_loss", 50_000, repeats=2)
    assert 2 * table["expected_regret"][adapting].max() < table["expected_regret"][others].min()


def test_slow_change_is_easy_for_optimism(tmp_path):
    adversary = arena.Entrant("slow_change", period=50)
    table = means(tmp_path, "experts", 2, ["optimistic_hedge", "anytime_hedge"], adversary, 50_000)
    assert table["expected_regret"]["optimistic_hedge"] < table["expected_regret"]["anytime_hedge"] / 10


@pytest.mark.parametrize(
    ("game", "tracker", "plain"), [("experts", "fixed_share", "hedge"), ("bandit", "exp3_s", "exp3")]
)
def test_abrupt_change_needs_a_tracker(game, tracker, plain, tmp_path):
    column = "tracking_regret_m5"
    table = means(tmp_path, game, 3, [tracker, plain], "abrupt_change", 100_000, regrets=[column])
    assert table[column][tracker] < table[column][plain] / 4


@pytest.mark.parametrize("actions", [3, 10])
def test_the_swap_trap_catches_hedge_but_not_blum_mansour(actions, tmp_path):
    learners, horizon = ["anytime_hedge", "blum_mansour"], 30_000
    table = means(tmp_path, "experts", actions, learners, "swap_trap", horizon, regrets=["swap_regret"])
    assert table["expected_regret"].max() < 0.01 * horizon
    assert table["swap_regret"]["anytime_hedge"] == pytest.approx(horizon / 3, rel=0.1)
    assert table["swap_regret"]["blum_mansour"] < 0.02 * horizon


def test_a_switching_cost_gives_exp3_linear_policy_regret_unless_it_is_batched(tmp_path):
    short, long = (
        means(
            tmp_path / str(horizon),
            "bandit",
            2,
            ["exp3", "batched_exp3"],
            "switching_cost",
            horizon,
            8,
            ["policy_regret"],
        )
        for horizon in (1000, 64_000)
    )
    growth = long["policy_regret"] / short["policy_regret"]
    assert long["expected_regret"].max() < 0.005 * 64_000
    assert long["policy_regret"]["exp3"] > 0.15 * 64_000
    assert growth["batched_exp3"] < 64**0.75 < 64**0.9 < growth["exp3"]


def test_the_tracking_preset_has_fixed_share_beat_hedge(tmp_path):
    preset = tomllib.loads((files("arena_strategies") / "presets" / "tracking.toml").read_text())
    results = arena.run(preset | {"horizons": 8000, "repeats": 2}, tmp_path, workers=0, progress=False)
    worst = results.matches.pivot_table("tracking_regret_m5", "adversary", "learner").max()
    assert worst["fixed_share"] < worst["hedge"] / 4
    assert set(results.audit()["verdict"]) == {"holds"}


@pytest.mark.parametrize(("game", "learners"), [("experts", EXPERTS), ("bandit", BANDIT)])
def test_all_play_ten_thousand_actions(game, learners, tmp_path):
    learners = set(learners) - {"cover", "blum_mansour"}
    finished(tmp_path / "learners", game, 10_000, sorted(learners), ["coin_flips"], horizons=20, repeats=1)
    finished(tmp_path / "adversaries", game, 10_000, [min(learners)], ADVERSARIES, horizons=20, repeats=1)
