"""The named checks. Each plays a few matches, chosen from its game's proving ground."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from arena.checks.cases import Case, Trace
from arena.checks.difference import difference
from arena.checks.findings import FIXES, Finding
from arena.checks.grounds import GROUNDS, USUAL_SIZES, Opponent
from arena.checks.gym import Gym, Ring
from arena.errors import InputError
from arena.isolation.limits import allowed_seconds
from arena.isolation.stopped import Stopped
from arena.plugins.catalogue import Catalogue
from arena.plugins.plugin import Plugin

SHORT, LARGE_GAME, LONG = 200, 10, 100_000  # rounds
#: Compiled and plain arithmetic differ in the last bits, and a match can magnify that, so theirs is brief.
COMPARED, TOLERANCE = 50, 1e-6
_FINISHED = ("ok", "cut", "refused")


def run_checks(
    gym: Gym, plugin: Plugin, game: str | None = None, params: Mapping[str, Any] | None = None
) -> Iterator[Finding]:
    """Every check's finding, as it is made. The game is by default the first that the strategy plays."""
    game = game or next(iter(plugin.games), "")
    Catalogue([]).game(game)
    if game not in plugin.games:
        raise InputError(f'{plugin.name} is for the {" or ".join(plugin.games)} game, not for "{game}".')
    suite = _Suite(gym, plugin, game, params or {})
    for name in FIXES:
        if suite.obstacle:
            yield Finding(name, "skipped", suite.obstacle)
        else:
            yield getattr(suite, name)()


