from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from arena.errors import InputError
from tests.analysis.synthetic import level, power, tables


def field(sd=0.0, **options):
    """Worst cases: ann 30 against y, bob 20 against x, cat 40 against z."""
    means = {"ann": (10, 30, -5), "bob": (20, 15, 5), "cat": (1, 2, 40)}
    pairs = {
        (learner, a): level(m, sd) for learner in means for a, m in zip("xyz", means[learner], strict=True)
    }
    return tables(pairs, kinds={"z": "adaptive"}, **({"horizons": [1000, 65536]} | options))


def notes(data, **options):
    return " ".join(data.leaderboard(**options).attrs["notes"])


def test_learners_are_ranked_by_their_worst_mean():
    board = field().leaderboard()
    assert board[["rank", "learner", "worst_case_regret", "worst_adversary"]].values.tolist() == [
        [1, "bob", 20, "x"],
        [2, "ann", 30, "y"],
        [3, "cat", 40, "z"],
    ]
    assert list(board["worst_oblivious"]) == [20, 30, 2]
    assert list(board["worst_adaptive"]) == [5, -5, 40]
    assert board["worst_non_oblivious"].isna().all()
    assert set(board["weak_hannan"]) == set(board["strong_hannan"]) == {"consistent"}


def test_rounding_does_not_break_a_tie():
    worst = {"a": 0.1 + 0.2, "b": 0.3, "c": 0.300001, "d": -1.0}
    board = tables({(learner, "x"): level(value) for learner, value in worst.items()}).board()
    assert board["rank"].to_dict() == {"d": 1, "a": 2, "b": 2, "c": 4}


def test_the_worst_case_equals_pandas_at_the_largest_horizon():
    data = field(sd=9)
    expected = (
        data.matches.query("horizon == 65536").groupby(["learner", "adversary"])["expected_regret"].mean()
    )
    assert data.board()["worst_case_regret"].to_dict() == pytest.approx(
        expected.groupby("learner").max().to_dict()
    )


def test_the_interval_by_hand():
    def path(t, rng, repeat):
        return (np.full(len(t), [9.0, 10.0, 11.0][repeat]),) * 2

    one = tables(path, repeats=3).leaderboard().iloc[0]
    assert (one.ci_low, one.ci_high) == pytest.approx((10 - 4.302653 / 3**0.5, 10 + 4.302653 / 3**0.5))
    five = tables({("l", a): path for a in "abcde"}, repeats=3).leaderboard().iloc[0]
    assert (five.ci_low, five.ci_high) == pytest.approx((10 - 9.924843 / 3**0.5, one.ci_high))


def test_no_interval_is_made_up():
    exact = field().leaderboard()
    assert exact[["ci_low", "ci_high"]].isna().all(axis=None)
    assert exact["deterministic"].all()
    single = field(sd=1, repeats=1).leaderboard()
    assert single[["ci_low", "ci_high"]].isna().all(axis=None)
    assert not single["deterministic"].any()


def test_a_fixed_worst_case_far_above_the_noisy_ones_is_certain():
    row = tables({("l", "a"): level(100), ("l", "b"): level(5, 1)}).leaderboard().iloc[0]
    assert (row.ci_low, row.ci_high) == (100, 100)


def test_ties_share_a_rank_and_entry_order_changes_nothing():
    pairs = {(learner, a): level(0.7 if learner == "c" else 0.1) for learner in "bca" for a in "yx"}
    board = tables(pairs, repeats=3).leaderboard()
    assert board[["rank", "learner", "worst_adversary"]].values.tolist() == [
        [1, "a", "x"],
        [1, "b", "x"],
        [3, "c", "x"],
    ]
    pd.testing.assert_frame_equal(tables(dict(reversed(pairs.items())), repeats=3).leaderboard(), board)


