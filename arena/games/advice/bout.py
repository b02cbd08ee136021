"""A match of the advice game: seats both sides and the loss, and feeds the loop a block at a time."""

from typing import TYPE_CHECKING, Any

import numpy as np

from arena.compiler.seat import Seat
from arena.errors import IllegalMove
from arena.games.advice import faults, loop
from arena.games.advice.account import Account
from arena.games.advice.baselines import Baselines, table_baselines
from arena.games.advice.seating import can_compile, methods_of
from arena.games.moves import illegal_distribution, numbers, take_seat
from arena.games.rules import Block, Bout, Seats
from arena.match.marker import ADVERSARY, ENGINE, LEARNER, ROUND, SIDE
from arena.strategy.advice import AdviceLearner
from arena.strategy.base import KINDS, Adversary, Integers, Matrix, Vector
from arena.tables.options import MAX_CELLS

if TYPE_CHECKING:
    from arena.games.advice.rules import AdviceRules

_METHODS = {loop.ADVISING: "advise", loop.WEIGHING: "weights"}  # any other step's move is play's


def _handles(seat: Seat | None) -> tuple[int, int, int]:
    """Always three, so that one loop serves all. It never calls one that is missing."""
    first, second, third = (*(seat.handles if seat else ()), 0, 0, 0)[:3]
    return first, second, third


