"""The rules of the games on a convex set: ``convex`` and ``convex_bandit``."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr

from arena.errors import InputError
from arena.games.convex import values
from arena.games.convex.history import MAX_HISTORY
from arena.games.convex.objective import Objective
from arena.games.rules import Bout, Columns, Loadable, Log, Rules, Seats, agreed
from arena.match.marker import new_marker
from arena.regret.names import MAX_STATE, read
from arena.strategy.base import Description
from arena.strategy.convex import Constants, ConvexGame, ConvexLoss
from arena.strategy.domain import Domain

MOST_DIMENSIONS = 1_000

_Number = Annotated[float, Field(strict=True, ge=-1e30, le=1e30)]
_Size = Annotated[float, Field(strict=True, ge=1e-30, le=1e30)]
_WEALTH = ("wealth", "best_stock", "best_rebalanced")
_RISK = ("excess_risk", "excess_risk_error", "excess_risk_bound", "excess_risk_bound_95")


@lru_cache(maxsize=32)
def _objective(function: type[ConvexLoss], domain: Domain, **limits: Any) -> Objective:
    return Objective(function(), domain, **limits)


class ConvexRules(Rules):
    domain: Literal["ball", "box", "simplex"] | None = None
    dimension: Annotated[int, Field(strict=True, ge=1, le=MOST_DIMENSIONS)] | None = None
    radius: _Size | None = None
    centre: _Number | None = None
    loss: str | None = None
    ridge: Annotated[float, Field(strict=True, ge=0, le=1e30)] = 0.0
    feature_bound: _Size | None = None
    feature_range: tuple[_Number, _Number] | None = None
    target_bound: _Size | None = None

    _plugin: Loadable = PrivateAttr()
    _constants: Constants = PrivateAttr()
    _polynomial: bool = PrivateAttr(False)
    _replays: bool = PrivateAttr(False)
    _notes: tuple[str, ...] = PrivateAttr(())

    def resolve(
        self, described: Mapping[str, Description | None], find_loss: Callable[[str], Loadable]
    ) -> Self:
        offers = {label: description for label, description in described.items() if description}

        def offered(key: str) -> dict[str, Any]:
            return {label: offer.settings[key] for label, offer in offers.items() if key in offer.settings}

        dimension = agreed("dimension", self.dimension, {k: offer.actions for k, offer in offers.items()}, 10)
        loss = self.loss or agreed("loss", None, offered("loss"), "linear")
        plugin = find_loss(loss)
        function: type[ConvexLoss] = plugin.load()
        domain = self.domain or agreed(
            "domain", None, offered("domain"), "simplex" if function.positive else "ball"
        )
        least = 2 if domain == "simplex" else 1
        if not least <= dimension <= MOST_DIMENSIONS:
            raise InputError(
                f"a {domain} needs a dimension from {least} to {MOST_DIMENSIONS:,}, not {dimension:,}."
            )
        if domain == "simplex" and (self.radius, self.centre) != (None, None):
            raise InputError(
                "the simplex has no radius or centre. Leave them out, or choose a ball or a box."
            )
        if abs(self.centre or 0) > 1e4 * (self.radius or 1):
            raise InputError(
                "a centre more than 10,000 radii from 0 loses too much to rounding. Shift the data."
            )
        if function.targets != "real" and self.target_bound is not None:
            raise InputError(f'target_bound means nothing to the loss "{loss}". Leave it out.')

        # Tables set the limits that the file leaves open, wide enough for all of them.
        taken: dict[str, Any] = {}
        if spans := offered("feature_range").values():
            taken["feature_range"] = min(low for low, _ in spans), max(high for _, high in spans)
        for key in ("feature_bound", "target_bound")[: 1 + (function.targets == "real")]:
            if bounds := offered(key).values():
                taken[key] = max(bounds)
        taken = {key: value for key, value in taken.items() if getattr(self, key) is None}
        filled = {"dimension": dimension, "loss": loss, "domain": domain}
        if domain != "simplex":
            filled |= {"radius": self.radius or 1.0, "centre": self.centre or 0.0}
        resolved = self.model_copy(update=filled | taken)._with_limits(function)
        resolved._plugin, resolved._polynomial = plugin, function.polynomial
        resolved._constants = resolved._objective().constants
        resolved._replays = any(offer.actions for offer in offers.values())
        notes = [] if function.compiled else [f'The loss "{loss}" is not compiled, so no learner is either.']
        if taken:
            listed = " and ".join(f"{key} = {_shown(value)}" for key, value in taken.items())
            notes.append(
                f"Taken from the data, which looks ahead: {listed}. Learners tune their steps to this."
            )
        resolved._notes = tuple(notes)
        return resolved

    def _with_limits(self, function: type[ConvexLoss]) -> Self:
        assert self.dimension is not None
        bound, span = self.feature_bound, self.feature_range or ((0.5, 1.5) if function.positive else None)
        if span is None:
            bound = bound or 1.0
            span = -bound, bound
        low, high = span
        if low > high or low == high == 0:
            raise InputError(
                f"feature_range = {_shown(span)} must have its lower end first, and not be all 0."
            )
        bound = bound or math.sqrt(self.dimension) * max(-low, high)
        if bound < math.sqrt(self.dimension) * max(low, -high) * (1 - 1e-12):
            raise InputError(
                f"no x has entries in {_shown(span)} and a norm within feature_bound = {bound:g}."
            )
        target_bound = (self.target_bound or 1.0) if function.targets == "real" else None
        return self.model_copy(
            update={"feature_bound": bound, "feature_range": span, "target_bound": target_bound}
        )

    def _objective(self) -> Objective:
        assert self.domain is not None and self.dimension is not None, "the rules are not resolved"
        function = self._plugin.load()
        return _objective(
            function,
            Domain.named(self.domain, self.dimension, radius=self.radius or 1.0, centre=self.centre or 0.0),
            ridge=float(self.ridge),
            feature_bound=self.feature_bound,
            feature_range=self.feature_range,
            target_bound=self.target_bound or float(function.targets == "sign"),
        )

    @property
    def is_portfolio(self) -> bool:
        return self._is_built_in("neg_log") and self.domain == "simplex"

    def _is_built_in(self, loss: str) -> bool:
        """Whether the game has this loss, with no ridge, and not a plugin's namesake."""
        return self._constants.loss == loss and not self.ridge and getattr(self._plugin, "builtin", False)

    @property
    def loss_plugin(self) -> Loadable:
        return self._plugin

    def identity(self) -> dict[str, Any]:
        return {**super().identity(), "loss": self._constants.loss}

    def notes(self) -> Sequence[str]:
        return self._notes

    def view(self, horizon: int) -> ConvexGame:
        return ConvexGame(self._constants, self._plugin.load(), horizon, self.name)

    def check(self, horizons: Sequence[int], regrets: Sequence[str]) -> None:
        dimension, loss = self._constants.dimension, self._constants.loss
        if not self._polynomial and max(horizons) > (most := MAX_HISTORY // (dimension + 1)):
            raise InputError(
                f"the {loss} loss keeps every round to find the best fixed point, so in {dimension} "
                f"dimensions a horizon can be at most {most:,}, not {max(horizons):,}. Shorten it."
            )
        for column in regrets:
            if reason := self._refusal(*read(column), min(horizons)):
                raise InputError(f"regrets: {column} {reason}")

    def _refusal(self, family: str, window: int | None, horizon: int) -> str | None:
        if family == "dynamic":
            return None
        if family != "adaptive":
            return "needs a finite set of actions. Use dynamic_regret, or a window: adaptive_regret_w100."
        if window is None:
            return (
                "would take a solve for every interval. Give a window's length, as in adaptive_regret_w100."
            )
        if not self._polynomial:
            return (
                f"needs a loss with running statistics (linear, quadratic or square), and "
                f"{self._constants.loss} has none. Use dynamic_regret."
            )
        if window > horizon:
            return f"has a window longer than the horizon {horizon:,}. Shorten it, or drop that horizon."
        if window > (most := MAX_STATE // (self._constants.dimension + 3)):
            return f"is too large. In this dimension a window can be at most {most:,} rounds."
        return None

    def prepare(self, player: Any, options: Mapping[str, Any]) -> None:
        from arena.games.convex.seating import seat_adversary, seat_learner

        if player.role == "learner":
            seat_learner(player, self._objective(), self.name == "convex_bandit", True, new_marker()).close()
        elif seat := seat_adversary(player, True, new_marker()):
            seat.close()

    def start(self, seats: Seats) -> Bout:
        from arena.games.convex.bout import ConvexBout  # imports numba, which only players need

        return ConvexBout(self, self._objective(), seats)

    def round_columns(self, log: Log) -> Columns:
        columns = self.curve_columns()
        if self._constants.targets != "none":
            columns |= {"prediction": "float", "y": "float"}
        return columns | {"point": "vector", "x": "vector"} if log == "full" else columns

    def curve_columns(self) -> Columns:
        closed_form = self._polynomial and self._constants.smoothness == self._constants.strong_convexity
        columns: Columns = {} if closed_form else {"duality_gap": "float"}
        return columns | {"wealth": "float"} if self.is_portfolio else columns

    def match_columns(self) -> Columns:
        own = _WEALTH if self.is_portfolio else () if self._constants.targets == "none" else ("mistakes",)
        numbers: Columns = dict.fromkeys((*own, "duality_gap", "path_length", *_RISK), "float")
        return numbers | {"best_point": "vector", "average_point": "vector"}

    def leaderboard_columns(self) -> Sequence[str]:
        if self.is_portfolio and self._replays:
            return _WEALTH
        mistakes = ("mistakes",) if self._constants.targets == "sign" else ()
        return (*mistakes, *_RISK)

    @property
    def round_range(self) -> float:
        return self._constants.gradient_bound * self._constants.diameter

    def envelope(self) -> tuple[float, float]:
        return 2.0, 1 / 2

    def lower_bound(self, horizon: int) -> float | None:
        known = self._is_built_in(self._constants.loss)
        return values.lower_bound(self._constants, horizon) if known else None

    def minimax(self, horizon: int) -> float | None:
        known = self._is_built_in(self._constants.loss)
        return values.minimax(self._constants, horizon) if known else None


class ConvexBanditRules(ConvexRules):
    def envelope(self) -> tuple[float, float]:
        """Half of Flaxman, Kalai and McMahan's bound. It is √d for the linear loss on a ball."""
        constants, domain = self._constants, self._constants.domain
        noise = domain.reach * domain.dimension * constants.value_bound
        bias = constants.gradient_bound * (3 + domain.reach / domain.radius)
        return math.sqrt(noise * bias) / self.round_range, 3 / 4

    def minimax(self, horizon: int) -> None:
        return None


def _shown(value: Any) -> str:
    return f"[{value[0]:.6g}, {value[1]:.6g}]" if isinstance(value, tuple) else f"{value:.6g}"