class _Suite:
    def __init__(self, gym: Gym, plugin: Plugin, game: str, params: Mapping[str, Any]) -> None:
        self.gym, self.plugin, self.game, self.params = gym, plugin, game, params
        self.ground = ground = GROUNDS[game]
        by_role: dict[str, list[tuple[Opponent, ...]]] = {
            "learner": [(adversary,) for adversary in ground.adversaries],
            "adversary": [(learner,) for learner in ground.learners],
            "loss": [(ground.learners[0], adversary) for adversary in ground.adversaries],
        }
        self.opponents = by_role[plugin.role]
        # A loss is itself the variant.
        variants = [{}] if plugin.role == "loss" else ground.variants
        self.variants = [{"name": game, **variant} for variant in variants]
        #: Why no more checks can be run.
        self.obstacle = ""
        self.repeatable = True
        self.played: list[tuple[Case, Trace]] = []

    def _first_match(self, ring: Ring) -> tuple[Case, Trace]:
        """A match in the first game that the strategy accepts, or the first refusal."""
        attempts = []
        for variant in self.variants:
            for size in USUAL_SIZES:
                case = Case(variant | {self.ground.size_key: size}, self.opponents[0], SHORT, record=True)
                attempts.append((case, ring.play(case)))
                if attempts[-1][1].status != "refused":
                    return attempts[-1]
        return attempts[0]

    def _play(self, **changes: Any) -> tuple[Case, Trace]:
        """The first match, with some changes."""
        case = replace(self.first, **{"record": False, **changes})
        self.played.append((case, self.gym.main.play(case)))
        return self.played[-1]

    def _setting(self, case: Case, trace: Trace) -> str:
        keys = [(key, value) for key, value in (trace.game or case.game).items() if key != "name"]
        shown = ", ".join(f"{key} = {json.dumps(value)}" for key, value in keys)
        horizon = ", with a horizon of 1" * (case.horizon == 1)
        return f"against {case.opponents[-1].description}{f' ({shown})' if shown else ''}{horizon}"

    def _failed(self, check: str, case: Case, trace: Trace, advice: str | None = None) -> Finding:
        if trace.status == "halted":
            advice = "Look for an endless loop, runaway memory or a call that ends the process."
        error = trace.error or f"It had reached only round {trace.horizon} after {case.budget:g} s."
        return Finding(
            check,
            "failed",
            f"{_sentence(error)} That was {self._setting(case, trace)}.",
            trace.traceback,
            advice,
        )

    def overrides(self) -> Finding:
        try:
            misspelt = self.gym.main.seat(self.plugin, self.params)
        except InputError:
            raise
        except Exception as error:
            self.obstacle = "it cannot be imported"
            cause = f"It {error}" if isinstance(error, Stopped) else f"{type(error).__name__}: {error}"
            return Finding("overrides", "failed", _sentence(cause), advice="Make it import in a new process.")
        self.first, self.reference = self._first_match(self.gym.main)
        return Finding("overrides", "failed", misspelt) if misspelt else Finding("overrides", "passed")

    def compiles(self) -> Finding:
        if not self.plugin.compiled or self.plugin.kind == "oblivious":
            return Finding("compiles", "skipped", "it is plain Python")
        if self.reference.status == "uncompilable":
            self.obstacle = "it does not compile"
            return Finding("compiles", "failed", self.reference.error, self.reference.traceback)
        if self.reference.status in ("refused", "halted"):
            return Finding("compiles", "skipped", "it did not get that far")
        return Finding("compiles", "passed")

    def plays(self) -> Finding:
        case, trace = self.first, self.reference
        if trace.status == "ok":
            self.played.append((case, trace))
            return Finding("plays", "passed", self._setting(case, trace))
        self.obstacle = "it does not finish a match"
        if trace.status == "refused":
            advice = "Correct that. Parameters go in --param KEY=VALUE, or in params= in a test."
            detail = f"No game that the checks try can be played: {_sentence(trace.error)}"
            return Finding("plays", "failed", detail, advice=advice)
        return self._failed("plays", case, trace, FIXES["speed"] if trace.status == "cut" else None)

    def same_seed(self) -> Finding:
        self.gym.second.seat(self.plugin, self.params)
        again = self._first_match(self.gym.second)[1]
        differs = difference(self.reference, again)
        self.repeatable = not differs
        if self.reference.used_global_generator:
            return Finding("same_seed", "failed", "It draws from, or seeds, the global np.random or random.")
        if differs:
            return Finding(
                "same_seed", "failed", f"With one seed, two processes played differently: {differs}."
            )
        return Finding("same_seed", "passed")

    def no_shared_state(self) -> Finding:
        if not self.repeatable:
            return Finding("no_shared_state", "skipped", "it needs same_seed to pass")
        # In a new process another match comes first, which catches a value kept from the first game seen.
        second = self.gym.second
        second.seat(self.plugin, self.params)
        larger = {**self.first.game, self.ground.size_key: self.first.game[self.ground.size_key] + 1}
        for game in (larger, self.first.game):
            second.play(
                replace(self.first, game=game, opponents=self.opponents[-1], horizon=30, record=False)
            )
        for ring in (self.gym.main, second):
            if differs := difference(self.reference, ring.play(self.first)):
                self.repeatable = False
                return Finding(
                    "no_shared_state", "failed", f"After another match, it played differently: {differs}."
                )
        return Finding("no_shared_state", "passed")

    def legal_moves(self) -> Finding:
        size_key, (small, large) = self.ground.size_key, self.ground.edge_sizes
        home = dict(self.first.game)
        games = [({**variant, size_key: home[size_key]}, SHORT) for variant in self.variants]
        games += [({**home, size_key: small}, SHORT), ({**home, size_key: large}, LARGE_GAME), (home, 1)]
        count = 0
        for game, horizon in games:
            for opponents in self.opponents:
                # Another loss would mean compiling it again, which takes longer than all of these matches.
                compile = game.get("loss") == home.get("loss")
                case, trace = self._play(
                    game=game, horizon=horizon, opponents=opponents, compile=compile, budget=1.0
                )
                if trace.status not in _FINISHED:
                    return self._failed("legal_moves", case, trace)
                count += trace.status != "refused"
                if trace.status == "cut" or (trace.status == "refused" and opponents is self.opponents[0]):
                    break
        return Finding("legal_moves", "passed", f"in {count} edge cases")

    def play_learns_nothing(self) -> Finding:
        name = "play_learns_nothing"
        twice = any(trace.may_play_twice for _, trace in self.played)
        if not twice and not self.reference.claims_determinism:
            return Finding(name, "skipped", "its play is called once a round")
        if not self.repeatable:
            return Finding(name, "skipped", "it needs matches that repeat")
        once = self._play(compile=False, record=True)[1] if self.plugin.compiled else self.reference
        rehearsed = self.gym.main.play(replace(self.first, compile=False, twice=True))
        if not twice:
            if rehearsed.draws_in_play:
                advice = (
                    "Set randomised = True. Without it, a non-oblivious adversary is shown the real draw."
                )
                return Finding(
                    name, "failed", "Its play draws at random, and it does not say so.", None, advice
                )
            return Finding(name, "skipped", "its play is called once a round")
        if once.status != "ok" or rehearsed.status == "cut":
            return Finding(name, "skipped", "it does not finish as plain Python")
        if differs := difference(once, rehearsed):
            return Finding(name, "failed", f"An extra call of play changed the match: {differs}.")
        return Finding(name, "passed")

    def compiled_equals_plain(self) -> Finding:
        name = "compiled_equals_plain"
        if not self.plugin.compiled or self.plugin.kind == "oblivious":
            return Finding(name, "skipped", "it is plain Python")
        if not self.repeatable:
            return Finding(name, "skipped", "it needs matches that repeat")
        compiled, plain = (
            self._play(horizon=COMPARED, compile=mode, record=True)[1] for mode in (True, False)
        )
        if differs := difference(compiled, plain, TOLERANCE):
            return Finding(name, "failed", f"Compiled and plain, it played differently: {differs}.")
        return Finding(name, "passed", f"to {TOLERANCE:g} over {COMPARED} rounds")

    def long_run(self) -> Finding:
        reached = []
        for opponents in [opponents for opponents in self.opponents if opponents[-1].long]:
            for horizon in (LONG, LONG // 10, LONG // 100):  # some strategies have a limit
                case, trace = self._play(opponents=opponents, horizon=horizon, budget=4.0)
                if trace.status not in _FINISHED:
                    return self._failed("long_run", case, trace)
                if trace.status != "refused":
                    reached.append(trace.horizon)
                    break
        if not reached:
            return Finding("long_run", "skipped", "it accepts no long match")
        return Finding("long_run", "passed", f"{min(reached):,} rounds")

    def keeps_guarantee(self) -> Finding:
        name = "keeps_guarantee"
        rows = [(case, trace, row) for case, trace in self.played for row in trace.guarantees]
        for case, trace, row in rows:
            if row["verdict"] == "error":
                return self._failed(name, case, replace(trace, error=row["reason"]), "Mend the bound.")
            if row["verdict"] == "violated" and row["kind"] == "pathwise":  # one match refutes no other kind
                regret, bound = row["round_regret"], row["round_bound"]
                error = (
                    f"In round {row['round']:,} its regret was {regret:.6g}, above its bound of {bound:.6g}."
                )
                return self._failed(name, case, replace(trace, error=error))
        held = sum(row["verdict"] == "holds" and row["kind"] == "pathwise" for _, _, row in rows)
        undecided = "is undecided: it needs a tournament's repeats and `arena audit`"
        pooled = any(row["verdict"] == "pooled" for _, _, row in rows)
        if not held:
            why = f"its guarantee {undecided}" if pooled else "it has no guarantee that applies here"
            return Finding(name, "skipped", why)
        return Finding(name, "passed", "in the matches above" + f"; the rest {undecided}" * pooled)

    def speed(self) -> Finding:
        finished = [trace for _, trace in self.played if trace.status in ("ok", "cut")]
        longest = max(reversed(finished), key=lambda trace: (trace.status == "ok", trace.horizon))
        slow = [t for case, t in self.played if t.status == "cut" and case.horizon >= LONG // 100]
        trace = min(slow, key=lambda trace: trace.horizon, default=longest)
        taken = trace.cpu_seconds / max(trace.horizon, 1)
        allowed = allowed_seconds(None, 1) - allowed_seconds(None, 0)
        shown = f"{taken * 1e3:.3g} ms" if taken >= 1e-3 else f"{taken * 1e6:.3g} µs"
        if taken > allowed:
            detail = f"A round takes {shown}. By default, a long match allows {allowed * 1e3:.3g} ms."
            return Finding("speed", "failed", detail)
        return Finding("speed", "passed", f"{shown} a round, with its opponent")


def _sentence(text: str) -> str:
    text = text.strip()
    return text if text.endswith((".", "?")) else f"{text}."
