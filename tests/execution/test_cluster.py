"""A head and two nodes, started by hand on loopback."""

import os
import secrets
import shutil
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import arena
from arena.compiler.cache import cache_folder
from arena.execution.pool import Pool
from arena.execution.run import run_plan
from arena.store.staging import Staging
from arena.tournament.resolve import resolve
from tests.execution.tables import assert_same_files, assert_same_tables, wait_until
from tests.store.s3 import s3_server

#: The `ray` command, kept on loopback. Allowed several nodes, it would swap 127.0.0.1 for the outward
#: address. The dashboard would query a name server, and it and the metrics only slow the start.
RAY = """
from ray._private import node, services, utils
from ray.scripts.scripts import main
services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
node.Node.start_api_server = node.Node.start_log_monitor = lambda *args, **kwargs: None
utils.get_dashboard_dependency_error = ImportError
main()
"""
PLUGIN = """
import os, time
import numpy as np
import arena
from rates import RATE

class Softmin(arena.ExpertsLearner):
    compiled = True

    def __init__(self, game, rng):
        self.total = np.zeros(game.actions)

    def play(self, t):
        weights = np.exp(-RATE * (self.total - self.total.min()))
        return weights / weights.sum()

    def update(self, t, losses):
        self.total += losses

class Stalls(arena.ExpertsLearner):
    '''Waits on the node that is to be killed, so that it is killed in the middle of a match.'''

    def __init__(self, game, rng, copy: int = 0):
        super().__init__(game, rng)

    def play(self, t):
        if t == 7 and (flag := os.environ.get("STALL_UNTIL_KILLED")) and os.path.exists(flag + ".armed"):
            open(flag, "w").close()
            time.sleep(50)
        if t == 7 and (flag := os.environ.get("WAIT_FOR_STALL")):
            while os.path.exists(flag + ".armed") and not os.path.exists(flag):
                time.sleep(0.05)
        return int(self.rng.integers(self.actions))
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_tree(root):
    with suppress(psutil.NoSuchProcess):
        # The youngest first, so that a supervisor may even see its player die.
        for process in reversed([root, *root.children(recursive=True)]):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    root.wait()


class Cluster:
    def __init__(self, home, uri):
        self.home, self.uri, self.processes = home, uri, []
        self.port, self.flag = free_port(), home / "stalled"
        self.address = f"127.0.0.1:{self.port}"
        (home / "ray_bootstrap_config.yaml").write_text("{}")  # or the head asks which cloud it is on
        self.environment = os.environ | {"HOME": str(home), "ARENA_CACHE": str(cache_folder())}
        self.environment |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

    def launch(self, *command, **variables):
        log = self.home / f"{len(self.processes)}.log"
        with log.open("w") as output:
            process = psutil.Popen(
                [str(word) for word in command],
                cwd=self.home,
                env=self.environment | variables,
                stdout=output,
                stderr=output,
            )
        self.processes.append(process)
        return process, log

    def ray_start(self, *options, **variables):
        own_ports = "--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"
        small = f"--object-store-memory={100 << 20}"
        return self.launch(
            sys.executable, "-c", RAY, "start", "--block", small, *own_ports, *options, **variables
        )

    def start(self):
        def await_start(process, log):
            wait_until(lambda: "Ray runtime started" in log.read_text() or process.poll() is not None, 240)
            errors = [file.read_text()[:2000] for file in self.home.glob("session_latest/logs/raylet*.err")]
            assert process.poll() is None, "\n".join([log.read_text(), *errors])

        self.environment["PYTHONUNBUFFERED"] = "1"
        head = "--head", f"--port={self.port}", f"--temp-dir={self.home}", "--num-cpus=0"
        quiet = "--include-dashboard=false", "--no-monitor", f"--ray-client-server-port={free_port()}"
        await_start(*self.ray_start(*head, *quiet))
        self.environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "1"
        node = f"--address={self.address}", "--num-cpus=1"
        # One at a time, or they pick the same names for their sockets.
        await_start(*self.ray_start(*node, WAIT_FOR_STALL=str(self.flag)))
        await_start(*self.ray_start(*node, STALL_UNTIL_KILLED=str(self.flag)))
        self.doomed = self.processes[-1]


@pytest.fixture(scope="module")
def cluster():
    # Not under pytest's folder, whose path is too long for Ray's sockets.
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with folder as home, s3_server() as uri, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        cluster = Cluster(Path(home), uri)
        try:
            cluster.start()
            yield cluster
        finally:
            for process in reversed(cluster.processes):
                kill_tree(process)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A plan whose plugins and data are on no disk any more, and its results when nothing disturbs it."""
    private = tmp_path_factory.mktemp("private")
    (private / "mine.py").write_text(PLUGIN)
    (private / "rates.py").write_text("RATE = 0.1\n")
    (private / "losses.csv").write_text("a,b\n" + "0.25,1\n1,0.5\n0,0.75\n" * 200)
    tournament = arena.Tournament(
        game="experts",
        horizons=[150, 600],
        repeats=4,
        plugins=[private / "mine.py"],
        # Most matches stall, so that each node is sure to be given one.
        learners=["softmin", {"name": "stalls", "grid": {"copy": [0, 1, 2]}}, "hedge"],
        adversaries=["punish_last", {"name": "replay", "path": str(private / "losses.csv")}],
    )
    plan = resolve(tournament)
    shutil.rmtree(private)
    undisturbed = tmp_path_factory.mktemp("undisturbed")
    run_plan(plan, undisturbed, workers=0)
    assert set(arena.load(undisturbed).matches.status) == {"ok"}
    return plan, undisturbed


