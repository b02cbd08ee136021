"""Rates sequences, by successive halving where the regret is random, and keeps the best."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from arena.search.bench import Bench
from arena.search.probe import Played, marks
from arena.search.script import LEGIBLE_ROWS, Script, held, key, size

#: Regrets this close are equal but for rounding.
ROUNDING = 1e-9
BATCH = 32
_KEPT, _KEPT_RECORDINGS = 8, 2
_THINNING = 4  # from one rung to the next, this many times fewer sequences get this many times more seeds


class Rated:
    """A sequence with the matches played on it. Its value is that of its best prefix."""

    def __init__(self, script: Script, horizon: int) -> None:
        self.script, self.size, self.cut = script, size(script), horizon
        self.value, self.error, self.count = -np.inf, 0.0, 0
        self._horizon = horizon
        self._sum = self._squares = np.zeros(1)

    def add(self, matches: Sequence[Played] | None, random: bool) -> None:
        if matches is None or (self.count and self.value == -np.inf):  # the learner failed on it
            self.value, self.count = -np.inf, self.count + 1
            return
        self.count += len(matches)
        self._sum = self._sum + sum(played.curve for played in matches)
        self._squares = self._squares + sum(played.curve**2 for played in matches)
        if not random:
            played = matches[0]
            self.value = played.peak
            self.cut = played.peak_round if played.peak > played.curve[-1] + ROUNDING else self._horizon
            return
        mean = self._sum / self.count
        error = np.sqrt(np.maximum(self._squares / self.count - mean**2, 0) / max(self.count - 1, 1))
        best = int(mean.argmax())
        if mean[best] - mean[-1] <= max(error[-1] / 2, ROUNDING):
            best = -1
        self.value, self.error = float(mean[best]), float(error[best])
        self.cut = int(marks(self._horizon)[best])

    def merit(self) -> tuple[float, int]:
        """Lower is better. The standard error is taken off, so that luck on a few seeds counts for less."""
        return -round((self.value - self.error) / ROUNDING, 0), self.size

    def best_part(self) -> Script:
        return held(self.script, self.cut)


class Contest:
    """Attributes:
    hall: The best sequences so far, best first. Recordings never crowd out the legible ones.
    """

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.hall: list[Rated] = []
        self._known: dict[int, tuple[float, int]] = {}  # each value and cut
        #: The seeds on the first rung.
        self.seeds = 1

    @property
    def price(self) -> int:
        """About how many evaluations a sequence costs."""
        return 4 * self.seeds if self.bench.random else 1

    def knows(self, script: Script) -> bool:
        """Whether it has been entered, so that its value costs nothing."""
        return key(script) in self._known

    def best_part(self, script: Script) -> Script:
        """A sequence that has been entered, with no loss after its regret has peaked."""
        return held(script, self._known[key(script)][1])

    def enter_all(self, scripts: Iterable[Script], until: float, rung: int = 0) -> None:
        """Rate sequences until there are no more, or that share of the budget is gone."""
        waiting = iter(scripts)
        while count := min(BATCH, self.bench.room(until) // (self.price * (1 + 2 * rung))):
            if not (batch := list(islice(waiting, count))):
                return
            self.enter(batch, rung)

    def enter(self, scripts: Sequence[Script], rung: int = 0) -> list[float]:
        """The value of each, as well as it is known by the time that it drops out."""
        bench, keys = self.bench, [key(script) for script in scripts]
        new = {k: Rated(s, bench.horizon) for k, s in zip(keys, scripts, strict=True) if k not in self._known}
        field = list(new.values())
        if not bench.random:
            self.replay(field, 1)
        if bench.random and field:
            field = self._race(field, rung)
        self._known |= {k: (rated.value, rated.cut) for k, rated in new.items()}
        self.admit(field)
        return [self._known[k][0] for k in keys]

    def replay(self, field: Sequence[Rated], seeds: int) -> None:
        """Play each on more seeds, the same for all, so that comparisons are paired."""
        results = self.bench.play([rated.script for rated in field], self.bench.new_repeats(seeds))
        for rated, matches in zip(field, results, strict=True):
            rated.add(matches, self.bench.random)

    def admit(self, field: Iterable[Rated] = ()) -> None:
        ranked = _ranked([*self.hall, *field])
        legible = [rated for rated in ranked if rated.size <= LEGIBLE_ROWS][:_KEPT]
        self.hall = _ranked(legible + [r for r in ranked if r.size > LEGIBLE_ROWS][:_KEPT_RECORDINGS])

    def play_off(self, until: float) -> None:
        """Spend the budget up to that share on telling the best apart."""
        field = self.hall
        for rounds_left in range((len(field) - 1).bit_length(), 0, -1):
            if seeds := min(self.bench.room(until) // rounds_left // len(field), 512):
                self.replay(field, seeds)
                field = _ranked(field)[: (len(field) + 1) // 2] or field
        self.admit()

    def _race(self, field: list[Rated], rung: int) -> list[Rated]:
        for step in range(rung, 2):
            self.replay(field, self.seeds * _THINNING**step)
            field = sorted(field, key=lambda rated: -rated.value)[: -(-len(field) // _THINNING)]
        # What was played so far has been selected for, so the hall does not count it. Its leader is
        # played again too, or a lucky one would stay for ever.
        field = [Rated(rated.script, self.bench.horizon) for rated in field if rated.value > -np.inf]
        self.replay([*field, *self.hall[:1]], self.seeds * _THINNING**2)
        return field


def _ranked(field: Iterable[Rated]) -> list[Rated]:
    return sorted((rated for rated in field if rated.value > -np.inf), key=Rated.merit)
