"""The games on a finite set of actions: ``experts`` and ``bandit``."""

import math
from collections.abc import Mapping
from typing import Any

from arena.games import known_values
from arena.strategy.base import Vector
from arena.strategy.comparator import BestAction, Block
from arena.strategy.distributions import expectation
from arena.strategy.finite import Adaptive, BanditLearner, ExpertsLearner, NonOblivious, Oblivious
from arena.strategy.rules import Columns, Round, Rules


class _BestActionWithTotals(BestAction):
    def summary(self, block: Block) -> Mapping[str, Any]:
        offset, scale = self._match.units
        return {"action_losses": offset * int(block.t[-1]) + scale * self.totals}


class _FiniteRound(Round):
    compiled = True

    def record_round(self, p: Vector, action: int, losses: Vector) -> None:
        self.record(action=action, losses=losses, expected_loss=expectation(p, losses))
        if self.keeps_vectors:
            self.record(distribution=p)


class _FiniteRules(Rules):
    adversaries = Oblivious, Adaptive, NonOblivious
    comparator = _BestActionWithTotals

    def columns(self, table: str) -> Columns:
        return {"action_losses": "vector"} if table == "matches" else super().columns(table)


class Experts(_FiniteRules):
    """The learner plays a distribution over the actions, then sees every action's loss."""

    learner = ExpertsLearner
    shows_draw = False

    class Round(_FiniteRound):
        def play(self, t: int) -> None:
            p = self.learner.play(t)
            losses = self.adversary.play(t, p)
            action = self.draw(p)
            self.learner.update(t, losses)
            self.adversary.update(t, action)
            self.record_round(p, action, losses)

    def envelope(self) -> tuple[float, float]:
        return 2 * math.sqrt(self.size()), 1 / 2

    def lower_bound(self, horizon: int) -> float:
        return known_values.experts_lower_bound(self.size(), horizon)

    def minimax(self, horizon: int) -> float | None:
        return known_values.experts_minimax(self.size(), horizon)


class Bandit(_FiniteRules):
    """The learner plays a distribution over the actions, then sees the loss of the one that was drawn."""

    learner = BanditLearner
    default_actions = 2  # with more, the Hannan check needs far longer matches

    class Round(_FiniteRound):
        def play(self, t: int) -> None:
            p = self.learner.play(t)
            losses = self.adversary.play(t, p)
            action = self.draw(p)
            self.learner.update(t, action, losses[action])
            self.adversary.update(t, action)
            self.record_round(p, action, losses)

    def lower_bound(self, horizon: int) -> float:
        return known_values.bandit_lower_bound(self.size(), horizon)
