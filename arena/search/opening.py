"""The first stage of a search: it picks among the classic families, and tunes their few parameters."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from arena.search.comparison import Comparison, Rated
from arena.search.families import Member
from arena.search.oracle import RegretOracle
from arena.search.sequence import LossSequence, key

#: Where regret is random, only so many of the starting members are tuned.
_MOST_TUNED = 3


class Opening:
    """Tunes members of the classic families. Its attributes are up to date whenever the search may end.

    Attributes:
        constant: The best of the constant sequences, or None if the learner finished on none.
        best: The best sequence. Nothing replaces it unless it plainly gives more regret.
        members: The members that are tuned, as far as they have got.
    """

    def __init__(self, oracle: RegretOracle, comparison: Comparison) -> None:
        self._oracle, self._comparison = oracle, comparison
        self.constant: Rated | None = None
        self.best: Rated | None = None
        self.members: list[Member] = []

    def run(self, constants: Sequence[LossSequence], starts: Sequence[Member], seeds: int) -> None:
        oracle, comparison = self._oracle, self._comparison
        self.best = self.constant = next(iter(comparison.ranked(constants, 1)), None)
        members = self._affordable(starts, seeds)
        ranked = comparison.ranked([member.sequence for member in members.values()], seeds)
        self.members = [members[key(each.sequence)] for each in ranked][
            : _MOST_TUNED if oracle.random else None
        ]
        self.best = self.best or next(iter(ranked), None)
        while True:
            for position, member in enumerate(self.members):
                self._offer(member, seeds)
                self.members[position] = self._tuned(member, seeds)
                self._offer(self.members[position], seeds)
            seeds *= 2
            if not (oracle.random and self.members and comparison.affords(1, seeds)):
                return

    def _affordable(self, starts: Sequence[Member], seeds: int) -> dict[int, Member]:
        """As many of the first as leave room to tell the best from a constant sequence, by their keys."""
        if not self._oracle.random and self._comparison.affords(6 * len(starts), seeds):
            starts = [*starts, *(replace(member, mirror=True) for member in starts)]
        distinct = {key(member.sequence): member for member in starts}
        price = 2 if self._oracle.random else 1
        while len(distinct) > 2 and not self._comparison.affords(price * (len(distinct) - 1), seeds):
            distinct.popitem()
        return distinct

    def _offer(self, member: Member, seeds: int) -> None:
        assert self.best is not None
        self.best = self._comparison.challenge(member.sequence, self.best.sequence, seeds) or self.best

    def _tuned(self, member: Member, seeds: int) -> Member:
        """Move one parameter at a time for as long as that helps, in long steps and then in short ones."""
        left = set[int]()  # noise could otherwise lead round in a circle
        for steps in (2, 1):
            before = None
            while member is not before:
                before = member
                for name, sign in product(member.places, (1, -1)):
                    while (moved := member.moved(name, sign * steps)) and key(moved.sequence) not in left:
                        if not (rated := self._comparison.challenge(moved.sequence, member.sequence, seeds)):
                            break
                        left.add(key(member.sequence))
                        if self.best and key(member.sequence) == key(self.best.sequence):
                            self.best = rated
                        member = moved
        return member
