"""A match of the experts or bandit game: seats both sides and feeds the loop a block at a time."""

from typing import Any

import numpy as np

from arena.compiler.seat import Method, Seat
from arena.games.finite_loop import EXPECTED_PAID, SAMPLED, play_rounds
from arena.games.moves import illegal_distribution, illegal_losses, numbers, take_seat
from arena.games.rules import Block, Bout, Rules, Seats
from arena.match.marker import ADVERSARY, ENGINE, LEARNER, ROUND, SIDE
from arena.strategy.base import KINDS, Integers, Matrix

_PLAY = Method("play", (int,), "move")
_EXPERTS_LEARNER = _PLAY, Method("update", (int, np.ndarray), "nothing")
_BANDIT_LEARNER = _PLAY, Method("update", (int, int, float), "nothing")
_OBSERVE = Method("update", (int, int), "nothing")
_ADVERSARIES = {
    "adaptive": (Method("play", (int,), "vector"), _OBSERVE),
    "non_oblivious": (Method("play", (int, np.ndarray), "vector"), _OBSERVE),
}


class _Bystander:
    """Takes an oblivious adversary's seat, so that the adversary itself is never told anything."""

    def play(self, t: int) -> None:
        raise AssertionError("an oblivious adversary's losses are filled in beforehand")

    def update(self, t: int, action: int) -> None:
        """Ignores the action."""


_BYSTANDER = Seat(_Bystander(), _ADVERSARIES["adaptive"], compiled=False)


def _methods(player: Any, bandit: bool) -> tuple[Method, ...]:
    if player.role == "learner":
        return _BANDIT_LEARNER if bandit else _EXPERTS_LEARNER
    return _ADVERSARIES.get(player.kind, ())


def compile_player(player: Any, bandit: bool) -> None:
    if player.compiled and (methods := _methods(player, bandit)):
        Seat(player, methods, compiled=True).close()


class FiniteBout(Bout):
    def __init__(self, rules: Rules, actions: int, seats: Seats) -> None:
        self._seats, self._scale, self._offset = seats, rules.scale, rules.offset
        self._bandit, self._kind = rules.name == "bandit", KINDS.index(seats.adversary.kind)
        self.block_rounds = min(2**14, 2**18 // actions)
        rounds = min(self.block_rounds, seats.horizon)
        self._losses, self._distributions = np.empty((2, rounds, actions))
        self._actions, self._series = np.empty(rounds, np.int64), np.empty((5, rounds))
        self._totals, self._running = np.zeros(actions), np.zeros(3)
        self._learner = self._seat(seats.learner, LEARNER)
        self._adversary = self._seat(seats.adversary, ADVERSARY)

    def _seat(self, player: Any, side: int) -> Seat:
        methods = _methods(player, self._bandit)
        if not methods:
            return _BYSTANDER
        return take_seat(player, methods, self._seats.compile and player.compiled, self._seats.marker, side)

    def _fill_oblivious(self, t: Integers, losses: Matrix) -> None:
        marker = self._seats.marker
        marker[SIDE], marker[ROUND] = ADVERSARY, t[0]
        losses[:] = numbers(self._seats.adversary.losses(t.copy()), losses.shape, "(len(rounds), actions)")
        marker[SIDE] = ENGINE

    def advance(self, t: Integers) -> Block:
        count, seats = len(t), self._seats
        losses, distributions = self._losses[:count], self._distributions[:count]
        if self._adversary is _BYSTANDER:
            self._fill_oblivious(t, losses)
        played = play_rounds(
            int(t[0]),
            self._bandit,
            self._kind,
            (*self._learner.handles, *self._adversary.handles),  # type: ignore[arg-type]
            seats.rng.random(count),
            losses,
            distributions,
            self._actions,
            self._series,
            self._totals,
            self._running,
            seats.marker,
        )
        if played < count:
            by_learner = seats.marker[SIDE] == LEARNER
            raise (
                illegal_distribution(distributions[played]) if by_learner else illegal_losses(losses[played])
            )
        columns: dict[str, Any] = {"action": self._actions[:count]}
        if seats.log == "full":
            columns |= {"losses": self._offset + self._scale * losses, "distribution": distributions}
        loss, expected_loss, regret, expected_regret, best_loss = self._series[:, :count]
        facts = {"sampled": bool(self._running[SAMPLED])}
        block = Block(
            t, loss, expected_loss, regret, expected_regret, best_loss, losses, distributions, columns, facts
        )
        block.action_regret = self._running[EXPECTED_PAID] - self._totals
        return block

    def summary(self) -> dict[str, Any]:
        return {
            "sampled": bool(self._running[SAMPLED]),
            "action_losses": self._offset * self._seats.horizon + self._scale * self._totals,
            "adversary_compiled": self._adversary.compiled,
        }

    def close(self) -> None:
        self._learner.close()
        if self._adversary is not _BYSTANDER:
            self._adversary.close()
