"""Reads a manifest of format 1 in today's terms.

Format 1 named an entrant after the text and the file names of its code. Its rows keep those names. What
it lacks is each entrant's ``behaviour``, which only the code can give, and so is filled in from a plan.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from arena.plugins.plugin import BUILTIN
from arena.store.manifest import Manifest, StoredEntrant
from arena.tournament.hashing import digest

if TYPE_CHECKING:
    from arena.tournament.plan import Plan, ResolvedEntrant

#: Format 1 does not say whose a loss is, so the built-in ones are known by the start of their digests.
_BUILTIN_LOSSES = (
    "a284561fe5820d3a",  # advice: square
    "6f269bc68ec4b740",  # advice: absolute
    "2b09da3380638449",  # advice: pinball
    "16c525b0c2aa65ac",  # advice: log
    "d0512346dbfa0b2d",  # advice: zero_one
    "6953650fb2ec26fc",  # convex: linear
    "848af443d2f67748",  # convex: quadratic
    "4668a4f95afb75de",  # convex: square
    "fd7ca5fd1ca4c41e",  # convex: logistic
    "2bc06176594fefb2",  # convex: hinge
    "4d0f9d18a5239c5b",  # convex: neg_log
)
_TRANSIENT = re.compile(
    r"\b(Import|ModuleNotFound|OS|FileNotFound|Permission|Memory)Error\b"
    r"|crashed its process \((Killed|Terminated|Hangup)"
)


def was_transient(error: str | None) -> bool:
    """Whether a failure may have been the machine's doing. Format 1 keeps only its message."""
    return bool(_TRANSIENT.search(error or ""))


def upgraded(manifest: Manifest, plan: "Plan") -> Manifest:
    """The manifest, with today's digests for the loss and the entrants that it shares with the plan."""
    game = dict(manifest.game)
    if (loss := plan.rules.loss_plugin) and _is_same_loss(loss, game.get("loss_digest", "")):
        game["loss_digest"] = loss.digest
    return replace(
        manifest,
        game=game,
        learners=_upgraded(manifest.learners, plan.learners),
        former_learners=_upgraded(manifest.former_learners, plan.learners),
        adversaries=_upgraded(manifest.adversaries, plan.adversaries),
        former_adversaries=_upgraded(manifest.former_adversaries, plan.adversaries),
    )


def _is_same_loss(loss: Any, stored: str) -> bool:
    same = stored.startswith(_BUILTIN_LOSSES) if loss.builtin else stored == loss.source.text_digest
    return same and not loss.revisions


def _upgraded(entries: Sequence[StoredEntrant], entrants: Sequence["ResolvedEntrant"]) -> list[StoredEntrant]:
    sources = defaultdict(set)
    for entry in entries:
        if entry.behaviour is None:
            sources[entry.name].add((entry.origin, entry.source))
    found: dict[str, dict[str, Any]] = {}
    for entrant in entrants:
        plugin = entrant.plugin
        for origin, source in sources[plugin.name]:
            same = origin == BUILTIN if plugin.builtin else source == plugin.source.text_digest
            if same and not plugin.revisions:
                identity = digest([entrant.stream, origin, source, entrant.data])
                today = {"identity": identity, "behaviour": entrant.behaviour, "source": plugin.digest}
                found[identity[:16]] = today
    return [replace(entry, **found.get(entry.hash, {})) for entry in entries]
