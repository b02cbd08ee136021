"""No run deletes a finished match, and an entrant keeps its rows for as long as it plays alike."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

import arena
from arena.cli.main import main
from arena.games.finite import Experts
from arena.store.folder import open_folder
from tests.store.scripted import (
    TABLES,
    assert_same_tables,
    contents,
    entrant,
    make_plan,
    moments,
    plain,
    play,
)

EDITED = make_plan([entrant("a", source="edited"), "b"])


@pytest.fixture
def first(tmp_path):
    play(tmp_path / "first", make_plan())
    return tmp_path / "first"


@pytest.fixture
def out(first):
    return shutil.copytree(first, first.parent / "out")


def everywhere(out, table):
    folders = [out, *out.glob("superseded/*")]
    files = [file for folder in folders for file in (folder / table).glob("part-*")]
    return pd.concat(map(pd.read_parquet, files))


def test_superseded_rows_are_kept_whole_and_apart(first, out):
    play(out, EDITED)
    for table in TABLES:
        old = plain(first, table).query("learner == 'a'").reset_index(drop=True)
        pd.testing.assert_frame_equal(plain(out / "superseded" / "1", table), old, check_exact=True)
        assert not plain(out, table).match_id.isin(old.match_id).any()
    results = arena.load(out / "superseded" / "1")
    assert results.facts.learners == ["a"] and len(results.rounds()) == 2 * 2 * (5 + 12)


def test_each_version_comes_back_without_play(first, out):
    play(out, EDITED)
    edited = shutil.copytree(out, out.parent / "edited")
    for plan, reference in [(make_plan(), first), (EDITED, edited), (make_plan(), first)]:
        assert play(out, plan) == []
        assert_same_tables(out, reference)
        assert len(everywhere(out, "matches")) == 24 and len(list(out.glob("superseded/*"))) == 1


def test_the_run_says_how_many_came_back(out):
    play(out, EDITED)
    with open_folder(out, make_plan(repeats=1)) as folder:
        assert "Superseded matches brought back: 4." in folder.notes


def test_rows_come_back_when_they_are_called_for_under_the_labels_of_the_day(out):
    play(out, EDITED)
    joined = ["a", "b", entrant("c", eta=0.5)]
    relabelled = [entrant("a", label="first"), *joined[1:]]
    assert {match.learner for match in play(out, make_plan(joined, ["x"]))} == {2}
    assert {match.learner for match in play(out, make_plan(relabelled))} == {2}
    play(out.parent / "reference", make_plan(relabelled))
    assert_same_tables(out, out.parent / "reference")


def test_both_sides_may_be_edited_in_turn(first, out):
    play(out, EDITED)
    play(out, make_plan([entrant("a", source="edited"), "b"], [entrant("x", source="edited"), "y"]))
    assert play(out, make_plan()) == []
    assert_same_tables(out, first)


def test_a_former_entrants_rows_are_kept_when_it_returns_edited(out):
    play(out, make_plan(["b"]))
    play(out, EDITED)
    assert arena.load(out / "superseded" / "1").matches.empty
    assert set(plain(out / "superseded" / "1", "matches").learner) == {"a"}
    assert play(out, make_plan()) == []


def test_rows_copied_in_from_another_folder_are_kept(out):
    play(out.parent / "other", make_plan(["c"], ["x"]), batch=99)
    for table in TABLES:
        shutil.copy(out.parent / "other" / table / "part-000000.parquet", out / table / "part-000099.parquet")
    play(out, make_plan())
    assert len(plain(out, "matches")) == 16 and len(plain(out / "superseded" / "1", "matches")) == 4


@pytest.mark.parametrize("then", ["again", "reverted"])
def test_a_kill_at_any_moment_of_an_exchange_loses_and_repeats_nothing(tmp_path, monkeypatch, then):
    out = tmp_path / "out"
    old, new = (make_plan([entrant("a", source=s), "b"], ["x"], horizons=(5,)) for s in ("old", "new"))
    play(out, old)
    play(out, new)
    for copy in moments(out, monkeypatch, lambda: play(out, old)):
        for plan in (old, new) if then == "again" else (new, old):
            assert play(copy, plan) == []
            assert set(plain(copy, "rounds").match_id) == {match.match_id for match in plan.matches()}
        assert len(everywhere(copy, "matches")) == 6


def test_a_renamed_file_keeps_its_rows(first, out):
    assert play(out, make_plan([entrant("a", origin="renamed"), "b"])) == []
    assert_same_tables(out, first)


def test_two_files_with_the_same_code_each_have_rows(out):
    play(out, make_plan([entrant("a", origin="renamed"), "b"]))
    both = make_plan([entrant("a", label="again"), entrant("a", origin="renamed"), "b"])
    assert {match.learner for match in play(out, both)} == {0}
    assert play(out, both) == []
    assert plain(out, "matches").learner.value_counts().to_dict() == {"a": 8, "again": 8, "b": 8}


def test_a_new_game_key_at_its_default_changes_no_id(out):
    class Later(Experts):
        __module__ = Experts.__module__
        name = "experts"  # as a later release would have it
        delay: int = 0

    later = replace(make_plan(), rules=Later(actions=3))
    assert list(later.matches()) == list(make_plan().matches())
    with pytest.raises(arena.InputError, match="delay = 0, not 2"):
        play(out, replace(later, rules=Later(actions=3, delay=2)))
    assert play(out, later) == []


def test_a_column_that_the_engine_has_gained_is_null_in_old_rows(out):
    class Later(Experts):
        __module__ = Experts.__module__
        name = "experts"

        def columns(self, table):
            return super().columns(table) | ({"gained": "float"} if table == "matches" else {})

    assert play(out, replace(make_plan(), rules=Later(actions=3))) == []
    assert plain(out, "matches").gained.isna().all()


def test_prune_and_overwrite_delete_them_and_nothing_of_the_users(out, capsys):
    play(out, EDITED)
    before = {name: content for name, content in contents(out).items() if "superseded" not in name.parts}
    assert main(["prune", str(out)]) == 0
    assert capsys.readouterr().out == f"Deleted 8 superseded matches from {out}.\n"
    assert contents(out) == before and not (out / "superseded").exists()
    assert len(play(out, make_plan())) == 8
    (out / "superseded" / "1" / "notes.txt").write_text("mine")
    play(out, make_plan(), overwrite=True)
    assert [file.name for file in (out / "superseded").rglob("*.*")] == ["notes.txt"]
    assert main(["prune", str(out / "nowhere")]) == 2


def test_a_typo_in_a_plugin_costs_no_finished_match(tmp_path):
    text = "import arena\n\nclass Mine(arena.ExpertsLearner):\n    def play(self, t):\n        return t % 2\n"
    keys = {"game": "experts", "horizons": 5, "repeats": 2, "plugins": [tmp_path / "plugins"]}
    (tmp_path / "plugins").mkdir()

    def run(name, text):
        for file in (tmp_path / "plugins").iterdir():
            file.unlink()
        (tmp_path / "plugins" / name).write_text(text)
        tournament = keys | {"adversaries": ["coin_flips"]}
        results = arena.run(tournament, tmp_path / "out", workers=0, compile=False, progress=False)
        return results.matches.query("learner == 'mine'")

    finished = run("mine.py", text)
    assert set(run("mine.py", text.replace("t % 2", "tt % 2")).status) == {"error"}
    pd.testing.assert_frame_equal(run("mine.py", f"{text}# mended\n"), finished)
    pd.testing.assert_frame_equal(run("renamed.py", text), finished)
