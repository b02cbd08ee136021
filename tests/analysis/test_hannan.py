from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from arena.analysis.lengths import horizon_lengths, horizons_to_add, prefix_lengths
from arena.errors import InputError
from tests.analysis.synthetic import checkpoints, power, tables

ROOT = power(0.5, noise=0.5, spread=0.1)
LINEAR = power(1, 0.2, noise=0.5, spread=0.1)
YES, MAYBE, NO = "consistent", "inconclusive", "inconsistent"


def both(row):
    return row.weak, row.strong


def plain(formula):
    return lambda t, rng, repeat: (formula(t), formula(t))


@pytest.mark.parametrize(
    "options",
    [
        {"horizons": [65536]},
        {"horizons": [1000, 10000, 100000]},
        {"horizons": [1000, 10000, 100000], "tuned": ["learner"]},
        {"horizons": [64000, 4000], "tuned": ["learner"]},
        {"horizons": [10, 999, 5000, 70000, 99999, 100000], "tuned": ["learner"]},
    ],
)
@pytest.mark.parametrize(("path", "exponent", "said"), [(ROOT, 0.5, YES), (LINEAR, 1.0, NO)])
def test_known_growth(options, path, exponent, said):
    row = tables(path, repeats=16, **options).verdict()
    assert both(row) == (said, said)
    assert row.exponent == pytest.approx(exponent, abs=0.03)
    assert row.exponent_low <= row.exponent <= row.exponent_high
    assert row.basis == ("horizons" if "tuned" in options else "prefixes")
    assert row.tuned_per_horizon == ("tuned" in options)


@pytest.mark.parametrize(
    ("formula", "said", "words"),
    [
        (lambda t: 0 * t, YES, "T^0.00"),
        (lambda t: -t / 4, YES, "T^0.00"),
        (np.log, YES, "slow down"),
        (lambda t: np.sqrt(t) * np.sin(5 * np.log(t)), YES, "slow down"),
        (lambda t: 0.2 * t * np.sin(5 * np.log2(t) * np.pi), NO, "in step with T"),
        (lambda t: t / 2, NO, "at 50% of the most"),
        (lambda t: 0.5 * t**0.85, MAYBE, "too fast to pass and too slow to convict"),
        (lambda t: 0.002 * t, MAYBE, "slow start: try a horizon of 5000000"),
        (lambda t: 1.5 * t ** (2 / 3), MAYBE, "over 2%: try a horizon of 900000"),
    ],
)
def test_shapes(formula, said, words):
    row = tables(plain(formula)).verdict()
    assert both(row) == (said, said)
    assert words in row.reason


@pytest.mark.parametrize(
    ("formula", "said"), [(lambda t: 0.002 * t, NO), (lambda t: 1.5 * t ** (2 / 3), YES)]
)
def test_the_advised_horizon_settles_it(formula, said):
    advised = int(tables(plain(formula)).verdict().reason.rstrip(".").split()[-1])
    assert tables(plain(formula), horizons=[advised]).verdict().weak == said


def test_a_tuned_learner_is_not_judged_on_its_prefixes():
    def tuned_hedge(t, rng, repeat):  # linear within a match, yet the square root of the horizon at its end
        return (4 * t / np.sqrt(t[-1]),) * 2

    horizons = [1000, 10000, 100000]
    assert tables(tuned_hedge, horizons=horizons).verdict().weak == NO
    assert tables(tuned_hedge, horizons=horizons, tuned=["learner"]).verdict().weak == YES


@pytest.mark.parametrize(("unlucky", "strong"), [(0, YES), (1, MAYBE), (2, NO)])
def test_rare_linear_runs_decide_the_strong_verdict_alone(unlucky, strong):
    def path(t, rng, repeat):
        return np.sqrt(t), np.sqrt(t) + 0.1 * t * (repeat < unlucky)

    assert both(tables(path, repeats=32).verdict()) == (YES, strong)


def test_the_noise_of_the_draws_cannot_hide_a_linear_mean():
    row = tables(power(1, 0.001, noise=1), repeats=32).verdict()
    assert both(row) == (MAYBE, MAYBE)
    assert "slow start" in row.reason


def test_every_one_of_thousands_of_repeats_counts():
    row = tables(lambda t, rng, repeat: (t ** (repeat >= 2000),) * 2, horizons=[64], repeats=2100).verdict()
    t = np.array([1, 4, 16, 64])
    assert row.exponent == pytest.approx(np.polyfit(np.log(t), np.log((2000 + 100 * t) / 2100), 1)[0])


def test_the_resolution_is_the_worst_repeats_share_of_the_most_possible():
    assert tables(plain(np.sqrt), horizons=[40000]).verdict().resolution == pytest.approx(200 / 40000)


@pytest.mark.parametrize("unit", [{"scale": 1e6}, {"scale": 1e-6}, {"scale": 4.0, "round_range": 250.0}])
def test_verdicts_do_not_depend_on_units(unit):
    data = tables({("good", "a"): ROOT, ("bad", "a"): LINEAR})
    curves = data.curves.copy()
    curves[["regret", "expected_regret"]] *= np.prod(list(unit.values()))
    scaled = replace(data, curves=curves, facts=replace(data.facts, **unit))
    pd.testing.assert_frame_equal(scaled.hannan(), data.hannan())


