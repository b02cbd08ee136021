"""Where the time goes: in a logged round, in a short match, and in the driver."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import patch

import numpy as np
import ray
from arena_strategies.adversaries.coin_flips import CoinFlips

import arena
from arena.execution.batch import play_batch
from arena.execution.connection import connected
from arena.execution.placement import place
from arena.execution.progress import Silent
from arena.execution.ray_worker import wait_for
from arena.execution.runner import MatchRunner
from arena.store.folder import open_folder
from arena.tournament.resolve import resolve
from benchmarks.measure import cpu_seconds, figure, in_turns, one_match
from benchmarks.scale import SIDES, Playing, playing

BANDIT = {"name": "bandit", "actions": 10}


def _batch(*, stored: bool, **keys: object) -> float:
    """CPU seconds a match, for a tournament played as one batch in this process."""
    plan = resolve(arena.Tournament(**keys))
    runner, matches = MatchRunner(plan), list(plan.matches())
    for match in matches[:: plan.repeats] if plan.repeats > 1 else ():
        runner.play(match, None)  # compiles
    with tempfile.TemporaryDirectory() as out, open_folder(out, plan) as folder:
        if stored:
            return cpu_seconds(lambda: play_batch(runner, matches, folder.staging)) / len(matches)
        return cpu_seconds(lambda: [runner.play(match, None) for match in matches]) / len(matches)


def _logged_round() -> Iterator[list[str]]:
    horizon, block = 5_000_000, np.arange(1, 2**14 + 1)
    coins = CoinFlips(arena.Game(10, horizon), np.random.default_rng(0))
    keys = {"game": BANDIT, "learners": "exp3", "adversaries": "coin_flips", "repeats": 1}
    tossing, playing_, whole = in_turns(
        lambda: cpu_seconds(lambda: [len(coins.losses(block)) for _ in range(100)]) / 100 / len(block),
        one_match("exp3", "coin_flips", BANDIT, horizon),
        lambda: _batch(stored=True, horizons=horizon, **keys) / horizon,
        turns=3,
    )
    yield ["A logged round of `exp3`: the adversary's ten coins", f"{figure(tossing * 1e9, 2)} ns", ""]
    yield ["The learner, the checks and the draw", f"{figure((playing_ - tossing) * 1e9, 2)} ns", ""]
    yield ["Encoding and writing its row", f"{figure((whole - playing_) * 1e9, 2)} ns", ""]


def _short_match() -> Iterator[list[str]]:
    short = partial(_batch, game="experts", horizons=1000, repeats=500, log="curves", **SIDES)
    long = partial(_batch, game="experts", horizons=500_000, repeats=2, log="curves", stored=False, **SIDES)
    rounds, played, whole = in_turns(
        lambda: long() / 500, lambda: short(stored=False), lambda: short(stored=True), turns=3
    )
    yield ["A match of 1,000 rounds: the rounds", f"{figure(rounds * 1e6, 2)} µs", ""]
    yield [
        "Seeding, building and connecting its sides, and its audit",
        f"{figure((played - rounds) * 1e6, 2)} µs",
        "",
    ]
    yield ["Writing its curve and its rows", f"{figure((whole - played) * 1e6, 2)} µs", ""]


def _waiting(workers: int) -> float:
    """CPU seconds a second for each of so many of the driver's threads, all waiting on one long task."""
    with connected(place(1, None), Silent()), ThreadPoolExecutor(workers) as threads:
        task = ray.remote(lambda: time.sleep(15)).remote()
        for _ in range(workers):
            threads.submit(wait_for, task)
        time.sleep(2)
        return cpu_seconds(lambda: time.sleep(5)) / 5 / workers


def _driver() -> Iterator[list[str]]:
    def row(what: str, seconds: float, unit: str) -> list[str]:
        return [what, f"{figure(seconds * 1e6, 2)} µs", f"{figure(1 / seconds, 2)} {unit}"]

    def net(run: Playing) -> float:
        return run.driver_seconds - idle.driver_seconds / idle.seconds * run.seconds

    idle = playing(4, 20_000_000, 2)
    yield row("The driver: waiting a second for one of 1,000 workers", _waiting(1000), "workers")
    with patch("arena.execution.pending._MOST_MATCHES", 1):
        yield row(
            "Handing out and committing a batch",
            net(playing(1000, 10, 2, "rounds")) / 1000,
            "batches a second",
        )
    yield row("Each match in a batch", net(playing(40_000, 10, 2)) / 40_000, "matches a second")
    with patch("arena.execution.run.reaches", lambda *_: False):
        fetched = playing(8, 1_000_000, 2, "full")
    yield row("Fetching a megabyte, with a local `--out`", net(fetched) / fetched.megabytes, "MB a second")
    with tempfile.TemporaryDirectory() as out:
        started = time.process_time()
        with open_folder(out, resolve(arena.Tournament(game="experts", repeats=10_000, **SIDES))) as folder:
            seconds = (time.process_time() - started) / len(folder.missing)
    yield ["Planning a match, before any is played", f"{figure(seconds * 1e6, 2)} µs", ""]


def costs() -> tuple[list[str], list[list[str]]]:
    return ["Cost", "CPU time", "One core does"], [*_logged_round(), *_short_match(), *_driver()]
