"""The Hannan rule for one pair. Its thresholds were set by simulation; see docs/verdicts.md."""

from math import ceil, floor, log10
from typing import NamedTuple

from arena.analysis.growth import Growth

CONSISTENT, INCONCLUSIVE, INCONSISTENT = "consistent", "inconclusive", "inconsistent"

#: To pass, regret must grow no faster than this power of T, ...
PASS_SLOPE = 0.8
#: ... end below this share of the most that T rounds can add, ...
PASS_SHARE = 0.02
#: ... and do so over this many rounds at least.
PASS_HORIZON = 10_000
#: To be called inconsistent, the slope must reach this,
#: and its lower limit over the longer span the next.
LINEAR_SLOPE = 0.9
LINEAR_SLOPE_LOW = 0.85

_LONGEST_ADVISED = 10**9


class Verdict(NamedTuple):
    """The weak and the strong verdict on one pair, and the reason in words."""

    weak: str
    strong: str
    reason: str


class RuleInputs(NamedTuple):
    """The longest horizon, the repeats, and ``(c, e)``: regret below ``c * T**e`` is never linear."""

    horizon: int
    repeats: int
    envelope: tuple[float, float]

    @property
    def threshold(self) -> float:
        return float(self.envelope[0] * self.horizon ** self.envelope[1])


def judge(growth: Growth, inputs: RuleInputs, *, strong_known: bool = True) -> Verdict:
    """Both verdicts. ``strong_known`` is false if the repeats say too little about the drawn regret."""
    g, horizon, threshold = growth, inputs.horizon, inputs.threshold
    linear = g.mean_middle_low >= LINEAR_SLOPE_LOW and g.mean_near >= LINEAR_SLOPE
    if linear and g.mean_low > threshold:
        reason = f"Mean regret grows in step with T, at {_share(g.mean_low, horizon)} of the most possible."
        return Verdict(INCONSISTENT, INCONSISTENT, reason)

    mean_doubt = _doubt(g.mean_far_high, g.mean_near, g.mean_high, inputs)
    weak = INCONCLUSIVE if mean_doubt else CONSISTENT
    about_mean = f"Mean regret {mean_doubt or f'grows like T^{_power(g.exponent)}'}."
    if not strong_known:
        return Verdict(weak, INCONCLUSIVE, about_mean)
    if min(g.second_middle, g.second_near) >= LINEAR_SLOPE and g.second > threshold:
        share = _share(g.second, horizon)
        reason = f"In two repeats or more, regret grows in step with T, at {share} of the most possible."
        return Verdict(weak, INCONSISTENT, f"{reason} {about_mean}")

    tail_doubt = _doubt(g.tail_far_high, g.tail_near, g.tail_high, inputs)
    if g.worst > threshold and g.worst_near > PASS_SLOPE:
        tail_doubt = f"is large and growing fast in one repeat, which may be luck: try {_more(inputs)}"
    # The noise of the draws grows like √T, and can hide a small linear term that the mean shows plainly.
    if not tail_doubt and not linear:
        reason = f"Regret grows like T^{_power(g.exponent)}, and the worst repeats slow down too."
        return Verdict(CONSISTENT, CONSISTENT, reason)
    if mean_doubt:
        return Verdict(weak, INCONCLUSIVE, about_mean)
    return Verdict(weak, INCONCLUSIVE, f"{about_mean} The worst repeats' regret {tail_doubt}.")


def _doubt(far_high: float, near: float, high: float, inputs: RuleInputs) -> str:
    """Why a peak regret is not consistent, and what would settle it. Empty if it is consistent."""
    horizon = inputs.horizon
    if near > PASS_SLOPE:
        pace = f"still grows like T^{_power(near)}"
        if near >= LINEAR_SLOPE and high <= inputs.threshold:
            # Were it linear, it would be clear of the envelope by then.
            factor = _factor(1.5 * inputs.threshold / high, 1 - inputs.envelope[1])
            return f"{pace}, but is small enough to be a slow start{_try(horizon * factor)}"
        if near >= LINEAR_SLOPE:
            return f"{pace}, but not steadily enough to convict{_try(4 * horizon)}, or {_more(inputs)}"
        return f"{pace}, too fast to pass and too slow to convict{_try(4 * horizon)}"
    if horizon < PASS_HORIZON:
        return f"is slowing, but a pass needs a horizon of {PASS_HORIZON} or more"
    if high > PASS_SHARE * horizon:
        factor = _factor(1.25 * high / (PASS_SHARE * horizon), 1 - max(near, 0.0))
        size = f"may be {_share(high, horizon)} of the most possible, over {PASS_SHARE:.0%}"
        return f"is slowing, but {size}{_try(horizon * factor)}"
    if far_high > PASS_SLOPE:
        return f"has slowed only lately, or is noisy{_try(4 * horizon)}, or {_more(inputs)}"
    return ""


def _factor(excess: float, decay: float) -> float:
    """How many times longer a match must be for ``T**-decay`` to undo ``excess``. Twice at least."""
    return max(2.0, 10 ** min(log10(excess) / max(decay, 0.01), 18))


def _try(horizon: float) -> str:
    if horizon > _LONGEST_ADVISED:
        return ": no practical horizon would settle it"
    unit = 10 ** floor(log10(horizon))
    return f": try a horizon of {ceil(horizon / unit) * unit}"


def _more(inputs: RuleInputs) -> str:
    return f"repeats = {max(32, 2 * inputs.repeats)}"


def _power(exponent: float) -> str:
    return f"{exponent:z.2f}"


def _share(regret: float, horizon: int) -> str:
    return f"{100 * regret / horizon:.3g}%"
