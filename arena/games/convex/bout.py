"""A match of a convex game: seats both sides, feeds the loop a block at a time, and keeps the accounts."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from arena.audit.claims import Claims
from arena.games.convex import limits, online_to_batch
from arena.games.convex.loop import play_rounds
from arena.games.convex.objective import Objective
from arena.games.convex.problem import NotCertified
from arena.games.convex.seating import seat_adversary, seat_learner
from arena.games.convex.stronger import Dynamic, Windows
from arena.games.moves import numbers
from arena.games.rules import Block, Bout, Seats
from arena.match.marker import ADVERSARY, ENGINE, LEARNER, ROUND, SIDE
from arena.regret.names import read
from arena.strategy.base import KINDS, Integers, Matrix, Vector
from arena.strategy.domain import geometry

if TYPE_CHECKING:
    from arena.games.convex.rules import ConvexRules


class ConvexBout(Bout):
    def __init__(self, rules: "ConvexRules", objective: Objective, seats: Seats) -> None:
        self._rules, self._objective, self._seats = rules, objective, seats
        self._bandit, self._game = rules.name == "convex_bandit", repr(rules.identity())
        self._randomised = bool(seats.learner.randomised)
        dimension, oblivious = objective.domain.dimension, seats.adversary.kind == "oblivious"
        self.block_rounds = min(2**13, 2**18 // dimension)
        rounds = min(self.block_rounds, seats.horizon)
        self._points, self._x, self._y = *np.empty((2, rounds, dimension)), np.empty(rounds)

        self._best = online_to_batch.hindsight(objective, seats.horizon, self._game if oblivious else None)
        self._dynamic = Dynamic(objective) if "dynamic_regret" in seats.regrets else None
        lengths = {column: read(column).parameter for column in seats.regrets}
        self._windows = [Windows(objective, column, length) for column, length in lengths.items() if length]
        self._totals = {"loss": 0.0, "squared_gradients": 0.0, "mistakes": 0.0}
        self._point_sum, self._log_growth = np.zeros(dimension), np.zeros(dimension)

        self._claims: Claims | None = None
        if oblivious and seats.adversary.iid:
            seats.marker[SIDE] = LEARNER
            self._claims = Claims(seats.learner, rules=rules, horizon=seats.horizon, regrets=())
        self._learner = seat_learner(seats.learner, objective, self._bandit, seats.compile, seats.marker)
        self._adversary = seat_adversary(seats.adversary, seats.compile, seats.marker)

    def _ask_oblivious(self, t: Integers) -> tuple[Matrix, Vector]:
        marker = self._seats.marker
        marker[SIDE], marker[ROUND] = ADVERSARY, t[0]
        return limits.rows(self._seats.adversary.losses(t.copy()), len(t), self._objective.domain.dimension)

    def _comparators(self, t: Integers) -> Matrix | None:
        marker, domain = self._seats.marker, self._objective.domain
        marker[SIDE] = ADVERSARY
        path = self._seats.adversary.comparators(t.copy()) if self._adversary is None else None
        if path is not None:
            with limits.returned_by("comparators"):
                path = numbers(path, (len(t), domain.dimension), what="a path").astype(float, "C")
                for row in np.flatnonzero(~limits.all_inside(*geometry(domain), path))[:1]:
                    marker[ROUND] = t[row]
                    raise limits.illegal_point(path[row], domain)
        marker[SIDE] = ENGINE
        return path

    def _play(self, t: Integers) -> tuple[Matrix, Matrix, Vector]:
        seats, constants = self._seats, self._objective.constants
        points, x, y = self._points[: len(t)], self._x[: len(t)], self._y[: len(t)]
        if self._adversary is None:
            x[:], y[:] = self._ask_oblivious(t)
        played = play_rounds(
            int(t[0]),
            self._bandit,
            self._randomised,
            KINDS.index(seats.adversary.kind),
            (*self._learner.handles, *(self._adversary.handles if self._adversary else (0, 0, 0))),  # type: ignore[arg-type]
            geometry(constants.domain),
            limits.limits(constants),
            points,
            x,
            y,
            seats.marker,
        )
        if played < len(t):
            if seats.marker[SIDE] == LEARNER:
                raise limits.illegal_point(points[played], constants.domain)
            raise limits.illegal_move(x[played], y[played], constants)
        return points, x, y

    def _running(self, name: str, values: Vector) -> Vector:
        sums = self._totals[name] + np.cumsum(values)
        self._totals[name] = float(sums[-1])
        return sums

    def advance(self, t: Integers) -> Block:
        try:
            self._last = self._account(t, *self._play(t))
        except NotCertified:
            self._seats.marker[SIDE] = ADVERSARY  # it is these rounds that cannot be solved
            raise
        return self._last

    def _account(self, t: Integers, points: Matrix, x: Matrix, y: Vector) -> Block:
        seats = self._seats
        predictions, losses, squares = self._objective.rounds(points, x, y)
        low, high = seats.checkpoints.searchsorted((t[0], t[-1] + 1))
        best, gap, norm = self._best.observe(x, y, seats.checkpoints[low:high] - t[0])
        paid = self._running("loss", losses)
        self._point_sum += np.einsum("ij->j", points)

        facts: dict[str, Any] = {"sampled": self._randomised, "duality_gap": gap, "comparator_norm": norm}
        facts["squared_gradients"] = self._running("squared_gradients", squares)
        if self._dynamic:
            facts |= self._dynamic.observe(x, y, losses, self._comparators(t))
        for windows in self._windows:
            facts |= windows.observe(t, x, y, losses)

        columns: dict[str, Any] = {
            "point": points,
            "x": x,
            "y": y,
            "prediction": predictions,
            "duality_gap": gap,
        }
        if self._rules.is_portfolio:
            columns["wealth"] = _wealth(-paid)
            self._log_growth += np.einsum("ij->j", np.log(x))
        if self._objective.constants.targets != "none":  # one target that is not a label makes it null
            self._running("mistakes", np.where(np.abs(y) == 1, y * predictions <= 0, np.nan))
        regret = paid - best
        return Block(t, losses, losses, regret, regret, best, columns=columns, facts=facts)

    def summary(self) -> dict[str, Any]:
        last, average = self._last, self._point_sum / self._seats.horizon
        row: dict[str, Any] = {
            "sampled": self._randomised,
            "learner_compiled": self._learner.compiled,
            "adversary_compiled": bool(self._adversary and self._adversary.compiled),
            "duality_gap": float(last.facts["duality_gap"][-1]),
            "best_point": self._best.point.copy(),
            "average_point": average,
            "path_length": self._dynamic.path_length if self._dynamic else math.nan,
        }
        if self._rules.is_portfolio:
            logs = np.array([-self._totals["loss"], self._log_growth.max(), -last.best_loss[-1]])
            row |= zip(("wealth", "best_stock", "best_rebalanced"), _wealth(logs).tolist(), strict=True)
        if self._objective.constants.targets != "none":
            row["mistakes"] = self._totals["mistakes"]
        if self._claims is not None:
            row["excess_risk"], row["excess_risk_error"] = self._excess_risk(average)
            row |= online_to_batch.risk_bounds(
                self._claims, last, self._objective.round_range, self._seats.marker
            )
        return row

    def _excess_risk(self, point: Vector) -> tuple[float, float]:
        seats, objective = self._seats, self._objective
        seats.marker[SIDE], seats.marker[ROUND] = ADVERSARY, 0
        population = seats.adversary.population()
        if population is None:
            t = seats.horizon + 1 + np.arange(online_to_batch.fresh_draws(seats.horizon, len(point)))
            x, y = np.empty((len(t), len(point))), np.empty(len(t))
            for first in range(0, len(t), self.block_rounds):
                block = slice(first, first + self.block_rounds)
                x[block], y[block] = self._ask_oblivious(t[block])
            limits.check_rows(x, y, objective.constants)
        else:
            with limits.returned_by("population"):
                x, y = (part.astype(float, "C") for part in limits.rows(population, None, len(point)))
                limits.check_rows(x, y, objective.constants)
        seats.marker[SIDE] = ENGINE
        try:
            if population is None:
                return online_to_batch.estimated_excess(objective, point, x, y, self._game)
            return online_to_batch.exact_excess(objective, point, x, y, self._game), 0.0
        except NotCertified:  # the match itself stands
            return math.nan, math.nan

    def close(self) -> None:
        self._learner.close()
        if self._adversary:
            self._adversary.close()


def _wealth(logs: Vector) -> Vector:
    """Null beyond what a float holds, as a long simulated market can be. ``total_loss`` is −ln(wealth)."""
    return np.exp(np.where(logs < 700, logs, np.nan))
