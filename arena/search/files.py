"""An attack's folder: its sequences as tables that ``replay`` reads, and a summary."""

import json
from collections.abc import Mapping
from typing import Any

from arena.errors import InputError
from arena.search.finding import Evidence, Finding
from arena.search.probe import in_range
from arena.search.script import Script
from arena.store.location import Location
from arena.version import __version__

LOSSES, COUNTEREXAMPLE, FAILURE = TABLES = "losses.csv", "counterexample.csv", "failure.csv"
PLOT, SUMMARY = "attack.png", "attack.json"
_SIGNATURE = "regret-arena"


def column_names(actions: int) -> list[str]:
    return [f"action_{action}" for action in range(actions)]


def file_of(finding: Finding, evidence: Evidence) -> str | None:
    """The table that holds the evidence's sequence."""
    if evidence.script is None:
        return None
    if finding.score and evidence.script is finding.score.script:
        return LOSSES
    return FAILURE if evidence is finding.failure else COUNTEREXAMPLE


def _csv(script: Script, span: tuple[float, float]) -> bytes:
    """Every digit is kept, since a tie between two totals may be what hurts."""
    lines = [",".join(column_names(script[0].pattern.shape[1]))]
    for rounds, pattern in script:
        rows = [",".join(repr(x).removesuffix(".0") for x in row) for row in in_range(pattern, span).tolist()]
        lines += (rows * -(-rounds // len(rows)))[:rounds]
    return "\n".join([*lines, ""]).encode()


def _summary(finding: Finding, tables: list[str]) -> dict[str, Any]:
    def told(evidence: Evidence | None) -> dict[str, Any] | None:
        if evidence is None:
            return None
        return {"reason": evidence.reason, "file": file_of(finding, evidence), "repeat": evidence.repeat}

    score, bound = finding.score, finding.bound
    return {
        "written_by": _SIGNATURE,
        "version": __version__,
        **{
            key: getattr(finding, key)
            for key in ("learner", "game", "actions", "horizon", "seed", "evaluations")
        },
        "regret": score and score.regret,
        "interval": score and [score.regret - score.margin, score.regret + score.margin],
        "repeats": score.repeats if score else 0,
        "enumerated": finding.enumerated,
        "bound": bound.value if bound and bound.universal else None,
        "minimax": finding.minimax,
        "counterexample": told(finding.counterexample),
        "failure": told(finding.failure),
        "notes": list(finding.notes),
        "tables": tables,
    }


class Shelf:
    """Where one attack's files go: ``folder`` within ``location``, or its top."""

    def __init__(self, location: Location, folder: str = "") -> None:
        self._location, self._folder = location, folder

    def path(self, name: str) -> str:
        """From the top of the location."""
        return f"{self._folder}/{name}" if self._folder else name

    def read(self, name: str) -> bytes | None:
        with self._location.errors("read"):
            return self._location.read(self.path(name))

    def summary(self) -> dict[str, Any] | None:
        try:
            stored = json.loads(self.read(SUMMARY) or "null")
        except ValueError:
            return None
        return stored if isinstance(stored, dict) and stored.get("written_by") == _SIGNATURE else None

    def claim(self, attack: Mapping[str, Any], overwrite: bool) -> None:
        """Before the search, refuse a folder that cannot be written, or in which something would be lost."""
        location = self._location
        with location.errors("write"):
            if location.is_file():
                raise InputError(f"{location} is a file. An attack needs a folder.")
            taken = [name for name in (*TABLES, PLOT, SUMMARY) if location.exists(self.path(name))]
            if taken and not overwrite:
                way_out = "Choose another folder with --out, or replace it with --overwrite."
                if (old := self.summary()) is None:
                    raise InputError(f'{location} has a "{taken[0]}" that no attack wrote. {way_out}')
                for key, value in attack.items():
                    if old.get(key) != value:
                        raise InputError(
                            f"{location} holds an attack with {key} = {old.get(key)}, not {value}. {way_out}"
                        )
            location.make_folder(self._folder)
            location.create(trial := self.path(f"_{SUMMARY}")).close()
            location.delete(trial)

    def write(self, finding: Finding, plot: bytes | None, span: tuple[float, float] = (0.0, 1.0)) -> None:
        """The summary is removed first and written last, so it never describes other files than its own."""
        scripts = {LOSSES: finding.score.script} if finding.score else {}
        for evidence in (finding.counterexample, finding.failure):
            if evidence and evidence.script and (name := file_of(finding, evidence)):
                scripts[name] = evidence.script
        contents = {name: _csv(script, span) for name, script in scripts.items()} | {PLOT: plot}
        contents[SUMMARY] = f"{json.dumps(_summary(finding, list(scripts)), indent=1)}\n".encode()
        location = self._location
        with location.errors("write"):
            location.make_folder(self._folder)
            for name in (SUMMARY, PLOT, *TABLES):
                location.delete(self.path(name))
            for name, content in contents.items():
                if content is not None:
                    with location.create(self.path(name)) as file:
                        file.write(content)
