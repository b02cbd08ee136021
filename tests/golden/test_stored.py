"""The folders that the release f9caccc stored open whole, and today's engine plays the same rows."""

import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import arena
from arena.checks.replay import Replay
from arena.plugins.catalogue import builtins
from tests.golden.folders import GAMES, INPUTS, STORED, run
from tests.store.scripted import TABLES, contents

#: The built-ins whose play has been corrected since.
CORRECTED = [plugin.name for plugin in builtins().plugins if plugin.revisions]
SAME_BYTECODE = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="it was stored under Python 3.11")
ORDER = ["learner", "adversary", "horizon", "repeat"]
#: Of the audit's rows, what the learner declared. How it is tested may improve.
DECLARED = [*ORDER, "guarantee", "name", "kind", "regret_column", "delta", "bound"]


def unchanged(folder, table):
    frame = pd.read_parquet(folder / table).query("learner not in @CORRECTED")
    return frame.sort_values([*ORDER, *(["t"] if "t" in frame else [])], kind="stable", ignore_index=True)


@pytest.mark.parametrize("name", [*GAMES, "notebook"])
def test_it_opens_whole(name):
    folder = STORED / name
    before = contents(folder)
    results = arena.load(folder)
    opened = results.matches, results.rounds(), results.curves, results.guarantees
    assert list(map(len, opened)) == [len(pd.read_parquet(folder / table)) for table in TABLES]
    finished = results.matches.query("status == 'ok' and horizon == horizon.max()")
    means = finished.groupby(["learner", "adversary"]).expected_regret.mean()
    board = results.leaderboard().set_index("learner").worst_case_regret.dropna()
    assert board.to_dict() == pytest.approx(means.groupby("learner").max().to_dict())
    assert set(results.hannan().learner) == set(results.facts.learners)
    assert not results.audit().verdict.isin(["violated", "error"]).any()
    assert contents(folder) == before


@pytest.mark.parametrize("name", GAMES)
def test_its_matches_are_played_alike_today(name, tmp_path):
    out = shutil.copytree(STORED / name, tmp_path / name)  # with the sequences that its attack found
    for table in TABLES:
        shutil.rmtree(out / table)
    run(name, out)
    for table in TABLES:
        then, now = unchanged(STORED / name, table), unchanged(out, table)
        assert len(now) == len(then)
        unlike = ["match_id", "seconds", "learner_hash", "adversary_hash", "traceback"]
        for column in DECLARED if table == "guarantees" else then.columns.difference(unlike):
            if any(isinstance(cell, np.ndarray) for cell in then[column]):
                cells = (np.concatenate([[0], *rows[column].dropna()]) for rows in (now, then))
                np.testing.assert_allclose(*cells, rtol=1e-9, atol=1e-9, err_msg=column)
            else:
                pd.testing.assert_series_equal(now[column], then[column], rtol=1e-9, atol=1e-9)


def test_no_file_holds_a_path_of_the_machine_that_wrote_it():
    for manifest in STORED.glob("*/manifest.json"):
        assert '"/' not in manifest.read_text()
        assert not pd.read_parquet(manifest.parent / "matches").traceback.str.contains('"/').any()


def resumed(name, folder, inputs=INPUTS):
    """Run a tournament in a copy of its stored folder. Gives the rows of ``matches`` before and after."""
    if not folder.exists():
        shutil.copytree(STORED / name, folder)
    run(name, folder, inputs)
    return [
        pd.read_parquet(f / "matches").sort_values(ORDER, ignore_index=True) for f in (STORED / name, folder)
    ]


def assert_nothing_replayed(then, now):
    kept = ["match_id", "learner_hash", "adversary_hash", *ORDER, "seconds"]
    pd.testing.assert_frame_equal(*(rows.query("learner not in @CORRECTED")[kept] for rows in (then, now)))


@pytest.mark.parametrize("name", [*GAMES, pytest.param("notebook", marks=SAME_BYTECODE)])
def test_it_resumes_with_only_corrected_built_ins_replayed(name, tmp_path):
    out = tmp_path / name
    then, now = resumed(name, out)
    assert_nothing_replayed(then, now)
    for table in TABLES[1:]:
        before = unchanged(STORED / name, table)
        pd.testing.assert_frame_equal(unchanged(out, table)[before.columns], before, check_exact=True)
    corrected = set(then.query("learner in @CORRECTED").match_id)
    assert corrected.isdisjoint(now.match_id)
    assert {
        m for folder in out.glob("superseded/*") for m in arena.load(folder).matches.match_id
    } == corrected
    upgraded = contents(out)
    run(name, out)
    assert contents(out) == upgraded


def test_a_run_says_what_was_corrected_and_where_its_rows_went(tmp_path, capsys):
    out = shutil.copytree(STORED / "advice", tmp_path / "advice")
    arena.run(INPUTS / "advice.toml", out, workers=0)
    said = " ".join(capsys.readouterr().err.split())
    assert "corrects the play of boa." in said
    assert f"Superseded matches moved to {out / 'superseded' / '1'}: 4." in said
    assert "12 of 16 matches" in said
    assert list(arena.load(out / "superseded" / "1").matches.learner) == ["boa"] * 4


@pytest.mark.parametrize("name", ["experts", "advice"])
def test_once_resumed_its_plugins_may_be_reworded_and_renamed(name, tmp_path):
    inputs, out = shutil.copytree(INPUTS, tmp_path / "inputs"), tmp_path / "out"
    resumed(name, out, inputs)
    (inputs / "ours.py").write_text((inputs / "mine.py").read_text().replace("A user's", "Our"))
    (inputs / "rates.py").write_text("def rate(t):\n\n    return (t ** -0.5)  # falls slowly\n")
    file = inputs / f"{name}.toml"
    file.write_text(file.read_text().replace("mine.py", "ours.py"))
    assert_nothing_replayed(*resumed(name, out, inputs))


def test_a_plugin_edited_before_the_upgrade_comes_back(tmp_path):
    inputs, out = shutil.copytree(INPUTS, tmp_path / "inputs"), tmp_path / "out"
    (inputs / "rates.py").write_text("def rate(t):\n    return 1 / t\n")
    then, now = resumed("convex_bandit", out, inputs)
    assert set(then[~then.match_id.isin(now.match_id)].learner) == {"wandering"}
    assert_nothing_replayed(*resumed("convex_bandit", out))


def test_a_users_loss_is_not_taken_for_the_built_in_of_its_name(tmp_path):
    out = shutil.copytree(STORED / "convex_bandit", tmp_path / "out")
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["game"]["loss_digest"] = "0" * 64
    (out / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(arena.InputError, match="whose loss has been edited"):
        run("convex_bandit", out)


@pytest.mark.parametrize("name", ["experts", "advice"])
def test_its_matches_replay_with_nothing_said_to_have_changed(name, monkeypatch):
    monkeypatch.chdir(STORED.parent)
    match = arena.load(STORED / name).matches.query("learner.str.startswith('softmin')").iloc[-1]
    replay = Replay(str(STORED / name), match.match_id, compile=True)
    assert replay.changes == []
    assert replay.play()["regret"] == pytest.approx(match.regret, rel=1e-9)
