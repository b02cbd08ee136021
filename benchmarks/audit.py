"""What the audit and the stronger regrets cost, and how often the tests across repeats are wrong.

Run as ``python benchmarks/audit.py``, or name some of ``cost``, ``errors`` and ``power``.
Times are CPU time in one process, the least of several tries.
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from arena_strategies.bandit.exp3 import Exp3
from arena_strategies.experts.hedge import Hedge
from scipy import stats

import arena
from arena.audit.verdicts import audit
from arena.execution.runner import MatchRunner
from arena.store.from_plan import facts_of
from arena.tournament.resolve import resolve

BOUNDS = {
    "none": None,
    "t": arena.Guarantee(lambda run: np.sqrt(2.3 * run.t)),
    "best_loss": arena.Guarantee(lambda run: np.sqrt(4.6 * run.best_loss) + 30),
    "action_variation": arena.Guarantee(lambda run: np.sqrt(9.2 * run.action_variation) + 30),
    "t, in expectation": arena.Guarantee(lambda run: np.sqrt(2.3 * run.t), "expectation"),
}
REGRETS = ["tracking_regret_m5", "adaptive_regret", "adaptive_regret_w100", "swap_regret", "policy_regret"]


class Claimant(Hedge):
    def __init__(self, game: arena.Game, rng: np.random.Generator, reads: str = "none") -> None:
        super().__init__(game, rng)
        self.reads = reads

    def guarantee(self):
        return BOUNDS[self.reads]


class Boastful(Exp3):
    def guarantee(self):
        true = super().guarantee()
        return replace(true, bound=lambda run: true.bound(run) / 2)


class Overmixed(Exp3):
    """Exp3 with its own bound, but playing uniformly half of the time."""

    def play(self, t):
        self.weights = (arena.softmin(self.estimates, self.eta) + 1 / self.actions) / 2
        return self.weights


class Constant(arena.Oblivious):
    def losses(self, rounds):
        return np.tile([0.0, 1.0], (len(rounds), 1))


class Dice(arena.ExpertsLearner):
    """Private uniform play. Against ``Constant`` it meets a bound of each kind exactly, times ``share``."""

    def __init__(self, game, rng, share=1.0):
        self.share, self.moves = share, rng.integers(2, size=game.horizon + 1).tolist()

    def play(self, t):
        return self.moves[t]

    def guarantee(self):
        def quantile(run):
            return self.share * stats.binom.isf(run.delta, run.t, 0.5)

        return [
            arena.Guarantee(lambda run: self.share * run.t / 2, when="horizon"),
            arena.Guarantee(lambda run: self.share * run.t / 2, "expectation", when="horizon"),
            arena.Guarantee(quantile, "high_probability", when="horizon", delta=0.05),
        ]


class Gambler(arena.ExpertsLearner):
    """Commits to the second action with the chance ``bad``. Against ``Constant`` its mean regret is bad · t.

    Its bound has ``share`` of that mean. If ``random``, it is zero in the runs that have any regret.
    """

    def __init__(self, game, rng, bad=0.9, share=1.0, random=False):
        self.mean, self.good, self.random = share * bad, 1 - bad, random
        self.move = np.eye(2)[int(rng.random() < bad)]

    def play(self, t):
        return self.move

    def guarantee(self):
        def of_the_play(run):
            return self.mean / self.good * run.total(run.distributions[:, 0])

        return arena.Guarantee(of_the_play if self.random else lambda run: self.mean * run.t, "expectation")


def nanoseconds_a_round(horizon: int, reads: str = "none", regrets: tuple[str, ...] = ()) -> float:
    sides = {"learners": [arena.Entrant(Claimant, reads=reads)], "adversaries": ["punish_last"]}
    plan = resolve(arena.Tournament(game="experts", horizons=horizon, log="curves", regrets=regrets, **sides))
    runner, match, times = MatchRunner(plan), next(plan.matches()), []
    for _ in range(max(15, 500_000 // horizon)):
        started = time.process_time()
        runner.play(match, None, raising=True)
        times.append(time.process_time() - started)
    return 1e9 * min(times) / horizon


def audited(seed: int, **tournament: Any) -> pd.DataFrame:
    """Each guarantee's verdict in one tournament, played without the cost of a results folder."""
    plan = resolve(arena.Tournament(seed=seed, log="curves", **tournament))
    runner, matches, guarantees = MatchRunner(plan), [], []
    for match in plan.matches():
        sides = plan.learners[match.learner].label, plan.adversaries[match.adversary].label
        keys = match._asdict() | dict(zip(("learner", "adversary"), sides, strict=True))
        outcome = runner.play(match, None, raising=True)
        matches.append(keys | outcome.row)
        guarantees += [keys | row for row in outcome.guarantees]
    return audit(pd.DataFrame(matches), pd.DataFrame(guarantees), facts_of(plan), each=True)


