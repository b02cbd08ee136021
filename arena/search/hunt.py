"""The search itself: its stages, and the share of the budget that each gets."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from arena.search.bench import Bench, Over
from arena.search.comparison import Comparison
from arena.search.contest import BATCH, ROUNDING, Contest, Rated
from arena.search.families import Member, starting_members
from arena.search.mutations import Mutator
from arena.search.opening import Opening
from arena.search.patterns import every_binary, random_phases
from arena.search.probe import Fault
from arena.search.script import Phase, Script, key
from arena.search.simplify import Simplifier
from arena.search.stock import Stock
from arena.search.tuning import tune
from arena.strategy.rules import Rules

#: The most cells of a game whose 0/1 sequences are enumerated, if the budget has room for them.
MOST_ENUMERATED_CELLS = 20
_MOST_EXPLORED = 1_500
#: The evaluations that the opening may always take. It may also take three tenths of a larger budget.
_OPENING, _OPENING_IF_RANDOM = 150, 500
#: The local search gives up after this many sequences for each cell of the game have brought nothing.
_PATIENCE = 100


@dataclass(frozen=True)
class _Shares:
    """The share of the budget that is gone at the end of each stage."""

    exploring: float
    improving: float
    play_off: float
    confirming: float
    simplifying: float


_CERTAIN, _RANDOM = _Shares(0.3, 0.9, 0.9, 0.9, 0.98), _Shares(0.25, 0.7, 0.82, 0.89, 0.95)
_RANDOM_AND_TIMED = _Shares(0.2, 0.6, 0.72, 0.78, 0.84)  # the fresh repeats must fit as well


class Hunt:
    """Attributes:
    winner: The sequence found, or None if the learner finished on none.
    enumerated: Whether every 0/1 sequence was played.
    binary_best: The highest regret seen among those.
    """

    def __init__(self, bench: Bench, rules: Rules, rng: np.random.Generator) -> None:
        self._bench, self._rules, self._rng = bench, rules, rng
        self._stock = Stock(rules, bench.horizon, rng)
        self._contest = Contest(bench)
        self._comparison = Comparison(bench, self._contest, 1)
        self._opening: Opening | None = None
        self._went_on = False  # past the opening
        self._simplifier: Simplifier | None = None
        self.winner: Script | None = None
        self.enumerated, self.binary_best = False, -np.inf

    def _best(self) -> Script | None:
        if self._simplifier:
            return self._simplifier.script
        opening = self._opening and self._comparison.final_form(self._opening.best)
        # Where regret is random, only ``_finish`` can tell whether something better has been found since.
        if opening and (self._bench.random or not self._went_on):
            return opening
        return self._contest.hall[0].best_part() if self._contest.hall else None

    @property
    def _shares(self) -> _Shares:
        if not self._bench.random:
            return _CERTAIN
        return _RANDOM_AND_TIMED if self._bench.timed else _RANDOM

    def enough_to_enumerate(self) -> int | None:
        """The evaluations with which a learner that is not random meets every 0/1 sequence."""
        cells = self._bench.actions * self._bench.horizon
        return int(1.25 * 2**cells) + 10 if cells <= MOST_ENUMERATED_CELLS else None

    def run(self) -> None:
        self._search()
        self.winner = self._best()
        if self.winner and self._opening and self._bench.random:
            with suppress(Over):
                self.winner = self._at_least(self._comparison.final_form(self._opening.constant), self.winner)

    def _at_least(self, constant: Script | None, found: Script) -> Script:
        """The better of the two on new seeds, outside the budget: a few lucky matches may have misled."""
        if constant is None or key(constant) == key(found):
            return found
        gains: list[float] = []
        for seeds in (8, 24, 32):
            repeats = self._bench.new_repeats(seeds)
            for ours, plain in zip(*(self._bench.score(s, repeats) for s in (found, constant)), strict=True):
                if isinstance(ours, Fault) or isinstance(plain, Fault):
                    return constant if isinstance(ours, Fault) else found
                gains.append(ours.curve[-1] - plain.curve[-1])
            gain, error = np.mean(gains), np.std(gains, ddof=1) / np.sqrt(len(gains))
            if abs(gain) > 4 * error:
                break
        return found if gain > error else constant

    def _search(self) -> None:
        bench, contest = self._bench, self._contest
        with suppress(Over):
            starts = starting_members(self._rules, bench.horizon)
            bench.prepare(starts[0].script())
            constants = self._size_up(starts[0].script())
            self._enumerate()
            self._open(constants, starts)
            if bench.room(1) < BATCH * contest.price and contest.hall and not self.enumerated:
                return
            self._went_on = True
            self._explore()
            if not contest.hall:
                return
            explored = contest.hall[0].value
            self._improve()
            self._finish(explored)

    def _size_up(self, constant: Script) -> list[Script]:
        """Play a constant sequence twice, to learn what a match costs and whether chance plays a part.

        Returns it, and the others that spare one action: the last, and the one that the learner shuns.
        """
        bench, contest = self._bench, self._contest
        spared = [0, bench.actions - 1]
        if (matches := self._comparison.sample(constant)) is not None:
            bench.compare(*matches)
            rated = Rated(constant, bench.horizon)
            rated.add(matches, bench.random)
            contest.admit([rated])
            weights = np.array([played.weights for played in matches]).sum(axis=(0, 1))
            spared.append(int(weights.argmin()) if weights.min() < weights[-1] - ROUNDING else 0)
        contest.seeds = int(np.clip(np.sqrt(bench.room(1) / 2_000), 1, 8))
        ((rounds, row),) = constant
        return [(Phase(rounds, np.roll(row, action)),) for action in dict.fromkeys(spared)]

    def _enumerate(self) -> None:
        bench, contest = self._bench, self._contest
        cells = bench.actions * bench.horizon
        if cells > MOST_ENUMERATED_CELLS or 2**cells * contest.price > bench.room(0.85):
            return
        waiting = every_binary(bench.actions, bench.horizon)
        while batch := list(islice(waiting, BATCH if bench.random else 16 * BATCH)):
            if bench.room(0.95) < len(batch) * contest.price:
                return
            self.binary_best = max(self.binary_best, *contest.enter(batch))
        self.enumerated = True

    def _open(self, constants: Sequence[Script], starts: Sequence[Member]) -> None:
        """A small budget goes to the classic families alone, since nothing else finds as much so soon."""
        bench, comparison = self._bench, self._comparison
        start, left = bench.spent(), bench.room(1)
        least = _OPENING_IF_RANDOM if bench.random else _OPENING
        comparison.until = 1 if left < 1.5 * least else start + (1 - start) * max(least / left, 0.3)
        self._opening = Opening(bench, comparison, constants)
        self._opening.run(starts)

    def _explore(self) -> None:
        bench, contest, stock = self._bench, self._contest, self._stock
        start = bench.spent()
        until = start + (1 - start) * self._shares.exploring
        if bench.random and (opening := self._best()):
            contest.enter([opening], rung=2)
        # The built-ins come first and are looked at closely, since the attack must not fall short of them.
        contest.enter_all(map(stock.sequence, stock.oblivious), start + (1 - start) * 0.7, rung=1)
        recorded = (script for adversary in stock.reactive for script in bench.record([adversary]))
        others = chain(recorded, self._novelties())
        contest.enter_all(islice(others, min(_MOST_EXPLORED, self._patience)), until)

    def _novelties(self) -> Iterator[Script]:
        bench = self._bench
        while True:
            yield random_phases(self._rng, bench.actions, bench.horizon)
            yield random_phases(self._rng, bench.actions, bench.horizon)
            yield self._stock.variant(bench)

    @property
    def _patience(self) -> int:
        return _PATIENCE * self._bench.actions * self._bench.horizon

    def _improve(self) -> None:
        start, end = self._bench.spent(), self._shares.improving
        self._mutate(start + 0.35 * (end - start))
        tune(self._contest, self._rng, start + 0.6 * (end - start))
        self._mutate(end)

    def _mutate(self, until: float) -> None:
        bench, contest = self._bench, self._contest
        mutator, novelties = Mutator(self._rng, bench.actions, bench.horizon), self._novelties()

        def children() -> Iterator[Script]:
            best, idle = -np.inf, 0
            while contest.hall and idle < self._patience:
                value = contest.hall[0].value
                best, idle = (value, 0) if value > best + ROUNDING else (best, idle + 1)
                yield next(novelties) if self._rng.random() < 0.1 else mutator.child(contest.hall)

        contest.enter_all(children(), until)

    def _finish(self, explored: float) -> None:
        bench, contest, shares = self._bench, self._contest, self._shares
        if bench.random:
            contest.play_off(shares.play_off)
        if not contest.hall:
            return
        champion = contest.hall[0]
        script = champion.best_part()
        if script is not champion.script and bench.play([script], bench.new_repeats(1))[0] is None:
            script = champion.script  # the learner fails on rounds without loss
        if bench.random and self._opening and not self._improves(script, self._opening.best):
            return
        self._simplifier = Simplifier(bench, script)
        rivals = [rated.best_part() for rated in contest.hall[1:]]
        if bench.random:
            self._simplifier.run(rivals[:2], -np.inf, 16 * contest.seeds, shares.simplifying)
        else:
            self._simplifier.run(rivals, explored, 1, shares.simplifying)

    def _improves(self, script: Script, opening: Script) -> bool:
        """On new seeds, since both were picked for their luck on the old ones."""
        bench, until = self._bench, self._shares.confirming
        seeds = min(max(bench.room(until) // 16, 2), 128)
        return Comparison(bench, self._contest, until).beats(script, opening, seeds)