@pytest.fixture
def streamed(monkeypatch):
    """The sizes of the pieces that come through the driver."""
    sizes, append = [], Staging.append

    def spy(self, file, piece):
        sizes.append(len(piece))
        append(self, file, piece)

    monkeypatch.setattr(Staging, "append", spy)
    return sizes


def test_workers_write_to_s3_themselves(cluster, night, streamed, monkeypatch):
    plan, undisturbed = night
    uri = cluster.uri("night")
    monkeypatch.setenv("RAY_ADDRESS", cluster.address)
    run_plan(plan, uri)
    assert_same_tables(uri, undisturbed)
    assert not streamed


def test_a_live_connection_is_used_and_kept_and_a_big_match_comes_back_in_pieces(cluster, streamed, tmp_path):
    import ray

    from arena.execution import embedded

    tournament = {"game": "experts", "horizons": 1_000_000, "repeats": 1}
    tournament |= {"learners": ["hedge"], "adversaries": ["random_walk"]}
    ray.shutdown()
    embedded.forget_token()
    with embedded.on_loopback():
        ray.init(cluster.address)
    try:
        arena.run(tournament, tmp_path / "cluster", progress=False)
        assert ray.is_initialized()
        with pytest.raises(arena.InputError, match="shutdown"):
            arena.run(tournament, tmp_path / "other", address=f"127.0.0.1:{free_port()}", progress=False)
    finally:
        ray.shutdown()
    assert max(streamed) <= 8 << 20 < sum(streamed)
    arena.run(tournament, tmp_path / "here", workers=0, progress=False)
    assert_same_files(tmp_path / "cluster", tmp_path / "here")


def test_a_pool_works_with_more_workers_than_cpus_and_ends_those_that_wait(cluster):
    with Pool(4, cluster.address, 10) as pool:
        *sums, stopped = pool.attempt(
            lambda shared, x: shared + x if x else os.abort(), [1, 2, 0], timeout=60
        )
        assert (sums, stopped.status) == ([11, 12], "crash")
        with pytest.raises(ZeroDivisionError):
            pool.attempt(lambda shared, x: shared / x, [0], timeout=60)


def test_a_wrong_token_or_address_gets_one_line(cluster, night, tmp_path, monkeypatch):
    with pytest.raises(arena.InputError, match="cannot join"):
        run_plan(night[0], tmp_path, address=f"127.0.0.1:{free_port()}")
    monkeypatch.setenv("RAY_AUTH_TOKEN", "another")
    with pytest.raises(arena.InputError, match="token"):
        run_plan(night[0], tmp_path, address=cluster.address)


def test_a_lost_nodes_matches_are_played_again_and_blamed_on_nobody(cluster, night, streamed, tmp_path):
    """Last, since it leaves one node."""
    plan, undisturbed = night
    cluster.flag.with_suffix(".armed").touch()
    killer = threading.Thread(target=lambda: wait_until(cluster.flag.exists) and kill_tree(cluster.doomed))
    killer.start()
    run_plan(plan, tmp_path, address=cluster.address)
    killer.join()
    assert cluster.doomed.poll() is not None
    assert streamed
    assert_same_files(tmp_path, undisturbed)