def test_one_adversary_convicts_and_all_must_agree_to_pass():
    shapes = {"good": power(0.5), "unclear": power(0.85), "bad": power(1)}
    pairs = {(name, "a"): power(0.5) for name in shapes} | {
        (name, "b"): path for name, path in shapes.items()
    }
    said = tables(pairs).board()["weak_hannan"].to_dict()
    assert said == {"good": "consistent", "unclear": "inconclusive", "bad": "inconsistent"}


def test_failing_never_pays():
    data = field().failing(
        "learner == 'bob' and adversary == 'z' and horizon == 1000 and repeat == 0", "learner"
    )
    assert list(data.board().index) == ["ann", "cat", "bob"]
    assert data.board().loc["bob", ["failures", "weak_hannan"]].tolist() == [1, "inconclusive"]
    dodging = data.failing("learner == 'cat' and adversary == 'z'", "learner", "timeout").board()
    assert list(dodging.index) == ["ann", "bob", "cat"]
    assert dodging.loc["cat", ["worst_case_regret", "failures"]].tolist() == [2, 16]


def test_a_learner_that_finished_nothing_is_last_and_has_no_numbers():
    last = field().failing("learner == 'bob'", "learner").leaderboard().iloc[-1]
    assert (last.learner, last.failures) == ("bob", 48)
    assert last[["worst_case_regret", "ci_low", "ci_high", "worst_adversary"]].isna().all()


@pytest.mark.parametrize("culprit", ["adversary", None])
def test_an_adversarys_failure_leaves_the_learner_incomplete_and_counts_against_the_rest(culprit):
    data = field().failing("learner == 'bob' and adversary == 'y'", culprit)
    board = data.board()
    assert board.loc["bob", ["rank", "failures", "incomplete", "weak_hannan"]].tolist() == [
        1,
        0,
        True,
        "inconclusive",
    ]
    assert board.loc["ann", ["worst_adversary", "incomplete", "weak_hannan"]].tolist() == [
        "y",
        False,
        "consistent",
    ]
    assert '"y" were cut short' in notes(data)


def test_an_adversary_that_finished_against_nobody_is_left_out():
    data = field().failing("adversary == 'z'", "adversary", "forfeit")
    assert list(data.board().index) == ["cat", "bob", "ann"]
    assert not data.board()["incomplete"].any()
    assert set(data.board()["weak_hannan"]) == {"consistent"}
    assert set(data.hannan()["adversary"]) == {"x", "y"}
    assert '"z" finished against nobody' in notes(data)
    assert "Adversaries faced: 2 oblivious." in notes(data)
    also = data.failing("adversary == 'z' and learner == 'cat'", "learner").board()
    assert also.loc["cat", ["rank", "weak_hannan"]].tolist() == [3, "inconclusive"]


def test_an_adversary_that_breaks_every_learner_or_has_yet_to_play_is_not_left_out():
    for data in [
        field().failing("adversary == 'z'", "learner"),
        field().without("adversary == 'z'"),
        field().failing("adversary == 'z'", "adversary").without("adversary == 'z' and learner == 'cat'"),
    ]:
        assert set(data.board()["weak_hannan"]) == {"inconclusive"}
        assert "left out" not in notes(data)


def test_with_no_adversary_left_nobody_is_consistent():
    board = field().failing("repeat >= 0", "adversary").leaderboard()
    assert board["worst_case_regret"].isna().all()
    assert set(board["weak_hannan"]) == {"inconclusive"}


def test_an_interrupted_run_flatters_nobody():
    data = field().without("learner == 'cat' and adversary == 'z'")
    assert data.board().loc["cat", ["rank", "worst_case_regret", "incomplete"]].tolist() == [3, 2, True]
    assert "16 matches of 144 still to play" in notes(data)


def test_rows_of_a_withdrawn_entrant_are_ignored():
    data = field()
    fewer = replace(data, facts=replace(data.facts, learners=["ann", "cat"], adversaries=["x", "z"]))
    assert fewer.board()["worst_case_regret"].to_dict() == {"ann": 10, "cat": 40}


