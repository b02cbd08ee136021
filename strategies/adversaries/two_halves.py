import math

import numpy as np

import arena

from ..parameters import whole
from .coins import Rounds
from .phases import Phase, losses_in, sparing


class TwoHalves(arena.Oblivious):
    """Two halves of the actions lose in turn, and in the last rounds all but action 0 lose.

    Exponential weights pays about η/8 a round while its weight is split, and ln N/η to follow the action
    that runs away. That is nearly all of its bound. If the number is odd, the middle action always loses.

    Args:
        sprint: The number of last rounds, by default 3√T. It should be a few times 1/η.
        racers: How many actions make up the halves, by default all. Further actions always lose 1.
        half_step: Open with a loss of ½, so that the lead swings between ±½ and the halves never tie.
            That is worse for a large rate.
        knockout: Split the rounds before the sprint into equal stages, and after each drop the second half.
        doubling: Start afresh in rounds 2, 4, 8, …, as the doubling trick does. An epoch of n rounds has
            √(n/T) of the sprint.

    Credit: Gravin, Peres and Sivan 2017. The knockout and doubling forms are Arena's own.
    """

    def __init__(
        self,
        game: arena.Game,
        rng: np.random.Generator,
        sprint: int | None = None,
        racers: int | None = None,
        half_step: bool = False,
        knockout: bool = False,
        doubling: bool = False,
    ) -> None:
        super().__init__(game, rng)
        horizon = game.horizon
        sprint = round(3 * math.sqrt(horizon)) if sprint is None else whole("sprint", sprint, 0)
        self.half_step = half_step
        self.fields = [game.actions if racers is None else whole("racers", racers, 2, game.actions)]
        while knockout and self.fields[-1] >= 4:
            self.fields.append(self.fields[-1] // 2)
        epochs = [min(2**k, horizon + 1 - 2**k) for k in range(horizon.bit_length())]
        self.phases = [
            phase
            for rounds in (epochs if doubling else [horizon])
            for phase in self.epoch(rounds, round(sprint * math.sqrt(rounds / horizon)))
            if phase[0]
        ]

    def epoch(self, rounds: int, sprint: int) -> list[Phase]:
        race = max(rounds - sprint, 0)
        opening = int(self.half_step and race > 0)
        stage = (race - opening) // len(self.fields) // 2 * 2  # whole turns, so that the halves end level
        turns = [
            np.vstack([sparing(self.actions, half) for half in (slice(n // 2), slice(n - n // 2, n))])
            for n in self.fields
        ]
        return [
            (opening, np.where(turns[0][:1] == 0, 0.5, turns[0][1:])),
            *((stage, rows) for rows in turns),
            (rounds - opening - stage * len(turns), sparing(self.actions, 0)),
        ]

    def losses(self, rounds: Rounds) -> arena.Matrix:
        return losses_in(self.phases, rounds)