def cost() -> None:
    print("ns a round for Hedge on 10 actions, at 1,000 and 100,000 rounds")
    for reads in BOUNDS:
        print(f"  bound: {reads:22}", *(f"{nanoseconds_a_round(t, reads):7.0f}" for t in (1000, 100_000)))
    for regret in REGRETS:
        print(
            f"  {regret:29}", *(f"{nanoseconds_a_round(t, regrets=(regret,)):7.0f}" for t in (1000, 100_000))
        )


def errors(seeds: int = 200) -> None:
    def verdicts(learner: arena.Entrant, repeats: int) -> pd.DataFrame:
        game = {"game": {"name": "experts", "actions": 2}, "horizons": 32, "adversaries": [Constant]}
        return pd.DataFrame(
            list(audited(seed, learners=[learner], repeats=repeats, **game)["verdict"])
            for seed in range(seeds)
        )

    print(f"True bounds: tournaments of {seeds} with a false alarm")
    for name, learner in {
        "each kind, met exactly": arena.Entrant(Dice),
        "regret is t in 9 runs of 10": arena.Entrant(Gambler),
        "the bound is 9t in 1 run of 10": arena.Entrant(Gambler, random=True),
        "the bound is 99t in 1 run of 100": arena.Entrant(Gambler, bad=0.99, random=True),
    }.items():
        counts = (
            f"{verdicts(learner, n).eq('violated').any(axis=1).sum()} with {n} repeats;" for n in (8, 100)
        )
        print(f"  {name:33}", *counts)
    print(f"False bounds: tournaments of {seeds} in which each guarantee holds")
    for name, learner in {
        "each kind, 1% too small": arena.Entrant(Dice, share=0.99),
        "halved; regret is t in 1 run of 10": arena.Entrant(Gambler, bad=0.1, share=0.5),
    }.items():
        print(
            f"  {name:35}",
            *(f"{verdicts(learner, n).eq('holds').sum().tolist()} with {n} repeats;" for n in (8, 32)),
        )


def power(seeds: int = 20) -> None:
    print(f"Tournaments of {seeds} that catch Exp3 claiming half its bound, against every built-in adversary")
    for horizons in ([2000], [500, 1000, 2000]):
        for repeats in (8, 16, 32):
            sizes = {"game": "bandit", "learners": [Boastful], "horizons": horizons, "repeats": repeats}
            tables = [audited(seed, **sizes) for seed in range(seeds)]
            caught, open_ = (
                sum(t["verdict"].eq(word).any() for t in tables) for word in ("violated", "undecided")
            )
            print(f"  horizons {horizons}, {repeats} repeats: {caught}; something undecided in {open_}")

    print(f"Exp3 that explores half of the time: verdicts of {seeds}, then with the repeats asked for")
    for horizon in (250, 500, 2000):
        sides = {"learners": [Overmixed], "adversaries": [arena.Entrant("bernoulli", gap=0.4)]}
        sizes = {"game": {"name": "bandit", "actions": 2}, "horizons": horizon, **sides}
        first = [audited(seed, repeats=8, **sizes).iloc[0] for seed in range(seeds)]
        then = [
            audited(seed, repeats=int(row["repeats_needed"]), **sizes)["verdict"][0]
            for seed, row in enumerate(first)
            if pd.notna(row["repeats_needed"])
        ]
        tightness = np.mean([row["tightness"] for row in first])
        counts = dict(Counter(row["verdict"] for row in first)), dict(Counter(then))
        print(f"  horizon {horizon}, tightness {tightness:.1f}:", *counts)


if __name__ == "__main__":
    parts = {"cost": cost, "errors": errors, "power": power}
    for part in sys.argv[1:] or parts:
        parts[part]()
