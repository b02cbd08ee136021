"""Lists the matches in a folder, from ``matches`` and the other tables' footers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from arena.store.layout import part_files, table_of
from arena.store.location import Location
from arena.store.schema import GUARANTEE_ROWS
from arena.store.tablefile import DamagedFile, Span, open_table_file

_READ = ("learner_hash", "adversary_hash", "status", "error", GUARANTEE_ROWS)


class StoredMatch(NamedTuple):
    """What resuming needs of a row of ``matches``."""

    match_id: str
    learner_hash: str
    adversary_hash: str
    status: str
    error: str | None
    guarantee_rows: int
    transient: bool | None


@dataclass(frozen=True)
class StoredFile:
    name: str
    #: None if the file cannot be read.
    schema: pa.Schema | None
    #: The labels of its learner and adversary, by match id.
    labels: dict[str, tuple[str, str]]


@dataclass(frozen=True)
class StoredPart:
    """A batch of matches in the tables, with its files."""

    number: int
    files: Sequence[StoredFile]
    #: The committed matches whose rows are all there.
    matches: Sequence[StoredMatch]
    #: Whether a file has been deleted or cut short since it was committed.
    damaged: bool


def stored_parts(location: Location, logs_rounds: bool) -> list[StoredPart]:
    parts = part_files(location)
    return location.each(lambda number: _stored_part(location, number, parts[number], logs_rounds), parts)


def _stored_part(location: Location, number: int, names: Sequence[str], logs_rounds: bool) -> StoredPart:
    files = []
    committed: list[tuple[Span, StoredMatch]] = []
    rows: Counter[tuple[str, str]] = Counter()
    for name in names:
        table = table_of(name)
        try:
            with open_table_file(location, name) as file:
                spans = file.spans
                files.append(
                    StoredFile(name, file.schema, {s.match_id: (s.learner, s.adversary) for s in spans})
                )
                if table == "matches":
                    values = zip(spans, *file.read(_READ).to_pydict().values(), strict=True)
                    committed += [
                        (s, StoredMatch._make([s.match_id, *row, s.transient])) for s, *row in values
                    ]
                for span in spans:
                    rows[table, span.match_id] += span.rows
        except DamagedFile:
            files.append(StoredFile(name, None, {}))

    def whole(span: Span, match: StoredMatch) -> bool:
        return (
            (not logs_rounds or rows["rounds", span.match_id] == span.horizon)
            and rows["curves", span.match_id] > 0
            and rows["guarantees", span.match_id] == match.guarantee_rows
        )

    sound = [match for span, match in committed if match.status != "ok" or whole(span, match)]
    unreadable = any(file.schema is None for file in files)
    return StoredPart(number, files, sound, unreadable or len(sound) < len(committed))
