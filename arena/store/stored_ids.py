"""Gives a plan's game and entrants the ids under which a folder already knows them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from arena.store.format_1 import upgraded
from arena.store.location import Location
from arena.store.manifest import Manifest, StoredEntrant, as_stored, read_manifest
from arena.store.superseded import superseded_manifests
from arena.tournament.hashing import digest

if TYPE_CHECKING:
    from arena.tournament.plan import Plan, ResolvedEntrant


def comparable(manifest: Manifest, plan: "Plan") -> Manifest:
    """The manifest as today's code would write it. A key that the game has gained is at its default."""
    manifest = upgraded(manifest, plan)
    return replace(manifest, game={**plan.rules.defaults(), **manifest.game})


def is_same_game(manifest: Manifest, plan: "Plan") -> bool:
    """Whether a manifest and a plan have the same rules and seed."""
    game = as_stored(plan.rules.defaults() | plan.rules.identity())
    return (comparable(manifest, plan).game, manifest.seed) == (game, plan.seed)


def with_stored_ids(plan: "Plan", location: Location) -> "Plan":
    """The plan, with the folder's ids for its game and for each entrant whose behaviour is unchanged."""
    if (current := read_manifest(location)) is None:
        return plan
    manifests = [comparable(m, plan) for m in (current, *superseded_manifests(location).values())]
    return replace(
        plan,
        stored_game_id=next((m.game_id for m in manifests if is_same_game(m, plan)), None),
        learners=_with_stored_identities(
            plan.learners, [e for m in manifests for e in m.everyone("learner")]
        ),
        adversaries=_with_stored_identities(
            plan.adversaries, [e for m in manifests for e in m.everyone("adversary")]
        ),
    )


def _with_stored_identities(
    entrants: Sequence["ResolvedEntrant"], entries: Sequence[StoredEntrant]
) -> list["ResolvedEntrant"]:
    by_behaviour = defaultdict(list)
    for entry in entries:
        by_behaviour[entry.behaviour].append(entry)
    chosen: dict[ResolvedEntrant, str] = {}
    taken: set[str] = set()
    # Two files may hold the same code. Each keeps its own rows, and a renamed one takes those that are left.
    for renamed in (False, True):
        for entrant in entrants:
            for entry in by_behaviour[entrant.behaviour]:
                free = entrant not in chosen and entry.identity not in taken
                if free and entry.identity and (renamed or entry.origin == entrant.plugin.origin):
                    chosen[entrant] = entry.identity
                    taken.add(entry.identity)
    for entrant in entrants:
        if entrant not in chosen:
            chosen[entrant] = entrant.identity
            while chosen[entrant] in taken:  # by a copy of its file, under another name
                chosen[entrant] = digest(chosen[entrant])
    return [replace(entrant, identity=chosen[entrant]) for entrant in entrants]
