"""Loss sequences made of phases, each a short cycle of rows that repeats."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

import arena

from .coins import Rounds

#: A number of rounds, and the rows of losses that they take in turn.
Phase: TypeAlias = tuple[int, arena.Matrix]


def sparing(actions: int, spared: int | slice, low: float = 0.0, high: float = 1.0) -> arena.Matrix:
    """One row, in which the ``spared`` actions lose ``low`` and the rest lose ``high``."""
    row = np.full((1, actions), high)
    row[0, spared] = low
    return row


def losses_in(phases: Sequence[Phase], rounds: Rounds) -> arena.Matrix:
    """The losses of these rounds, which count from 1."""
    lengths, periods = np.array([(length, len(rows)) for length, rows in phases]).T
    starts, first_rows = lengths.cumsum() - lengths, periods.cumsum() - periods
    phase = starts.searchsorted(rounds - 1, "right") - 1
    rows = first_rows[phase] + (rounds - 1 - starts[phase]) % periods[phase]
    losses: arena.Matrix = np.concatenate([rows for _, rows in phases]).take(rows, axis=0)
    return losses
