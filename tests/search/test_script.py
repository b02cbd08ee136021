import numpy as np
import pytest

import arena
from arena.search.contest import Rated
from arena.search.families import starting_members
from arena.search.mutations import Mutator
from arena.search.patterns import every_binary, random_phases
from arena.search.script import between, bin_means, bins, expand, held, phase, size, transcribe
from arena.tournament.resolve import resolve


@pytest.mark.parametrize(("actions", "horizon"), [(2, 1), (2, 2), (3, 7), (2, 100), (7, 301)])
def test_every_sequence_tried_is_legal_and_survives_cutting_and_transcribing(actions, horizon):
    rng = np.random.default_rng(0)
    classics = [member.script() for member in starting_members(rules_of("bandit", actions), horizon)]
    scripts = [*classics, *(random_phases(rng, actions, horizon) for _ in range(20))]
    mutator = Mutator(rng, actions, horizon)
    for _ in range(150):
        hall = [Rated(script, horizon) for script in scripts[-8:]]
        hall[0].cut = (horizon + 1) // 2
        scripts.append(mutator.child(hall))
    for script in scripts:
        losses = expand(script)
        assert losses.shape == (horizon, actions) and losses.min() >= 0 and losses.max() <= 1
        start, stop = sorted(rng.choice(horizon + 1, 2, replace=False))
        assert np.array_equal(expand(between(script, start, stop)), losses[start:stop])
        assert np.array_equal(expand(held(script, stop)), losses * (np.arange(horizon) < stop)[:, None])
        assert np.array_equal(expand(transcribe(losses)), losses)


def test_transcribing_finds_the_phases_and_keeps_noise_verbatim():
    losses = np.array([[0, 1], [1, 0]] * 50 + [[0.3, 0.7]] * 40)
    assert [(rounds, len(pattern)) for rounds, pattern in transcribe(losses)] == [(100, 2), (40, 1)]
    noise = np.random.default_rng(0).random((500, 2))
    assert size(transcribe(noise)) == 500 and np.array_equal(expand(transcribe(noise)), noise)


def test_the_enumeration_has_each_sequence_once():
    assert len({expand(script).tobytes() for script in every_binary(3, 3)}) == 2**9


def test_a_plots_bins_hold_whole_cycles():
    script = phase(999, [[1, 0], [0, 1], [0, 1]]), phase(1000, [[1, 0], [0, 1]])
    edges = bins(script)
    assert set(bin_means(expand(script), edges)[:, 0]) == {1 / 3, 1 / 2}


def rules_of(game, actions):
    sides = {"learners": ["exp3"], "adversaries": ["coin_flips"]}
    return resolve(arena.Tournament(game={"name": game, "actions": actions}, **sides)).rules