def test_a_verdict_depends_neither_on_other_entrants_nor_on_row_order():
    options = {"horizons": [1000, 10000, 100000], "tuned": ["l1", "l3"]}
    pairs = {(f"l{i}", f"a{j}"): power(0.8, 0.1, noise=1, spread=0.3) for i in range(4) for j in range(3)}
    crowd = tables(pairs, **options)
    shuffled = replace(
        crowd,
        matches=crowd.matches.sample(frac=1, random_state=1),
        curves=crowd.curves.sample(frac=1, random_state=2).astype({"match_id": "category"}),
    )
    pd.testing.assert_frame_equal(shuffled.hannan(), crowd.hannan(), check_exact=True)
    for key in [("l2", "a1"), ("l3", "a2")]:
        alone = tables({key: pairs[key]}, **options).hannan()
        among = crowd.hannan().query("learner == @key[0] and adversary == @key[1]").reset_index(drop=True)
        pd.testing.assert_frame_equal(alone, among, check_exact=True)


def test_too_few_horizons_names_those_to_add():
    data = tables(ROOT, horizons=[100000], tuned=["learner"])
    assert both(data.verdict()) == (MAYBE, MAYBE)
    assert "add 6250 and 25000 to horizons" in data.verdict().reason
    assert any("add 6250 and 25000" in note for note in data.leaderboard().attrs["notes"])


@pytest.mark.parametrize("horizons", [[1], [15], [16], [1000, 10000], [99999, 100000], [30000, 100001]])
def test_the_advised_horizons_supply_the_missing_lengths(horizons):
    assert horizon_lengths(horizons) is None
    assert horizon_lengths(horizons + horizons_to_add(horizons)) is not None


def test_prefix_lengths_are_checkpoints():
    for horizon in [*range(16, 300), 1001, 1016, 10**7 + 3]:
        assert set(prefix_lengths(horizon).distinct) <= set(checkpoints(horizon))


@pytest.mark.parametrize("horizon", [1, 15, 16, 9999])
def test_a_short_match_cannot_pass(horizon):
    row = tables(plain(np.zeros_like), horizons=[horizon]).verdict()
    assert both(row) == (MAYBE, MAYBE)
    assert "horizon of 10000" in row.reason


@pytest.mark.parametrize("repeats", [1, 2, 7])
def test_few_repeats_decide_only_what_chance_cannot_touch(repeats):
    def said(path, **options):
        return both(tables(path, repeats=repeats, **options).verdict())

    drawn = power(0.5, noise=0.5)
    assert said(power(0.5), uses_rng=False) == (YES, YES)
    assert said(power(1), uses_rng=False) == (NO, NO)
    assert said(drawn, uses_rng=False) == (YES, MAYBE)
    assert said(drawn, uses_rng=False, shows_draw=True) == (MAYBE, MAYBE)
    assert said(drawn, uses_rng=False, kinds={"adversary": "adaptive"}) == (MAYBE, MAYBE)
    assert said(power(0.5), uses_rng=True) == (MAYBE, MAYBE)  # these may agree by luck
    assert "repeats = 8" in tables(ROOT, repeats=repeats).verdict().reason


def test_a_missing_checkpoint_is_passed_over_unless_it_is_a_length():
    data = tables({("good", "a"): ROOT, ("bad", "a"): LINEAR})

    def blanked(t, value):
        curves = data.curves.copy()
        curves.loc[(curves["t"] == t) & curves["match_id"].str.endswith("/3"), "expected_regret"] = value
        return replace(data, curves=curves).hannan()

    assert list(blanked(32768, np.nan)["weak"]) == [YES, NO]
    for t, value in [(65536, np.nan), (4096, np.nan), (65536, np.inf)]:
        assert list(blanked(t, value)["weak"]) == [MAYBE, MAYBE]
        assert blanked(t, value)["exponent"].isna().all()
    assert list(replace(data, curves=data.curves[:0]).hannan()["weak"]) == [MAYBE, MAYBE]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data, which: data.without(which), "1 match not yet played"),
        (lambda data, which: data.failing(which, "learner"), "1 match failed by the learner"),
        (lambda data, which: data.failing(which, "adversary"), "1 match cut short"),
    ],
)
@pytest.mark.parametrize("which", ["repeat == 2 and horizon == 1000", "repeat == 2 and horizon == 65536"])
def test_a_missing_match_withholds_a_pass_but_not_a_conviction(spoil, words, which):
    data = tables({("good", "a"): ROOT, ("bad", "a"): LINEAR}, horizons=[1000, 65536], repeats=12)
    good, bad = spoil(data, which).hannan().itertuples()
    assert (both(good), both(bad)) == ((MAYBE, MAYBE), (NO, NO))
    assert words in good.reason
    assert words in bad.reason


def test_nothing_played_yet():
    row = tables(ROOT).without("repeat >= 0").verdict()
    assert both(row) == (MAYBE, MAYBE)
    assert row.reason == "Incomplete: 8 matches not yet played."


def test_a_doubled_match_is_refused():
    data = tables(ROOT)
    with pytest.raises(InputError, match="two rows"):
        replace(data, matches=pd.concat([data.matches, data.matches[:1]])).hannan()


def test_the_notes_give_the_limits_and_the_kinds_faced():
    notes = " ".join(
        tables({("l", "a"): ROOT, ("l", "b"): ROOT}, kinds={"b": "adaptive"}).hannan().attrs["notes"]
    )
    assert "fewer than 31% of runs" in notes
    assert "1 oblivious and 1 adaptive. None was non-oblivious." in notes
