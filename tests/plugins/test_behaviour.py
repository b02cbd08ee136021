"""A plugin's digest changes with what it does, and with nothing else."""

import pytest
from arena_strategies.experts.hedge import Hedge

from arena.plugins.behaviour import class_digest, revisions_used, syntax_digest
from arena.plugins.bundle import Bundle
from arena.plugins.catalogue import discover
from arena.plugins.plugin import Plugin
from arena.plugins.sources import InFile, InPackage
from tests.plugins.files import write

CODE = """\
import arena

RATE = 0.5

class Mine(arena.ExpertsLearner):
    def play(self, t):
        if t > 1:
            t = t + 1
        try:
            return {"a": min(t, 2), **{}}["a"] * RATE
        except KeyError:
            pass

class Other(arena.ExpertsLearner):
    def play(self, t):
        return 0
"""
REWORDINGS = [
    ("import arena", '"""A module."""\nimport arena  # uses no globals, and not Other'),
    (
        "Learner):\n    def play(self, t):\n        if",
        'Learner):\n    "Mine."\n    def play(self, t):\n        if',
    ),
    ("        if t > 1:", '        """Plays."""\n\n        # first\n        if (t > 1):'),
    ("min(t, 2)", "min(\n  t,\n  2,\n)"),
    ("if t > 1:\n            t", "if t > 1: t"),
    ('["a"]', "['a']"),
    ("0.5", "5e-1"),
    ("pass", "...  # never"),
    ("    ", "\t"),
    ("return 0", "return 1"),
]
EDITS = [
    ("0.5", "0.6"),
    ("t > 1", "t >= 1"),
    ("t + 1", "t + 1.0"),
    ("min(t, 2)", "max(t, 2)"),
    ("min(t, 2)", "min(2, t)"),
    ("KeyError", "IndexError"),
    ('["a"]', '["b"]'),
    ("            t = t + 1", "            pass\n        t = t + 1"),
]


def in_a_file(text, folder):
    return InFile(Bundle.read(write(folder, {"mine.py": text}) / "mine.py", "mine"), "Mine").digest


def in_a_notebook(text, folder):
    exec(text, cell := {"__name__": "__main__"})
    return class_digest(cell["Mine"])


@pytest.mark.parametrize("digest", [in_a_file, in_a_notebook])
@pytest.mark.parametrize("change", REWORDINGS + EDITS)
def test_only_an_edit_of_the_code_counts(digest, change, tmp_path):
    changed = CODE.replace(*change)
    assert changed != CODE
    assert (digest(changed, tmp_path) != digest(CODE, tmp_path)) == (change in EDITS)


def test_a_docstring_that_the_code_reads_counts():
    first, second = (f'"""{rate}"""\nRATE = float(__doc__)' for rate in (1, 2))
    assert syntax_digest(first) != syntax_digest(second)


@pytest.mark.parametrize("text", ["def broken(:", "X = " + "1 + " * 2000 + "1"], ids=["broken", "deep"])
def test_text_that_cannot_be_rewritten_is_still_told_apart(text):
    assert syntax_digest(text) != syntax_digest(text + "2")


def test_a_built_in_is_known_by_its_revision_alone(monkeypatch):
    found = discover().find("hedge", "experts", "learner")
    assert Plugin.of(Hedge, "arena", InPackage("a.renamed.module", "Hedge")).digest == found.digest
    monkeypatch.setattr(Hedge, "revision", 2, raising=False)
    assert Plugin.of(Hedge, "arena", found.source).digest != found.digest


def test_a_correction_reaches_the_classes_that_use_the_built_in(monkeypatch):
    class Derived(Hedge):
        pass

    class Holding:
        def __init__(self, game, rng):
            self.inner = Derived(game, rng)

    class Unrelated:
        revision = 7

    before = discover().add(Derived).digest
    monkeypatch.setattr(Hedge, "revision", 2, raising=False)
    assert [revisions_used(cls) for cls in (Derived, Holding, Unrelated)] == [{"Hedge": 2}, {"Hedge": 2}, {}]
    assert discover().add(Derived).digest != before
