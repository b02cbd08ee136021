"""Decides which of some sequences gives a learner the most regret, in as few matches as it can.

Where regret is random, the noise of one match can be as large as the regret. Two things take most of it out.
Every sequence is played on the same seeds. And on each seed it is also played mirrored, with the actions in
reverse order: where two halves lose in turn, a draw that is lucky in the one match is unlucky in the other.
"""

import math
from collections.abc import Sequence

import numpy as np

from arena.search.bench import Bench
from arena.search.contest import ROUNDING, Contest
from arena.search.probe import Played
from arena.search.script import Script, key, mirrored
from arena.search.simplify import TOLERANCE
from arena.strategy.base import Matrix, Vector

_MOST_SEEDS = 512
#: A comparison that stays close gets up to this many times the seeds that it began with.
_PERSISTENCE = 8


class Comparison:
    """Plays sequences until the share ``until`` of the budget is gone, and never the same match twice."""

    def __init__(self, bench: Bench, contest: Contest, until: float) -> None:
        self._bench, self._contest, self.until = bench, contest, until
        self._repeats = bench.new_repeats(_MOST_SEEDS)
        self._regrets: dict[int, list[float]] = {}

    def affords(self, sequences: int, seeds: int = 1) -> bool:
        """Whether so many new sequences can be played."""
        cost = sequences * (2 * seeds if self._bench.random else 1)
        return seeds <= _MOST_SEEDS and cost <= self._bench.room(self.until)

    def sample(self, script: Script) -> list[Played] | None:
        """Two matches in full detail, or None if one failed. It must be the first use of this sequence."""
        matches = self._bench.play([script], self._repeats[:2], detailed=True)[0]
        if matches is not None:
            self._regrets[key(script)] = [played.curve[-1] for played in matches]
        return matches

    def ranked(self, scripts: Sequence[Script], seeds: int) -> list[int]:
        """Their positions, best first, but in the given order among those that are nearly best.

        Where regret is random, the better half earns twice the seeds, and so on.
        """
        field, beaten = list(range(len(scripts))), list[int]()
        while len(field) > 1 and (regrets := self._estimates([scripts[n] for n in field], seeds)) is not None:
            means = regrets.mean(axis=1)
            field = [
                field[n] for n in np.argsort(-np.minimum(means, (1 - TOLERANCE) * means.max()), kind="stable")
            ]
            kept = len(field) // 2 if self._bench.random else 1
            field, beaten, seeds = field[:kept], field[kept:] + beaten, 2 * seeds
        return field + beaten

    def beats(self, challenger: Script, holder: Script, seeds: int) -> bool:
        """Whether the challenger gives over ``TOLERANCE`` more regret. In doubt, it does not."""
        pair, better = (challenger, holder), False
        seeds = max(seeds, min(len(self._regrets.get(key(script), ())) for script in pair))
        most = _PERSISTENCE * seeds
        while seeds <= most and (regrets := self._estimates(pair, seeds)) is not None:
            if not np.isfinite(regrets).all():  # the learner failed
                return bool(np.isfinite(regrets[0]).all())
            gains = regrets[0] - regrets[1] - TOLERANCE * abs(regrets[1].mean())
            if gains.mean() <= ROUNDING or not self._bench.random:
                return bool(gains.mean() > ROUNDING)
            errors = gains.mean() / max(_standard_error(gains), ROUNDING)
            if errors > (2 if seeds >= 4 else 6):
                return True
            better, seeds = errors > 1, 2 * seeds
        return better

    def final_form(self, script: Script) -> Script | None:
        """What to report of a sequence that was compared. None if the learner did not finish on it."""
        if not self._bench.random:
            finished = self._contest.knows(script) and self._contest.enter([script])[0] > -np.inf
            return self._contest.best_part(script) if finished else None
        own, other = (np.array(self._regrets.get(key(each), [])) for each in (script, mirrored(script)))
        if (seeds := min(len(own), len(other))) and np.isfinite(own).all() and np.isfinite(other).all():
            gains = other[:seeds] - own[:seeds]
            if gains.mean() > min(self._luck(seeds), 2 * _standard_error(gains) if seeds >= 8 else math.inf):
                return mirrored(script)
        return script if len(own) and np.isfinite(own).all() else None

    def _estimates(self, scripts: Sequence[Script], seeds: int) -> Matrix | None:
        """Each sequence's regret on each seed, or None if the budget has no room. A failure is −∞."""
        bench, contest = self._bench, self._contest
        if not bench.random:
            if sum(not contest.knows(script) for script in scripts) > bench.room(self.until):
                return None
            values = contest.enter(scripts)
            if not bench.random:  # or the learner has only now begun to draw
                return np.array(values)[:, None]
        pairs = [(script, mirrored(script)) for script in scripts]
        if seeds > _MOST_SEEDS or not self._play([script for pair in pairs for script in pair], seeds):
            return None
        both = np.array([[self._regrets[key(script)][:seeds] for script in pair] for pair in pairs])
        return np.array([self._combined(own, other) for own, other in both])

    def _combined(self, own: Vector, other: Vector) -> Vector:
        """Their mean, unless the learner plainly tells the sequence from its mirror image."""
        if np.isfinite([own, other]).all():
            gains = other - own
            spread = 3 * _standard_error(gains) if len(gains) > 1 else 0
            if abs(gains.mean()) > max(self._luck(len(gains)), spread):
                return other if gains.mean() > 0 else own
        return (own + other) / 2

    def _luck(self, seeds: int) -> float:
        """Three standard errors of a difference in regret, if every round's loss were a fair coin."""
        return 3 * math.sqrt(self._bench.horizon / seeds)

    def _play(self, scripts: Sequence[Script], seeds: int) -> bool:
        """Bring each up to so many seeds, if the budget has room for all of that."""
        lacking: dict[int, dict[int, Script]] = {}
        for script in scripts:
            if (played := len(self._regrets.setdefault(key(script), []))) < seeds:
                lacking.setdefault(played, {})[key(script)] = script
        if sum((seeds - played) * len(group) for played, group in lacking.items()) > self._bench.room(
            self.until
        ):
            return False
        for played, group in lacking.items():
            results = self._bench.play(list(group.values()), self._repeats[played:seeds])
            for known, matches in zip(group, results, strict=True):
                self._regrets[known] += (
                    [m.curve[-1] for m in matches] if matches else [-np.inf] * (seeds - played)
                )
        return True


def _standard_error(values: Vector) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.inf
