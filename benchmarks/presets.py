"""Holds the presets' worst cases to sequences written out here, which share no code with the built-ins.

    python -m benchmarks.presets            every preset below, in a few minutes
    python -m benchmarks.presets convex     only these

Each sequence is worked out from a learner's update rule. For each learner this prints the worst case on the
preset's leaderboard and the most that a sequence here forces, and it fails if the first is too low.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import arena
from arena.tournament.presets import find_tournament

#: Each is given the rounds 1, …, T, and returns its arrays for all of them.
SEQUENCES: dict[str, dict[str, Callable[[Any], Any]]] = {}


def against(preset: str) -> Callable[[Any], Any]:
    return lambda function: SEQUENCES.setdefault(preset, {}).setdefault(function.__name__, function)


def signs(t):
    return np.where(t % 2, 1.0, -1.0)


def last(t, roots):
    """Whether a round is among the last ``roots``·√T."""
    return t > len(t) - roots * len(t) ** 0.5


def rows(t, width, *columns):
    return np.column_stack([column + 0.0 * t for column in (*columns, *[0] * (width - len(columns)))])


# Advice under square loss: ten experts, and an outcome of 1. Averaging advice that is ε apart gains ε²/4.


def ahead_at_the_end(advice, t, gap, roots):
    advice[last(t, roots)] = [gap] + [0] * 9
    return advice, np.ones(len(t))


@against("advice")
def one_right(t):
    """The plain average is 0.9 from the outcome."""
    return rows(t, 10, 1), np.ones(len(t))


@against("advice")
def leader_wrong(t):
    """The leader errs in every round, and each expert in one of ten."""
    return 1 - np.eye(10)[(t - 1) % 10], np.ones(len(t))


@against("advice")
def slightly_better(t):
    """On so small a gap the loss is linear, and a fixed rate pays all of ln N/η."""
    return rows(t, 10, 0.5 + 2 / len(t) ** 0.5) + rows(t, 10, 0, *[0.5] * 9), np.ones(len(t))


@against("advice")
def better_late(t):
    """The same once a falling rate is at its least."""
    return ahead_at_the_end(rows(t, 10), t, 0.05, 14)


@against("advice")
def halves_then_better(t):
    """Halves that are 2ε apart make AdaHedge pay 4√(s ln N) − s, with s = Tε². That is most at s = 4 ln N."""
    apart = 4 * (np.log(10) / len(t)) ** 0.5
    return ahead_at_the_end(rows(t, 10, *[apart * (t % 2)] * 5, *[apart * (1 - t % 2)] * 5), t, 0.05, 5)


@against("advice")
def others_in_turn(t):
    """ML-Poly gives weight to nine experts after each round that they win, and they lose the next."""
    return rows(t, 10, 0.25, *[0.5 * (t % 2)] * 9), np.ones(len(t))


@against("advice")
def outcomes_in_turn(t):
    """The same, with fixed advice."""
    return rows(t, 10, 0.5), t % 2.0


# The linear loss on the unit ball in five dimensions, where D = 2 and G = 1.


@against("convex")
def leader_killer(t):
    return rows(t, 5, signs(t) / (1 + (t == 1))), 0.0 * t


@against("convex")
def centre_then_rim(t):
    """A fixed step pays ηT/2 at the centre and 1/(2η) on its way out, which is (5/8)DG√T. Lazy steps too."""
    return rows(t, 5, np.where(last(t, 1.5), 1, signs(t))), 0.0 * t


@against("convex")
def chords_then_across(t):
    """Steps √(2/t) go to the rim, along chords so that none is projected, and then across the whole ball."""
    point, gradients = np.zeros(2), np.zeros((len(t), 2))
    for n, step in enumerate(np.sqrt(2 / t)):
        way = point - [np.sqrt(1 - step**2 / 4), (-1) ** n * step / 2]
        gradients[n] = way / max(step, np.hypot(*way))
        point -= step * gradients[n]
    gradients[last(t, 1.5)] = 1, 0
    return rows(t, 5, *gradients.T), 0.0 * t


# Least squares on the unit ball in three dimensions.


def lean_then_reverse(t, lead, roots):
    """A short x makes the loss linear along the first axis, while the second carries the noise."""
    lean = np.where(last(t, roots / 0.08), -0.08, 0.05 * (t <= lead))
    return rows(t, 3, lean, signs(t) * np.sqrt(1 - lean**2)), np.ones(len(t))


@against("exp_concave")
def reverse_short_steps(t):
    return lean_then_reverse(t, 220, 2.6)


@against("exp_concave")
def reverse_adaptive_steps(t):
    return lean_then_reverse(t, 90, 1.7)


def every_axis(t, size):
    return np.eye(3)[t % 3] * size[:, None], signs(t // 3)


@against("exp_concave")
def noise_on_every_axis(t):
    """The Newton step pays ln det(A)/(2β)."""
    return every_axis(t, np.ones(len(t)))


@against("exp_concave")
def grow_geometrically(t):
    return every_axis(t, np.minimum(0.01 ** (1 - 10 * t / len(t)), 1))


@against("exp_concave")
def grow_as_the_hessian(t):
    """If x is as long as its Σx², least squares swings from rim to rim. So 1/x falls by 1 in each turn."""
    return every_axis(t, 1 / np.maximum((len(t) / 2 - t) / 3, 1))


# Bandit feedback on the unit disc. The estimate's noise and the shrunk domain cost most at the rim.


@against("convex_bandit")
def one_way(t):
    return rows(t, 2, 1), 0.0 * t


@against("convex_bandit")
def one_way_then_back(t):
    return rows(t, 2, np.where(t > len(t) / 10, 1, -1)), 0.0 * t


@against("convex_bandit")
def noise_then_one_way(t):
    return rows(t, 2, np.where(t > len(t) / 3, 1, signs(t))), 0.0 * t


@against("convex_bandit")
def slowly_turning(t):
    return rows(t, 2, np.cos(t / len(t)), np.sin(t / len(t))), 0.0 * t


# Ten actions, against the best one and against the best sequence with five switches.


def halves(t):
    return rows(t, 10, *[t % 2] * 5, *[1 - t % 2] * 5)


def one_against_nine(t):
    """Regret matching+ gains 18 in squared regret every two rounds, if the nine are reset to 0 each time."""
    return rows(t, 10, (1 - t % 2) * np.maximum(1 - 4.5 / np.sqrt(t), 0), *[t % 2] * 9)


def winners(losses, starts, first=0):
    """From each of these rounds on, the next action alone loses nothing."""
    for action, start in enumerate(starts, first):
        losses[round(start) :] = 1 - np.eye(10)[action]
    return losses


@against("tracking")
def halves_then_runaway(t):
    return winners(halves(t), [len(t) - 2.5 * len(t) ** 0.5])


@against("tracking")
def halves_then_short_runaway(t):
    return winners(halves(t), [len(t) - 0.6 * len(t) ** 0.5])


@against("tracking")
def runaway_in_each_epoch(t):
    epoch = 2 ** np.floor(np.log2(t))
    ending = t >= np.minimum(2 * epoch, len(t) + 1) - 2 * np.sqrt(epoch)
    return np.where(ending[:, None], 1 - np.eye(10)[0], halves(t))


@against("tracking")
def nine_in_turn(t):
    return one_against_nine(t)


@against("tracking")
def six_long_leads(t):
    """Hedge needs a whole phase to catch up, and so loses 5T/6."""
    return winners(halves(t), np.arange(6) * len(t) / 6)


@against("tracking")
def leads_within_epochs(t):
    """After a restart the first phase is free. So cut the last two epochs in three, and the third in two."""
    top = 2 ** int(np.log2(len(t)))
    rest = len(t) - top
    return winners(halves(t), [0, 3 * top / 8, 2 * top / 3, 5 * top / 6, top + rest / 3, top + 2 * rest / 3])


@against("tracking")
def halves_then_six_runaways(t):
    """Fixed share pays ηT/8 for the halves, and about ln(N/α)/η for each switch."""
    return winners(halves(t), len(t) - np.arange(6, 0, -1) * 0.7 * len(t) ** 0.5)


@against("tracking")
def nine_in_turn_then_five_runaways(t):
    """Each switch must undo the leader's whole regret, so these come when that is largest."""
    return winners(one_against_nine(t), len(t) - np.arange(5, 0, -1) * 5 * len(t) ** 0.5, first=1)


