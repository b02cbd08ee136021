"""Hashing code with all that it reaches, wherever the libraries are installed."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import arena
from arena.compiler.fingerprint import Frozen, fingerprint
from arena.plugins.behaviour import class_digest

ROOT = Path(arena.__file__).parents[1]


class Quantity(np.ndarray):
    def tobytes(self):
        raise NotImplementedError("it would lose its unit")


def test_subclasses_of_ndarray_are_hashed_by_their_contents():
    def using(value):
        class Mine:
            def play(self, t):
                return value

        return Mine

    values = [np.ma.masked, np.array(0.0), np.ma.array([1.0, 2.0]), np.ma.array([1.0, 2.0], mask=[0, 1])]
    values += [np.zeros(2).view(Quantity), np.ones(2).view(Quantity)]
    for digest in (fingerprint, class_digest):
        assert len({digest(using(value)) for value in values * 2}) == len(values)
    assert not Frozen(map(using, values)).changed()


PLAY = """
import pickle, arena, mine, numpy
from arena.compiler.fingerprint import is_library
from arena.plugins import imports
from arena.plugins.sources import InMemory

assert "site-packages" not in arena.__file__ + numpy.__file__
assert is_library(numpy) and imports.is_library("numpy") and not imports.is_user_module("numpy.random")
assert not is_library(mine) and not imports.is_library("mine") and imports.is_user_module("mine")
assert len(pickle.dumps(InMemory(mine.Mine))) < 10_000
print(arena.play(mine.Mine, "coin_flips", game={"name": "experts", "actions": 2}, horizon=9).action.sum())
"""
MINE = """
import arena, numpy as np
class Mine(arena.ExpertsLearner):
    compiled = True
    def play(self, t):
        return np.array([0.0, 1.0])
    def update(self, t, losses):
        pass
"""


def test_arena_plays_from_a_folder_laid_out_by_pip_install_target(tmp_path):
    for entry in Path(np.__file__).parents[1].iterdir():
        if not entry.name.startswith(("__", "regret_arena", "arena")):
            (tmp_path / entry.name).symlink_to(entry)
    shutil.copytree(ROOT / "arena", tmp_path / "arena")
    shutil.copytree(ROOT / "strategies", tmp_path / "arena_strategies")
    info = tmp_path / "regret_arena-0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: regret-arena\nVersion: 0\n")
    (info / "RECORD").write_text("arena/__init__.py,,\narena_strategies/__init__.py,,\n")
    (info / "entry_points.txt").write_text("[arena.strategies]\narena = arena_strategies\n")
    (tmp_path / "mine.py").write_text(MINE)
    done = subprocess.run([sys.executable, "-S", "-c", PLAY], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["9"], done.stderr
