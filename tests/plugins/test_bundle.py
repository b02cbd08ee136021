import os
import random
import shutil
import sys
import warnings

import numpy as np
import pytest

from arena.plugins.bundle import Bundle
from arena.plugins.catalogue import discover
from arena.plugins.sources import InFile
from tests.plugins.files import elsewhere, learner, move, only, own, write


def digest(path, attribute="Mine"):
    return InFile(Bundle.read(path, path.stem), attribute).digest


def test_a_plugin_plays_without_its_folder_and_shows_its_source(tmp_path):
    mine = """\
        import arena
        import lib.deep.rates as rates
        from helper import BASE

        class Mine(arena.ExpertsLearner):
            def play(self, t):
                import late
                from . import relative
                return BASE + rates.RATE + late.EXTRA + relative.LAST

            def update(self, t, losses):
                from late import fail
                fail()
        """
    files = {
        "mine.py": mine,
        "helper.py": "BASE = 1",
        "lib/__init__.py": "from .seed import SEED",
        "lib/seed.py": "SEED = 10",
        "lib/deep/rates.py": "from .. import SEED\nRATE = 2 * SEED",
        "late.py": "EXTRA = 300\ndef fail():\n    raise KeyError('lost key')",
        "relative.py": "LAST = 4000",
    }
    folder = write(tmp_path / "work", files)
    plugin = only(folder / "mine.py")
    shutil.rmtree(folder)
    code = """
        import inspect
        cls = plugin.load()
        print(cls.play(None, 1), plugin.digest, cls is plugin.load(), cls.__module__ in sys.modules)
        print(inspect.getsource(cls))
        try:
            cls.update(None, 1, None)
        except KeyError:
            print(traceback.format_exc())
        """
    said = elsewhere(plugin, code, tmp_path / "node")
    assert said.startswith(f"4321 {plugin.digest} True True\nclass Mine(arena.ExpertsLearner):")
    assert f'File "{folder / "mine.py"}", line 13, in update\n    fail()' in said
    assert f"File \"{folder / 'late.py'}\", line 3, in fail\n    raise KeyError('lost key')" in said


def test_submissions_disturb_neither_each_other_nor_the_process(tmp_path, monkeypatch):
    awkward = ["strategies", "random", "numpy", "arena", "my-learner", "Jane Doe (2)", "v1.2", "Zoë"]
    libraries = "import random, numpy\nrandom.Random, numpy.zeros"
    write(tmp_path, {f"{stem}.py": learner(returns=repr(stem), before=libraries) for stem in awkward})
    for author in ("alice", "bob"):
        mine = learner(returns="helper.WHO", before="import helper")
        write(tmp_path / author, {"mine.py": mine, "helper.py": f"WHO = {author!r}"})
    monkeypatch.chdir(tmp_path)
    catalogue = discover(["."])
    assert catalogue.broken == []
    expected = {f"{stem}:mine": stem for stem in awkward if stem != "arena"}
    expected |= {"arena.py:mine": "arena", "alice/mine:mine": "alice", "bob/mine:mine": "bob"}
    assert {name: move(plugin) for name, plugin in own(catalogue).items()} == expected
    assert (sys.modules["random"], sys.modules["numpy"]) == (random, np)
    assert not {"helper", "mine", "my-learner"} & set(sys.modules)


def test_what_a_file_does_on_import_does_not_reach_the_process(tmp_path, monkeypatch, capfd):
    before = """import argparse, os, sys, warnings, numpy
print(argparse.ArgumentParser().parse_args())
sys.stdin.read()  # pytest's own raises
os.chdir("/")
sys.path.insert(0, os.path.dirname(__file__))
numpy.seterr(all="raise")
warnings.simplefilter("error")"""
    monkeypatch.setattr(sys, "argv", ["arena", "run"])

    def settings():
        return os.getcwd(), sys.path.copy(), sys.argv.copy(), sys.stdin, np.geterr(), warnings.filters.copy()

    original = settings()
    assert move(only(write(tmp_path, {"loud.py": learner(before=before)}) / "loud.py")) == 0
    assert settings() == original
    assert capfd.readouterr() == ("", "")


def test_the_digest_follows_the_code_and_not_its_place(tmp_path):
    mine = learner(before="def rate():\n    import helper")
    files = {"mine.py": mine, "helper.py": "import deeper", "deeper.py": "X = 1", "other.py": learner()}
    first = write(tmp_path / "first", files)
    original = digest(first / "mine.py")
    moved = write(tmp_path / "moved", files | {"other.py": learner(returns="1")})
    assert digest(moved / "mine.py") == original
    assert Bundle.read(moved / "mine.py", "mine").module == Bundle.read(first / "mine.py", "mine").module
    for edit in ({"deeper.py": "X = 2"}, {"mine.py": mine.replace("return 0", "return 1")}):
        assert digest(write(moved, files | edit) / "mine.py") != original


@pytest.mark.parametrize(
    ("sibling", "matters"),
    [
        ("class Other(arena.ExpertsLearner):\n    def play(self, t):\n        return {}\n", False),
        ("class Other:\n    X = {}\n\nRATE = Other.X\n", True),
        ("class Far:\n    X = {}\n\nclass Near(Far):\n    pass\n\nRATE = Near.X\n", True),
        ("class Other:\n    X = {}\n\nRATE = globals()['Oth' + 'er'].X\n", True),
        ("class Other:\n    X = RATES.append({})\n", True),
        ("class Other:\n    RATES[0] = {}\n", True),
        ("@register\nclass Other:\n    X = {}\n", True),
    ],
)
def test_another_class_in_the_file_counts_only_if_it_could_matter(tmp_path, sibling, matters):
    first, second = (
        digest(write(tmp_path, {"mine.py": f"{learner()}\n\n{sibling.format(value)}"}) / "mine.py")
        for value in (1, 2)
    )
    assert (first != second) == matters
    assert (first != digest(write(tmp_path, {"mine.py": learner()}) / "mine.py")) == matters


def test_a_file_edited_or_moved_between_runs_is_seen_anew(tmp_path):
    files = {"mine.py": learner(returns="helper.X", before="import helper"), "helper.py": "X = 1"}
    old = only(write(tmp_path / "here", files) / "mine.py")
    assert move(old) == 1
    new = only(write(tmp_path / "here", {"helper.py": "X = 2"}) / "mine.py")
    assert (move(new), move(old)) == (2, 1)
    moved = only((tmp_path / "here").rename(tmp_path / "there") / "mine.py")
    assert moved.load().play.__code__.co_filename == str(tmp_path / "there" / "mine.py")


def test_the_way_a_file_was_saved_changes_nothing(tmp_path):
    text = learner(returns="'é'")
    clean = digest(write(tmp_path, {"mine.py": text}) / "mine.py")
    write(tmp_path, {"mine.py": text.replace("\n", "\r\n").encode("utf-8-sig")})
    plugin = only(tmp_path / "mine.py")
    assert (move(plugin), plugin.source.digest) == ("é", clean)
