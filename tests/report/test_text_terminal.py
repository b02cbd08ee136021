import io
import re

import pytest
from rich.cells import cell_len
from rich.console import Console

from arena.report.text_failures import failures_text
from arena.report.text_layout import show
from arena.report.text_leaderboard import leaderboard_text
from arena.report.text_verdicts import hannan_text
from arena.store.facts import BrokenFile
from tests.analysis.synthetic import level, power, tables

LONG = "a_long_name(" + "parameter=0.125," * 5


def printed(parts, width=80):
    out = Console(file=io.StringIO(), width=width)
    show(parts, out)
    return out.file.getvalue()


def board_text(data, width=80, **options):
    return printed(leaderboard_text(data.leaderboard(), width, **options), width)


def test_a_small_leaderboard_by_eye():
    pairs = {("hedge", "coins"): level(12.5), ("leader", "coins"): power(1)}
    assert board_text(tables(pairs, tuned=["hedge"], horizons=[1024, 16384])).splitlines()[:4] == [
        "#   learner  worst entered  worst adversary  weak Hannan   strong Hannan",
        "────────────────────────────────────────────────────────────────────────",
        "1*  hedge             12.5  coins            consistent    consistent",
        "2   leader          8192.0  coins            inconsistent  inconsistent",
    ]


def test_the_rows_say_what_the_ranking_cannot_show():
    pairs = {("ann", "x"): level(10, 3), ("bob", "x"): level(11, 3), ("cat", "x"): level(90)}
    data = tables(pairs, lower_bounds={65536: 50.0}, attacks={"x": "attacks/losses.csv"})
    heading, _, *rows = board_text(data).splitlines()[:5]
    assert "worst case" in heading
    assert [(row.split()[0], "too low" in row) for row in rows] == [
        ("1-2", True),
        ("1-2", True),
        ("3", False),
    ]


@pytest.mark.parametrize("width", [64, 80, 132])
def test_nothing_is_cut_however_long(width):
    learners = {f"{LONG}Q)": 123456789.0, f"{LONG}Z)": -987654321.0, "学習者" * 12: 5000.0}
    pairs = {(name, a): level(value, 40) for name, value in learners.items() for a in (LONG, "b")}
    data = tables(pairs, kinds={"b": "adaptive"}, minimax={65536: 3.0}).failing("repeat == 0", "learner")
    board, verdicts = board_text(data, width, by_kind=True), printed(hannan_text(data.hannan(), width), width)
    for text in (board, verdicts):
        assert max(map(cell_len, text.splitlines())) <= width
        assert "…" not in text
        assert "Q" in text
        assert "Z" in text
    for row in data.leaderboard().itertuples():
        assert f"{row.worst_case_regret:.0f}" in board
        assert f"{row.ci_low:.0f} to {row.ci_high:.0f}" in board


def test_close_worst_cases_get_the_digits_that_part_them():
    text = board_text(tables({("a", "x"): level(100.01), ("b", "x"): level(100.02)}))
    assert re.findall(r"100\.\d+", text) == ["100.01", "100.02"]


def test_a_deterministic_pair_shows_no_interval():
    assert "interval" not in board_text(tables(level(5)))
    assert re.search(
        r"a +5.00 +no spread", board_text(tables({("a", "x"): level(5), ("b", "x"): level(9, 1)}))
    )


def test_a_narrow_interval_has_the_digits_to_hold_its_worst_case():
    data = tables({("a", "x"): level(56.9), ("b", "x"): level(194.4, 0.2)})
    value, low, high = map(float, re.search(r"b +(\S+) +(\S+) to (\S+)", board_text(data)).groups())
    assert low < value < high


def test_baselines_are_given_once():
    data = tables({("a", "x"): level(1), ("b", "x"): level(2)}, leaderboard_columns=["rmse", "best_rmse"])
    data.matches["rmse"] = data.matches["learner"].map({"a": 1453.104, "b": 1457.48})
    data.matches["best_rmse"] = 1450.0
    text = board_text(data)
    assert "1453.10" in text
    assert "1457.48" in text
    assert "For every learner: best_rmse 1450.00." in text


def test_a_long_adversary_that_is_everyones_worst_is_named_once():
    text = board_text(tables({("a", LONG): level(1), ("b", LONG): level(2)}))
    assert text.count("a_long_name") == 1


def test_users_text_is_neither_markup_nor_escape_codes():
    name = "[red]x[/] :smile:\x1b[2J"
    data = tables({(name, name): level(1), ("b", name): level(1)})
    data = data.failing("learner != 'b' and repeat == 0", "learner", error="[bold]bad\x1b]0;title\x07")
    broken = [BrokenFile("[x]\x1b.py", "[/x]\x1b")]
    for text in [
        board_text(data),
        printed(hannan_text(data.hannan(), 80)),
        printed(failures_text(data.matches, broken, "out")),
    ]:
        assert "[red]x[/] :smile:\\x1b[2J" in text
        assert text.replace("\n", "").isprintable()


def test_each_author_gets_the_error_and_a_command_that_repeats_it():
    data = tables({(learner, a): level(1) for learner in ("ann", "bob") for a in "xy"}, horizons=[10, 500])
    data = data.failing("learner == 'ann'", "learner", "forfeit", "kept timing out")
    data = data.failing("learner == 'ann' and repeat == 3", "learner", "timeout", "ann.py:9: too slow")
    data = data.failing(
        "learner == 'bob' and adversary == 'y' and horizon == 500", "adversary", error="e\n" * 99
    )
    data.matches.loc[data.matches["status"] == "timeout", "error_round"] = 7
    text = printed(failures_text(data.matches, [BrokenFile("cat.py", "cat.py:1: SyntaxError")], "my results"))
    assert text.splitlines()[1:7] == [
        "40 matches failed",
        "  The learner ann: 28 forfeit and 4 timeout",
        "    Against x, in round 7:",
        "    ann.py:9: too slow",
        "    arena replay 'my results' ann/x/10/3",
        "  The adversary y: 8 error",
    ]
    assert text.endswith("Not entered\n  cat.py\n    cat.py:1: SyntaxError\n")
    assert len(text.splitlines()) < 25


def test_nothing_is_said_when_nothing_failed():
    assert printed(failures_text(tables(level(1)).matches, [], "out")) == ""


def test_results_in_which_nothing_finished_still_print():
    for data in [
        tables(level(1)).failing("repeat >= 0", culprit) for culprit in ("learner", "adversary", None)
    ]:
        assert "inconclusive" in board_text(data)
        assert "not a proof" in printed(hannan_text(data.hannan(), 80))
        assert "8 matches failed" in printed(failures_text(data.matches, [], "out"))
