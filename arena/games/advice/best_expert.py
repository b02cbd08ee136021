"""The advice game's comparator."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from arena.games.advice.baselines import Baselines, table_baselines
from arena.regret.scoring import Scorer
from arena.strategy.advice import AdviceGame
from arena.strategy.base import Matrix, Vector, describes_data
from arena.strategy.comparator import BestAction, Block
from arena.tables.options import MAX_CELLS


class BestExpert(BestAction):
    """The best single expert. A sleeper is charged what the learner paid, so only its waking rounds count."""

    #: ``proposal`` is an experts learner's own distribution, and ``proposal_loss`` what it thinks that lost.
    records: ClassVar[Mapping[str, Any]] = {
        **dict.fromkeys(("prediction", "outcome", "proposal_loss"), float),
        **dict.fromkeys(("action", "asleep"), int),
        **dict.fromkeys(("advice", "losses", "weights", "proposal", "tangent"), Vector),
    }

    def __init__(self, game: AdviceGame) -> None:
        super().__init__(game)
        self._game, self._slept = game, False
        self._expected, self._inner = BestAction(game), Scorer(BestAction(game))

    @cached_property
    def _history(self) -> tuple[Matrix, Vector] | None:
        """The baselines need every round again, which is worth its cost only for data that is replayed."""
        adversary, horizon = self._match.adversary, self._game.horizon
        replays = adversary.kind == "oblivious" and describes_data(type(adversary))
        fits = horizon * self.actions <= MAX_CELLS["Parquet"]
        return (np.empty((horizon, self.actions)), np.empty(horizon)) if replays and fits else None

    def best_loss(self, block: Block) -> Vector:
        self._slept = self._slept or bool(block["asleep"].any())
        if self._history:
            self._history[0][block.t - 1], self._history[1][block.t - 1] = block["advice"], block["outcome"]
        if "proposal_loss" in block.columns:
            block.inner = self._inner.score(self._shown(block))
        return super().best_loss(block)

    def regret(self, block: Block) -> Vector:
        if "action" not in block.columns:
            return block.total_expected_loss - block.best_loss
        # In expectation, a sleeper is charged the learner's expected loss and not its drawn one.
        if self._slept:
            block.columns["losses"] = np.where(
                np.isnan(block["advice"]), block.expected_loss[:, None], block["losses"]
            )
        return self._expected.regret(block)

    def _shown(self, block: Block) -> Block:
        """The experts game that an experts learner believes it is playing."""
        linearised, (low, high), loss = "tangent" in block.columns, self._game.range, self._game.loss
        names = {"expected_loss": "proposal_loss", "distribution": "proposal", "action": "action"}
        columns = {name: block[recorded] for name, recorded in names.items() if recorded in block.columns}
        columns["losses"] = block["tangent" if linearised else "losses"]
        facts = {
            "sampled": block.facts["sampled"],
            "reactive": linearised or self._slept,
            "scale": loss.steepest * (high - low) / loss.largest if linearised else 1.0,
        }
        return Block(block.t, columns, facts)

    def summary(self, block: Block) -> Mapping[str, Any]:
        rules, scale, horizon = self._match.rules, self._game.loss.largest, self._game.horizon
        # What a sleeper is charged depends on the learner, so it would make no common baseline.
        best_expert = None if self._slept else scale * float(self.totals.min()) / horizon
        baselines = Baselines(best_expert)
        if self._history:
            baselines = table_baselines(rules.recipe, *self._history, best_expert)
        paid = scale * float(block.total_expected_loss[-1])
        scores = rules.scores(paid / horizon, baselines)
        return {"total_expected_loss": paid, "action_losses": scale * self.totals, **scores}
