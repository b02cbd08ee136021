"""The rules of the games on a finite set of actions: ``experts`` and ``bandit``."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from pydantic import PrivateAttr

from arena.errors import InputError
from arena.games import values
from arena.games.rules import ActionRules, Bout, Columns, Loadable, Log, Seats, agreed
from arena.regret.names import check_finite
from arena.strategy.base import Description, Game


class _FiniteRules(ActionRules):
    _range: tuple[float, float] = PrivateAttr((0.0, 1.0))

    def resolve(
        self, described: Mapping[str, Description | None], find_loss: Callable[[str], Loadable]
    ) -> Self:
        offers = {label: description or Description() for label, description in described.items()}
        actions = self._agreed_actions(offers, "actions")
        ranges = {label: list(map(float, offer.range or (0, 1))) for label, offer in offers.items()}
        try:
            low, high = agreed("range", None, ranges, (0.0, 1.0))
        except InputError as error:
            raise InputError(f"{error} A worst case over mixed units means nothing.") from None
        if not -math.inf < low < high < math.inf:
            raise InputError(f"the range of losses is [{low}, {high}]. It needs low < high, both finite.")
        resolved = self.model_copy(update={"actions": actions})
        resolved._range = low, high
        return resolved

    @cached_property
    def scale(self) -> float:
        return self._range[1] - self._range[0]

    @cached_property
    def offset(self) -> float:
        return self._range[0]

    def identity(self) -> dict[str, Any]:
        return {**super().identity(), "range": list(self._range)}

    def view(self, horizon: int) -> Game:
        return Game(self.size, horizon, self.name)

    def check(self, horizons: Sequence[int], regrets: Sequence[str]) -> None:
        check_finite(regrets, game=self.name, actions=self.size, horizons=horizons)

    def prepare(self, player: Any, options: Mapping[str, Any]) -> None:
        from arena.games.finite_bout import compile_player

        compile_player(player, self.name == "bandit")

    def start(self, seats: Seats) -> Bout:
        from arena.games.finite_bout import FiniteBout  # imports numba, which only players need

        return FiniteBout(self, self.size, seats)

    def round_columns(self, log: Log) -> Columns:
        full: Columns = {"losses": "vector", "distribution": "vector"} if log == "full" else {}
        return {"action": "int", **full}

    def match_columns(self) -> Columns:
        return {"action_losses": "vector"}


class ExpertsRules(_FiniteRules):
    default_actions = 10

    def envelope(self) -> tuple[float, float]:
        return 2 * math.sqrt(self.size), 1 / 2

    def lower_bound(self, horizon: int) -> float:
        return values.experts_lower_bound(self.size, horizon)

    def minimax(self, horizon: int) -> float | None:
        return values.experts_minimax(self.size, horizon)


class BanditRules(_FiniteRules):
    shows_draw = True
    default_actions = 2  # with more, the Hannan check needs far longer matches

    def envelope(self) -> tuple[float, float]:
        return self.size * math.log(self.size), 2 / 3

    def lower_bound(self, horizon: int) -> float:
        return values.bandit_lower_bound(self.size, horizon)
