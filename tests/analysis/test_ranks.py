from itertools import product

import numpy as np
import pytest
from scipy import stats

from arena.analysis.ranks import ranks
from tests.analysis.synthetic import level, tables


def ranges(values, tiers=None):
    values = np.asarray(values, float)
    found = ranks(values, np.zeros(len(values), int) if tiers is None else np.array(tiers))
    return list(zip(found.low.tolist(), found.high.tolist(), strict=True))


def test_exact_results_have_one_rank_each_and_ties_share_it():
    assert ranges([[[3, 3]], [[0.1 + 0.2] * 2], [[0.3, 0.3]], [[-1, -1]]]) == [(4, 4), (2, 2), (2, 2), (1, 1)]


def test_shared_luck_cancels():
    luck = 100 * np.random.default_rng(0).normal(size=8)
    assert ranges([[luck + 1], [luck], [luck[::-1] + 50 * 100]]) == [(2, 2), (1, 1), (3, 3)]
    assert ranges([[luck + 1], [luck[::-1]]]) == [(1, 2), (1, 2)]


def test_a_tier_is_never_left():
    values = [[[0, 1, 2]], [[90, 91, 95]], [[94, 92, 91]], [[2, 1, 1]]]
    assert ranges(values, [1, 0, 0, 1]) == [(3, 4), (1, 2), (1, 2), (3, 4)]


@pytest.mark.parametrize("seed", range(5))
def test_ranges_agree_with_scipys_paired_test_on_every_pair(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(6, 3, 1)) * 7 + rng.normal(size=(1, 3, 8)) * 3 + rng.normal(size=(6, 3, 8))

    def above(ours, theirs):
        return stats.ttest_rel(ours, theirs, alternative="greater").pvalue < 0.025 / (3 * 5)

    worse = np.zeros((6, 6), bool)
    for i, j in product(range(6), repeat=2):
        worse[i, j] = i != j and any(all(above(a, b) for b in values[j]) for a in values[i])
    assert 0 < worse.sum() < 15
    assert ranges(values) == list(zip(1 + worse.sum(axis=1), 6 - worse.sum(axis=0), strict=True))


def test_noise_seldom_picks_a_winner_among_equals():
    rng = np.random.default_rng(1)
    fields = (ranges(rng.normal(size=(4, 2, 8))) for _ in range(200))
    assert sum(field[0] != (1, 4) for field in fields) <= 0.05 * 200


@pytest.mark.parametrize(("uses_rng", "high"), [(False, [1, 2]), (True, [2, 2])])
def test_one_repeat_decides_only_if_chance_had_no_part(uses_rng, high):
    board = tables({("a", "x"): level(1), ("b", "x"): level(2)}, repeats=1, uses_rng=uses_rng).leaderboard()
    assert board["rank_high"].tolist() == high


@pytest.mark.parametrize(
    ("options", "high"), [({}, 1), ({"shows_draw": True}, 2), ({"kinds": {"x": "adaptive"}}, 2)]
)
def test_the_engines_draws_are_chance_for_whoever_sees_them(options, high):
    def drawn(value):
        return lambda t, rng, repeat: (np.full(len(t), value), np.full(len(t), value + 0.5))

    data = tables({("a", "x"): drawn(1.0), ("b", "x"): drawn(2.0)}, repeats=1, uses_rng=False, **options)
    assert data.leaderboard()["rank_high"][0] == high
    assert data.leaderboard(by="regret")["rank_high"][0] == 2
