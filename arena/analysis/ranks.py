"""Each learner's rank by worst case, and the range of ranks that the noise leaves open."""

from typing import NamedTuple

import numpy as np

from arena.analysis.grid import Counts, Flags, Floats
from arena.analysis.intervals import ROUNDING, margin, paired_difference, summarise

_CELLS = 1 << 21  # of paired differences held at once


class Ranks(NamedTuple):
    """1 is best. ``low`` and ``high`` are the ends of the range."""

    rank: Counts
    low: Counts
    high: Counts


def ranks(values: Floats, tiers: Counts) -> Ranks:
    """Rank the learners by their largest mean. Those that are level but for rounding share a rank.

    Args:
        values: Regrets by learner, adversary and repeat, NaN where there is none.
        tiers: Every learner ranks below all those of a lower tier, whatever their regrets.
    """
    means = summarise(values)
    worst = np.fmax.reduce(means.mean, axis=1, initial=np.nan)
    ordered = np.sort(worst)
    steps = ordered[1:][~np.isclose(ordered[1:], ordered[:-1], rtol=ROUNDING, atol=0)]
    keys = tiers * (len(worst) + 1) + np.searchsorted(steps, worst, side="right")
    rank = np.searchsorted(np.sort(keys), keys) + 1

    # A learner's range holds if each of its comparisons does, with every other learner and adversary.
    looks = values.shape[1] * (len(worst) - 1)
    half = np.nan_to_num(margin(means, looks), nan=np.inf)
    floor = np.fmax.reduce(means.mean - half, axis=1, initial=np.nan)
    ceiling = np.fmax.reduce(means.mean + half, axis=1, initial=np.nan)
    low, high = rank.copy(), rank.copy()
    for learner in np.flatnonzero(~np.isnan(worst)):
        # Those ranked level with it or behind it, whose intervals alone do not keep them there.
        behind = (tiers == tiers[learner]) & (rank >= rank[learner]) & (floor < ceiling[learner])
        behind[learner] = False
        if len(rivals := np.flatnonzero(behind)):
            large = means.mean[rivals] >= worst[learner] - ROUNDING * abs(worst[learner])
            owners, adversaries = np.nonzero(large)
            shown = _at_least(
                values[rivals[owners], adversaries], values[learner], means.mean[learner], looks
            )
            rivals = np.setdiff1d(rivals, rivals[owners[shown]])
            high[learner] += len(rivals)
            low[rivals[rank[rivals] > rank[learner]]] -= 1
    return Ranks(rank, low, high)


def _at_least(ours: Floats, theirs: Floats, their_means: Floats, looks: int) -> Flags:
    """For each row of ``ours``, whether its mean is shown to be as large as every row's of ``theirs``."""

    def shown(first: Floats, second: Floats) -> Flags:
        gaps = summarise(paired_difference(first, second))
        return gaps.mean >= margin(gaps, looks)

    passed = shown(ours, theirs[np.nanargmax(their_means)])  # this rules out most, at little cost
    theirs, left = theirs[~np.isnan(their_means)], np.flatnonzero(passed)
    for some in np.array_split(left, 1 + len(left) * theirs.size // _CELLS):
        passed[some] = shown(ours[some, None], theirs).all(axis=1)
    return passed
