"""Across repeats: which comparator is tested, and when the verdict is holds, undecided or violated."""

import numpy as np
import pandas as pd
import pytest

import arena
from arena.audit.verdicts import audit
from arena.cli.main import main
from tests.audit.audited import Coins, Constant, Stubborn, declaring, planned, played, verdicts

T = 400


class SecretBest(arena.Oblivious):
    """One action, drawn afresh in each repeat, never loses. The other always does."""

    def __init__(self, game, rng):
        self.row = rng.permutation([0.0, 1.0])

    def losses(self, rounds):
        return np.tile(self.row, (len(rounds), 1))


class AdaptiveSecretBest(arena.Adaptive):
    __init__ = SecretBest.__init__

    def play(self, t):
        return self.row


class FirstDraw(arena.Adaptive):
    """The action that was drawn first never loses again, and the other always does."""

    row = np.zeros(2)

    def play(self, t):
        return self.row

    def update(self, t, action):
        self.row = 1 - np.eye(2)[action] if t == 1 else self.row


class Even(arena.ExpertsLearner):
    """Never learns: against a secret best action its regret is t/2, and to each fixed action 0 on average."""

    def play(self, t):
        return np.full(2, 0.5)


class PrivateEven(arena.ExpertsLearner):
    def __init__(self, game, rng):
        self.moves = rng.integers(2, size=game.horizon + 1).tolist()

    def play(self, t):
        return self.moves[t]


def claiming(bound, kind="expectation", base=Even, name="Claimant", **fields):
    return declaring(name, arena.Guarantee(bound, kind, when="horizon", **fields), base=base)


def only(*args, **keys):
    (row,) = verdicts(*args, **keys).itertuples()
    return row


@pytest.mark.parametrize(
    ("bound", "kind", "base"),
    [
        (lambda run: run.t / 10, "expectation", Even),
        (lambda run: run.t / 10 + run.best_loss, "expectation", Even),
        (lambda run: np.outer(run.t, [0.1, 0.1]), "expectation", Even),
        (lambda run: run.t[:, None] / 10 + run.total(run.losses), "expectation", Even),
        (lambda run: np.outer(run.t, [0.1, 0.1]), "high_probability", Even),
        (lambda run: np.outer(run.t, [0.1, 0.1]), "pathwise", PrivateEven),
        (lambda run: run.t / 10, "expectation", PrivateEven),
    ],
)
def test_a_best_action_drawn_afresh_in_each_repeat_does_not_hide_regret(bound, kind, base):
    row = only([claiming(bound, kind, base)], [SecretBest], T, repeats=8)
    assert row.verdict == "violated"
    assert row.tightness == pytest.approx(5, rel=0.12 if kind == "high_probability" else 0.03)


def test_a_bound_for_each_action_is_tested_on_the_action_furthest_over_it():
    # Always the second action: no regret to it, though its bound is below zero and it is not the best.
    claim = claiming(lambda run: np.outer(run.t, [2, -0.1]), base=Stubborn)
    assert only([claim], [Constant], T, repeats=8).verdict == "violated"


def test_tightness_on_fair_coins_is_that_of_the_mean_regret_in_hindsight():
    matches, guarantees, facts = played(planned([claiming(lambda run: np.sqrt(run.t))], [Coins], T, 16))
    row = audit(matches, guarantees, facts).iloc[0]
    assert (row.verdict, row.tightness) == ("holds", pytest.approx(matches.expected_regret.mean() / 20))


def test_an_adaptive_adversary_that_draws_leaves_it_undecided_however_many_the_repeats():
    row = only([claiming(lambda run: run.t / 4)], [AdaptiveSecretBest], 40, repeats=64)
    assert (row.verdict, row.tightness, row.repeats_needed) == ("undecided", 2, pd.NA)
    assert "20 to the best action in hindsight" in row.reason


def test_a_best_action_that_the_learners_draw_picked_raises_no_alarm():
    row = only([claiming(lambda run: run.t / 4)], [FirstDraw], 40, repeats=64)
    assert (row.verdict, row.tightness < 1) == ("holds", True)


def test_a_pathwise_bound_of_a_private_learner_is_broken_by_one_bad_sequence():
    class Seldom(Constant):
        def __init__(self, game, rng):
            self.size = float(rng.random() < 0.2)

        def losses(self, rounds):
            return self.size * super().losses(rounds)

    row = only([claiming(lambda run: run.t / 4, "pathwise", PrivateEven)], [Seldom], T, repeats=16)
    assert (row.verdict, row.tightness) == ("violated", pytest.approx(2, rel=0.15))
    assert "In one of 16 repeats" in row.reason


