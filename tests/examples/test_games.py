"""The example games, against the built-in game that they extend and against play worked out in NumPy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arena

GAMES = Path(__file__).parents[2] / "examples" / "games"
COLUMNS = ["action", "loss", "expected_loss", "regret", "expected_regret"]
MATRIX = np.array([[0.1, 0.9, 0.4], [0.8, 0.2, 0.6]])


def play(learner, adversary, game, horizon=200, **keys):
    return arena.play(learner, adversary, game=game, horizon=horizon, plugins=[GAMES], **keys)


def softmin(totals, eta):
    weights = np.exp(-eta * (totals - totals.min()))
    return weights / weights.sum()


@pytest.mark.parametrize("adversary", ["coin_flips", "punish_last", "punish_likeliest"])
@pytest.mark.parametrize("learner", ["hedge", "perturbed_leader"])
def test_with_no_delay_it_is_the_experts_game_to_the_bit(learner, adversary):
    expected = play(learner, adversary, "experts")[COLUMNS]
    for compile in (True, False):
        found = play(learner, adversary, {"name": "delayed", "delay": 0}, compile=compile)[COLUMNS]
        pd.testing.assert_frame_equal(found, expected, check_exact=compile)


def test_hedge_has_seen_only_the_losses_that_have_arrived():
    hedge = arena.Entrant("hedge", eta=0.3)
    rounds = play(hedge, "coin_flips", {"name": "delayed", "delay": 7, "actions": 3}, log="full")
    losses = np.stack(rounds.losses)
    played = np.array([softmin(losses[: max(0, t - 7)].sum(axis=0), 0.3) for t in range(200)])
    np.testing.assert_allclose(np.stack(rounds.distribution), played)
    assert rounds.expected_regret.iloc[-1] == pytest.approx(
        (played * losses).sum() - losses.sum(axis=0).min()
    )


def test_self_play_of_two_hedges_and_its_duality_gap(tmp_path):
    rows, columns, mean_p, mean_q = np.zeros(2), np.zeros(3), np.zeros(2), np.zeros(3)
    for _ in range(300):
        p, q = softmin(rows, 0.2), softmin(columns, 0.5)
        rows, columns = rows + MATRIX @ q, columns + 1 - p @ MATRIX
        mean_p, mean_q = mean_p + p / 300, mean_q + q / 300
    keys = {"game": {"name": "self_play", "losses": MATRIX.tolist()}, "plugins": [GAMES], "repeats": 1}
    sides = {"learners": arena.Entrant("hedge", eta=0.2), "adversaries": arena.Entrant("hedge", eta=0.5)}
    results = arena.run({**keys, **sides, "horizons": 300}, tmp_path, workers=0, progress=False)
    match = results.matches.iloc[0]
    assert match.duality_gap == pytest.approx((mean_p @ MATRIX).max() - (MATRIX @ mean_q).min())
    assert match.best_loss == pytest.approx(rows.min())
    assert (match.adversary_kind, match.learner_compiled, match.adversary_compiled) == (
        "adaptive",
        True,
        True,
    )
    assert results.leaderboard().duality_gap[0] == match.duality_gap
    assert results.audit().verdict.tolist() == ["holds"]


def test_in_self_play_a_learner_and_its_copy_draw_apart():
    game = {"name": "self_play", "losses": (1 - np.eye(4)).tolist()}
    rounds = play("perturbed_leader", "perturbed_leader", game, horizon=1, log="full")
    met = [
        play("perturbed_leader", "perturbed_leader", game, horizon=1, repeat=r).loss[0] == 0
        for r in range(12)
    ]
    assert rounds.losses[0].sum() == 3 and 0 < sum(met) < 8  # one stream for both would meet in all twelve


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ({"name": "self_play", "losses": [[0, 1], [1]]}, "losses: should have 2 or more rows of one length"),
        (
            {"name": "self_play", "losses": [[0, 1], [1, 2]]},
            r"losses\[1\]\[1\]: should be less than or equal to 1",
        ),
        ({"name": "self_play", "losses": [[0, 1], [1, 0]], "actions": 3}, "give the game 2 actions, not 3"),
        ({"name": "self_play"}, "losses: is missing"),
        ({"name": "delayed", "delay": -1}, "delay: should be greater than or equal to 0"),
        ({"name": "delayed", "dealy": 1}, 'Did you mean "delay"'),
        ("delaeyd", 'Did you mean "delayed"'),
    ],
)
def test_a_bad_key_gets_one_line(game, message):
    with pytest.raises(arena.InputError, match=message):
        play("hedge", "hedge", game)
