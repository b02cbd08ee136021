import numpy as np
import pandas as pd
import pytest

import arena
from arena import InputError
from tests.real_data import approval_polls

FRAME = pd.DataFrame({"when": ["mon", "tue", "wed"], "a": [2.0, 10, 4], "b": [6.0, 2, 3]})


def play(learner="follow_the_leader", game="experts", horizon=None, **keys):
    return arena.play(
        learner, {"name": "replay", "path": FRAME, **keys}, game=game, horizon=horizon, log="full"
    )


def test_results_are_in_the_tables_units_and_carry_its_labels():
    rounds = play(range=[2, 10])
    assert rounds[["index", "loss", "regret"]].to_numpy().tolist() == [
        ["mon", 2, 0],
        ["tue", 10, 4],
        ["wed", 3, 4],
    ]


def test_learners_see_losses_scaled_to_the_unit_interval():
    rounds = play({"name": "hedge", "eta": 1.0}, range=[2, 10])
    assert rounds.distribution[1][0] == pytest.approx(1 / (1 + np.exp(-0.5)))


def test_a_reward_is_turned_over_within_the_range():
    rounds = play(range=[2, 10], rewards=True, columns=["B", "A"])
    assert np.stack(rounds.losses).tolist() == [[6, 10], [10, 2], [9, 8]]


def test_it_serves_the_bandit_game_and_a_shorter_horizon():
    assert np.stack(play("exp3", "bandit", 2, range=[0, 16]).losses).tolist() == [[2, 6], [10, 2]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, r'row 1, column "a": 2 is outside the range \[0, 1\]. The values run from 2 to 10'),
        ({"range": [0, 9]}, 'row 2, column "a": 10 is outside'),
        ({"range": [10, 0]}, "lower end first"),
        ({"range": [0, 10], "path": FRAME.assign(b=[1, 2, None])}, 'row 3, column "b": the cell is blank'),
        ({"range": [0, 10], "columns": ["a"]}, "two actions or more"),
        ({"range": [0, 10], "horizon": 4}, "4 is longer than"),
    ],
)
def test_a_faulty_table_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        play(**keys)


def test_the_pollsters_errors_on_the_compiled_path(tmp_path):
    polls = approval_polls().set_index("ordinal_date")
    errors = polls.drop(columns="five_thirty_eight").sub(polls.five_thirty_eight, axis=0).abs()
    errors.to_csv(tmp_path / "errors.csv")
    replay = {"name": "replay", "path": tmp_path / "errors.csv", "range": [0, 12]}
    tournament = {"game": "experts", "learners": ["hedge"], "adversaries": [replay], "repeats": 1}
    results = arena.run(tournament, tmp_path / "out", workers=0, progress=False)

    losses = errors.to_numpy()
    weights = np.exp(-np.sqrt(8 * np.log(5) / 1001) * (losses.cumsum(axis=0) - losses) / 12)
    paid = (weights * losses).sum(axis=1) / weights.sum(axis=1)
    rounds = results.rounds()
    np.testing.assert_allclose(
        rounds.expected_regret, paid.cumsum() - losses.cumsum(axis=0).min(axis=1), atol=1e-9
    )
    assert rounds["index"].tolist() == errors.index.astype(str).tolist()
    assert results.matches.learner_compiled.tolist() == [True]
