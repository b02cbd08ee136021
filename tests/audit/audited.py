"""Small tournaments on two actions, played and audited without a results folder."""

import numpy as np
import pandas as pd

import arena
from arena.audit.verdicts import audit
from arena.execution.runner import MatchRunner
from arena.store.facts import Facts
from arena.tournament.resolve import resolve


class Constant(arena.Oblivious):
    def losses(self, rounds):
        return np.tile([0.0, 1.0], (len(rounds), 1))


class Coins(arena.Oblivious):
    def losses(self, rounds):
        return self.rng.integers(0, 2, (len(rounds), 2))


class Stubborn(arena.ExpertsLearner):
    """Always plays the second action, and declares whatever a subclass says."""

    def play(self, t):
        return 1


def declaring(name, *guarantees, base=Stubborn):
    return type(name, (base,), {"guarantee": lambda self: guarantees, "__module__": __name__})


def planned(learners, adversaries, horizons, repeats=1, game="experts", **keys):
    sides = {"learners": learners, "adversaries": adversaries}
    game = {"name": game, "actions": 2}
    return resolve(
        arena.Tournament(game=game, horizons=horizons, repeats=repeats, log="curves", **sides, **keys)
    )


def played(plan):
    """``matches``, ``guarantees`` and the facts, without the cost of a results folder."""
    runner, matches, guarantees = MatchRunner(plan), [], []
    learners, adversaries = ([side.label for side in sides] for sides in (plan.learners, plan.adversaries))
    for match in plan.matches():
        keys = match._asdict() | {
            "learner": learners[match.learner],
            "adversary": adversaries[match.adversary],
        }
        outcome = runner.play(match, None)
        matches.append(keys | outcome.row)
        guarantees += [keys | row for row in outcome.guarantees]
    sizes = {"actions": 2, "horizons": plan.horizons, "repeats": plan.repeats, "envelope": (1, 0.5)}
    kinds = {side.label: side.plugin.kind for side in plan.adversaries}
    facts = Facts(game="experts", learners=learners, adversaries=adversaries, adversary_kinds=kinds, **sizes)
    return pd.DataFrame(matches), pd.DataFrame(guarantees), facts


def verdicts(*args, **keys):
    return audit(*played(planned(*args, **keys)))