# Ten actions, against the best one alone.

SEQUENCES["experts"] = {f.__name__: f for f in (halves_then_runaway, runaway_in_each_epoch, nine_in_turn)}


@against("experts")
def halves_then_long_runaway(t):
    """The perturbed leader's noise spans √(10T), so its sprint must be long."""
    return winners(halves(t), [len(t) - 6 * len(t) ** 0.5])


@against("experts")
def all_but_the_last(t):
    return winners(halves(t), [0], first=9)


# Two actions, with bandit feedback.


@against("bandit")
def constant(t):
    """All forced exploration is paid for."""
    return rows(t, 2, 0, 1)


@against("bandit")
def small_gap_near_one(t):
    """Importance weighting is noisiest where both losses are high."""
    return rows(t, 2, 1 - 5 / len(t) ** 0.5, 1)


@against("bandit")
def small_gap_near_zero(t):
    return rows(t, 2, 0, 8 / len(t) ** 0.5)


@against("bandit")
def level_then_runaway(t):
    """While both lose 1 the estimates drift apart by chance, and the one behind may be the one that wins."""
    return rows(t, 2, ~last(t, 4), 1)


@against("bandit")
def in_turn_then_runaway(t):
    return np.where(last(t, 3)[:, None], [0, 1], rows(t, 2, t % 2, 1 - t % 2))


