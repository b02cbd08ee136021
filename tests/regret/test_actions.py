from itertools import product

import numpy as np
import pytest

from tests.audit.recorded import blocks, comparator, random_match


def tracking(losses, distributions, switches):
    rounds, actions = losses.shape
    paths = np.array(list(product(range(actions), repeat=rounds)))
    allowed = paths[(np.diff(paths) != 0).sum(axis=1) <= switches]
    return (losses * distributions).sum() - losses[np.arange(rounds), allowed].sum(axis=1).min()


def adaptive(losses, distributions, window=None):
    spans = [slice(r, s) for s in range(len(losses) + 1) for r in range(s) if window in (None, s - r)]
    regrets = [(losses * distributions)[span].sum() - losses[span].sum(axis=0).min() for span in spans]
    return max(regrets, default=np.nan)


def swap(losses, distributions, most_moved):
    actions = losses.shape[1]
    maps = [
        m for m in product(range(actions), repeat=actions) if (m != np.arange(actions)).sum() <= most_moved
    ]
    return (losses * distributions).sum() - min((losses[:, m] * distributions).sum() for m in maps)


BRUTE_FORCE = {
    "tracking_regret_m0": (tracking, 0),
    "tracking_regret_m1": (tracking, 1),
    "tracking_regret_m3": (tracking, 3),
    "tracking_regret_m50": (tracking, 50),
    "adaptive_regret": (adaptive, None),
    "adaptive_regret_w1": (adaptive, 1),
    "adaptive_regret_w4": (adaptive, 4),
    "adaptive_regret_w8": (adaptive, 8),
    "swap_regret": (swap, 3),
    "internal_regret": (swap, 1),
}


def streamed(name, losses, distributions, size):
    tracker = comparator(name, losses.shape[1], len(losses))
    return np.concatenate([tracker.regret(block) for block in blocks(losses, distributions, size)])


@pytest.mark.parametrize("name", BRUTE_FORCE)
def test_every_round_equals_brute_force_however_the_match_is_cut(name):
    brute_force, parameter = BRUTE_FORCE[name]
    for seed in range(6):
        losses, distributions = random_match(seed, 8, 2 + seed % 2)
        expected = [brute_force(losses[:t], distributions[:t], parameter) for t in range(1, 9)]
        for size in (1, 3, 8):
            np.testing.assert_allclose(streamed(name, losses, distributions, size), expected, atol=1e-12)


def test_a_learner_that_dodges_every_loss_has_negative_regret_over_windows():
    losses = np.tile(np.eye(2), (3, 1))
    assert streamed("adaptive_regret_w4", losses, 1 - losses, 4)[-1] == -2
    assert streamed("tracking_regret_m1", losses, 1 - losses, 4)[-1] == -2
    assert streamed("adaptive_regret", losses, 1 - losses, 4)[-1] == 0
