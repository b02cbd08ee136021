"""One learner's attack from end to end: the search, and then the winner's trial on fresh seeds."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from arena.analysis.intervals import margin, summarise
from arena.audit.verdicts import audit
from arena.errors import InputError
from arena.execution.pool import Pool
from arena.search.bench import Bench, Budget, Over, Witness
from arena.search.finding import Bound, Evidence, Finding, Score
from arena.search.hunt import Hunt
from arena.search.probe import Played, Probe
from arena.search.script import Script, bins, held
from arena.store.from_plan import facts_of
from arena.tournament.hashing import stream
from arena.tournament.plan import Plan

GAMES = ("experts", "bandit")
#: Every sequence is held whole, and some dozens at once.
MOST_CELLS = 4_000_000
_FEWEST_REPEATS, _MOST_REPEATS = 32, 1_000
_MOST_WEIGHTS = 10**7  # that the repeats bring back for the plot


def require_game(game: str) -> None:
    if game not in GAMES:
        raise InputError(f'an attack needs the experts or the bandit game, not "{game}".')


def probe_for(plan: Plan) -> Probe:
    """What the workers need to attack the plan's learners at its largest horizon."""
    rules, horizon = plan.rules, max(plan.horizons)
    require_game(rules.name)
    if (cells := horizon * rules.view(1).actions) > MOST_CELLS:
        raise InputError(
            f"horizon × actions is {cells:,}, and the limit for an attack is {MOST_CELLS:,}. "
            "Shorten the horizon."
        )
    plain = type(rules).model_validate({"actions": rules.view(1).actions})
    unscaled = replace(plan, rules=plain, horizons=[horizon], settings={})
    return Probe(unscaled, (rules.offset, rules.offset + rules.scale))


def besiege(
    pool: Pool[Probe], probe: Probe, learner: int, budget: Budget, report: Callable[[float], None]
) -> Finding:
    """Attack one of the probe's learners. ``report`` is told the share of the budget that is gone."""
    plan, horizon = probe.plan, probe.horizon
    rng = stream(plan.seed, "attack", horizon, 0)
    bench = Bench(pool, probe, learner, budget, report)
    hunt = Hunt(bench, plan.rules, rng)
    hunt.run()
    complete = hunt.enumerated and bench.failure is None

    notes: list[str] = []
    score = bound = counterexample = failure = None
    if (winner := hunt.winner) is not None and (matches := _fresh_matches(bench, winner, notes)):
        score = _score(winner, matches)
        rows = [{**row, "repeat": n} for n, played in enumerate(matches) for row in played.guarantees]
        bound = _bound(rows, len(matches), bench.ceilings(), horizon)
        counterexample = _audited(plan, winner, rows, len(matches), notes)
        if errors := [row["reason"] for row in rows if row["verdict"] == "error"]:
            failure = Evidence(errors[0], None, 0)
    if counterexample is None and bench.breach:
        counterexample = _cut_short(bench.breach)
    if bench.unseeded:
        notes.append("Its play varies, though it draws nothing from its rng. No result here can be repeated.")
        if bench.sampled and counterexample:  # one unlucky match refutes nothing
            counterexample = None
            notes.append(
                "A match exceeded its bound, which may be chance. Draw from rng to have that tested."
            )
    if hunt.enumerated and bench.random:
        notes.append("Every 0/1 sequence was played, but only on a few seeds, so the answer is not exact.")
    elif not (hunt.enumerated or bench.random or bench.failure) and (enough := hunt.enough_to_enumerate()):
        notes.append(f"A budget of {enough:,} evaluations would play every 0/1 sequence.")
    failure = _cut_short(bench.failure) if bench.failure else failure
    if bench.halted:
        notes.append("The search ended at that failure, with some of its budget unspent.")
    return Finding(
        learner=plan.learners[learner].label,
        game=plan.rules.name,
        actions=probe.actions,
        horizon=horizon,
        seed=plan.seed,
        evaluations=bench.used,
        score=score,
        enumerated=hunt.binary_best if complete and not bench.random else None,
        bound=bound,
        minimax=plan.rules.minimax(horizon),
        floor=plan.rules.lower_bound(horizon) or 0.0,
        counterexample=counterexample,
        failure=failure,
        notes=notes,
    )


