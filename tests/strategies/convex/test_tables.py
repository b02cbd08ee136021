import numpy as np
import pandas as pd
import pytest

import arena
from tests.games.convex.references import play, tournament
from tests.real_data import IROQUOIS, KIN_ARK, nyse_relatives

PORTFOLIOS = [
    "buy_and_hold",
    "uniform_rebalancing",
    {"name": "exponentiated_gradient", "eta": 0.05},
    "portfolio_newton",
]
UNIVERSAL = [
    {"name": "universal_portfolio", "rule": "grid", "grid": {"points": [21, 101]}},
    "universal_portfolio",
]


def market(path, values="relatives", **keys):
    return {"name": "market", "path": path, "values": values, **keys}


@pytest.mark.parametrize(
    ("keys", "learners", "wealth", "baselines"),
    [
        ({}, PORTFOLIOS, [14.497308, 27.075246, 27.09489, 109.18921], [54.140364, 250.59707]),
        (
            {"columns": [IROQUOIS, KIN_ARK]},
            PORTFOLIOS + UNIVERSAL,
            [6.5213496, 72.576572, 64.429065, 24.708443, 38.672697, 39.970968, 40.306515],
            [8.9151079, 73.701184],
        ),
    ],
)
def test_the_published_nyse_wealths(tmp_path, keys, learners, wealth, baselines):
    results = tournament(tmp_path, {}, learners, [market(nyse_relatives(), **keys)])
    rows = results.matches.set_index("learner").loc[list(results.facts.learners)]
    assert rows["wealth"].tolist() == pytest.approx(wealth, rel=1e-6)
    assert rows[["best_stock", "best_rebalanced"]].iloc[0].tolist() == pytest.approx(baselines, rel=1e-6)
    assert "wealth" in results.leaderboard()


@pytest.mark.parametrize(
    ("values", "a", "b"),
    [("prices", [4, 8, 4], [3, 3, 3]), ("relatives", [2, 0.5], [1, 1]), ("returns", [1, -0.5], [0, 0])],
)
def test_a_market_worked_by_hand(tmp_path, values, a, b):
    table = pd.DataFrame({"date": ["2020-01-01", "2020-01-02", "2020-01-03"][-len(a) :], "a": a, "b": b})
    results = tournament(tmp_path, {}, ["uniform_rebalancing"], [market(table, values)])
    assert results.curves["wealth"].tolist() == pytest.approx([1.5, 1.125])
    assert results.curves["index"].tolist() == ["2020-01-02", "2020-01-03"]
    assert results.matches[["best_stock", "best_rebalanced"]].iloc[0].tolist() == pytest.approx([1, 1.125])


def test_the_universal_portfolio_is_the_integral_for_three_assets():
    """The mean of (b·x)(b·z) on the simplex is (Σx·Σz + x·z)/12."""
    x, z = np.array([0.6, 1.0, 1.4]), np.array([1.3, 0.7, 1.1])
    rows = play("universal_portfolio", market(pd.DataFrame([x, z], columns=list("abc"))))
    assert rows["wealth"].iloc[-1] == pytest.approx((x.sum() * z.sum() + x @ z) / 12)


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"name": "market", "path": pd.DataFrame({"a": [1.1], "b": [0.9]})}, "values"),
        (market(pd.DataFrame({"a": [1.1, 0.0], "b": [0.9, 1.2]})), 'row 2, column "a".*above 0'),
        (market(pd.DataFrame({"a": [101.5, 99.1], "b": [20.2, 21.3]})), "multiplies a price by 60.2"),
        (market(pd.DataFrame({"a": [1.5, -2.5], "b": [0.2, 0.3]}), "returns"), "write 5% as 0.05"),
        (market(pd.DataFrame({"a": [1.1], "b": [0.9]}), "prices"), "two rows"),
    ],
)
def test_a_misread_market_is_refused(entry, complaint):
    with pytest.raises(arena.InputError, match=complaint):
        play("buy_and_hold", entry)


def dataset(labels, **keys):
    table = pd.DataFrame({"u": [1.5, -0.5, 0.5, 2.5], "v": [0.1, 0.2, -3.0, 0.3], "label": labels})
    return {"name": "dataset", "path": table, "target": "label", **keys}


@pytest.mark.parametrize(
    "labels", [[1, 0, 0, 1], [1, -1, -1, 1], [True, False, False, True], ["s\u00ed", "no", "no", "si\u0301"]]
)
def test_a_dataset_counts_mistakes_however_its_labels_are_written(tmp_path, labels):
    results = tournament(tmp_path, {}, ["perceptron"], [dataset(labels)])
    assert results.matches["mistakes"].tolist() == [2]  # the first, which is a tie, and the third
    assert results.leaderboard()["mistakes"].tolist() == [2]


def test_a_regression_dataset_has_least_squares_as_its_best_point(tmp_path):
    entry = dataset([3.5, 0.25, 7.0, -1.5], intercept=True)
    row = tournament(tmp_path, {"radius": 100}, ["adagrad"], [entry]).matches.iloc[0]
    x = entry["path"].assign(label=1.0).to_numpy()
    assert row.best_point == pytest.approx(np.linalg.lstsq(x, entry["path"]["label"])[0])
    assert np.isnan(row.mistakes)


def test_a_resampled_dataset_allows_any_horizon_and_has_an_exact_excess_risk(tmp_path):
    entry = dataset([1, 0, 0, 1], resample=True, standardise=True)
    row = tournament(tmp_path, {}, ["adagrad"], [entry], 200).matches.iloc[0]
    assert 0 < row.excess_risk < row.excess_risk_bound
    assert row.excess_risk_error == 0


@pytest.mark.parametrize(
    ("labels", "game", "complaint"),
    [
        ([0, 1, 2, 1], {"loss": "hinge"}, "two values, not 3"),
        ([0, 1, 0, 1], {"feature_bound": 1}, "above feature_bound"),
        ([0, 1, 0, 1], {"dimension": 5}, "must agree"),
        ([0, 1, 0, 1], {"loss": "linear"}, "has no target"),
        ([1, None, 1, None], {}, "row 2"),
        (["1", "1", "one", "0"], {}, 'row 3.*"one" is not a number'),
        (["yes", "no", "Yes", "no"], {}, "row 3.*must be two words.*'no', 'yes', 'Yes'"),
        (["yes", "yes", "yes", "?"], {}, "row 4.*must be two words"),
    ],
)
def test_a_dataset_that_does_not_fit_is_refused(labels, game, complaint):
    with pytest.raises(arena.InputError, match=complaint):
        play("adagrad", dataset(labels), **game)
