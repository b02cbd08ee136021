"""The level and the power of the tests across repeats, on regrets whose distribution is known."""

import numpy as np
import pytest
from scipy import stats

from arena.audit.evidence import (
    RegretSample,
    beyond_the_draws,
    credit,
    mean_above,
    mean_below,
    seldom_above,
    too_often,
)

LEVEL, TRIALS = 0.05, 1000

#: Regrets with mean 10, which is the bound.
AT_THE_BOUND = {
    "normal": lambda rng, size: rng.normal(10, 100, size),
    "mostly bad": lambda rng, size: (rng.random(size) < 0.9) * 10 / 0.9,
    "half bad": lambda rng, size: (rng.random(size) < 0.5) * 20.0,
    "rarely very bad": lambda rng, size: (rng.random(size) < 0.05) * 400.0 - 10,
    "log-normal": lambda rng, size: 10 * rng.lognormal(-0.5, 1, size),
}


def evidence(regrets, bound=10.0, t=400.0):
    regrets = np.asarray(regrets, float).reshape(len(regrets), -1)
    return RegretSample(np.full(regrets.shape[1], t), regrets, np.full(regrets.shape, bound), 1.0)


@pytest.mark.parametrize("repeats", [2, 4, 16])
@pytest.mark.parametrize("shape", AT_THE_BOUND)
def test_a_mean_at_the_bound_alarms_no_more_than_the_level(shape, repeats):
    samples = AT_THE_BOUND[shape](np.random.default_rng(0), (TRIALS, repeats, 2))
    alarms = sum(mean_above(evidence(sample), LEVEL).any() for sample in samples)
    assert alarms <= stats.binom.ppf(0.99, TRIALS, LEVEL)


def test_students_test_alone_would_not_do():
    samples = AT_THE_BOUND["mostly bad"](np.random.default_rng(0), (TRIALS, 8))
    assert (samples > 10).all(axis=1).mean() > 0.3  # no spread, and so an infinite t
    assert not mean_above(evidence([10 / 0.9] * 8), LEVEL).any()


@pytest.mark.parametrize(("repeats", "power"), [(16, 0.9), (24, 1.0)])
def test_twice_the_bound_is_caught_at_one_look_among_100_tests(repeats, power):
    # With 16 repeats the log-wealth is about 10.2 ± 0.6, and ln(100 / 0.01) = 9.2 is needed.
    samples = np.random.default_rng(0).normal(20, 3, (200, repeats))
    assert np.mean([mean_above(evidence(sample), 0.01 / 100).any() for sample in samples]) >= power


def test_credit_from_other_horizons_keeps_the_level_and_adds_power():
    def alarms(horizons):
        first, *others = map(evidence, horizons)
        return mean_above(first, LEVEL, sum(credit(other, LEVEL) for other in others)).any()

    samples = AT_THE_BOUND["half bad"](np.random.default_rng(0), (TRIALS, 3, 4))
    assert sum(map(alarms, samples)) <= TRIALS * LEVEL
    assert (alarms([[20] * 4]), alarms([[20] * 4] * 3)) == (False, True)


def test_one_repeat_never_convicts_a_mean():
    assert not mean_above(evidence([1e9]), LEVEL).any()


@pytest.mark.parametrize("bound", [0.0, -5.0])
def test_a_bound_that_is_not_positive_can_be_refuted(bound):
    assert mean_above(evidence([3, 4, 3, 4], bound), LEVEL).all()
    assert not mean_above(evidence([bound] * 4, bound), LEVEL).any()


def test_exceedances_are_counted_against_the_binomial():
    # With δ = 0.1, 3 or more of 5 has the chance 0.00856, and 2 or more 0.08146.
    assert too_often(evidence([11, 11, 11, 0, 0]), 0.1, 0.0086).all()
    assert not too_often(evidence([11, 11, 11, 0, 0]), 0.1, 0.0085).any()
    assert not too_often(evidence([1e9, 1e9, 0, 0, np.nan]), 0.1, 0.08).any()
    assert not too_often(
        evidence([[11, 0]] * 3 + [[0, 0]] * 2), 0.1, 0.0086
    ).any()  # two looks share the level


def test_private_draws_are_allowed_azumas_margin():
    # Four repeats of 400 rounds, with e⁻² for their sum: √(4 · 400 · 2 / 2) = 40 in all.
    level = 2 * np.exp(-2)
    assert beyond_the_draws(evidence([20.1] * 4), level).all()
    assert not beyond_the_draws(evidence([19.9] * 4), level).any()
    # A quarter of e⁻² for each alone: √(400 · (2 + ln 4) / 2) = 26.02.
    assert beyond_the_draws(evidence([36.1, 0, 0, 0]), level).all()
    assert not beyond_the_draws(evidence([35.9, 0, 0, 0]), level).any()


@pytest.mark.parametrize("repeats", [8, 64, 200])
@pytest.mark.parametrize(("chance", "large"), [(0.1, 3000), (0.05, 6000), (0.75, 400)])
def test_a_skewed_random_bound_alarms_no_more_than_the_level(chance, large, repeats):
    # Regret is always 300 in 400 rounds. The bound has that mean, and is otherwise zero.
    bounds = large * (np.random.default_rng(0).random((300, repeats, 1)) < chance)
    samples = (RegretSample(np.array([400.0]), np.full(b.shape, 300.0), b * 1.0, 1.0, True) for b in bounds)
    assert sum(mean_above(sample, LEVEL).any() for sample in samples) <= 300 * LEVEL


def test_a_mean_is_supported_by_students_upper_limit_from_five_repeats():
    # 1 to 5 have the mean 3 and the standard error √0.5, and t(0.95, 4) = 2.132: the limit is 4.507.
    assert mean_below(evidence([1, 2, 3, 4, 5], 4.51)).all()
    assert not mean_below(evidence([1, 2, 3, 4, 5], 4.5)).any()
    assert not mean_below(evidence([0] * 4)).any()
    assert mean_below(evidence([0], 400)).all()  # 400 rounds cannot break it


def test_a_quantile_is_supported_by_the_tolerance_limit_and_then_by_counting():
    # The one-sided 95/95 tolerance factor for five observations is 4.203: 3 + 4.203 √2.5 = 9.645.
    assert seldom_above(evidence([1, 2, 3, 4, 5], 9.65), 0.05).all()
    assert not seldom_above(evidence([1, 2, 3, 4, 5], 9.64), 0.05).any()
    # Wilks's 95/95 sample sizes are 59 with none above, and 93 with one.
    near = [0, 9.9] * 50
    samples = near[:58], near[:59], [11, *near[:91]], [11, *near[:92]]
    assert [seldom_above(evidence(sample), 0.05).all() for sample in samples] == [False, True] * 2


def test_a_bound_that_is_just_false_is_supported_no_more_than_one_time_in_twenty():
    samples = np.random.default_rng(0).normal(size=(TRIALS, 8))
    most = stats.binom.ppf(0.99, TRIALS, 0.05)
    assert sum(mean_below(evidence(sample, -1e-3)).all() for sample in samples) <= most
    assert sum(seldom_above(evidence(sample, 1.64), 0.05).all() for sample in samples) <= most