def test_ranking_by_a_stronger_regret():
    data = field(regrets=["tracking_regret_m5"], lower_bounds={65536: 9.0}, minimax={65536: 10.0})
    data.matches["tracking_regret_m5"] = 100 - data.matches["expected_regret"]
    board = data.board(by="tracking_regret_m5")
    assert list(board["worst_case_regret"].items()) == [("bob", 95), ("cat", 99), ("ann", 105)]
    assert board[["lower_bound", "minimax_ratio"]].isna().all(axis=None)
    assert "Also measured: tracking_regret_m5." in notes(data)
    with pytest.raises(InputError, match='Did you mean "tracking_regret_m5"'):
        data.board(by="tracking_regret")


def test_a_regret_that_is_undefined_for_all_is_no_gap_but_for_one_it_is():
    data = field(regrets=["policy_regret"])
    matches = data.matches
    matches["policy_regret"] = matches["expected_regret"].where(matches["adversary"] != "z")
    assert not data.board(by="policy_regret")["incomplete"].any()
    assert 'not defined against "z"' in notes(data, by="policy_regret")
    matches.loc[matches.eval("learner == 'ann' and adversary == 'y'"), "policy_regret"] = np.nan
    assert data.board(by="policy_regret").loc["ann", ["rank", "incomplete"]].tolist() == [3, True]


def test_known_values_are_in_the_users_units():
    board = field(scale=2.0, lower_bounds={1000: 1.0, 65536: 4.0}, minimax={1000: None, 65536: 5.0}).board()
    assert set(board["lower_bound"]) == {8}
    assert list(board["minimax_ratio"]) == [2, 3, 4]


def test_the_games_columns_never_mix_adversaries():
    data = field(leaderboard_columns=["rmse"])
    data.matches["rmse"] = data.matches["adversary"].map({"x": 1.5, "y": 2500.0})
    assert data.board()["rmse"].to_dict() == {"bob": 1.5, "ann": 2500, "cat": 2500}
    assert "worst adversary" in notes(data)


def test_a_score_and_its_baseline_come_from_the_same_adversary():
    data = field(leaderboard_columns=["rmse", "best_mix_rmse"])
    data.matches["rmse"] = data.matches["adversary"].map({"x": 1.5, "y": 2500.0})
    data.matches["best_mix_rmse"] = data.matches["adversary"].map({"x": 1.25})
    assert data.board()[["rmse", "best_mix_rmse"]].values.tolist() == [[1.5, 1.25]] * 3
    assert 'means against "x".' in notes(data)


def test_a_duality_gap_is_mentioned_only_if_it_could_change_a_figure():
    data = field()
    data.matches["duality_gap"] = 0.25  # as of two players' equilibrium, which is no error in the regret
    assert "approximate" not in notes(data)
    data.matches["best_point"], data.matches["duality_gap"] = None, 1e-9
    assert "approximate" not in notes(data)
    data.matches["duality_gap"] = 0.25
    assert "may be up to 0.25 higher" in notes(data)


def test_only_the_learners_own_reading_marks_it_as_tuned():
    data = field(tuned=["ann"])
    data.matches.loc[data.matches["adversary"] == "x", "uses_horizon"] = True
    assert data.board()["tuned_per_horizon"].to_dict() == {"bob": False, "ann": True, "cat": False}


def test_an_attacks_sequence_counts_in_the_worst_case_and_in_no_verdict():
    data = tables({("l", "a"): power(0.5), ("l", "found"): power(1)}, attacks={"found": "l"})
    assert list(data.hannan()["adversary"]) == ["a"]
    assert data.board().loc["l", ["worst_adversary", "weak_hannan"]].tolist() == ["found", "consistent"]
    assert "in no verdict" in notes(data)


def test_a_worst_case_below_the_lower_bound_is_too_low():
    data = field(lower_bounds={65536: 15.0}, scale=2.0)
    assert data.board()["too_low"].to_dict() == {"bob": True, "ann": False, "cat": False}
    assert not field().board()["too_low"].any()
