"""Two experts learners play a zero-sum matrix game. The "adversaries" are learners too:

game = { name = "self_play", losses = [[0.5, 1, 0], [0, 0.5, 1], [1, 0, 0.5]] }
plugins = ["self_play.py"]
learners = ["hedge", "optimistic_hedge"]
adversaries = ["hedge", "optimistic_hedge"]
"""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, field_validator

import arena


class _Equilibrium(arena.BestAction):
    def summary(self, block):
        # In a zero-sum game, the two regrets add up to the duality gap of the average strategies.
        theirs = block["opponent_regret"][-1]
        return {"opponent_regret": theirs, "duality_gap": (block.expected_regret[-1] + theirs) / block.t[-1]}


class SelfPlay(arena.Rules):
    """The learner picks a row of `losses` and its opponent a column, which loses 1 less that entry."""

    losses: list[list[Annotated[float, Field(ge=0, le=1)]]]

    learner = adversaries = arena.ExpertsLearner
    comparator = _Equilibrium
    records: ClassVar = {"opponent_regret": float}
    shows_draw = False

    @field_validator("losses")
    @classmethod
    def _is_a_matrix(cls, losses):
        if len(losses) < 2 or len(losses[0]) < 2 or len(set(map(len, losses))) > 1:
            raise ValueError("should have 2 or more rows of one length, which is 2 or more")
        return losses

    def size(self, role="learner"):
        return len(self.losses if role == "learner" else self.losses[0])

    def columns(self, table):
        scores = {"opponent_regret": "float", "duality_gap": "float"}
        return scores if table in ("matches", "leaderboard") else super().columns(table)

    class Round(arena.Round):
        compiled = True

        def __init__(self, game):
            self.matrix = np.array(game.losses)
            self.opponent_regrets = np.zeros(self.matrix.shape[1])

        def play(self, t):
            p, q = self.learner.play(t), self.adversary.play(t)
            # A distribution may sum to a hair over 1, and a learner's losses must stay in [0, 1].
            losses, theirs = np.minimum(self.matrix @ q, 1.0), np.maximum(1 - p @ self.matrix, 0.0)
            self.learner.update(t, losses)
            self.adversary.update(t, theirs)
            self.opponent_regrets += q @ theirs - theirs
            self.record(distribution=p, action=self.draw(p), losses=losses)
            self.record(opponent_regret=self.opponent_regrets.max())
