"""Users' tables, and the values that R's opera 1.2.2 and other programs give on real ones."""

import numpy as np
import pandas as pd
import pytest

import arena
from arena import InputError
from tests.real_data import approval_polls, approval_polls_with_gaps, opera_table

TABLES = {
    "opera": lambda: {
        "path": opera_table("opera_experts.csv"),
        "target_path": opera_table("opera_targets.csv"),
    },
    "regional": lambda: {"path": opera_table("regional_load_experts.csv"), "target": "Load", "index": "date"},
    "approval": lambda: {"path": approval_polls(), "target": "five_thirty_eight", "index": "ordinal_date"},
    "gaps": lambda: {"path": approval_polls_with_gaps(), "target": "five_thirty_eight"},
}
UNTUNED = {"name": "ml_poly", "gradient": True}


@pytest.fixture
def real(tmp_path_factory):
    def entry(name):
        keys, folder = TABLES[name](), tmp_path_factory.mktemp(name)
        for key in {"path", "target_path"} & set(keys):
            keys[key].to_csv(folder / f"{key}.csv", index=False)
            keys[key] = folder / f"{key}.csv"
        return {"name": "forecasts", **keys}

    return entry


def rmse(rounds):
    return np.sqrt(((rounds.prediction - rounds.outcome) ** 2).mean())


@pytest.mark.parametrize(
    ("name", "eta", "plain", "with_gradient"),
    [
        ("opera", 1e-7, 1476.9811, 1450.0736),
        ("approval", 0.005, 1.1222412, 0.68592722),
        ("gaps", 0.005, 1.2214981, 0.73863862),
    ],
)
def test_hedge_matches_operas_ewa(real, name, eta, plain, with_gradient):
    width = 100_000 if name == "opera" else 100
    for gradient, expected in ((False, plain), (True, with_gradient)):
        learner = {"name": "hedge", "eta": eta * width**2 * (1 + gradient), "gradient": gradient}
        rounds = arena.play(learner, real(name), game={"name": "advice", "range": [0, width]})
        assert rmse(rounds) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("name", "expected"), [("regional", 1157.4794), ("approval", 0.640905)])
@pytest.mark.parametrize("game", [{}, {"range": [-1e9, 1e9]}])
def test_boa_matches_operas_whatever_the_range(real, name, expected, game):
    rounds = arena.play({"name": "boa", "gradient": True}, real(name), game={"name": "advice", **game})
    assert rmse(rounds) == pytest.approx(expected, rel=1e-6)


def test_boa_finds_the_good_forecast_however_wide_the_range_and_late_an_expert():
    rng = np.random.default_rng(0)
    load = 5000 + 2000 * np.sin(np.arange(200) / 9)
    errors = rng.normal([0, 200, 300], [10, 50, 50], (200, 3))
    errors[:20, 2] = np.nan
    table = pd.DataFrame(load[:, None] + errors, columns=["sharp", "high", "late"]).assign(load=load)
    entry, learner = {"name": "forecasts", "path": table, "target": "load"}, {"name": "boa", "gradient": True}
    narrow, wide = (arena.play(learner, entry, game={"name": "advice", "range": [0, w]}) for w in (1e4, 1e9))
    np.testing.assert_allclose(wide.prediction, narrow.prediction, rtol=1e-9)
    assert rmse(wide[100:]) < 15  # the plain average errs by 170


@pytest.mark.parametrize(
    ("name", "default", "baselines", "sequences"),
    [
        ("opera", 1457.4762, [1479.796, 1560.1697, 1442.4276], [1448.50393, 1328.55895]),
        ("regional", 1056.9463, [1476.4461, 1773.5821, 1259.6079], []),
        ("approval", 0.6256648, [1.4286975, 0.84141793, 0.71468492], [1.371066239, 1.174234808]),
        ("gaps", 0.6401687, [], []),
    ],
)
def test_an_untuned_learner_and_its_comparators(real, tmp_path, name, default, baselines, sequences):
    regrets = ["tracking_regret_m1", "tracking_regret_m5"]
    keys = {"learners": [UNTUNED], "adversaries": [real(name)], "repeats": 1, "regrets": regrets}
    results = arena.run({"game": "advice", **keys}, tmp_path, workers=0, progress=False)
    row, match = results.leaderboard().iloc[0], results.matches.iloc[0]
    assert row.rmse == pytest.approx(rmse(results.rounds()))
    assert row.rmse <= 1.005 * default
    found = row[["best_expert_rmse", "average_rmse", "best_mix_rmse"]].tolist()
    assert found[: len(baselines)] == pytest.approx(baselines, rel=1e-7)
    found = [np.sqrt((match.total_loss - match[regret]) / match.horizon) for regret in regrets]
    assert found[: len(sequences)] == pytest.approx(sequences, rel=1e-8)
    assert results.audit().verdict.tolist() == ["holds"]


