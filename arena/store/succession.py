"""The manifest that a plan calls for, and what it inherits from the folder's last one."""

import platform
from collections.abc import Container, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from arena import __version__
from arena.errors import InputError
from arena.store.facts import BrokenFile, Facts
from arena.store.manifest import Entry, Manifest, as_stored, entrant_hash
from arena.store.schema import GUARANTEE_ROWS, ROLES, entrant_columns, is_entrant_column

if TYPE_CHECKING:
    from arena.games.rules import Columns
    from arena.tournament.plan import Plan, ResolvedEntrant

_LIBRARIES = ("numpy", "scipy", "numba", "pyarrow", "pandas", "ray")
#: The one logged column that follows from who entered, so that a folder may gain it.
_ROW_LABELS = "index"


def manifest_of(plan: "Plan") -> Manifest:
    """The manifest of a folder that has held no other plan."""
    versions = {"arena": __version__, "python": platform.python_version()}
    manifest = Manifest(
        name=plan.name,
        game=plan.rules.defaults() | plan.rules.identity(),
        seed=plan.seed,
        game_id=plan.game_id,
        log=plan.log,
        compile=plan.compile,
        memory=plan.memory,
        settings=dict(plan.settings),
        facts=facts_of(plan),
        learners=_entries(plan.learners),
        adversaries=_entries(plan.adversaries),
        tables=plan.columns | {"matches": plan.columns["matches"] | {GUARANTEE_ROWS: "int"}},
        versions=versions | {library: version(library) for library in _LIBRARIES},
    )
    return _with_entrant_columns(manifest)


def facts_of(plan: "Plan") -> Facts:
    rules = plan.rules
    return Facts(
        game=rules.name,
        actions=rules.view(max(plan.horizons)).actions,
        scale=rules.scale,
        round_range=rules.round_range,
        shows_draw=rules.shows_draw,
        envelope=rules.envelope(),
        lower_bounds={horizon: rules.lower_bound(horizon) for horizon in plan.horizons},
        minimax={horizon: rules.minimax(horizon) for horizon in plan.horizons},
        leaderboard_columns=list(rules.leaderboard_columns()),
        regrets=list(plan.regrets),
        horizons=list(plan.horizons),
        repeats=plan.repeats,
        learners=[learner.label for learner in plan.learners],
        adversaries=[adversary.label for adversary in plan.adversaries],
        adversary_kinds={adversary.label: str(adversary.plugin.kind) for adversary in plan.adversaries},
        notes=list(plan.notes),
        attacks=dict(plan.attacks),
        broken=[BrokenFile(broken.file, broken.error, broken.traceback) for broken in plan.broken],
    )


def _entries(entrants: Sequence["ResolvedEntrant"]) -> list[Entry]:
    labels: dict[str, str] = {}
    for entrant in entrants:
        if (first := labels.setdefault(entrant.identity, entrant.label)) != entrant.label:
            raise InputError(f'"{first}" and "{entrant.label}" are the same entrant. Take one of them out.')
    return [_entry(entrant) for entrant in entrants]


def _entry(entrant: "ResolvedEntrant") -> Entry:
    names = entrant.description.names if entrant.description else None
    return Entry(
        label=entrant.label,
        name=entrant.plugin.name,
        origin=entrant.plugin.origin,
        params=dict(entrant.shown),
        hash=entrant_hash(entrant),
        identity=entrant.identity,
        behaviour=entrant.behaviour,
        revisions=dict(entrant.plugin.revisions),
        source=entrant.plugin.digest,
        data=entrant.data,
        kind=entrant.plugin.kind,
        action_names=None if names is None else [str(name) for name in names],
    )


def difference(old: Manifest, new: Manifest) -> str | None:
    """Why the two tournaments' rows cannot share a folder, to follow "holds results"; or None."""
    if old.facts.game != new.facts.game:
        return f"of the {old.facts.game} game, not of {new.facts.game}"
    game = as_stored(new.game)
    for key in {**old.game, **game}:
        before, after = old.game.get(key), game.get(key)
        if before != after and not _follows_edited_data(old, new):
            if key == "loss_digest":
                return "of a game whose loss has been edited since"
            return f"of a game with {key} = {before}, not {after}"
    if old.seed != new.seed:
        return f"with seed = {old.seed}, not {new.seed}"
    return logging_difference(old, new)


def logging_difference(old: Manifest, new: Manifest) -> str | None:
    """The same, for what the two log."""
    if _logged(old) == _logged(new):
        return None
    if old.log != new.log:
        return f'with log = "{old.log}", not "{new.log}"'
    if lost := sorted({column for _, column, _ in _logged(old) - _logged(new)}):
        return f"with columns that this tournament does not log ({', '.join(lost)})"
    gained = sorted({column for _, column, _ in _logged(new) - _logged(old)})
    return f"without columns that this tournament logs ({', '.join(gained)})"


def _follows_edited_data(old: Manifest, new: Manifest) -> bool:
    """Whether the game is written as it was, and every adversary has been edited, so that no row stays."""
    known = old.everyone("adversary")
    return (
        old.settings.get("game") == as_stored(new.settings.get("game"))
        and {entry.hash for entry in known}.isdisjoint(entry.hash for entry in new.adversaries)
        and not _former(known, new.adversaries)
    )


def _logged(manifest: Manifest) -> set[tuple[str, str, str]]:
    """The columns that a tournament chooses. The other tables follow, and may gain columns in an upgrade."""
    return {
        (table, column, kind)
        for table in ("rounds", "curves")
        for column, kind in manifest.tables.get(table, {}).items()
        if column != _ROW_LABELS
    }


def inherit(old: Manifest, new: Manifest, with_rows: Container[str]) -> Manifest:
    """``new``, remembering the entrants that left. ``with_rows`` has the hashes of those that have rows."""
    learners, adversaries = (
        _former([entry for entry in old.everyone(role) if entry.hash in with_rows], new.roster(role))
        for role in ROLES
    )
    tables = {
        table: old.tables[table]
        if columns.keys() <= old.tables[table].keys()
        else columns | old.tables[table]
        for table, columns in new.tables.items()
    }
    return _with_entrant_columns(
        replace(new, former_learners=learners, former_adversaries=adversaries, tables=tables)
    )


def _former(known: Sequence[Entry], roster: Sequence[Entry]) -> list[Entry]:
    """Those who keep their rows though not in the roster. In a folder, a label means one entrant."""
    entered = {entry.hash for entry in roster}
    seen = {entry.hash for entry in known}
    by_label = {entry.label: entry for entry in roster}
    former = []
    for entry in known:
        if entry.hash in entered:
            continue
        if (heir := by_label.get(entry.label)) is None:
            former.append(entry)
        elif (heir.name, heir.origin) != (entry.name, entry.origin) or heir.hash in seen:
            # Not an edit: another entrant took its label.
            former.append(replace(entry, label=f"{entry.label} [{entry.hash[:8]}]"))
    return former


def _with_entrant_columns(manifest: Manifest) -> Manifest:
    columns: Columns = {
        name: kind for name, kind in manifest.tables["matches"].items() if not is_entrant_column(name)
    }
    for role in ROLES:
        columns |= entrant_columns(role, (entry.params for entry in manifest.everyone(role)))
    return replace(manifest, tables={**manifest.tables, "matches": columns})
