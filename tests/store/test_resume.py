"""A second run in a folder. The reference is a fresh folder that only ever saw the final tournament."""

import errno
import shutil
from functools import partial

import pandas as pd
import pyarrow.parquet as pq
import pytest

import arena
from arena.plugins.scaffold import write_plugin
from arena.results import Results
from arena.store.folder import open_folder
from arena.store.location import Location, StorageError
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

DAYS = [f"day {n}" for n in range(12)]


@pytest.fixture
def out(tmp_path):
    """Learners a and b have played x and y: 16 matches, in parts that mix them."""
    play(tmp_path / "out", make_plan())
    return tmp_path / "out"


def fresh(out, plan):
    play(out.parent / "reference", plan, batch=99, overwrite=True)
    return out.parent / "reference"


def assert_one_schema(out):
    for table in TABLES:
        schemas = [pq.read_schema(file) for file in (out / table).iterdir()]
        assert all(schema.equals(schemas[0]) for schema in schemas)


def test_the_same_plan_plays_and_changes_nothing(out):
    before = contents(out)
    assert play(out, make_plan()) == []
    assert contents(out) == before


@pytest.mark.parametrize(
    ("plan", "new"),
    [
        (make_plan(repeats=3), 8),
        (make_plan(horizons=(5, 9, 12)), 8),
        (make_plan([entrant("c", eta=0.5, fresh=True), "a", "b"]), 8),
        (make_plan(adversaries=["x", "y", entrant("table", labels=DAYS, path="t.csv")]), 8),
        (make_plan([entrant("a", source="edited"), "b"]), 8),
        (make_plan(adversaries=["x", entrant("y", gap=0.1)]), 8),
        (make_plan([entrant("a", label="first"), "b"]), 0),
        (make_plan([entrant("a", label="b"), entrant("b", label="a")]), 0),
    ],
    ids=["repeat", "horizon", "entrant", "labelled table", "edit", "parameter", "label", "swapped labels"],
)
def test_a_change_plays_only_what_it_must(out, plan, new):
    assert len(play(out, plan)) == new
    assert_same_tables(out, fresh(out, plan))
    assert_one_schema(out)


def test_a_parameter_column_widens_to_hold_every_value(tmp_path):
    learners = []
    for value, expected in [(1, [1]), (0.5, [1.0, 0.5]), ("auto", ["1", "0.5", "auto"])]:
        learners.append(entrant("a", label=f"a{len(learners)}", eta=value))
        play(tmp_path, make_plan(learners, ["x"], horizons=(3,), repeats=1))
        assert plain(tmp_path, "matches").learner_param_eta.tolist() == expected
        assert_one_schema(tmp_path)


@pytest.mark.parametrize(
    ("smaller", "left"),
    [(make_plan(["b"]), 8), (make_plan(adversaries=["x"]), 8), (make_plan(horizons=(5,), repeats=1), 4)],
)
def test_what_is_taken_out_keeps_its_rows_and_comes_back(out, smaller, left):
    for _ in range(2):
        assert play(out, smaller) == []
    assert_same_tables(out, fresh(out, make_plan()))
    results = Results(out)
    assert len(results.matches) == left
    for table in (results.curves, results.rounds()):
        assert set(table.match_id) == {match.match_id for match in smaller.matches()}
    assert play(out, make_plan()) == []
    assert len(Results(out).matches) == 16


def test_a_former_entrant_keeps_its_parameters_and_row_labels(tmp_path):
    play(tmp_path, make_plan(adversaries=["x", entrant("table", labels=DAYS, path="t.csv")]))
    play(tmp_path, make_plan(["a", "b", "c"], ["x"]))
    assert set(plain(tmp_path, "matches").query("adversary == 'table'").adversary_param_path) == {"t.csv"}
    assert set(plain(tmp_path, "rounds").query("adversary == 'table'")["index"]) == set(DAYS)
    assert "adversary_param_path" not in Results(tmp_path).matches
    assert_one_schema(tmp_path)


def test_an_entrant_edited_while_it_was_out_leaves_no_old_rows(out):
    play(out, make_plan(["b"]))
    plan = make_plan([entrant("a", source="edited"), "b"])
    play(out, plan)
    assert_same_tables(out, fresh(out, plan))


