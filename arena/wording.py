"""Small pieces of the sentences that go with the tables."""

from collections.abc import Iterable


def plural(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(words: Iterable[str], *, most: int = 6) -> str:
    """``a, b and c``, with a count in place of all that come after the first ``most``."""
    shown = list(words)
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def quoted(labels: Iterable[str]) -> str:
    return listed(f'"{label}"' for label in labels)


def kinds_faced(kinds: list[str]) -> str:
    """A sentence that counts the adversaries of each kind, and names the kinds that were not met."""
    every = ("oblivious", "adaptive", "non_oblivious")
    faced = [f"{kinds.count(kind)} {kind.replace('_', '-')}" for kind in every if kind in kinds]
    unmet = " or ".join(kind.replace("_", "-") for kind in every if kind not in kinds)
    return f"Adversaries faced: {listed(faced) or 'none'}." + (
        f" None was {unmet}." if faced and unmet else ""
    )