@against("bandit")
def leader_overtaken(t):
    """A learner that averages its whole past follows the old leader for as long again."""
    return rows(t, 2, t <= len(t) / 3, t > len(t) / 3)


@against("bandit")
def written_off(t):
    """The leader improves on its record, so an optimist never tries the other action again."""
    early = t <= len(t) / 16
    return rows(t, 2, early, np.where(early, 0.8, 0.6))


# A target in the unit ball. With no limit on the comparator's path every learner's dynamic regret is T or
# more, so these keep to the longest path in the preset.

PATH = 90


def follow(t, path, noise=0.0):
    return path + rows(t, 3, 0, 0, noise * signs(t)), 0.0 * t, path


def to_and_fro(t, quiet, size):
    """Noise about the centre, and after that share of the rounds jumps between ±size amid what noise fits."""
    progress = (t / len(t) - quiet) / (1 - quiet)
    place = np.where(progress > 0, size * signs(np.ceil(progress * (PATH // (2 * size)))), 0)
    return follow(t, rows(t, 3, place), np.sqrt(1 - place**2))


@against("dynamic")
def only_noise(t):
    return follow(t, rows(t, 3), 1.0)


@against("dynamic")
def rim_to_rim(t):
    """A jump costs its length squared over the step, so the longest are worst."""
    return to_and_fro(t, 0, 1)


@against("dynamic")
def noise_then_rim_to_rim(t):
    """Noise moves Ader's weight to its shortest steps."""
    return to_and_fro(t, 0.8, 1)


@against("dynamic")
def jumps_amid_noise(t):
    return to_and_fro(t, 0.6, 0.8)


@against("dynamic")
def round_the_rim(t):
    angle = PATH * np.maximum(t / len(t) - 0.2, 0) / 0.8
    return follow(t, rows(t, 3, np.cos(angle), np.sin(angle)))


class _Written:
    def __init__(self, game, rng, preset: str, sequence: str):
        self.arrays = SEQUENCES[preset][sequence](np.arange(1, game.horizon + 1))


class WrittenLosses(_Written, arena.Oblivious):
    def losses(self, rounds):
        return self.arrays[rounds - 1]


class WrittenAdvice(_Written, arena.AdviceOblivious):
    def advise(self, rounds):
        return self.arrays[0][rounds - 1]

    def play(self, rounds, advice):
        return self.arrays[1][rounds - 1]


class WrittenConvex(_Written, arena.ConvexOblivious):
    def losses(self, rounds):
        return self.arrays[0][rounds - 1], self.arrays[1][rounds - 1]

    def comparators(self, rounds):
        return self.arrays[2][rounds - 1] if len(self.arrays) > 2 else None


PLAYERS = {"advice": WrittenAdvice, **dict.fromkeys(["tracking", "experts", "bandit"], WrittenLosses)}
#: The written sequences' repeats, as a multiple of the preset's. No other preset's learners draw.
REPEATS = {"experts": 4, "bandit": 1, "convex_bandit": 1}
RANKED_BY = {"tracking": ["tracking_regret_m5"], "dynamic": ["dynamic_regret"]}


class Comparison(NamedTuple):
    regret: str
    learner: str
    printed: float
    upper: float  # the top of its interval
    adversary: str
    written: float
    sequence: str

    def too_low(self, tolerance: float = 0.05) -> bool:
        return not (self.upper >= self.written or self.printed >= (1 - tolerance) * self.written)


def compare(name: str, *, compile: bool = True, **changes: Any) -> Iterator[Comparison]:
    """Play a preset at its longest horizon, with any of its keys changed, and then the sequences above."""
    preset = find_tournament(name)
    preset = preset.model_copy(update={"horizons": [max(preset.horizons)], "log": "curves", **changes})
    player = PLAYERS.get(name, WrittenConvex)
    written = [arena.Entrant(player, label=key, preset=name, sequence=key) for key in SEQUENCES[name]]
    repeats = preset.repeats * REPEATS[name] if name in REPEATS else 1
    rival = preset.model_copy(update={"adversaries": written, "repeats": repeats, "attack": False})
    with tempfile.TemporaryDirectory() as folder:
        played = [
            arena.run(tournament, f"{folder}/{n}", workers=0, progress=False, compile=compile)
            for n, tournament in enumerate((preset, rival))
        ]
        for results in played:
            assert set(results.matches["status"]) == {"ok"}, f"A match of {name} failed."
            verdicts = set(results.audit()["verdict"])
            assert "holds" in verdicts and "violated" not in verdicts, f"The audit of {name} gave {verdicts}."
        for by in ["expected_regret", *RANKED_BY.get(name, [])]:
            ours, theirs = (results.leaderboard(by=by).set_index("learner") for results in played)
            for learner, row in ours.iterrows():
                found = theirs.loc[learner, ["worst_case_regret", "worst_adversary"]]
                yield Comparison(by, learner, row.worst_case_regret, row.ci_high, row.worst_adversary, *found)


def main(names: list[str]) -> int:
    if unknown := set(names) - set(SEQUENCES):
        raise SystemExit(f"There are no sequences for {unknown.pop()}. Choose from {', '.join(SEQUENCES)}.")
    misses = 0
    for name in names or SEQUENCES:
        print(f"\n{name:45}{'printed':>10}{'':22}{'written':>10}")
        for row in compare(name):
            misses += row.too_low()
            print(
                f"{row.regret:20}{row.learner:25}{row.printed:10.2f}  {row.adversary:20}{row.written:10.2f}  "
                f"{row.sequence}{'  TOO LOW' * row.too_low()}",
                flush=True,
            )
    return misses


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) > 0)
