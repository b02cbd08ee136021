"""Whole tournaments: planted faults are caught, and true bounds are left alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arena_strategies.bandit.exp3 import Exp3
from scipy import stats

import arena
from arena.audit.pooled import FALSE_ALARM_RATE
from arena.audit.verdicts import audit, declared_bounds
from tests.audit.audited import Coins, Constant, Stubborn, declaring, planned, played, verdicts

LN2 = np.log(2)


class Turn(arena.Oblivious):
    """(0, 1) for a third of 3,000 rounds, then (1, 0)."""

    def losses(self, rounds):
        return np.column_stack([rounds > 1000, rounds <= 1000])


class Heavier(arena.NonOblivious):
    def play(self, t, distribution):
        return np.eye(2)[distribution.argmax()]


class Starver(arena.NonOblivious):
    """Gives (1, 0) when the regret to the second action is not positive, and otherwise (0, 1)."""

    regret = 0.0

    def play(self, t, distribution):
        losses = np.eye(2)[0 if t > 1 and self.regret <= 0 else 1]
        self.regret += distribution @ losses - losses[1]
        return losses


class Weights(arena.ExpertsLearner):
    """Hedge, claiming ``share`` of its theorem. If ``private``, it draws its own action."""

    def __init__(self, game, rng, share=1.0, private=False, kind="pathwise"):
        self.rng, self.share, self.private, self.kind = rng, share, private, kind
        self.lead = 0.0

    def play(self, t):
        second = 1 / (1 + np.exp(-0.5 * self.lead))
        return int(self.rng.random() < second) if self.private else np.array([1 - second, second])

    def update(self, t, losses):
        self.lead += losses[0] - losses[1]

    def guarantee(self):
        return arena.Guarantee(
            lambda run: self.share * (LN2 / 0.5 + 0.5 * run.t / 8), self.kind, name="hedge"
        )


class Polynomial(arena.ExpertsLearner):
    def __init__(self, game, rng, p=2.0):
        self.p, self.regrets = p, np.zeros(2)

    def play(self, t):
        weights = np.maximum(self.regrets, 0) ** (self.p - 1)
        return weights / weights.sum() if weights.any() else np.full(2, 0.5)

    def update(self, t, losses):
        self.regrets += self.play(t) @ losses - losses

    def guarantee(self):
        return arena.Guarantee(lambda run: np.sqrt(run.t * (self.p - 1) * 2 ** (2 / self.p)))


class Anytime(arena.ExpertsLearner):
    def __init__(self, game, rng, multiply=False):
        self.multiply, self.total = multiply, np.zeros(2)

    def play(self, t):
        weights = np.exp(-(1 if self.multiply else np.sqrt(8 * LN2 / t)) * (self.total - self.total.min()))
        return weights / weights.sum()

    def update(self, t, losses):
        self.total += losses * (np.sqrt(8 * LN2 / t) if self.multiply else 1)

    def guarantee(self):
        return arena.Guarantee(lambda run: np.sqrt(2 * run.t * LN2) + np.sqrt(LN2 / 8))


def test_half_a_true_bound_is_caught_from_the_stored_results(tmp_path):
    learners = [Weights, arena.Entrant(Weights, label="boastful", share=0.5)]
    game = {"name": "experts", "actions": 2}
    tournament = {"game": game, "horizons": [50, 400], "repeats": 2, "log": "curves"}
    tournament |= {"learners": learners, "adversaries": [Heavier]}
    arena.run(tournament, tmp_path, workers=0, progress=False)
    results = arena.load(tmp_path)
    honest, boastful = results.audit().itertuples()
    assert (honest.verdict, boastful.verdict) == ("holds", "violated")
    assert 0.9 < honest.tightness < 1
    assert boastful.tightness == pytest.approx(2 * honest.tightness)

    witness = results.matches.set_index("match_id").loc[boastful.match_id]
    rounds = arena.play(learners[1], Heavier, game=game, horizon=int(witness.horizon))
    broken = rounds[rounds.expected_regret > (2 * LN2 + rounds.t / 16) / 2]
    assert (witness.learner, boastful.round) == ("boastful", broken.t.iloc[0])


def test_polynomial_weights_with_p_below_two_break_their_bound_in_round_25():
    table = verdicts([Polynomial, arena.Entrant(Polynomial, p=2 * LN2)], [Starver], 200)
    assert list(table.verdict) == ["holds", "violated"]
    assert table["round"][1] == 25


def test_anytime_hedge_that_multiplies_its_weights_is_caught():
    table = verdicts([Anytime, arena.Entrant(Anytime, multiply=True)], [Turn], 3000)
    assert list(table.verdict) == ["holds", "violated"]
    assert 2000 < table["round"][1] < 2100


def test_half_a_true_bound_is_caught_across_repeats():
    learners = [arena.Entrant(Weights, share=share, private=True) for share in (1.0, 0.5)]
    learners += [arena.Entrant(Weights, share=share, kind="expectation") for share in (1.0, 0.5)]
    table = verdicts(learners, ["alternating"], 1500, repeats=24)
    # The true bound is nearly met, so private draws hide which side of it the mean is on.
    assert list(table.verdict) == ["undecided", "violated", "holds", "violated"]
    assert "Mean regret over 24 repeats" in table.reason[1]


def test_exp3_claiming_half_its_bound_is_caught_with_16_repeats():
    class Boastful(Exp3):
        compiled = False

        def guarantee(self):
            true = super().guarantee()
            return replace(true, bound=lambda run: true.bound(run) / 2)

    plan = planned(["exp3", Boastful], ["greedy_regret"], [250, 500], repeats=16, game="bandit")
    assert list(audit(*played(replace(plan, compile=False))).verdict) == ["holds", "violated"]


def test_a_bound_whose_assumption_holds_in_only_some_repeats_has_no_mean():
    claim = arena.Guarantee(
        lambda run: np.where(run.losses[:, 0] > 0, 0, np.nan), "expectation", when="horizon"
    )
    table = verdicts([declaring("Choosy", claim)], [Coins], 10, repeats=16)
    assert (table.verdict[0], "some repeats" in table.reason[0]) == ("not_applicable", True)


def test_repeats_of_which_only_some_drew_privately_are_still_tested():
    class Moody(Stubborn):
        def __init__(self, game, rng):
            self.move = 1 if rng.random() < 0.5 else np.array([1.0, 0.0])

        def play(self, t):
            return self.move

    tables = played(
        planned([declaring("Sulky", arena.Guarantee(lambda run: 1), base=Moody)], [Constant], 100, 8)
    )
    assert set(tables[1].verdict) == {"holds", "pooled"}
    assert audit(*tables).verdict[0] == "violated"


def test_a_deterministic_learner_that_returns_actions_is_caught_by_one_match():
    table = verdicts(
        [declaring("Almost", arena.Guarantee(lambda run: np.minimum(run.t, 98.5)))], [Constant], 100
    )
    assert (table.verdict[0], table["round"][0]) == ("violated", 99)


def test_a_bound_in_expectation_is_tested_before_the_horizon_unless_it_says_otherwise():
    early = arena.Guarantee(lambda run: run.t**2 / run.horizon, "expectation")
    learners = [declaring("Early", early), declaring("Late", replace(early, when="horizon"))]
    assert list(verdicts(learners, [Constant], 64, repeats=8).verdict) == ["violated", "holds"]


def test_a_high_probability_bound_falls_to_one_match_unless_it_is_tuned_to_a_large_delta():
    claim = arena.Guarantee(lambda run: np.sqrt(run.t * np.log(1 / run.delta)), "high_probability")
    learners = [declaring("Any", claim), declaring("Tuned", replace(claim, delta=0.2))]
    few, many = (verdicts(learners, [Constant], 100, repeats=repeats) for repeats in (1, 8))
    assert (list(few.verdict), list(many.verdict)) == (["violated", "undecided"], ["violated"] * 2)
    assert "above the bound for δ = 0.2 in 1 of 1 repeat" in few.reason[1]
    assert any("In 1 pair, the results neither" in note for note in few.attrs["notes"])


class Dice(arena.ExpertsLearner):
    """Private uniform play. Against ``Constant``, each of its bounds is met exactly."""

    def __init__(self, game, rng):
        self.moves = rng.integers(2, size=game.horizon + 1).tolist()

    def play(self, t):
        return self.moves[t]

    def guarantee(self):
        return [
            arena.Guarantee(lambda run: run.t / 2),
            arena.Guarantee(lambda run: run.t / 2, "expectation"),
            arena.Guarantee(lambda run: stats.binom.isf(run.delta, run.t, 0.5), "high_probability"),
        ]


class Gambler(arena.ExpertsLearner):
    """Commits to the second action nine times in ten, so its regret is as skewed as can be."""

    def __init__(self, game, rng):
        self.action = int(rng.random() < 0.9)

    def play(self, t):
        return self.action

    def guarantee(self):
        return arena.Guarantee(lambda run: 0.9 * run.t, "expectation")


class ShowingGambler(Gambler):
    """Its bound has the same mean, 0.9t, but is zero in every run in which it commits to the second."""

    def play(self, t):
        return np.eye(2)[self.action]

    def guarantee(self):
        return arena.Guarantee(lambda run: 9 * run.total(run.distributions[:, 0]), "expectation")


def test_exactly_tight_bounds_raise_no_more_false_alarms_than_stated_in_100_tournaments():
    plan = planned([Dice, Gambler, ShowingGambler], [Constant], 32, repeats=8)
    tables = [audit(*played(replace(plan, seed=seed))) for seed in range(100)]
    assert sum("violated" in set(table.verdict) for table in tables) <= 100 * FALSE_ALARM_RATE
    assert sum("rare, large value" in str(table.reason[2]) for table in tables) > 30  # 0.9⁸ is 0.43
    assert (
        sum((table.tightness[:2] > 1).all() for table in tables) > 25
    )  # where a bare comparison would alarm


class Quitter(Stubborn):
    def play(self, t):
        raise RuntimeError


@pytest.fixture(scope="module")
def mixed():
    loose, false = arena.Guarantee(lambda run: 4 * run.t, name="4t"), arena.Guarantee(lambda run: 5.0)
    narrow = arena.Guarantee(lambda run: run.t, against="oblivious")
    on_path = arena.Guarantee(lambda run: run.best_loss + run.t)
    likely = arena.Guarantee(lambda run: run.t + 1 / run.delta, "high_probability")
    learners = [
        declaring("Broken", loose, arena.Guarantee(lambda run: 1 / 0)),
        declaring("Wrong", loose, arena.Guarantee(lambda run: None), false),
        declaring("Narrow", narrow),
        declaring("Varied", narrow, on_path, likely, loose),
        declaring("Likely", likely, arena.Guarantee(lambda run: 3 * run.t, regret="swap")),
        Stubborn,
        Quitter,
    ]
    return played(planned(learners, [Constant, Heavier], [10, 20], repeats=2, regrets=["swap"]))


def test_every_pair_gets_its_gravest_verdict(mixed):
    table = audit(*mixed).set_index(["adversary", "learner"]).loc["heavier"]
    assert (
        list(table.verdict)
        == ["error", "violated", "not_applicable", "holds", "holds"] + ["not_applicable"] * 2
    )
    assert list(table.reason[-2:]) == ["The learner declares no guarantee.", "No match finished."]
    assert list(table.match_id.notna()) == list(table.verdict == "violated")
    wrong = table.loc["wrong"]
    assert (wrong.guarantee, wrong["round"], wrong.tightness) == ("guarantee 2", 6, 4)
    assert wrong.reason == (
        "Regret is 6, above the bound of 5. It never used its rng, so its actions are taken not to be random."
    )


def test_each_guarantee_can_have_its_own_row(mixed):
    table = audit(*mixed, each=True).query("learner == 'wrong' and adversary == 'constant'")
    assert list(table.verdict) == ["holds", "error", "violated"]


def test_the_order_of_the_rows_does_not_matter(mixed):
    matches, guarantees, facts = mixed
    shuffled = (table.sample(frac=1, random_state=0) for table in (matches, guarantees))
    pd.testing.assert_frame_equal(audit(*shuffled, facts), audit(*mixed))


def test_the_leaderboards_bound_covers_every_adversary_and_prefers_a_sure_one(mixed):
    assert declared_bounds(*mixed).to_dict() == {"broken": 80, "wrong": 5, "varied": 80, "likely": 40}
    assert ['"likely"' in note for note in declared_bounds(*mixed).attrs["notes"]] == [True]
    assert declared_bounds(*mixed, by="swap_regret").to_dict() == {"likely": 60}


def test_a_tournament_without_guarantees_has_nothing_to_audit():
    tables = played(planned([Stubborn], [Constant], 10))
    assert list(audit(*tables).verdict) == ["not_applicable"]
    assert declared_bounds(*tables).empty
