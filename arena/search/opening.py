"""The first stage of a search: it picks among the classic families, and tunes their few parameters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from arena.search.bench import Bench
from arena.search.comparison import Comparison
from arena.search.families import Member
from arena.search.script import Script, key

#: Where regret is random, only so many of the starting members are tuned.
_MOST_TUNED = 3


class Opening:
    """``constants`` are sequences that nothing replaces unless it plainly gives more regret.

    Attributes:
        best: The best sequence so far. It is there if the budget ends.
    """

    def __init__(self, bench: Bench, comparison: Comparison, constants: Sequence[Script]) -> None:
        self._bench, self._comparison, self._constants = bench, comparison, constants
        self.best = self.constant = constants[0]

    def run(self, starts: Sequence[Member]) -> None:
        bench, comparison = self._bench, self._comparison
        self.best = self.constant = self._constants[comparison.ranked(self._constants, 1)[0]]
        seeds = max(1, bench.room(comparison.until) // (24 * len(starts)))
        starts = self._affordable(starts, seeds)
        members = [starts[n] for n in comparison.ranked([member.script() for member in starts], seeds)]
        members = members[:_MOST_TUNED] if bench.random else members
        while True:
            for position, member in enumerate(members):
                self._offer(member, seeds)
                members[position] = self._tuned(member, seeds)
                self._offer(members[position], seeds)
            seeds *= 2
            if not (bench.random and members and comparison.affords(1, seeds)):
                return

    def _affordable(self, starts: Sequence[Member], seeds: int) -> list[Member]:
        """The first of them, which leave room to tell the best from a constant sequence."""
        if not self._bench.random and self._comparison.affords(6 * len(starts)):
            starts = [*starts, *(replace(member, mirror=True) for member in starts)]
        distinct = list({key(member.script()): member for member in starts}.values())
        price = 2 if self._bench.random else 1
        while len(distinct) > 2 and not self._comparison.affords(price * (len(distinct) - 1), seeds):
            distinct.pop()
        return distinct

    def _offer(self, member: Member, seeds: int) -> None:
        if self._comparison.beats(script := member.script(), self.best, seeds):
            self.best = script

    def _tuned(self, member: Member, seeds: int) -> Member:
        """Move one parameter at a time for as long as that helps, in long steps and then in short ones."""
        script, left = member.script(), set[int]()  # noise could otherwise lead round in a circle
        for steps in (2, 1):
            before = None
            while member is not before:
                before = member
                for name, sign in product(member.places, (1, -1)):
                    while moved := member.moved(name, sign * steps):
                        other = moved.script()
                        if key(other) in left or not self._comparison.beats(other, script, seeds):
                            break
                        left.add(key(script))
                        if key(script) == key(self.best):
                            self.best = other
                        member, script = moved, other
        return member