def test_an_edit_also_removes_rows_at_horizons_that_were_taken_out(out):
    play(out, make_plan([entrant("a", source="edited"), "b"], horizons=(5,)))
    assert set(plain(out, "rounds").query("learner == 'a'").horizon) == {5}
    assert set(plain(out, "rounds").query("learner == 'b'").horizon) == {5, 12}


def test_a_label_given_to_another_strategy_deletes_nothing(out):
    play(out, make_plan([entrant("c", label="a"), "b"]))
    counts = plain(out, "matches").learner.value_counts().to_dict()
    assert counts == {"a": 8, "b": 8, f"a [{entrant('a').identity[:8]}]": 8}
    assert play(out, make_plan(["a", "b", "c"])) == []
    assert_same_tables(out, fresh(out, make_plan(["a", "b", "c"])))


def test_a_namesake_from_another_file_is_no_edit(out):
    play(out, make_plan([entrant("a", origin="theirs", source="their own"), "b"]))
    assert len(plain(out, "matches")) == 24
    assert play(out, make_plan()) == []


def test_repeated_edits_do_not_pile_up_files(out):
    for version in range(4):
        play(out, make_plan([entrant("a", source=f"edit {version}"), "b"]))
    assert len(list((out / "rounds").iterdir())) <= 6


def test_timeouts_and_forfeits_are_tried_again_and_other_failures_stand(tmp_path):
    statuses = ["timeout", "forfeit", "error", "illegal", "crash"]
    plan = make_plan(["a"], ["x"], horizons=(5,), repeats=5)
    for _ in range(2):
        play(tmp_path, plan, fail=lambda match: (statuses[match.repeat], 2))
        assert plain(tmp_path, "matches").status.tolist() == statuses
    assert [match.repeat for match in play(tmp_path, plan)] == [0, 1]
    assert plain(tmp_path, "matches").status.tolist() == ["ok", "ok", *statuses[2:]]


@pytest.mark.parametrize(
    "error",
    [
        "a.py:3: ModuleNotFoundError: No module named 'river'",
        "a.py:9: OSError in round 2: [Errno 28] No space left on device",
        "a crashed its process (Killed), in round 7.",
    ],
)
def test_a_failure_of_format_1_is_judged_by_its_message(tmp_path, error):
    script = {"fail": lambda match: ("error", 0) if match.learner else None, "transient": None}
    play(tmp_path, make_plan(), error=error, **script)
    assert {match.learner for match in play(tmp_path, make_plan())} == {1}
    assert plain(tmp_path, "matches").status.tolist() == ["ok"] * 16


def test_a_failure_is_tried_again_for_its_type_and_not_for_its_words(tmp_path):
    class Reads(arena.ExpertsLearner):
        def play(self, t):
            return len((tmp_path / "empty").read_text())

    class Talks(arena.ExpertsLearner):
        def play(self, t):
            raise ValueError("this is no OSError")

    def run(label):  # a new label has the files rewritten
        learners = [arena.Entrant(Reads, label=label), Talks]
        keys = {"game": "experts", "horizons": 2, "repeats": 1, "adversaries": "coin_flips"}
        results = arena.run(keys | {"learners": learners}, tmp_path / "out", workers=0, progress=False)
        return results.matches.set_index("learner")

    first = run("a")
    (tmp_path / "empty").touch()
    second = run("b")
    assert (first.status["a"], second.status["b"]) == ("error", "ok")
    assert first.seconds["talks"] == second.seconds["talks"] == run("c").seconds["talks"]


@pytest.mark.parametrize("change", [{"compile": False}, {"memory": 10**10}])
def test_failures_are_tried_again_under_other_conditions(tmp_path, change):
    play(tmp_path, make_plan(), fail=lambda match: ("error", 0) if match.learner else None)
    assert {match.learner for match in play(tmp_path, make_plan(**change))} == {1}
    assert plain(tmp_path, "matches").status.tolist() == ["ok"] * 16


def test_a_former_entrants_timeouts_are_kept(tmp_path):
    play(tmp_path, make_plan(), fail=lambda match: ("timeout", 0))
    play(tmp_path, make_plan(["a"]))
    assert plain(tmp_path, "matches").status.tolist() == ["ok"] * 8 + ["timeout"] * 8