class AdviceBout(Bout):
    def __init__(self, rules: "AdviceRules", seats: Seats) -> None:
        self._rules, self._seats, self._loss = rules, seats, rules.recipe.build()
        self._low, self._high = rules.recipe.range
        self._kind = KINDS.index(seats.adversary.kind)
        self._style = loop.AVERAGE if self._loss.convex else loop.FOLLOW
        if isinstance(seats.learner, AdviceLearner):
            self._style = loop.FORECAST
        self._randomised = self._style == loop.FORECAST and bool(seats.learner.randomised)
        self._linearised = bool(seats.options.get("gradient"))

        experts = rules.size
        self.block_rounds = min(2**13, 2**17 // experts)
        rounds = min(self.block_rounds, seats.horizon)
        self._matrices, self._series = np.empty((5, rounds, experts)), np.empty((5, rounds))
        self._state = np.zeros(3, np.int64)
        self._drawn, self._expected, self._fed_drawn, self._fed_expected = (
            Account(experts) for _ in range(4)
        )
        # The baselines need every round again, which is worth its cost only for data that is replayed.
        replays = (
            getattr(seats.adversary.describe, "__func__", None) is not vars(Adversary)["describe"].__func__
        )
        keeps = replays and self._kind == loop.OBLIVIOUS and seats.horizon * experts <= MAX_CELLS["Parquet"]
        self._history = (np.empty((seats.horizon, experts)), np.empty(seats.horizon)) if keeps else None

        self._loss_seat = self._seat(rules.recipe.build(), ENGINE)
        self._learner = self._seat(seats.learner, LEARNER)
        self._weighed = seats.log == "full" and _handles(self._learner)[2] != 0
        self._adversary = None if self._kind == loop.OBLIVIOUS else self._seat(seats.adversary, ADVERSARY)

    def _seat(self, strategy: Any, side: int) -> Seat:
        compiled = self._seats.compile and can_compile(strategy, self._loss)
        return take_seat(strategy, methods_of(strategy), compiled, self._seats.marker, side)

    def advance(self, t: Integers) -> Block:
        advice, distributions, weights, losses, fed = self._matrices[:, : len(t)]
        if not self._linearised:
            fed = losses
        try:
            self._play(t, (advice, distributions, weights, losses, fed))
        except IllegalMove as move:
            move.method = _METHODS.get(int(self._state[loop.STEP]), "play")
            raise
        prediction, outcome, loss, expected_loss, action = self._series[:, : len(t)]
        if self._history:
            self._history[0][t - 1], self._history[1][t - 1] = advice, outcome

        inner = None if self._style == loop.FORECAST else self._inner(t, fed, distributions, action)
        regret, best_loss = self._drawn.add(loss, losses)
        expected_regret = regret
        columns: dict[str, Any] = {"prediction": prediction, "outcome": outcome, "advice": advice}
        if inner is not None or self._weighed:
            columns["weights"] = weights
        if self._style == loop.FOLLOW:
            columns["action"] = action.astype(np.int64)
            if self._state[loop.SLEPT]:
                losses = np.where(np.isnan(advice), expected_loss[:, None], losses)
            expected_regret, _ = self._expected.add(expected_loss, losses)
        shown = None if inner is None else weights
        facts = {"sampled": self._sampled}
        return Block(
            t, loss, expected_loss, regret, expected_regret, best_loss, losses, shown, columns, facts, inner
        )

    @property
    def _sampled(self) -> bool:
        return self._randomised or bool(self._state[loop.SAMPLED])

    def _play(self, t: Integers, matrices: tuple[Matrix, Matrix, Matrix, Matrix, Matrix]) -> None:
        seats, loss = self._seats, self._loss
        if self._adversary is None:
            self._fill_oblivious(t, matrices[0], self._series[loop.OUTCOME, : len(t)])
        played = loop.play_rounds(
            int(t[0]),
            self._kind,
            self._style,
            (self._randomised, bool(loss.binary), self._linearised, self._weighed),
            (self._low, self._high, float(loss.margin), loss.largest, loss.steepest),
            _handles(self._learner),
            _handles(self._adversary),
            _handles(self._loss_seat),
            seats.rng.random(len(t)),
            matrices,
            self._series,
            self._state,
            seats.marker,
        )
        if played < len(t):
            raise self._fault(matrices[0][played], matrices[1][played], self._series[:, played])

    def _fill_oblivious(self, t: Integers, advice: Matrix, outcomes: Vector) -> None:
        marker, adversary = self._seats.marker, self._seats.adversary
        marker[SIDE], marker[ROUND] = ADVERSARY, t[0]
        self._state[loop.STEP] = loop.ADVISING
        advice[:] = numbers(adversary.advise(t.copy()), advice.shape, "(len(rounds), actions)")
        self._state[loop.STEP] = loop.REVEALING
        outcomes[:] = numbers(adversary.play(t.copy(), advice.copy()), outcomes.shape, "(len(rounds),)")
        marker[SIDE] = ENGINE

    def _fault(self, advice: Vector, distribution: Vector, series: Vector) -> Exception:
        prediction, outcome = float(series[loop.PREDICTION]), float(series[loop.OUTCOME])
        match self._state[loop.STEP]:
            case loop.ADVISING:
                return faults.illegal_advice(advice, self._low, self._high)
            case loop.PREDICTING if self._style == loop.FORECAST:
                return faults.illegal_prediction(prediction, advice, self._low, self._high)
            case loop.PREDICTING:
                return illegal_distribution(distribution)
            case loop.REVEALING:
                return faults.illegal_outcome(outcome, self._loss, self._low, self._high)
            case loop.CHARGING:
                return faults.faulty_value(self._loss, advice, prediction, outcome)
        return faults.faulty_gradient(self._loss, prediction, outcome)

    def _inner(self, t: Integers, fed: Matrix, distributions: Matrix, action: Vector) -> Block:
        """The experts game that the learner believes it is playing."""
        loss = expected_loss = np.einsum("ij,ij->i", distributions, fed)
        expected_regret, best_loss = self._fed_expected.add(expected_loss, fed)
        regret = expected_regret
        if self._style == loop.FOLLOW:
            loss = fed[np.arange(len(t)), action.astype(np.int64)]
            regret, _ = self._fed_drawn.add(loss, fed)
        span = self._loss.steepest * (self._high - self._low) / self._loss.largest
        facts = {
            "sampled": self._sampled,
            "reactive": self._linearised or bool(self._state[loop.SLEPT]),
            "scale": span if self._linearised else 1.0,
        }
        return Block(
            t, loss, expected_loss, regret, expected_regret, best_loss, fed, distributions, facts=facts
        )

    def summary(self) -> dict[str, Any]:
        scale, horizon = self._loss.largest, self._seats.horizon
        # What a sleeper is charged depends on the learner, so it would make no common baseline.
        best_expert = None if self._state[loop.SLEPT] else scale * float(self._drawn.totals.min()) / horizon
        baselines = Baselines(best_expert)
        if self._history:
            baselines = table_baselines(self._rules.recipe, *self._history, best_expert)
        expected = self._expected if self._style == loop.FOLLOW else self._drawn
        return {
            "sampled": self._sampled,
            "total_expected_loss": scale * expected.paid,
            "action_losses": scale * self._drawn.totals,
            "learner_compiled": self._learner.compiled,
            "adversary_compiled": bool(self._adversary and self._adversary.compiled),
            **self._rules.scores(scale * expected.paid / horizon, baselines),
        }

    def close(self) -> None:
        for seat in (self._loss_seat, self._learner, self._adversary):
            if seat:
                seat.close()
