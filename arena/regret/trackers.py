"""One tracker for each stronger regret of a game with actions. None keeps the match's history."""

from collections.abc import Sequence

import numpy as np

from arena.games.rules import Block, Rules, Seats
from arena.regret import recurrences
from arena.regret.base import Tracker
from arena.regret.names import Stronger, read
from arena.regret.policy import Policy
from arena.strategy.base import Matrix, Vector


def trackers(names: Sequence[str], seats: Seats, rules: Rules) -> dict[str, Tracker]:
    """A tracker for each of these columns; or none in a convex game, which computes its own."""
    if not names or rules.name in ("convex", "convex_bandit"):
        return {}
    actions = rules.view(seats.horizon).actions
    return {
        regret.column: Policy(actions, seats, rules)
        if regret.family == "policy"
        else from_losses(regret, actions, seats.horizon)
        for regret in map(read, names)
    }


def from_losses(regret: Stronger, actions: int, horizon: int) -> Tracker:
    """The tracker for a regret that the match's own blocks decide."""
    match regret:
        case ("tracking", int(switches)):
            return Tracking(actions, min(switches, horizon - 1))
        case ("adaptive", int(window)):
            return Windows(actions, window)
        case ("adaptive", None):
            return Intervals(actions)
        case ("swap" | "internal", None):
            return Swaps(actions, internal=regret.family == "internal")
    raise ValueError(f"{regret.column} does not follow from the losses alone")


def _filled(matrix: Matrix | None) -> Matrix:
    assert matrix is not None, "this game has no actions"
    return matrix


class Tracking(Tracker):
    """Against the best sequence of actions with at most ``switches`` switches."""

    def __init__(self, actions: int, switches: int) -> None:
        self.ending = np.zeros((switches + 1, actions))
        self.best = np.zeros(switches + 1)

    def observe(self, block: Block) -> Vector:
        return recurrences.tracking(_filled(block.losses), block.expected_loss, self.ending, self.best)


class Windows(Tracker):
    """The largest regret over ``window`` consecutive rounds. NaN until that many have been played."""

    def __init__(self, actions: int, window: int) -> None:
        self.totals = np.zeros(actions)
        self.earlier = np.zeros((window, actions))
        self.peak = -np.inf

    def observe(self, block: Block) -> Vector:
        values, self.peak = recurrences.windows(
            _filled(block.losses), block.expected_loss, block.t[0], self.totals, self.earlier, self.peak
        )
        return values


class Intervals(Tracker):
    """The largest regret over any run of one or more consecutive rounds."""

    def __init__(self, actions: int) -> None:
        self.ending = np.zeros(actions)
        self.peak = -np.inf

    def observe(self, block: Block) -> Vector:
        values = recurrences.intervals(_filled(block.losses), block.expected_loss, self.ending, self.peak)
        self.peak = values[-1]
        return values


class Swaps(Tracker):
    """Against the best way to swap every action for another; or only one action, if ``internal``."""

    def __init__(self, actions: int, *, internal: bool) -> None:
        self.gains = np.zeros((actions, actions))
        self.best = np.zeros(actions)
        self.internal = internal

    def observe(self, block: Block) -> Vector:
        losses, distributions = _filled(block.losses), _filled(block.distributions)
        return recurrences.swaps(losses, distributions, self.gains, self.best, self.internal)