def _fresh_matches(bench: Bench, winner: Script, notes: list[str]) -> list[Played]:
    """Repeats 0, 1, ... of the winner, or none if one fails: a mean over the rest would be biased."""
    with suppress(Over):
        results = bench.score(winner, range(2))
        first, second = results
        if isinstance(first, Played) and isinstance(second, Played):
            bench.compare(first, second)
            if bench.random:
                wanted = bench.room(1) if bench.timed else bench.used // 10
                most = min(_MOST_REPEATS, _MOST_WEIGHTS // (len(bins(winner)) * bench.actions))
                results += bench.score(winner, range(2, max(min(wanted, most), _FEWEST_REPEATS)))
        if len(finished := [result for result in results if isinstance(result, Played)]) == len(results):
            return finished
    notes.append("It failed on the best sequence when that was played again, so there is no score.")
    return []


def _score(winner: Script, matches: Sequence[Played]) -> Score:
    def stacked(field: str) -> Any:
        return np.stack([getattr(played, field) for played in matches], axis=-1)

    curve = summarise(stacked("bin_regrets"))
    margins = margin(curve)
    return Score(
        script=winner,
        repeats=len(matches),
        regret=float(curve.mean[-1]),
        margin=float(margins[-1]),
        phase_regrets=summarise(stacked("phase_regrets")).mean,
        edges=bins(winner),
        weights=stacked("weights").mean(axis=-1),
        bin_regrets=curve.mean,
        bin_margins=margins,
    )


def _bound(
    rows: Sequence[Mapping[str, Any]],
    repeats: int,
    ceilings: Mapping[tuple[int, float | None], float],
    horizon: int,
) -> Bound | None:
    """The least bound that covers every sequence, or else the least on this one."""
    claims: dict[tuple[int, float | None], list[Mapping[str, Any]]] = {}
    for row in rows:
        if row.get("bound") is not None and row["regret_column"] in ("expected_regret", "regret"):
            claims.setdefault((row["guarantee"], row["delta"]), []).append(row)
    bounds = []
    for claim, same in claims.items():
        if len(same) == repeats:
            value, delta = ceilings.get(claim, float(np.mean([row["bound"] for row in same]))), claim[1]
            if delta:  # when such a bound fails, the regret is still at most the horizon
                value += delta * max(horizon - value, 0)
            bounds.append(Bound(value, same[0]["name"], claim in ceilings, delta))
    return min(bounds, key=lambda bound: (not bound.universal, bound.value), default=None)


def _audited(
    plan: Plan, winner: Script, rows: Sequence[Mapping[str, Any]], repeats: int, notes: list[str]
) -> Evidence | None:
    """The winner's breach, by the same tests as in a tournament. Each match is named by its repeat."""
    if not rows:
        return None
    pair = {"learner": "learner", "adversary": "sequence"}
    matches = pd.DataFrame({"repeat": range(repeats), "horizon": plan.horizons[0], "status": "ok", **pair})
    matches, guarantees = (
        table.assign(match_id=table["repeat"].astype(str), **pair) for table in (matches, pd.DataFrame(rows))
    )
    facts = replace(facts_of(plan), learners=["learner"], adversaries=["sequence"], repeats=repeats)
    facts = replace(facts, adversary_kinds={"sequence": "oblivious"})
    verdict = audit(matches, guarantees, facts).iloc[0]
    if verdict["verdict"] == "violated":
        what = verdict["reason"][0].lower() + verdict["reason"][1:]
        reason = f"In round {verdict['round']:,}, {what} The guarantee is {verdict['guarantee']}."
        return Evidence(reason, winner, int(verdict["match_id"]))
    if verdict["verdict"] != "error" and isinstance(verdict["reason"], str):
        subjects = {
            "not_applicable": "The guarantee was not tested. ",
            "undecided": "The guarantee is undecided. ",
        }
        notes.append(subjects.get(verdict["verdict"], "") + verdict["reason"])
    return None


def _cut_short(witness: Witness) -> Evidence:
    """With no loss after the round of the fault, since the learner cannot see what is to come."""
    fault, script = witness.fault, witness.script
    if script is not None and fault.round:
        script = held(script, fault.round)
    return Evidence(fault.reason, script, witness.repeat, fault.traceback)
