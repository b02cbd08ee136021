"""Builds the game's loss from its plugin, and holds it to what it declares."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from arena.errors import InputError, did_you_mean
from arena.strategy.advice import SLACK, AdviceLoss
from arena.strategy.resolution import Loadable

_PROBES = 17


@dataclass(frozen=True)
class LossRecipe:
    """All that it takes to build the loss, in any process."""

    plugin: Loadable
    params: Mapping[str, Any]
    range: tuple[float, float]
    largest: float
    steepest: float

    @classmethod
    def checked(cls, plugin: Loadable, given: Mapping[str, Any], range: tuple[float, float]) -> Self:
        """Fill in the defaults, and try the loss over the range. Raises ``InputError``."""
        loss_class = plugin.load()
        try:
            params = _parameters(loss_class, given)
            largest, steepest = _probe(loss_class(*range, **params), *range)
        except InputError as error:
            raise InputError(f"{loss_class.name} loss: {error}") from None
        except Exception as error:
            raise InputError(f"{loss_class.name} loss raised {type(error).__name__}: {error}") from error
        return cls(plugin, params, range, largest, steepest)

    def build(self) -> AdviceLoss:
        loss: AdviceLoss = self.plugin.load()(*self.range, **self.params)
        loss.largest, loss.steepest = self.largest, self.steepest
        return loss


def _parameters(loss_class: type[AdviceLoss], given: Mapping[str, Any]) -> dict[str, Any]:
    declared = list(inspect.signature(loss_class).parameters.values())[2:]
    defaults = {p.name: p.default for p in declared if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    params = defaults | dict(given)
    for name, value in params.items():
        if name not in defaults:
            raise InputError(f'there is no parameter "{name}".{did_you_mean(name, defaults)}')
        if value is inspect.Parameter.empty:
            raise InputError(f'give its {name}, as in loss = {{ name = "{loss_class.name}", {name} = ... }}.')
        if isinstance(defaults[name], float):
            if isinstance(value, bool) or not isinstance(value, int | float):
                raise InputError(f"{name} must be a number, not {value!r}.")
            params[name] = float(value)
    return params


def _probe(loss: AdviceLoss, low: float, high: float) -> tuple[float, float]:
    """Check the loss on a grid, and give its largest value and its steepest slope."""
    if not 0 <= loss.margin < (high - low) / 2:
        raise InputError(f"its margin, {loss.margin:g}, leaves nothing of the range.")
    predictions = np.linspace(low + loss.margin, high - loss.margin, _PROBES)[:, None]
    outcomes = np.linspace(low, high, 2 if loss.binary else _PROBES)
    on_grid = partial(np.vectorize, otypes=[float])
    with np.errstate(all="ignore"):
        values = on_grid(loss.value)(predictions, outcomes)
        slopes = on_grid(loss.gradient)(predictions, outcomes) if loss.convex else np.zeros_like(values)

    def refuse(wrong: Any, call: str, found: Any, rule: str) -> None:
        for i, j in np.argwhere(wrong)[:1]:
            raise InputError(f"{call}({predictions[i, 0]:g}, {outcomes[j]:g}) is {found[i, j]:g}, {rule}")

    ends = np.ix_([0, -1], [0, -1])
    refuse(~np.isfinite(values) | (values < 0), "value", values, "but it must be finite and 0 or more.")
    largest = float(getattr(loss, "largest", values[ends].max()))
    if not 1e-290 < largest < 1e290:
        raise InputError(f"its largest value is {largest:g}. Rescale the data, or set self.largest.")
    refuse(values > largest * (1 + SLACK), "value", values, f"above {largest:g}. Set self.largest.")
    refuse(~np.isfinite(slopes), "gradient", slopes, "but a convex loss must define a finite gradient.")
    steepest = float(getattr(loss, "steepest", np.abs(slopes[ends]).max()))
    refuse(abs(slopes) > steepest * (1 + SLACK), "gradient", slopes, f"past {steepest:g}. Set self.steepest.")
    if loss.convex:
        # A convex function lies above each of its tangents.
        tangents = values[:, None] + slopes[:, None] * (predictions[None] - predictions[:, None])
        above = (tangents > values + 1e-7 * largest).any(axis=1)
        refuse(above, "gradient", slopes, "and that tangent cuts the loss. Correct it, or unset convex.")
    return largest, steepest
