import pytest

from scripts.check_structure import main

LATE = "def f():\n    import {0}.a\n"
FOR_TYPING = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from {0} import a\n"
NESTED = "class Other:\n    class Match: ...\n"


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        (NESTED, ""),
        (LATE, "import cycle: {0}.a -> {0}.b -> {0}.a\n"),
        (FOR_TYPING, "import cycle: {0}.a -> {0}.b -> {0}.a\n"),
        ("def f():\n    class _Match: ...\n", "2 classes are called Match: {0}/a.py:2, {0}/b.py:2\n"),
    ],
    ids=["sound", "late", "typing", "namesake"],
)
def test_cycles_and_namesakes_are_named(tmp_path, monkeypatch, capsys, second, problem):
    name = "package_under_check"
    (tmp_path / name).mkdir()
    for module, text in {"__init__": "", "a": "import {0}.b\nclass Match: ...\n", "b": second}.items():
        (tmp_path / name / f"{module}.py").write_text(text.format(name))
    monkeypatch.syspath_prepend(tmp_path)
    assert main(name) == bool(problem)
    assert problem.format(name) in capsys.readouterr().out