def test_the_run_says_what_it_found(out):
    with open_folder(out, make_plan([entrant("a", source="edited"), "b"], compile=False)) as folder:
        assert folder.notes == [
            "Changed since the last run: a.",
            f"Superseded matches moved to {out}/superseded/1: 8. They come back if the earlier code or data "
            f"does, and `arena prune {out}` deletes them.",
            f"8 of 16 matches are already in {out}.",
            "The last run was compiled. Its matches stand; --overwrite plays them again.",
        ]


@pytest.mark.parametrize("table", ["matches", "rounds", "curves", "guarantees"])
@pytest.mark.parametrize("harm", [lambda file: file.write_bytes(b""), lambda file: file.unlink()])
def test_the_matches_of_a_lost_or_damaged_file_are_played_again(out, table, harm):
    harm(out / table / "part-000001.parquet")
    assert 0 < len(play(out, make_plan())) <= 5
    assert_same_tables(out, fresh(out, make_plan()))


def test_a_copied_part_is_not_counted_twice(out):
    for table in TABLES:
        shutil.copy(out / table / "part-000001.parquet", out / table / "part-000009.parquet")
    assert len(Results(out).matches) == 16
    assert play(out, make_plan()) == []
    assert_same_tables(out, fresh(out, make_plan()))


def small(*learners, **rest):
    return make_plan(learners, ["x"], horizons=(5,), **rest)


def test_a_kill_between_any_two_renames_of_a_first_run(tmp_path, monkeypatch):
    out, plan = tmp_path / "out", small("a", "b")
    copies = moments(out, monkeypatch, lambda: play(out, plan, batch=2))
    assert len(copies) >= 13
    for copy in copies:
        stored = 0
        if (copy / "manifest.json").exists():
            stored = len(pd.read_parquet(copy / "matches"))
            assert len(Results(copy).rounds()) == 5 * stored
        # Other batches than before, so that a leftover file is not simply written over.
        assert len(play(copy, plan, batch=9)) == 4 - stored
        assert_same_tables(copy, out)
        assert not (copy / "_staging").exists()


@pytest.mark.parametrize("then", ["again", "reverted"])
def test_a_kill_at_any_moment_of_an_edit_and_a_relabelling(tmp_path, monkeypatch, then):
    out = tmp_path / "out"
    first = small("a", "b")
    second = small(entrant("a", source="edited", eta=0.1), entrant("b", label="renamed"))
    play(out, first)
    copies = moments(out, monkeypatch, lambda: play(out, second))
    final = second if then == "again" else first
    reference = fresh(out, final)
    for copy in copies:
        results = Results(copy)
        shown = second if "renamed" in results.facts.learners else first
        expected = {match.match_id: shown.learners[match.learner].label for match in shown.matches()}
        rounds = results.rounds()
        assert rounds.match_id.map(expected).tolist() == rounds.learner.tolist()
        on_disk = pd.read_parquet(copy / "rounds")
        assert on_disk.groupby(["learner", "repeat"]).size().max() == 5  # old and new never mix
        play(copy, final)
        assert_same_tables(copy, reference)


def test_pandas_can_read_while_a_parameter_changes_type(tmp_path, monkeypatch):
    out = tmp_path / "out"
    play(out, small(entrant("a", eta="auto"), "b"))
    for copy in moments(out, monkeypatch, lambda: play(out, small(entrant("a", eta=0.5), "b"))):
        assert len(pd.read_parquet(copy / "matches").query("learner == 'b'")) == 2
    assert plain(out, "matches").learner_param_eta.dropna().tolist() == [0.5, 0.5]


def test_a_kill_at_any_moment_of_an_overwrite(tmp_path, monkeypatch):
    out, plan = tmp_path / "out", small("a", seed=1)
    play(out, small("a"))
    for copy in moments(out, monkeypatch, lambda: play(out, plan, overwrite=True)):
        results = Results(copy)
        seed = results.manifest.seed
        assert set(results.rounds().match_id) <= {m.match_id for m in small("a", seed=seed).matches()}
        play(copy, plan, overwrite=seed == 0)
        assert_same_tables(copy, out)


