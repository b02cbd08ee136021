"""What the runner writes about a match."""

import numpy as np
import pandas as pd
import pytest

import arena
from arena.execution.runner import checkpoints

SMALL = {"game": {"name": "experts", "actions": 3}, "horizons": [50, 200], "repeats": 2}


def run(folder, **keys):
    return arena.run(SMALL | keys, folder, workers=0, progress=False)


def test_checkpoints_hold_the_lengths_of_the_hannan_check():
    assert {1, 1024, 4096, 16384, 65536} <= set(checkpoints(65536))
    assert checkpoints(5).tolist() == [1, 2, 3, 4, 5]
    assert np.count_nonzero(checkpoints(10**6) > 500_000) == 8


def test_play_equals_the_tournaments_rows_and_the_tables_agree(tmp_path):
    results = run(tmp_path, learners=["hedge", "perturbed_leader"], adversaries=["punish_last"], seed=5)
    for match in results.matches.itertuples():
        rounds = results.rounds(match_id=match.match_id)
        alone = arena.play(
            match.learner,
            match.adversary,
            game=SMALL["game"],
            horizon=match.horizon,
            seed=5,
            repeat=match.repeat,
        )
        pd.testing.assert_frame_equal(alone, rounds)
        assert match.total_loss == pytest.approx(rounds["loss"].sum())
        assert match.total_expected_loss == pytest.approx(rounds["expected_loss"].sum())
        assert match.best_loss == min(match.action_losses) == pytest.approx(match.total_loss - match.regret)
        curve = results.curves.query("match_id == @match.match_id").reset_index(drop=True)
        pd.testing.assert_frame_equal(curve, rounds.loc[curve["t"] - 1, curve.columns].reset_index(drop=True))
        assert match.sampled == match.uses_rng == (match.learner == "perturbed_leader")
        assert match.uses_horizon == match.learner_uses_horizon == (match.learner == "hedge")


def test_other_entrants_labels_and_order_change_nothing(tmp_path):
    alone = run(tmp_path / "a", learners=["perturbed_leader"], adversaries=["coin_flips"])
    entry = {"name": "perturbed_leader", "fresh": True, "label": "renamed"}
    crowd = run(tmp_path / "b", learners=["uniform", entry], adversaries=["punish_last", "coin_flips"])
    same = crowd.rounds(learner="renamed", adversary="coin_flips")
    pd.testing.assert_frame_equal(same.drop(columns="learner"), alone.rounds().drop(columns="learner"))
    assert alone.matches["best_loss"].nunique() > 2  # while repeats and horizons do differ


class Divides(arena.ExpertsLearner):
    compiled = True

    def share(self, t):
        return 1 / (4 - t)

    def play(self, t):
        return int(self.share(t))


class Unbuildable(arena.Adaptive):
    def __init__(self, game, rng):
        raise KeyError("nope")

    def play(self, t):
        return np.zeros(3)


@pytest.mark.parametrize("compile", [True, False])
def test_an_exception_is_a_row_with_the_culprit_the_round_and_the_authors_frames(tmp_path, compile):
    keys = SMALL | {
        "learners": [Divides],
        "adversaries": ["coin_flips", Unbuildable],
        "horizons": 9,
        "repeats": 1,
    }
    rows = arena.run(keys, tmp_path, workers=0, progress=False, compile=compile).matches.set_index(
        "adversary"
    )
    raised, unbuilt = rows.loc["coin_flips"], rows.loc["unbuildable"]
    line = Divides.share.__code__.co_firstlineno + 1
    assert (raised.status, raised.culprit, raised.error_round) == ("error", "learner", 4)
    assert raised.error == f"test_runner.py:{line}: ZeroDivisionError in round 4: division by zero"
    assert raised.traceback.index("in play") < raised.traceback.index("return 1 / (4 - t)")
    assert raised.traceback.count("File ") == 2
    assert (unbuilt.status, unbuilt.culprit) == ("error", "adversary")
    assert np.isnan(raised.regret)


class Consumes(arena.ExpertsLearner):
    def __init__(self, game, rng, queue: list[int]):
        self.action = queue.pop()

    def play(self, t):
        return self.action

    def guarantee(self):
        return arena.Guarantee(lambda run: run.t + 0 * run.horizon)


def test_a_parameter_that_is_changed_in_one_match_is_whole_in_the_next(tmp_path):
    results = run(tmp_path, learners=[arena.Entrant(Consumes, queue=[0, 1, 2])], adversaries=["coin_flips"])
    assert set(results.rounds()["action"]) == {2}
    assert not results.matches["uses_horizon"].any()


def test_the_audit_keeps_the_regret_to_each_action_across_blocks(tmp_path):
    sides = {"learners": ["exp3"], "adversaries": ["punish_last"], "game": {"name": "bandit", "actions": 3}}
    results = run(tmp_path, horizons=80_000, repeats=1, log="full", **sides)
    rounds, (row,) = results.rounds(), results.guarantees.itertuples()
    regrets = (rounds["expected_loss"].to_numpy()[:, None] - np.stack(rounds["losses"])).cumsum(axis=0)
    assert row.looks[-2:].tolist() == [20_000, 80_000]  # in the second block and the fifth
    np.testing.assert_allclose(row.look_regrets, regrets[row.looks.astype(int) - 1].ravel(), atol=1e-7)
