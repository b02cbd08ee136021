"""What a round has as ``self.record``, and the checks on what a user's game has recorded."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.compiler.buffers import put
from arena.compiler.declarations import Fixed, trusted
from arena.errors import InputError
from arena.match.proxies import ROW
from arena.strategy.base import Integers, Vector
from arena.strategy.distributions import MASS_TOLERANCE

_STORE = """
    if {name} is not None:
        put(self.columns[{index}], _row, {name})
        self.filled[{index}] += self.filled[{index}] == _row
"""


class Recorder(Fixed):
    """The columns of one block of rounds. ``filled`` counts each one's rows, up to the first that is not."""

    def __init__(self, records: Mapping[str, Any], rounds: int, actions: int, position: Integers) -> None:
        self.names, self.position, self.filled = list(records), position, np.zeros(len(records), np.int64)
        self.columns = tuple(
            np.zeros(rounds, kind)
            if kind in (bool, int, float)
            else np.zeros((rounds, actions if kind == Vector else kind))
            for kind in records.values()
        )

    def take(self, t: Integers) -> dict[str, NDArray[Any]]:
        """The columns that rounds ``t`` have recorded. The next block starts empty."""
        taken, counts = {}, self.filled.tolist()
        self.filled.fill(0)
        for name, column, count in zip(self.names, self.columns, counts, strict=True):
            if 0 < count < len(t):
                raise InputError(
                    f'the round recorded no "{name}" in round {t[count]}. Record it in every round.'
                )
            if count:
                taken[name] = column[:count]
        return taken


@cache
def recorder_class(names: tuple[str, ...]) -> type[Recorder]:
    """A ``Recorder`` that takes these keywords. Its source is written out, as numba has no ``**kwargs``."""
    source = (
        f"def record(self, {', '.join(f'{name}=None' for name in names)}):\n    _row = self.position[{ROW}]"
    )
    source += "".join(_STORE.format(name=name, index=index) for index, name in enumerate(names))
    scope: dict[str, Any] = {"__name__": __name__, "put": put}
    exec(compile(source, __file__, "exec"), scope)
    return type("Recorder", (Recorder,), {"__call__": trusted(scope["record"]), "__module__": __name__})


def check_records(t: Integers, columns: Mapping[str, NDArray[Any]], actions: int, round_range: float) -> None:
    """Raise ``InputError`` for a recorded value that would make a regret or a verdict wrong."""

    def require(name: str, test: Any, rule: str) -> None:
        if name in columns:
            for row in np.flatnonzero(~test(columns[name]))[:1]:
                raise InputError(
                    f"the round recorded {name} = {columns[name][row]} in round {t[row]}. {rule}"
                )

    with np.errstate(invalid="ignore"):
        require("loss", np.isfinite, "It must be finite.")
        require("expected_loss", np.isfinite, "It must be finite.")
        require("action", lambda a: (a >= 0) & (a < actions), f"The actions are 0 to {actions - 1}.")
        require(
            "distribution",
            lambda p: (p.min(axis=1) >= 0) & (np.abs(p.sum(axis=1) - 1) <= 2 * MASS_TOLERANCE),
            "It must be probabilities that sum to 1.",
        )
        require(
            "losses",
            lambda losses: np.ptp(losses, axis=1) <= round_range * (1 + 1e-9),
            f"They must be finite, and within the game's round_range, {round_range:g}, of each other.",
        )