def test_ctrl_c_during_a_commit_finishes_it(tmp_path, monkeypatch):
    move = Location.move

    def interrupted(self, source, target):
        move(self, source, target)
        if target == "rounds/part-000000.parquet":
            raise KeyboardInterrupt

    monkeypatch.setattr(Location, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        play(tmp_path, make_plan())
    assert set(plain(tmp_path, "rounds").match_id) == set(plain(tmp_path, "matches").match_id) != set()


@pytest.mark.parametrize("files", [0, 3, 9, 16])
def test_a_disk_that_fills_loses_nothing(out, monkeypatch, files):
    create, room = Location.create, iter(range(files))

    def filling(self, name):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return create(self, name)

    plan = make_plan(["a", "b", entrant("c", eta=2.0), "d"])
    with monkeypatch.context() as patch, pytest.raises(StorageError, match=r"the disk is full.*run again"):
        patch.setattr(Location, "create", filling)
        play(out, plan)
    assert {match.learner for match in play(out, plan)} <= {2, 3}
    assert_same_tables(out, fresh(out, plan))


def test_real_matches_follow_an_edit_of_a_plugin_and_of_its_data(tmp_path):
    plugin = (
        "import arena\n\nclass Stubborn(arena.ExpertsLearner):\n    def play(self, t):\n        return {}\n"
    )
    tournament = {
        "game": "experts",
        "repeats": 1,
        "plugins": [tmp_path / "mine.py"],
        "learners": ["stubborn", "uniform"],
        "adversaries": [{"name": "replay", "path": tmp_path / "losses.csv", "index": "day"}],
    }

    def run(action, last_row):
        (tmp_path / "mine.py").write_text(plugin.format(action))
        (tmp_path / "losses.csv").write_text(f"day,a,b\nmon,1,0\ntue,1,0\nwed,{last_row}\n")
        arena.run(tournament, tmp_path / "out", workers=0, compile=False, progress=False)
        stubborn = plain(tmp_path / "out", "rounds").query("learner == 'stubborn'")
        assert stubborn["index"].tolist() == ["mon", "tue", "wed"]
        return stubborn.loss.tolist(), pd.read_parquet(tmp_path / "out" / "matches").set_index(
            "learner"
        ).seconds

    losses, first = run(0, "1,0")
    assert losses == [1, 1, 1]
    losses, second = run(1, "1,0")
    assert losses == [0, 0, 0]
    assert second["uniform"] == first["uniform"]
    losses, third = run(1, "1,0.5")
    assert losses == [0, 0, 0.5]
    assert third["uniform"] != first["uniform"]


def test_a_table_may_outgrow_the_range_and_size_that_the_game_took_from_it(tmp_path):
    week = pd.DataFrame({"y": [3.0, 1, 2], "a": [2.5, 1.5, 1], "b": [1.0, 3, 2.5]})
    grown = pd.concat([week, week * 2], ignore_index=True).assign(c=2.0)

    def run(out, game="advice", **tables):
        entries = [{"name": "forecasts", "path": t, "target": "y", "label": k} for k, t in tables.items()]
        keys = {"game": game, "repeats": 1, "log": "full", "learners": ["uniform"], "adversaries": entries}
        arena.run(keys, tmp_path / out, workers=0, compile=False, progress=False)

    run("out", load=week)
    with pytest.raises(arena.InputError, match="range"):  # the rows of `load` would stay, in other units
        run("out", other=week * 2)
    with pytest.raises(arena.InputError, match="range"):
        run("out", {"name": "advice", "range": [0, 9]}, load=week * 2)
    run("out", load=grown)
    run("reference", load=grown)
    assert_same_tables(tmp_path / "out", tmp_path / "reference")


def test_an_edited_loss_is_another_game(tmp_path):
    file, _ = write_plugin(str(tmp_path / "cube"), "AdviceLoss")
    keys = {"game": {"name": "advice", "loss": "cube"}, "plugins": [file], "horizons": 5, "repeats": 1}
    keys |= {"learners": ["uniform"], "adversaries": ["noisy_experts"]}
    run = partial(arena.run, keys, tmp_path / "out", workers=0, compile=False, progress=False)
    run()
    file.write_text(file.read_text().replace("** 3", "** 3.0"))
    with pytest.raises(arena.InputError, match=r"whose loss has been edited.*--overwrite"):
        run()
