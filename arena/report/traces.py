"""Single matches round by round, thinned as they are read so that any horizon fits in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from arena.analysis.grid import Counts, Floats
from arena.errors import InputError
from arena.report.reader import Curve, ResultsReader

#: The column that holds a learner's weights, in the advice game, games with actions, and convex games.
_WEIGHTS = ("weights", "distribution", "point")
_SPANS = 600


@dataclass(frozen=True)
class Weights:
    """Mean weights in spans of ``stride`` rounds, as spans by actions. Span i ends at ``edges[i + 1]``."""

    edges: Counts
    values: Floats
    stride: int
    column: str


def played(
    reader: ResultsReader, learners: Sequence[str], adversary: str, horizon: int, repeat: int
) -> pd.DataFrame:
    """The learners' finished matches. The index is their position in the snapshot."""
    if repeat not in range(reader.facts.repeats):
        raise InputError(f"repeat is from 0 to {reader.facts.repeats - 1} in these results, not {repeat!r}.")
    matches = reader.matches
    wanted = matches["learner"].isin(learners) & (matches["adversary"] == adversary)
    wanted &= (matches["horizon"] == horizon) & (matches["repeat"] == repeat)
    return matches[wanted & (matches["status"] == "ok")]


def read_weights(reader: ResultsReader, match: pd.DataFrame) -> Weights:
    columns = reader.results.manifest.tables.get("rounds", {})
    column = next((name for name in _WEIGHTS if name in columns), None)
    if column is None:
        raise InputError(
            f'these results were played with log = "{reader.results.manifest.log}", which keeps no weights. '
            'Play the tournament with log = "full".'
        )
    horizon = int(match["horizon"].iloc[0])
    stride = ceil(horizon / _SPANS)
    edges = np.append(np.arange(0, horizon, stride), horizon)
    totals, counts = np.zeros((len(edges) - 1, reader.facts.actions)), np.zeros(len(edges) - 1)
    for _, _, rows in reader.snapshot.stream("rounds", match.index.to_numpy(), ["t", column]):
        rows = rows.drop_null()
        spans = (rows["t"].to_numpy() - 1) // stride
        vectors = pc.list_flatten(rows[column]).to_numpy().reshape(len(rows), reader.facts.actions)
        shown = ~np.isnan(vectors).all(axis=1)
        np.add.at(totals, spans[shown], np.nan_to_num(vectors[shown]))
        np.add.at(counts, spans[shown], 1)
    if not counts.any():
        raise InputError(f'"{match["learner"].iloc[0]}" shows no weights. Choose a learner that does.')
    return Weights(edges, totals / np.where(counts, counts, np.nan)[:, None], stride, column)


def read_wealth(
    reader: ResultsReader, matches: pd.DataFrame, *, table: str, points: int = _SPANS
) -> list[Curve]:
    """Wealth from round 0, the richest first. ``table`` is ``rounds``, or the coarser ``curves``."""
    horizon = int(matches["horizon"].iloc[0])
    stride = ceil(horizon / points) if table == "rounds" else 1
    pieces = {position: [np.array([[0.0], [1.0]])] for position in matches.index}
    for owners, lengths, rows in reader.snapshot.stream(table, matches.index.to_numpy(), ["t", "wealth"]):
        both = np.stack([rows["t"].to_numpy(), rows["wealth"].to_numpy()])
        for owner, own in zip(owners, np.split(both, np.cumsum(lengths)[:-1], axis=1), strict=True):
            pieces[owner].append(own[:, (horizon - own[0]) % stride == 0])
    curves = []
    for position, row in matches.sort_values("total_loss", kind="stable").iterrows():
        t, wealth = np.concatenate(pieces[position], axis=1)
        wealth[wealth == 0] = np.nan  # it is too small for a float
        curves.append(Curve(row["learner"], row["adversary"], t, wealth, np.full_like(t, np.nan)))
    return curves


def hindsight_wealths(matches: pd.DataFrame) -> dict[str, float]:
    """The final wealths in hindsight, if every learner met the same market."""
    names = {"best_rebalanced": "best rebalanced portfolio", "best_stock": "best stock"}
    return {
        words: float(matches[column].iloc[0])
        for column, words in names.items()
        if matches[column].iloc[0] > 0
        and np.allclose(matches[column], matches[column].iloc[0], rtol=1e-6, atol=0)
    }


def row_labels(reader: ResultsReader, match: pd.DataFrame, rounds: Sequence[int]) -> list[str] | None:
    """What a replayed table calls these rounds, such as their dates."""
    if "index" not in reader.results.manifest.tables.get("rounds", {}):
        return None
    found: dict[int, str] = {}
    for _, _, rows in reader.snapshot.stream("rounds", match.index.to_numpy()[:1], ["t", "index"]):
        rows = rows.filter(np.isin(rows["t"].to_numpy(), rounds)).drop_null()
        found |= zip(rows["t"].to_pylist(), rows["index"].to_pylist(), strict=True)
    return [found[t] for t in rounds] if len(found) == len(rounds) else None
