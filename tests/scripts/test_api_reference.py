"""docs/api.md is current and whole, and the examples in the docstrings run."""

import doctest
import re

import numpy as np
import pytest

import arena
from scripts.api_reference import NAMES, PAGE, is_class, members, page

DOCUMENTED = NAMES | {
    f"{name}.{key}": member for name, c in NAMES.items() if is_class(c) for key, member in members(c).items()
}
EXAMPLES = {
    name: value.__doc__ for name, value in DOCUMENTED.items() if "Example:\n" in (value.__doc__ or "")
}


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run python scripts/api_reference.py."


def test_every_public_name_is_described():
    text = page()
    for name in set(arena.__all__) - {"plots"}:
        entry = text.partition(f"### `arena.{name}`\n")[2].partition("\n#")[0]
        assert re.sub(r"(?s)```.*?```|Subclass of .*?\.", "", entry).strip(), name


def test_every_example_on_the_page_is_run():
    assert page().count("```pycon") == len(EXAMPLES)
    assert {"arena.play", "arena.run", "arena.attack", "arena.Results", "arena.Tournament"} <= set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__", "arena": arena, "np": np}
    example, report = doctest.DocTestParser().get_doctest(EXAMPLES[name], names, name, None, 0), []
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example, out=report.append)
    assert outcome.attempted and not outcome.failed, "".join(report)