def test_regret_at_nearly_twice_the_bound_is_undecided_until_the_repeats_that_it_asks_for():
    learners = [claiming(lambda run: run.t / 3.8)] + [
        claiming(lambda run: run.t, name=f"Sound{n}") for n in range(9)
    ]
    row = verdicts(learners, [Constant], 20, repeats=8).iloc[0]
    # Ten tests need a wealth of 200. It is 1.9ⁿ/2 + 1.45ⁿ/4 + ...: 90 at n = 8, and 317 at n = 10.
    assert (row.verdict, row.tightness, row.repeats_needed) == ("undecided", pytest.approx(1.9), 10)
    assert row.reason.endswith("About 10 repeats would decide.")
    assert verdicts(learners, [Constant], 20, repeats=10).verdict[0] == "violated"


@pytest.mark.parametrize("kind", ["expectation", "high_probability", "pathwise"])
def test_a_loose_bound_holds_from_five_repeats(kind):
    claim = claiming(lambda run: 0.95 * run.t, kind, PrivateEven)
    few, enough = (only([claim], [Constant], T, repeats=repeats) for repeats in (2, 5))
    assert (few.verdict, few.repeats_needed) == ("undecided", 5)
    assert (enough.verdict, enough.repeats_needed) == ("holds", pd.NA)


def test_a_pair_needs_the_repeats_of_its_first_violation_or_else_of_its_slowest_guarantee():
    def needed(*shares):
        claims = [arena.Guarantee(lambda run, s=s: s * run.t, "expectation", when="horizon") for s in shares]
        tables = played(planned([declaring("Many", *claims, base=PrivateEven)], [Constant], 100, 4))
        return list(audit(*tables, each=True).repeats_needed), audit(*tables).repeats_needed[0]

    (_, sooner, later), pair = needed(0.9, 0.25, 0.4)
    assert 5 < sooner == pair < later
    mean = played(planned([declaring("Many", base=PrivateEven)], [Constant], 100, 4))[
        0
    ].expected_regret.mean()
    (sooner, later), pair = needed(0.9, mean / 100 + 0.005)
    assert sooner < later == pair


def test_rows_that_do_not_say_what_the_bound_read_are_not_convicted_on_a_guess():
    claim = claiming(lambda run: run.t / 10 + run.best_loss)
    matches, guarantees, facts = played(planned([claim], [SecretBest], T, repeats=8))
    row = audit(matches, guarantees.drop(columns="reads_play"), facts).iloc[0]
    assert (row.verdict, row.tightness) == ("undecided", 5)


def test_a_false_bound_that_reads_the_play_is_convicted_by_the_repeats_that_it_asks_for():
    claim = claiming(lambda run: run.action_variation[:, 0] / 2)
    needed = only([claim], [Constant], 8, repeats=8).repeats_needed
    assert 60 < needed <= 100  # a repeat pays at most 5%, and 1.05⁶¹ is under 20
    assert only([claim], [Constant], 8, repeats=int(needed)).verdict == "violated"


def test_a_solvers_interval_on_both_sides_of_the_bound_is_undecided():
    matches, guarantees, facts = played(planned([claiming(lambda run: run.t, "pathwise")], [Constant], 9, 2))
    guarantees.loc[0, "verdict"] = "not_applicable"
    assert audit(matches, guarantees, facts).verdict[0] == "undecided"


class Split(arena.AdviceOblivious):
    """The experts say 0 and 1, and one of them is always right. The third may be asleep."""

    def __init__(self, game, rng, asleep=False):
        self.outcome, self.third = float(rng.integers(2)), np.nan if asleep else 0.5

    def advise(self, rounds):
        return np.tile([0.0, 1.0, self.third], (len(rounds), 1))

    def play(self, rounds, advice):
        return np.full(len(rounds), self.outcome)


def test_in_the_advice_game_hindsight_convicts_only_where_the_losses_ignore_the_play(tmp_path):
    class Thirds(arena.ExpertsLearner):
        def play(self, t):
            return np.full(3, 1 / 3)

    claim = claiming(lambda run: run.t / 10, base=Thirds)
    tournament = {"game": {"name": "advice", "loss": "absolute", "actions": 3}, "horizons": 20, "repeats": 16}
    tournament["learners"] = [claim, arena.Entrant(claim, gradient=True)]
    tournament["adversaries"] = [Split, arena.Entrant(Split, asleep=True)]
    table = arena.run(tournament, tmp_path, workers=0, progress=False, compile=False).audit()
    assert list(table.verdict) == ["violated", "undecided", "undecided", "undecided"]


def test_undecided_is_shown_everywhere_and_is_no_failure(tmp_path, capsys):
    tournament = {"game": {"name": "experts", "actions": 2}, "horizons": 20, "repeats": 4}
    tournament |= {"learners": [claiming(lambda run: run.t / 3.8)], "adversaries": [Constant]}
    arena.run(tournament, tmp_path, workers=0, progress=False)
    assert main(["audit", str(tmp_path)]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "constant undecided 1.900" in shown
    assert "About 6 repeats would decide." in shown
    assert main(["audit", str(tmp_path), "--format", "json"]) == 0
    assert '"repeats_needed": 6' in capsys.readouterr().out
    assert main(["report", str(tmp_path)]) == 0
    assert "Guarantee undecided" in (tmp_path / "report.html").read_text()
