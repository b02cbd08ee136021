import pytest

import arena
from arena.execution.messages import EntrantKey
from arena.execution.pending import PendingMatches
from arena.tournament.resolve import resolve


@pytest.fixture(scope="module")
def plan():
    sides = {"learners": ["hedge", "uniform"], "adversaries": ["coin_flips"]}
    return resolve(arena.Tournament(game="experts", horizons=[100, 10**8], repeats=500, **sides))


def drain(pending, workers):
    return [pending.take(workers).matches for _ in iter(pending.__len__, 0)]


def test_long_matches_go_first_and_alone_and_short_ones_together(plan):
    batches = drain(PendingMatches(plan, plan.matches()), workers=2)
    assert [[match.horizon for match in batch] for batch in batches[:1000]] == [[10**8]] * 1000
    assert len(batches[1000]) > 100
    assert sorted(match for batch in batches for match in batch) == sorted(plan.matches())


def test_batches_shrink_when_matches_turn_out_slow(plan):
    pending = PendingMatches(plan, [match for match in plan.matches() if match.horizon == 100])
    first = pending.take(2).matches
    pending.measure(first[:3], seconds=3.0)
    assert len(pending.take(2).matches) < len(first) / 5


def test_few_matches_are_shared_among_many_workers(plan):
    short = [match for match in plan.matches() if match.horizon == 100][:50]
    assert len(drain(PendingMatches(plan, short), workers=50)) == 50


def test_withdrawing_an_entrant_leaves_the_others(plan):
    pending = PendingMatches(plan, plan.matches())
    assert {match.learner for match in pending.withdraw(EntrantKey("learner", 1))} == {1}
    assert [match.learner for batch in drain(pending, 1) for match in batch] == [0] * 1000
