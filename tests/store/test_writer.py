import errno
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from arena.execution.batch import play_batch, record
from arena.execution.outcome import Outcome
from arena.store import buffer, writer
from arena.store.folder import open_folder
from arena.store.location import Location, StorageError
from arena.store.tablefile import Span, TableWriter
from tests.store.scripted import Scripted, assert_same_tables, entrant, losses_of, make_plan, plain, play


@pytest.fixture
def small_groups(monkeypatch):
    """Row groups of 16 rows and files of 2 groups, so that short matches cross both."""
    monkeypatch.setattr(buffer, "GROUP_ROWS", 16)
    monkeypatch.setattr(writer, "_FILE_GROUPS", 2)


@pytest.mark.parametrize("seed", range(6))
def test_rounds_hold_every_finished_match_and_nothing_of_a_failed_one(tmp_path, small_groups, seed):
    plan = make_plan(["a"], horizons=(1, 7, 16, 17, 32, 90), repeats=2)
    rng = np.random.default_rng(seed)
    matches = list(plan.matches())
    failed = {m.match_id: ("error", int(rng.integers(m.horizon + 1))) for m in matches if rng.random() < 0.4}
    runner = Scripted(plan, lambda match: failed.get(match.match_id), block=int(rng.integers(1, 40)))
    with open_folder(tmp_path, plan) as folder:
        folder.commit(play_batch(runner, [matches[i] for i in rng.permutation(24)], folder.staging))

    finished = [match for match in matches if match.match_id not in failed]
    rounds = plain(tmp_path, "rounds")
    assert rounds.match_id.tolist() == [m.match_id for m in finished for _ in range(m.horizon)]
    assert rounds.t.tolist() == [t for m in finished for t in range(1, m.horizon + 1)]
    assert np.array_equal(rounds.loss, np.concatenate([losses_of(m.match_id, m.horizon) for m in finished]))
    assert set(plain(tmp_path, "curves").match_id) == {m.match_id for m in finished}
    assert len(plain(tmp_path, "matches")) == len(matches)


def test_plain_pandas_gets_plain_types(tmp_path):
    play(tmp_path, make_plan(), fail=lambda match: ("error", 2) if match.learner else None)
    types = plain(tmp_path, "rounds").dtypes.astype(str).to_dict()
    assert types == {
        **dict.fromkeys(["match_id", "learner", "adversary"], "str"),
        **dict.fromkeys(["horizon", "repeat", "t", "action"], "int64"),
        **dict.fromkeys(["loss", "expected_loss", "regret", "expected_regret"], "float64"),
    }
    matches = plain(tmp_path, "matches")
    assert matches.sampled.dtype == bool
    assert matches.regret.isna().tolist() == (matches.status == "error").tolist()


def test_vectors_and_row_labels(tmp_path, small_groups):
    days = [f"day {n}" for n in range(20)]
    plan = make_plan(["a"], ["bare", entrant("dated", labels=days)], horizons=(6, 20), repeats=1, log="full")
    play(tmp_path, plan)
    rounds = plain(tmp_path, "rounds")
    assert np.array_equal(np.stack(rounds.losses), np.outer(rounds.loss, [0, 1, 2]))
    assert rounds["index"][:26].isna().all()
    assert rounds["index"][26:].tolist() == days[:6] + days


def test_nan_and_left_out_columns_are_null(tmp_path):
    columns = {"n": "int", "x": "float", "v": "vector", "never": "vector"}
    rows = buffer.RowBuffer(columns, actions=2)
    file = TableWriter(Location(tmp_path), "rows.parquet", columns)
    rows.add({"x": np.array([np.inf])}, 0, 1)
    rows.add({"n": np.array([7]), "x": np.array([np.nan]), "v": np.array([[np.nan, 1]])}, 0, 1)
    file.write([Span("id", "a", "x", 3, 0, 2)], rows.drain())
    rows.add({"n": np.array([8]), "x": np.zeros(1), "v": np.zeros((1, 2))}, 0, 1)
    file.write([Span("id", "a", "x", 3, 0, 1)], rows.drain())
    file.close()
    assert pq.read_table(tmp_path / "rows.parquet", columns=list(columns)).to_pydict() == {
        "n": [None, 7, 8],
        "x": [np.inf, None, 0],
        "v": [None, [None, 1], [0, 0]],
        "never": [None] * 3,
    }


def test_long_vectors_do_not_enlarge_the_buffer():
    tracemalloc.start()
    rows = buffer.RowBuffer({"t": "int", "losses": "vector"}, actions=10_000)
    rows.add({"t": np.arange(2), "losses": np.zeros((2, 10_000))}, 0, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_an_error_message_that_is_not_unicode_is_stored(tmp_path):
    plan = make_plan()
    outcome = Outcome({"status": "crash", "error": "no file \udcff.csv"})
    with open_folder(tmp_path, plan) as folder:
        folder.commit(record(plan, [(folder.missing[0], outcome)], folder.staging))
    assert plain(tmp_path, "matches").error.tolist() == ["no file \\udcff.csv"]


def test_a_match_that_claims_to_finish_early_is_not_stored(tmp_path):
    with pytest.raises(RuntimeError, match="gave 3 rows of 5"):
        play(tmp_path, make_plan(), fail=lambda match: ("ok", 3))
    assert plain(tmp_path, "matches").empty


def test_a_full_disk_is_not_blamed_on_a_strategy(tmp_path, small_groups, monkeypatch):
    class Catching(Scripted):
        def play(self, match, sink):
            try:
                return super().play(match, sink)
            except OSError:
                return Outcome({"status": "error", "culprit": "learner"})

    def full(self, name):
        raise OSError(errno.ENOSPC, "No space left on device")

    plan = make_plan(horizons=(40,))
    with open_folder(tmp_path, plan) as folder:
        monkeypatch.setattr(Location, "create", full)
        with pytest.raises(StorageError, match="the disk is full") as caught:
            play_batch(
                Catching(plan), folder.missing, folder.staging, lambda *_: pytest.fail("a row was made")
            )
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_an_abandoned_batch_leaves_nothing_staged(tmp_path, small_groups):
    def stop(match, outcome):
        assert list((tmp_path / "_staging").iterdir())
        raise KeyboardInterrupt

    plan = make_plan(horizons=(60,))
    with open_folder(tmp_path, plan) as folder:
        with pytest.raises(KeyboardInterrupt):
            play_batch(Scripted(plan), folder.missing, folder.staging, stop)
        assert not list((tmp_path / "_staging").iterdir())


def test_a_part_can_be_staged_on_another_disk_and_sent_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("arena.store.staging._PIECE_BYTES", 1000)
    plan = make_plan()
    with open_folder(tmp_path / "out", plan) as folder:
        node = pickle.loads(pickle.dumps(folder.staging)).at(tmp_path / "node")
        part = play_batch(Scripted(plan), folder.missing, node)
        pieces = [(file, piece) for file in part.files for piece in node.read(file)]
        for file, piece in pieces:
            folder.staging.append(file, piece)
        assert pd.read_parquet(tmp_path / "out" / "rounds").empty
        folder.commit(part)
        node.discard(part.name)
        with pytest.raises(RuntimeError, match="committed already"):
            folder.commit(part)
    assert max(len(piece) for _, piece in pieces) == 1000
    assert sum(len(piece) for _, piece in pieces) == part.size
    assert not list((tmp_path / "node" / "_staging").iterdir())
    play(tmp_path / "reference", plan)
    assert_same_tables(tmp_path / "out", tmp_path / "reference")
