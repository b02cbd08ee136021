"""The stronger regrets by name: what ``regrets = [...]`` accepts, and which games can compute each."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from arena.errors import InputError, did_you_mean

MAX_SWITCHES = 10_000
#: The most floats that one regret may keep during a match: 128 MB.
MAX_STATE = 2**24
MAX_SWAP_ACTIONS = 1024
#: Policy regret plays one more match for every action.
MAX_POLICY_ACTIONS = 64

_FAMILIES = ("tracking", "adaptive", "dynamic", "swap", "internal", "policy")
#: A family's key in the table form, the letter that it has in a column's name, and its least value.
_PARAMETERS = {"tracking": ("m", "m", 0), "adaptive": ("window", "w", 1)}
_NAME = re.compile(r"(?P<family>[a-z]+)(?:_regret)?(?:_(?P<letter>[a-z])(?P<value>[0-9]{1,18}))?")
_EXAMPLES = (
    '"tracking_regret_m5", "adaptive_regret", "adaptive_regret_w100", "dynamic_regret", '
    '"swap_regret", "internal_regret" or "policy_regret"'
)


class Stronger(NamedTuple):
    """A stronger regret. ``parameter`` is the most switches or the window's length."""

    family: str
    parameter: int | None = None

    @property
    def column(self) -> str:
        suffix = "" if self.parameter is None else f"_{_PARAMETERS[self.family][1]}{self.parameter}"
        return f"{self.family}_regret{suffix}"


def parse(entries: Sequence[str | Mapping[str, Any]]) -> list[str]:
    """The column names for a tournament's ``regrets``, in order and without repeats."""
    if isinstance(entries, str | Mapping):
        raise InputError('regrets must be a list, such as regrets = ["swap_regret"].')
    columns = []
    for position, entry in enumerate(entries):
        try:
            columns.append(read(entry).column)
        except InputError as error:
            raise InputError(f"regrets[{position}]: {error}") from None
    return list(dict.fromkeys(columns))


def read(entry: str | Mapping[str, Any]) -> Stronger:
    """One regret, from its column's name or from a table such as ``{ name = "tracking", m = 5 }``."""
    keys = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    name = keys.pop("name", None)
    if not isinstance(name, str):
        raise InputError(
            'give a name, such as "swap_regret", or a table, such as { name = "tracking", m = 5 }.'
        )
    found = _NAME.fullmatch(name)
    if not found or found["family"] not in _FAMILIES:
        raise _unknown(name)
    family = found["family"]
    key, letter, least = _PARAMETERS.get(family, ("", "", 0))
    if found["letter"] not in (None, letter):
        raise _unknown(name)
    if found["letter"] and key in keys:
        raise InputError(f'"{name}" already sets {key}. Give it once.')
    if strays := [stray for stray in keys if not key or stray != key]:
        takes = f"Its only parameter is {key}." if key else "It has no parameters."
        raise InputError(f'{family} regret has no key "{strays[0]}". {takes}')
    value = int(found["value"]) if found["letter"] else keys.get(key)
    if value is None and family == "tracking":
        raise InputError(
            'tracking regret needs the most switches allowed: "tracking_regret_m5", '
            'or { name = "tracking", m = 5 }.'
        )
    if value is not None and (type(value) is not int or value < least):
        raise InputError(f"{key} must be a whole number, {least} or more, not {value!r}.")
    return Stronger(family, value)


def _unknown(name: str) -> InputError:
    if name in ("external", "external_regret", "regret", "expected_regret"):
        return InputError(f'"{name}" is always computed. List only stronger regrets, such as "swap_regret".')
    hint = did_you_mean(name.partition("_")[0], _FAMILIES)
    return InputError(f'there is no regret "{name}".{hint} Names look like {_EXAMPLES}.')


def check_finite(names: Sequence[str], *, game: str, actions: int, horizons: Sequence[int]) -> None:
    """Refuse the regrets that a game with ``actions`` actions or experts cannot compute exactly."""
    for name in names:
        if reason := _refusal(read(name), game, actions, min(horizons)):
            raise InputError(f"regrets: {name} {reason}")


def _refusal(regret: Stronger, game: str, actions: int, horizon: int) -> str | None:
    family, parameter = regret.family, regret.parameter or 0
    if family == "dynamic":
        return "belongs to the convex games. Use tracking regret, such as tracking_regret_m5."
    if game == "advice" and family in ("swap", "internal", "policy"):
        return "is not defined in the advice game, where a learner predicts and does not pick an expert."
    if family == "tracking":
        most = min(MAX_SWITCHES, MAX_STATE // actions - 1)
        if parameter > most:
            return f"is too large. With {actions:,} actions, m can be at most {most:,}."
    if family == "adaptive":
        if parameter > horizon:
            return f"has a window longer than the horizon {horizon:,}. Shorten it, or drop that horizon."
        if parameter > MAX_STATE // actions:
            most = MAX_STATE // actions
            return f"is too large. With {actions:,} actions, a window can be at most {most:,} rounds."
    limit = {"swap": MAX_SWAP_ACTIONS, "internal": MAX_SWAP_ACTIONS, "policy": MAX_POLICY_ACTIONS}
    if actions > limit.get(family, actions):
        return f"is computed for at most {limit[family]:,} actions, and the game has {actions:,}."
    return None
