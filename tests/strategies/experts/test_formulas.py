"""Each learner against values worked by hand, and against its paper's formula written out naively."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space

from tests.strategies.field import build, distributions, regret, sequence

T, N = 70, 4
LOG_N = np.log(N)
LOSSES = np.random.default_rng(1).random((T, N)) ** np.array([1, 1.2, 0.8, 1])


def share(weights):
    return weights / weights.sum() if weights.sum() else np.full(len(weights), 1 / len(weights))


def exponential(losses, eta):
    return share(np.exp(-eta * losses.sum(axis=0)))


# Each formula has the past losses, the past instantaneous regrets r, and the round.
def doubling(past, r, t):
    start = 2 ** int(np.log2(t))
    return exponential(past[start - 1 :], np.sqrt(8 * LOG_N / start))


def fixed_share(past, r, t):
    """The forward recursion of a hidden Markov chain that jumps to a uniform action with probability α."""
    chain, mass = 0.9 * np.eye(N) + 0.1 / N, np.ones(N)
    for row in past:
        mass = (mass * np.exp(-0.7 * row)) @ chain
    return share(mass)


def squint(past, r, t):
    etas = [1 / 2, 1 / 4, 1 / 8, 1 / 16]
    return share(sum(eta * np.exp(eta * r.sum(0) - eta**2 * (r**2).sum(0)) for eta in etas))


def adanormalhedge(past, r, t):
    up, down = (np.exp((r.sum(0) + s).clip(0) ** 2 / (3 * (abs(r).sum(0) + 1))) for s in (1, -1))
    return share(up - down)


def boa(past, r, t):
    etas = 1 / np.sqrt(2.2 * (r**2).cumsum(0))
    return share(etas[-1] * np.exp(etas[-1] * (r - etas * r**2).sum(0)) if t > 1 else np.ones(N))


def optimistic(past, r, t):
    changes = abs(np.diff(past, axis=0, prepend=0)).max(axis=1)
    return exponential(np.vstack([past, past[-1:]]), np.sqrt(LOG_N / (1 + (changes**2).sum())))


FORMULAS = [
    ("uniform", {}, lambda past, r, t: np.full(N, 1 / N)),
    ("hedge", {}, lambda past, r, t: exponential(past, np.sqrt(8 * LOG_N / T))),
    ("hedge", {"eta": 0.3}, lambda past, r, t: exponential(past, 0.3)),
    ("anytime_hedge", {}, lambda past, r, t: exponential(past, np.sqrt(8 * LOG_N / t))),
    ("doubling_hedge", {}, doubling),
    ("small_loss_hedge", {"budget": 8}, lambda past, r, t: exponential(past, np.log(1 + np.sqrt(LOG_N / 4)))),
    (
        "small_loss_hedge",
        {},
        lambda past, r, t: exponential(past, np.sqrt(LOG_N / (1 + (r + past)[:, 0].sum()))),
    ),
    ("polynomial_weights", {}, lambda past, r, t: share(r.sum(0).clip(0) ** (2 * LOG_N - 1))),
    ("polynomial_weights", {"p": 2}, lambda past, r, t: share(r.sum(0).clip(0))),
    ("follow_the_leader", {}, lambda past, r, t: np.eye(N)[past.sum(0).argmin()]),
    ("fixed_share", {"eta": 0.7, "alpha": 0.1}, fixed_share),
    ("squint", {}, squint),
    ("adanormalhedge", {}, adanormalhedge),
    ("ml_poly", {}, lambda past, r, t: share(r.sum(0).clip(0) / (1 + (r**2).sum(0)))),
    ("boa", {}, boa),
    ("regret_matching_plus", {}, lambda past, r, t: share(r[::-1].cumsum(0).max(0, initial=0))),
    ("optimistic_hedge", {}, optimistic),
    ("optimistic_hedge", {"eta": 2}, lambda past, r, t: exponential(np.vstack([past, past[-1:]]), 2)),
]


@pytest.mark.parametrize(
    ("name", "params", "formula"), FORMULAS, ids=[f"{n}{p or ''}" for n, p, _ in FORMULAS]
)
def test_every_round_equals_the_formula(name, params, formula):
    played = distributions(name, LOSSES, **params)
    r = (played * LOSSES).sum(axis=1, keepdims=True) - LOSSES
    expected = [formula(LOSSES[: t - 1], r[: t - 1], t) for t in range(1, T + 1)]
    assert_allclose(played, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "params", "second"),
    [
        ("hedge", {"eta": np.log(3)}, 3 / 4),
        ("follow_the_leader", {}, 1),
        ("regret_matching_plus", {}, 1),
        ("doubling_hedge", {}, 1 / 2),  # round 2 starts an epoch
        ("adahedge", {}, 4 / 5),  # Δ = ½, so η = ln 4
        ("optimistic_hedge", {"eta": np.log(3)}, 9 / 10),
        ("fixed_share", {"eta": np.log(3), "alpha": 0.5}, 5 / 8),
        ("blum_mansour", {"eta": np.log(9)}, 3 / 4),  # each copy sees half the loss
    ],
)
def test_the_move_after_one_loss_by_hand(name, params, second):
    assert distributions(name, [[1, 0], [0, 0]], **params)[1, 1] == pytest.approx(second)


@pytest.mark.parametrize("name", ["adahedge", "flipflop"])
def test_the_rate_follows_the_mixability_gaps(name):
    losses = np.vstack([sequence("alternating", N, 200), LOSSES])
    gaps, following, regimes = {True: 0.0, False: 0.0}, name == "flipflop", set()
    for t, played in enumerate(distributions(name, losses)):
        before, row = losses[:t].sum(0), losses[t]
        if following or gaps[False] == 0:
            p, mix = share(1.0 * (before == before.min())), (before + row).min() - before.min()
        else:
            eta = LOG_N / gaps[False]
            p = share(np.exp(-eta * (before - before.min())))
            mix = -np.log(p @ np.exp(-eta * row)) / eta
        assert_allclose(played, p, atol=1e-9)
        gaps[following] += p @ row - mix
        if name == "flipflop":
            following = (
                gaps[True] <= 2.37 / 1.243 * gaps[False] if following else gaps[False] > 1.243 * gaps[True]
            )
            regimes.add(bool(following))
    assert name == "adahedge" or regimes == {True, False}


def test_blum_mansour_plays_the_fixed_point_of_its_advice():
    played = distributions("blum_mansour", LOSSES, eta=3)
    for t in range(T):
        advice = np.array([exponential(played[:t, [i]] * LOSSES[:t], 3) for i in range(N)])
        assert_allclose(played[t], share(null_space(advice.T - np.eye(N), rcond=1e-10)[:, 0]), atol=1e-9)


def test_blum_mansour_survives_advice_that_underflows():
    played = distributions("blum_mansour", sequence("swap_trap", 5, 200), eta=1e6)
    assert_allclose(played.sum(axis=1), 1)


def test_strongly_adaptive_mixes_one_hedge_for_each_dyadic_interval():
    played = distributions("strongly_adaptive", LOSSES)
    for t in range(1, T + 1):
        mixture = np.zeros(N)
        for length in 2 ** np.arange(t.bit_length()):
            start, eta = t // length * length, min(0.5, length**-0.5)
            rate = np.sqrt(8 * LOG_N / length)
            base = {s: exponential(LOSSES[start - 1 : s - 1], rate) for s in range(start, t + 1)}
            gains = [1 + eta * (played[s - 1] - base[s]) @ LOSSES[s - 1] for s in range(start, t)]
            mixture += eta * np.prod(gains) * base[t]
        assert_allclose(played[t - 1], share(mixture), atol=1e-12)


def test_perturbed_leader_has_the_law_of_two_uniform_draws():
    """In round 2 the noise has width 2, so an action that is 1 behind is played with probability ⅛."""
    learner = build("perturbed_leader", 2, 10)
    learner.update(1, np.array([0.0, 1.0]))
    assert np.mean([learner.play(2) for _ in range(10_000)]) == pytest.approx(1 / 8, abs=0.012)


def test_one_draw_of_noise_gives_the_same_move_every_time():
    learners = [build("perturbed_leader", 5, 10, seed, fresh=False) for seed in range(40)]
    moves = [{learner.play(t) for t in range(1, 11)} for learner in learners]
    assert {len(move) for move in moves} == {1}
    assert set().union(*moves) == set(range(5))


@pytest.mark.parametrize(
    ("params", "horizon", "worst"),
    [({"eta": 1}, 12, 1.9242343145), ({"eta": 0.3}, 200, 9.460539996), ({}, 1000, 18.1501377)],
)
def test_hedge_reaches_its_exact_worst_case(params, horizon, worst):
    """The worst 0/1 sequence alternates and then stays constant."""
    regrets = []
    for pairs in range(max(0, horizon // 2 - 60), horizon // 2 + 1):
        losses = np.array([[1, 0], [0, 1]] * pairs + [[1, 0]] * (horizon - 2 * pairs))
        regrets.append(regret(distributions("hedge", losses, **params), losses))
    assert max(regrets) == pytest.approx(worst, abs=1e-7)


@pytest.mark.parametrize("loss", [0.1, 0.3, 0.7])
@pytest.mark.parametrize("actions", [3, 5, 10])
def test_rounds_in_which_all_lose_alike_do_not_end_flipflops_first_regime(actions, loss):
    losses = sequence("coin_flips", actions, 60)
    delayed = distributions("flipflop", np.vstack([np.full((3, actions), loss), losses]))
    assert_allclose(delayed[3:], distributions("flipflop", losses), atol=1e-9)


@pytest.mark.parametrize(
    "name", ["boa", "adahedge", "flipflop", "polynomial_weights", "regret_matching_plus", "follow_the_leader"]
)
def test_the_scale_free_learners_ignore_the_size_of_the_losses(name):
    assert_allclose(distributions(name, 1e-30 * LOSSES), distributions(name, LOSSES), atol=1e-9)


def test_boa_gives_an_action_its_prior_weight_until_it_differs_from_the_mix():
    """The middle action's first r is 0 but for rounding. The others' η(R − K) differ by 2/√2.2."""
    played = distributions("boa", [[0.7, 0.7, 0.7], [0.1, 0.4, 0.7], [0, 0, 0]])
    odds = np.exp(2 / np.sqrt(2.2))
    assert_allclose(played[1:], [[1 / 3] * 3, [2 / 3 * odds / (1 + odds), 1 / 3, 2 / 3 / (1 + odds)]])
