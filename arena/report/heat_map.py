"""A heat map's numbers, marks and scale, for both matplotlib and the page."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.analysis.grid import Flags
from arena.analysis.intervals import ROUNDING
from arena.report.leaderboard_cells import GAME_DIGITS
from arena.report.reader import ResultsReader
from arena.report.scales import Scale, heat_scale
from arena.report.text_values import number


@dataclass(frozen=True)
class HeatMap:
    #: Learners by adversaries.
    means: pd.DataFrame
    #: The cells whose mean is of fewer repeats than were planned.
    partial: Flags
    #: Each learner's worst cases, among all the adversaries that it was cut from.
    boxed: Flags
    is_regret: bool

    @classmethod
    def of(cls, reader: ResultsReader, means: pd.DataFrame, value: str, horizon: int) -> "HeatMap":
        """The heat map of ``means``, which is some rows and columns of the matrix of ``value``."""
        is_regret, values = reader.is_regret(value), means.to_numpy()
        counts = reader.repeats(value, horizon).loc[means.index, means.columns].to_numpy()
        worst = np.isclose(values, means.max(axis=1).to_numpy()[:, None], rtol=ROUNDING, atol=0)
        boxed = worst & (is_regret and len(means.columns) > 1)
        return cls(means, (counts > 0) & (counts < reader.facts.repeats), boxed, is_regret)

    def only(self, columns: Flags) -> "HeatMap":
        return HeatMap(
            self.means.loc[:, columns], self.partial[:, columns], self.boxed[:, columns], self.is_regret
        )

    @cached_property
    def scale(self) -> Scale:
        return heat_scale(self.means.to_numpy(), from_zero=self.is_regret)

    @cached_property
    def texts(self) -> NDArray[np.str_]:
        digits = 3 if self.is_regret else GAME_DIGITS
        figures = [[number(cell, digits) for cell in row] for row in self.means.to_numpy().tolist()]
        return np.char.add(figures, np.where(self.partial, "†", ""))

    @property
    def notes(self) -> list[str]:
        said = {
            "A box marks each learner's worst case.": self.boxed.any(),
            "A † marks a mean that lacks some repeats.": self.partial.any(),
        }
        return [sentence for sentence, applies in said.items() if applies]
