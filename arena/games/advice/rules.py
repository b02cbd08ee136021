"""The rules of prediction with expert advice."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

from pydantic import JsonValue, PrivateAttr, StrictFloat, field_validator

from arena.errors import InputError, NotApplicable
from arena.games import values
from arena.games.advice.loss import LossRecipe
from arena.games.rules import ActionRules, Bout, Columns, Loadable, Log, Seats, agreed
from arena.regret.names import check_finite
from arena.strategy.advice import AdviceGame, AdviceLearner
from arena.strategy.base import Description

_BASELINES = ("best_expert", "average", "best_mix")


class AdviceRules(ActionRules):
    entry_keys: ClassVar[Mapping[str, Any]] = {"gradient": False}
    default_actions = 10

    #: A name, or a table of a name and parameters.
    loss: JsonValue = "square"
    range: tuple[StrictFloat, StrictFloat] | None = None
    _recipe: LossRecipe = PrivateAttr()
    _notes: tuple[str, ...] = PrivateAttr(())
    _has_table: bool = PrivateAttr(False)

    @field_validator("loss")
    @classmethod
    def _has_a_name(cls, loss: JsonValue) -> JsonValue:
        if not isinstance(loss.get("name") if isinstance(loss, dict) else loss, str):
            raise ValueError('should be a name, or a table such as { name = "pinball", quantile = 0.9 }')
        return loss

    def resolve(
        self, described: Mapping[str, Description | None], find_loss: Callable[[str], Loadable]
    ) -> Self:
        offers = {label: description or Description() for label, description in described.items()}
        actions = self._agreed_actions(offers, "experts")

        params: dict[str, Any] = dict(self.loss) if isinstance(self.loss, dict) else {"name": self.loss}
        plugin = find_loss(params.pop("name"))
        # The range's ends are a binary loss's two outcomes, which the span of the data need not show.
        tables = {} if self.range or plugin.load().binary else offers
        spans = {label: list(map(float, offer.range)) for label, offer in tables.items() if offer.range}
        try:
            low, high = self.range or agreed("range", None, spans, (0.0, 1.0))
        except InputError as error:
            raise InputError(f"{error} Give the game one range that holds them all.") from None
        if not 0 < high - low < math.inf:
            raise InputError(f"the range is [{low:g}, {high:g}]. Give range = [low, high], with low < high.")

        resolved = self.model_copy(update={"actions": actions, "range": (low, high)})
        resolved._recipe = LossRecipe.checked(plugin, params, (low, high))
        resolved._has_table = any(offer.horizon is not None for offer in offers.values())
        if spans:
            resolved._notes += (
                f"The range [{low:.10g}, {high:.10g}] was taken from the data, which looks ahead: learners "
                "know its ends from round 1. Give the game a range to avoid that.",
            )
        if margin := resolved._recipe.build().margin:
            resolved._notes += (
                f"Under {plugin.load().name} loss, advice and predictions nearer than {margin:g} to {low:g} "
                f"or {high:g} are moved to that distance, the loss's margin.",
            )
        return resolved

    @property
    def recipe(self) -> LossRecipe:
        return self._recipe

    @property
    def scale(self) -> float:
        return self._recipe.largest

    def _is_builtin(self, *names: str) -> bool:
        plugin = self._recipe.plugin
        return getattr(plugin, "builtin", False) and plugin.load().name in names

    @property
    def loss_plugin(self) -> Loadable:
        return self._recipe.plugin

    def identity(self) -> dict[str, Any]:
        return {**super().identity(), "loss": {"name": self.loss_plugin.load().name, **self._recipe.params}}

    def notes(self) -> Sequence[str]:
        return self._notes

    def view(self, horizon: int) -> AdviceGame:
        return AdviceGame(self.size, horizon, self._recipe.range, self._recipe.build())

    def check(self, horizons: Sequence[int], regrets: Sequence[str]) -> None:
        check_finite(regrets, game=self.name, actions=self.size, horizons=horizons)

    def admit(self, player: Any, options: Mapping[str, Any]) -> None:
        if not options.get("gradient"):
            return
        if isinstance(player, AdviceLearner):
            raise NotApplicable("gradient = true is for experts learners, and it makes its own predictions")
        if not self._recipe.steepest:
            name = self._recipe.plugin.load().name
            raise NotApplicable(f"gradient = true needs a convex loss, and {name} loss is not one")

    def prepare(self, player: Any, options: Mapping[str, Any]) -> None:
        from arena.games.advice.seating import compile_player

        compile_player(player, self._recipe.build())

    def start(self, seats: Seats) -> Bout:
        from arena.games.advice.bout import AdviceBout  # imports numba, which only players need

        return AdviceBout(self, seats)

    def round_columns(self, log: Log) -> Columns:
        drawn: Columns = {} if self._recipe.plugin.load().convex else {"action": "int"}
        full: Columns = {"advice": "vector", "weights": "vector"} if log == "full" else {}
        return {"prediction": "float", "outcome": "float", **drawn, **full}

    def scores(self, learner: float | None, baselines: Sequence[float | None]) -> dict[str, float | None]:
        """The columns of ``matches`` for the mean losses of the learner and of the three baselines."""
        if not self._is_builtin("square"):
            return {"mean_loss": learner} | {
                f"{k}_loss": v for k, v in zip(_BASELINES, baselines, strict=True)
            }
        names = ("rmse", *(f"{name}_rmse" for name in _BASELINES))
        roots = (None if mean is None else math.sqrt(mean) for mean in (learner, *baselines))
        return dict(zip(names, roots, strict=True))

    def _score_names(self) -> list[str]:
        return list(self.scores(None, [None] * len(_BASELINES)))

    def match_columns(self) -> Columns:
        scores: Columns = dict.fromkeys(self._score_names(), "float")
        return scores | {"action_losses": "vector"}

    def leaderboard_columns(self) -> Sequence[str]:
        return self._score_names() if self._has_table else ()

    def envelope(self) -> tuple[float, float]:
        return 2 * math.sqrt(self.size), 1 / 2

    def lower_bound(self, horizon: int) -> float | None:
        """From experts who advise the range's ends, and outcomes that make every prediction equally bad."""
        if self._is_builtin("absolute", "zero_one"):
            return values.symmetric_lower_bound(self.size, horizon)
        if self._is_builtin("pinball"):
            # The outcome is low with chance q. By Jensen's inequality the experts' totals spread at least
            # 2q(1 − q) times as far as under absolute loss, and the largest loss is max(q, 1 − q).
            quantile: float = self._recipe.params["quantile"]
            return 2 * min(quantile, 1 - quantile) * values.symmetric_lower_bound(self.size, horizon)
        if self._is_builtin("square"):
            return values.halvings(self.size, horizon) / 4
        if self._is_builtin("log"):
            # Each expert foretells its own string of k outcomes. The learner's chances for these strings add
            # up to at most 1 (Shtarkov 1987), and the expert who is right pays only for the margin.
            right = math.log1p(-self._recipe.params["margin"])
            lengths = range(1, min(horizon, self.size.bit_length()) + 1)
            return max(math.log(min(self.size, 2**k)) + k * right for k in lengths) / self.scale
        return None

    def minimax(self, horizon: int) -> float | None:
        """With two experts Cover's learner attains the lower bound here too."""
        median = self._is_builtin("pinball") and self._recipe.params["quantile"] == 0.5
        known = self.size == 2 and (median or self._is_builtin("absolute", "zero_one"))
        return self.lower_bound(horizon) if known else None
