"""The Hannan check: does each learner's regret grow more slowly than T against each adversary?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from arena.analysis.grid import MatchGrid
from arena.analysis.growth import LEAST_REPEATS, Growth, measure
from arena.analysis.lengths import SPAN, Lengths, horizon_lengths, horizons_to_add, prefix_lengths
from arena.analysis.paths import CURVE_COLUMNS, read_paths
from arena.analysis.rule import (
    CONSISTENT,
    INCONCLUSIVE,
    PASS_HORIZON,
    PASS_SHARE,
    PASS_SLOPE,
    RuleInputs,
    Verdict,
    judge,
)
from arena.store.facts import Facts
from arena.wording import kinds_faced, listed, plural

__all__ = ["CURVE_COLUMNS", "hannan", "hannan_by"]

_MORE_REPEATS = f"set repeats = {LEAST_REPEATS} or more"


def hannan(matches: pd.DataFrame, curves: Iterable[pd.DataFrame], facts: Facts) -> pd.DataFrame:
    """A weak and a strong verdict for each learner and adversary, with the reason.

    ``curves`` is that table, in pieces.
    ``attrs["notes"]`` has the check's limits, and ``attrs["remedies"]`` those of the notes that say
    what to add to the tournament.
    """
    facts = replace(facts, adversaries=[label for label in facts.adversaries if label not in facts.attacks])
    grid = MatchGrid(matches, facts)
    inputs = RuleInputs(grid.horizons[-1], facts.repeats, facts.envelope)
    choices = {False: prefix_lengths(inputs.horizon), True: horizon_lengths(grid.horizons)}
    read_horizon = grid.ever("uses_horizon").ravel().tolist()
    found = dict(_growths(grid, curves, [choices[read] for read in read_horizon], facts))

    uses_rng = grid.ever("uses_rng").ravel()
    missing = np.stack([grid.failed, grid.cut_short, grid.unplayed], axis=-1).reshape(-1, 3)
    kinds = grid.kinds * len(grid.learners)
    verdicts, numbers = [], np.full((len(kinds), 4), np.nan)
    lacks_repeats = False
    for pair, gaps in enumerate(missing.tolist()):
        if choices[read_horizon[pair]] is None:
            verdict = _undecided(_too_few_horizons(grid.horizons, read_horizon[pair]))
        elif pair not in found:
            verdict = _undecided("")
        elif not found[pair][0].measured:
            verdict = _undecided("The regret is missing or not finite at a round that the check compares.")
        else:
            growth, count = found[pair]
            # Against a fixed sequence, only a bandit's expected regret depends on the engine's draws.
            undrawn = kinds[pair] == "oblivious" and not facts.shows_draw
            weak_known, strong_known = _known(growth, count, uses_rng[pair], undrawn)
            verdict = _decide(growth, inputs, weak_known, strong_known)
            lacks_repeats |= not strong_known and verdict.strong == INCONCLUSIVE
            limits = (growth.exponent_low, growth.exponent_high) if weak_known else (np.nan, np.nan)
            peak = growth.tail_high if strong_known else growth.mean_high if weak_known else np.nan
            numbers[pair] = growth.exponent, *limits, peak / inputs.horizon
        verdicts.append(_withhold(verdict, *gaps) if any(gaps) else verdict)

    pairs = list(product(grid.learners, grid.adversaries))
    frame = pd.DataFrame(pairs, columns=["learner", "adversary"], dtype="str")
    frame["adversary_kind"] = pd.array(kinds, dtype="str")
    said = pd.DataFrame(verdicts, columns=list(Verdict._fields), dtype="str")
    frame[["weak", "strong"]] = said[["weak", "strong"]]
    frame[["exponent", "exponent_low", "exponent_high", "resolution"]] = numbers.round(12) + 0.0
    frame["basis"] = pd.array(["horizons" if read else "prefixes" for read in read_horizon], dtype="str")
    frame["tuned_per_horizon"] = grid.ever("learner_uses_horizon").ravel()
    frame["reason"] = said["reason"]
    lacks_horizons = any(read_horizon) and choices[True] is None
    remedies = _remedies(frame, grid, lacks_horizons, lacks_repeats and inputs.repeats < LEAST_REPEATS)
    frame.attrs = {
        "notes": [*_limits(grid), *grid.notes, *about_attacks(facts), *remedies],
        "remedies": remedies,
    }
    return frame


def hannan_by(by: str, matches: pd.DataFrame, curves: Iterable[pd.DataFrame], facts: Facts) -> pd.DataFrame:
    """``hannan`` for another comparator's column, which is a regret in expected loss."""
    pieces = (
        p.assign(regret=p[by] + p["regret"] - p["expected_regret"], expected_regret=p[by]) for p in curves
    )
    frame = hannan(matches, pieces, facts)
    frame.attrs["notes"].insert(
        0,
        f"The weak verdict is on {by}, and the strong one on that plus the noise of the learner's draws. The "
        "growth that never fails is still that of external regret, which may be strict for this one.",
    )
    return frame


def about_attacks(facts: Facts) -> list[str]:
    note = "The attack's sequences suit one horizon, so they count in the worst case and in no verdict."
    return [note] if facts.attacks else []


