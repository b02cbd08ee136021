"""Failed matches and broken files for the page: each different error once, with its traceback."""

from dataclasses import dataclass

import pandas as pd

from arena.report.reader import ResultsReader
from arena.report.text_values import label, replay_line
from arena.wording import plural, quoted

MOST_GROUPS = 100
_MOST_EACH = 5  # an error that quotes a value differs in every match
_LONGEST = 10_000  # characters of an error or a traceback


@dataclass(frozen=True)
class FailureGroup:
    """Matches that failed alike, or a broken file, with one example."""

    who: str
    where: str
    error: str
    traceback: str
    replay: str = ""


def failure_groups(reader: ResultsReader, folder: str) -> tuple[list[FailureGroup], int]:
    """The groups to show, and the number of failed matches and broken files that they do not cover."""
    broken = reader.facts.broken[:MOST_GROUPS]
    found = [FailureGroup(f"{f.file}: not entered", "", _cut(f.error), _cut(f.traceback)) for f in broken]

    matches = reader.matches
    failed = matches.loc[matches["status"] != "ok", ["learner", "adversary", "culprit", "status", "horizon"]]
    blamed = failed["learner"].where(failed["culprit"] == "learner", failed["adversary"])
    # Messages that differ only in their numbers are one group.
    pattern = matches["error"].str.slice(0, 200).str.replace(r"\d+", "", regex=True)
    failed = failed.assign(who=blamed.where(failed["culprit"].notna()), pattern=pattern[failed.index])
    groups = failed.groupby(["culprit", "who", "status", "pattern"], sort=False, dropna=False)
    failed = failed.assign(group=groups.ngroup(), round=matches["error_round"][failed.index])
    # The example is the quickest to play again. Each author's first group comes before any second.
    examples = failed.sort_values(["horizon", "round"], kind="stable").drop_duplicates("group").sort_index()
    examples["turn"] = examples.groupby(["culprit", "who"], dropna=False).cumcount()
    examples = examples[examples["turn"] < _MOST_EACH].sort_values("turn", kind="stable").head(MOST_GROUPS)
    for position, group in examples.sort_values(["culprit", "who"], kind="stable")["group"].items():
        found.append(_group(matches.iloc[int(str(position))], failed[failed["group"] == group], folder))
    unshown = int((~failed["group"].isin(examples["group"])).sum())
    return found, unshown + len(reader.facts.broken) - len(broken)


def _group(example: "pd.Series[str]", alike: pd.DataFrame, folder: str) -> FailureGroup:
    side = example["culprit"]
    other = "learner" if side == "adversary" else "adversary"
    who = "Neither side" if pd.isna(side) else f"The {side} {label(example[side])}"
    when = "" if pd.isna(example["error_round"]) else f", round {int(example['error_round']):,}"
    return FailureGroup(
        f"{who}: {example['status']} in {plural(len(alike), 'match', 'matches')}",
        f"Against {quoted(alike[other].unique())}. Shown here: {label(example['learner'])} against "
        f"{label(example['adversary'])}, horizon {example['horizon']:,}, repeat {example['repeat']}{when}.",
        _cut(example["error"]),
        _cut(example["traceback"]),
        replay_line(folder, example["match_id"]),
    )


def _cut(text: object) -> str:
    if not isinstance(text, str):
        return ""
    if len(text) <= _LONGEST:
        return text
    return (
        f"{text[: _LONGEST // 2]}\n[{len(text) - _LONGEST:,} characters left out]\n{text[-_LONGEST // 2 :]}"
    )