@pytest.mark.parametrize("name", TABLES)
def test_its_weights_do_not_depend_on_the_units(real, name):
    def weights(factor):
        entry = real(name)
        for key in {"path", "target_path"} & set(entry):
            entry[key] = pd.read_csv(entry[key]).select_dtypes("number") * factor
        return np.stack(arena.play(UNTUNED, entry | {"index": None}, game="advice", log="full").weights)

    np.testing.assert_allclose(weights(1000), weights(1), atol=1e-9)


DAYS = ["2024-01-01", "2024-01-02", "2024-01-03"]
EXPERTS = pd.DataFrame({"day": DAYS, "a": [12.0, 26, 25], "b": [8.0, 40, 19]})
OUTCOMES = pd.DataFrame({"day": DAYS, "Load": [10.0, 30, 20]})
BOTH = EXPERTS.merge(OUTCOMES)


def play(game="advice", **keys):
    return arena.play("uniform", {"name": "forecasts", **keys}, game=game)


@pytest.mark.parametrize(
    "keys",
    [
        {"path": BOTH, "target": "Load", "index": "day"},
        {"path": BOTH, "target": " load"},
        {"path": BOTH.set_index("day"), "target": "Load"},
        {"path": BOTH.assign(c=0.5), "target": "Load", "columns": ["A", "B"]},
        {"path": EXPERTS, "target_path": OUTCOMES},
        {"path": EXPERTS, "target_path": OUTCOMES[["Load"]], "index": "day"},
        {"path": EXPERTS[["a", "b"]], "target_path": OUTCOMES, "index": "day"},
        {"path": EXPERTS, "target_path": OUTCOMES.drop(columns="day").assign(date=DAYS)},
        {"path": EXPERTS, "target_path": OUTCOMES.drop(columns="day").assign(round=[1, 2, 3])},
        {"path": BOTH, "target_path": BOTH, "target": "Load"},
    ],
)
def test_the_ways_to_give_a_table(keys):
    rounds = play(**keys)
    assert rounds[["index", "prediction", "outcome"]].to_numpy().tolist() == [
        ["2024-01-01", 10, 10],
        ["2024-01-02", 33, 30],
        ["2024-01-03", 22, 20],
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"path": BOTH}, "name the column of outcomes"),
        (
            {"path": BOTH.assign(Load=[1, None, 3]), "target": "Load"},
            'row 2, column "Load": the cell is blank',
        ),
        ({"path": BOTH.assign(a=[1, 2, None], b=[1, None, None]), "target": "Load"}, "row 3: every forecast"),
        ({"path": BOTH, "target": "Load", "columns": ["a"]}, "needs two or more"),
        ({"path": BOTH, "target": "Load", "columns": ["a", "load"]}, "used twice"),
        ({"path": EXPERTS, "target_path": OUTCOMES[:2]}, "has 3 rows and .* has 2"),
        ({"path": EXPERTS, "target_path": OUTCOMES.assign(day=DAYS[::-1])}, "row 1.*in the same order"),
        (
            {"path": EXPERTS, "target_path": OUTCOMES.drop(columns="day").assign(date=DAYS[::-1])},
            "row 1.*in the same order",
        ),
        ({"path": EXPERTS, "target_path": BOTH}, "has 3 columns. Name the outcomes"),
        ({"path": BOTH[["a", "b", "Load"]] * 0, "target": "Load"}, r"Give range = \[low, high\]"),
        (
            {
                "path": BOTH[["a", "b", "Load"]] / 50,
                "target": "Load",
                "game": {"name": "advice", "loss": "log"},
            },
            'row 1, column "Load": under log loss an outcome is 0 or 1, not 0.2',
        ),
    ],
)
def test_a_faulty_table_is_refused_by_row(keys, message):
    with pytest.raises(InputError, match=message):
        play(**keys)
