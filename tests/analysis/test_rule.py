"""The vectorised Hannan check against the rule written out plainly, a pair at a time."""

from collections import Counter
from functools import cache
from math import log

import numpy as np
import pytest

from arena.analysis.growth import resample
from tests.analysis.synthetic import tables


@cache
def resampled(repeats, horizon):
    return np.array([np.repeat(range(repeats), copies) for copies in resample(repeats, horizon, 400).T])


def naive(data, learner, lengths, prefixes):
    """Weak, strong, exponent and resolution. It shares only the resamples with the code under test."""
    far, middle, near, top = lengths
    repeats = data.facts.repeats
    envelope = data.facts.envelope[0] * top ** data.facts.envelope[1]
    curves = dict(
        list(data.curves[data.curves["match_id"].str.startswith(f"{learner}/")].groupby("match_id"))
    )
    weak, tail, ranked = {}, {}, {}
    for h in set(lengths):
        horizon = top if prefixes else h
        runs = [curves[f"{learner}/a/{horizon}/{s}"] for s in range(repeats)]
        expected = np.array([run["expected_regret"].to_numpy()[run["t"].to_numpy() <= h] for run in runs])
        peaks = np.array([max(1, run["regret"].to_numpy()[run["t"].to_numpy() <= h].max()) for run in runs])
        samples = resampled(repeats, horizon)
        weak[h] = np.maximum(1, expected[samples].mean(axis=1).max(axis=1))
        tail[h] = np.sort(peaks[samples])[:, -max(2, repeats // 4) :].mean(axis=1)
        ranked[h] = sorted(peaks, reverse=True)

    def slopes(x, h):
        return np.log(x[top][1:] / x[h][1:]) / log(top / h)

    def point(x, q):
        return np.quantile(x, q, method="nearest")

    def decays(x):
        slowing = point(slopes(x, far), 0.95) <= 0.8 and point(slopes(x, near), 0.5) <= 0.8
        return top >= 1e4 and slowing and point(x[top][1:], 0.95) <= 0.02 * top

    def slope(place, h):
        return log(ranked[top][place] / ranked[h][place]) / log(top / h)

    linear = point(slopes(weak, middle), 0.05) >= 0.85 and point(slopes(weak, near), 0.5) >= 0.9
    weak_no = linear and point(weak[top][1:], 0.05) > envelope
    strong_no = weak_no or (slope(1, middle) >= 0.9 and slope(1, near) >= 0.9 and ranked[top][1] > envelope)
    one_bad_repeat = ranked[top][0] > envelope and slope(0, near) > 0.8
    strong_yes = not strong_no and not linear and decays(tail) and not one_bad_repeat
    weak_yes = not weak_no and (strong_yes or decays(weak))
    lengths = sorted(weak)
    return (
        "inconsistent" if weak_no else "consistent" if weak_yes else "inconclusive",
        "inconsistent" if strong_no else "consistent" if strong_yes else "inconclusive",
        np.polyfit(np.log(lengths), np.log([weak[h][0] for h in lengths]), 1)[0],
        point(tail[top][1:], 0.95) / top,
    )


def awkward(number):
    """Regret near the rule's thresholds, that swings, and that goes wrong in a few repeats."""
    choose = np.random.default_rng(number)
    exponent, size = choose.uniform(0.55, 1.15), 10 ** choose.uniform(-2.7, -1.3)
    spread, swing, unlucky = choose.choice([0.02, 0.4]), choose.choice([0, 0.5]), choose.integers(4)

    def path(t, rng, repeat):
        expected = (
            size * 65536 * (t / 65536) ** exponent * (1 + spread * rng.normal(size=len(t)).cumsum() / 8)
        )
        expected *= 1 + swing * np.sin(3 * np.log(t) + rng.normal())
        return expected, expected + 0.05 * t * (repeat < unlucky) + rng.normal(size=len(t)) * np.sqrt(t)

    return path


@pytest.mark.parametrize(
    ("horizons", "lengths", "prefixes", "repeats"),
    [
        ([65536], (1024, 4096, 16384, 65536), True, 8),
        ([300, 50001], (781, 3125, 12500, 50001), True, 13),
        ([1024, 4096, 16384, 65536], (1024, 4096, 16384, 65536), False, 8),
        ([1000, 10000, 100000], (1000, 1000, 10000, 100000), False, 16),
    ],
)
def test_the_check_equals_the_rule_written_out(horizons, lengths, prefixes, repeats):
    pairs = {(f"l{number}", "a"): awkward(number) for number in range(30)}
    tuned = () if prefixes else [learner for learner, _ in pairs]
    data = tables(pairs, horizons=horizons, repeats=repeats, tuned=tuned)
    seen = Counter()
    for row in data.hannan().itertuples():
        weak, strong, exponent, resolution = naive(data, row.learner, lengths, prefixes)
        assert (row.weak, row.strong) == (weak, strong), row
        assert (row.exponent, row.resolution) == pytest.approx((exponent, resolution), abs=1e-9)
        seen[weak, strong] += 1
    assert len(seen) >= 5, seen


def test_resamples_draw_each_repeat_uniformly_and_differ_between_horizons():
    weights = resample(8, 1000, 400)
    assert (weights.sum(axis=0) == 8).all()
    assert (weights[:, 0] == 1).all()
    assert np.mean(weights[:, 1:] == 0) == pytest.approx((7 / 8) ** 8, abs=0.02)
    assert (weights != resample(8, 4000, 400)).any()
