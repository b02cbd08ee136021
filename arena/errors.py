"""The errors that Arena raises on purpose, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches

#: A match that fails with one of these may succeed on another machine, or after an installation.
TRANSIENT_ERRORS = ImportError, OSError, MemoryError


class InputError(ValueError):
    """The user's input is wrong. The message names the place, the cause and the way out."""

    def __init__(self, reason: object = "", *, place: str = "") -> None:
        super().__init__(f"{place}: {reason}" if place else reason)
        #: The message in two parts, for a caller whose user knows the place by another name.
        self.reason, self.place = str(reason), place


class NotApplicable(Exception):
    """Raised by a strategy's constructor when the game does not suit it."""


class IllegalMove(Exception):
    """A strategy returned something that the game's rules do not allow.

    Its arguments are what it did, as in "returned 3 values", and optionally a sentence on the way out.
    The engine adds the strategy's place and the round.
    """

    #: The method that returned it, where a strategy has more than one that moves.
    method: str | None = None

    def __str__(self) -> str:
        return ". ".join(map(str, self.args))


class CompileError(Exception):
    """A strategy with ``compiled = True`` cannot be turned into machine code."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest choice; or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
