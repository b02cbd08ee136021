"""One clear line for what is wrong in a tournament."""

import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import BaseModel, ValidationError

from arena.errors import InputError, did_you_mean


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put ``place`` in front of any ``InputError``."""
    try:
        yield
    except InputError as error:
        raise InputError(error, place=place) from None


def unknown_key(what: str, key: str, known: Iterable[str]) -> str:
    known = list(known)
    offer = f" The choices are {', '.join(known)}." if known else " It takes none."
    return f'there is no {what} "{key}".{did_you_mean(key, known) or offer}'


def complaint(error: ValidationError, place: str, model: type[BaseModel] | None = None) -> InputError:
    """The most telling of pydantic's findings."""
    # A misspelt key explains a missing one, and of a union's branches the deepest came nearest.
    finding = max(
        error.errors(),
        key=lambda e: (e["type"] == "extra_forbidden", -len(e["loc"]) * (e["type"] == "missing")),
    )
    steps = [step for step in finding["loc"] if isinstance(step, int) or not _is_branch(step)]
    if finding["type"] == "extra_forbidden" and model is not None and len(steps) == 1:
        return InputError(unknown_key("key", str(steps[0]), model.model_fields), place=place)
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if finding["type"] == "missing":
        cause = "is missing"
    elif finding["type"] == "extra_forbidden":
        cause = "is not a key that is known here"
    elif finding["type"] == "value_error":
        cause = str(finding["ctx"]["error"]).rstrip(".")
    elif finding["type"] == "too_short" and not finding["input"]:
        cause = "is empty"
    else:
        cause = finding["msg"].removeprefix("Input ").replace(" after validation", "")
        cause = f"{cause[0].lower()}{cause[1:]}, not {reprlib.repr(finding['input'])}"
    return InputError(f"{cause}.", place=", ".join(filter(None, (place, path))))


def _is_branch(step: str) -> bool:
    """Whether pydantic put this step in to name one side of a union."""
    return "[" in step or step in ("int", "float", "str", "bool", "Attack") or step.startswith("constrained-")