def _growths(
    grid: MatchGrid, curves: Iterable[pd.DataFrame], choices: list[Lengths | None], facts: Facts
) -> Iterator[tuple[int, tuple[Growth, int]]]:
    """For each pair that finished a match of every length: its growth, and the fewest repeats of a length."""
    finished = grid.finished.sum(axis=3).reshape(-1, len(grid.horizons)).tolist()
    levels = {
        lengths: [grid.horizons.index(h) for h in lengths.by_horizon] for lengths in set(choices) if lengths
    }
    groups: dict[tuple[Lengths, tuple[int, ...]], list[int]] = defaultdict(list)
    for pair, lengths in enumerate(choices):
        if lengths and all(counts := tuple(finished[pair][level] for level in levels[lengths])):
            groups[lengths, counts].append(pair)
    if not groups:
        return
    horizons = {horizon for lengths, _ in groups for horizon in lengths.by_horizon}
    paths = read_paths(grid, curves, horizons, facts.scale * facts.round_range)
    for (lengths, counts), pairs in groups.items():
        growths = measure(paths, lengths, np.array(pairs), dict(zip(lengths.by_horizon, counts, strict=True)))
        yield from ((pair, (growth, min(counts))) for pair, growth in zip(pairs, growths, strict=True))


def _known(growth: Growth, count: int, uses_rng: bool, undrawn: bool) -> tuple[bool, bool]:
    """Whether the repeats tell enough of the expected regret, and of the drawn regret.

    A few repeats may agree by luck, so they stand for all only if chance had no way in.
    """
    if count >= LEAST_REPEATS:
        return True, True
    if uses_rng or not growth.same_expected:
        return False, False
    fixed = growth.nothing_drawn
    return fixed or undrawn, fixed


def _decide(growth: Growth, inputs: RuleInputs, weak_known: bool, strong_known: bool) -> Verdict:
    remedy = f": {_MORE_REPEATS}." if inputs.repeats < LEAST_REPEATS else "."
    if not weak_known:
        return _undecided(f"Chance plays a part, and too few repeats finished to allow for it{remedy}")
    verdict = judge(growth, inputs, strong_known=strong_known)
    if strong_known or verdict.strong != INCONCLUSIVE:
        return verdict
    return verdict._replace(reason=f"{verdict.reason} The strong verdict needs more repeats{remedy}")


def _undecided(reason: str) -> Verdict:
    return Verdict(INCONCLUSIVE, INCONCLUSIVE, reason)


def _withhold(verdict: Verdict, failed: int, cut_short: int, unplayed: int) -> Verdict:
    """The verdict for a pair with missing matches: "inconsistent" stands, and "consistent" does not."""
    causes = {"failed by the learner": failed, "cut short through no fault of the learner": cut_short}
    causes["not yet played"] = unplayed
    gaps = listed(f"{plural(count, 'match', 'matches')} {cause}" for cause, count in causes.items() if count)
    weak, strong = (INCONCLUSIVE if said == CONSISTENT else said for said in (verdict.weak, verdict.strong))
    return Verdict(weak, strong, f"Incomplete: {gaps}. {verdict.reason}".strip())


def _too_few_horizons(horizons: list[int], read_horizon: bool) -> str:
    if not read_horizon:
        return f"The match is too short to show a trend: add a horizon of {PASS_HORIZON} or more."
    return f"One side read the horizon, so horizons must span {SPAN} times: {_add(horizons)}."


def _add(horizons: list[int]) -> str:
    return f"add {listed(map(str, horizons_to_add(horizons)))} to horizons"


def _remedies(frame: pd.DataFrame, grid: MatchGrid, lacks_horizons: bool, lacks_repeats: bool) -> list[str]:
    """Sentences on what to add to the tournament, where that would settle an open verdict."""
    if not frame["strong"].eq(INCONCLUSIVE).any():
        return []
    remedies = []
    if grid.horizons[-1] < PASS_HORIZON:
        remedies.append(f"No learner can be called consistent without a horizon of {PASS_HORIZON} or more.")
    if lacks_horizons:
        remedies.append(f"To judge the pairs in which one side read the horizon, {_add(grid.horizons)}.")
    if lacks_repeats:
        remedies.append(f"To judge the pairs in which chance plays a part, {_MORE_REPEATS}.")
    return remedies


def _limits(grid: MatchGrid) -> list[str]:
    unseen = 1 - 0.05 ** (1 / grid.repeats)
    return [
        f"A verdict is evidence about one pair up to round {grid.horizons[-1]:,}, not a proof. "
        "Weak is about the mean of expected regret, and strong about each repeat's drawn regret.",
        f"Consistent means that regret grows no faster than T^{PASS_SLOPE} and ends under {PASS_SHARE:.0%} "
        "of the most possible. A sound learner with a rate near T^0.9 can be convicted.",
        "The resolution is a regret per round, as a share of the most possible. "
        "A linear term below it can pass.",
        f"With {plural(grid.repeats, 'repeat')}, a failure that strikes fewer than {unseen:.0%} of "
        "runs can go unseen.",
        kinds_faced(grid.kinds),
    ]
