"""Takes phases and digits out of the sequence found for as long as its regret stays."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from arena.search.comparison import ROUNDING, TOLERANCE, Comparison, Rated, standard_error
from arena.search.oracle import RegretOracle
from arena.search.sequence import LEGIBLE_ROWS, LossSequence, Phase, expand, fit, length, phase, size
from arena.strategy.base import Vector

#: Where regret is random, the share of it that a simpler sequence is shown not to give up.
_NOISY_TOLERANCE = 0.02
_GRIDS = (1, 2, 10, 100)


def simplifications(
    oracle: RegretOracle, best: Sequence[Rated], least: float, seeds: int, until: float
) -> Iterator[LossSequence]:
    """Ever simpler sequences that give nearly the regret of ``best[0]``, the boldest steps first.

    The rest of ``best`` are tried too. Where chance plays no part, a regret of ``least`` is kept in any case.
    """
    comparison, current = Comparison(oracle, until, mirror=False), best[0].best_form
    tried: set[Hashable] = set()
    for original in comparison.rate([current], seeds):
        while comparison.affords(1, seeds):
            options = dict(_simpler(current)) | {("other", n): each.best_form for n, each in enumerate(best)}
            limit, intricacy = _intricacy(current), {step: _intricacy(each) for step, each in options.items()}
            steps = [step for step in options if step not in tried and intricacy[step] < limit]
            for step in sorted(steps, key=intricacy.__getitem__):
                tried.add(step)
                rated = next(iter(comparison.rate([options[step]], seeds)), None)
                if rated and _intricacy(rated.best_form) < limit and _keeps(rated, original, least):
                    yield (current := rated.best_form)
                    break
            else:
                return


def _keeps(simpler: Rated, original: Rated, least: float) -> bool:
    if len(simpler.regrets) > 1:
        doubt = 2 * standard_error(simpler.regrets - original.regrets)
        return simpler.mean - doubt >= original.mean - _NOISY_TOLERANCE * abs(original.mean)
    return simpler.mean >= max(original.mean - TOLERANCE * abs(original.mean), least) - ROUNDING


def _intricacy(sequence: LossSequence) -> tuple[int, int]:
    """Its rows, and then roughly the digits in them."""
    if (rows := size(sequence)) > LEGIBLE_ROWS:
        return rows, 0
    losses = np.concatenate([pattern for _, pattern in sequence])
    return rows, sum(int((_snapped(losses, grid) != losses).sum()) for grid in _GRIDS)


def _snapped(losses: Vector, grid: int) -> Vector:
    return np.asarray(np.rint(losses * grid) / grid)


def _simpler(sequence: LossSequence) -> Iterator[tuple[Hashable, LossSequence]]:
    """Sequences one step simpler, each with a name for the step."""
    horizon, start = length(sequence), 0
    for grid in _GRIDS:
        yield grid, fit([Phase(rounds, _snapped(pattern, grid)) for rounds, pattern in sequence], horizon)
    for share in (10, 50):
        if long := [part for part in sequence if part.rounds * share >= horizon]:
            yield ("long", share, len(sequence)), fit(long, horizon)
    for n, part in enumerate(sequence):
        before, after = sequence[:n], sequence[n + 1 :]
        steps: dict[Hashable, list[Phase]] = {}
        if before:
            steps["left"] = [
                *before[:-1],
                before[-1]._replace(rounds=before[-1].rounds + part.rounds),
                *after,
            ]
        if after:
            earlier = Phase(after[0].rounds + part.rounds, np.roll(after[0].pattern, part.rounds, axis=0))
            steps["right"] = [*before, earlier, *after[1:]]
            steps["out"] = [*before, *after]
        for step, parts in _plainer(part):
            steps[step] = [*before, *parts, *after]
        yield from (((start, part.rounds, step), fit(parts, horizon)) for step, parts in steps.items())
        start += part.rounds


def _plainer(part: Phase) -> Iterator[tuple[Hashable, list[Phase]]]:
    rounds, pattern = part
    for grid in _GRIDS:
        yield grid, [Phase(rounds, _snapped(pattern, grid))]
    if len(pattern) > 2:
        yield "cycle", [Phase(rounds, pattern[:2])]
    if len(pattern) > 1:
        losses = expand((part,))
        for pieces in (n for n in (1, 2, 3, 4, 6, 8, 16, 32) if n < len(pattern)):
            stretches = np.array_split(losses, pieces)
            yield ("means", pieces), [phase(len(rows), rows.mean(axis=0).round(4)) for rows in stretches]
