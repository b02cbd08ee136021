"""The report as a reader meets it, in headless Chromium."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.by import By

from arena.cli.main import main
from arena.report import page
from tests.report.browser import chromium, visit
from tests.report.field import ERROR, HOSTILE


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as session:
        yield session


@pytest.fixture(scope="module")
def pages(cup, crowd, market):
    folders = {"cup": cup.location, "crowd": crowd.location, "market": market.location}
    assert [main(["report", folder]) for folder in folders.values()] == [0, 0, 0]
    return {name: Path(folder, "report.html") for name, folder in folders.items()}


def texts(browser, selector):
    script = "return Array.from(document.querySelectorAll(arguments[0]), node => node.textContent.trim())"
    return browser.execute_script(script, selector)


def table(browser, section):
    """A section's first table, as it is now ordered."""
    head, *rows = browser.execute_script(
        "const rows = document.querySelector(arguments[0] + ' table').querySelectorAll('tr:not(.why)');"
        "return Array.from(rows, row => Array.from(row.cells, cell => cell.textContent))",
        section,
    )
    return pd.DataFrame(rows, columns=head).set_index(head[0])


def sort(browser, section, heading):
    browser.find_element(By.XPATH, f"//*[@id='{section}']//button[.='{heading}']").click()
    return table(browser, f"#{section}")


def anchor(results, learner):
    return f"learner-{list(results.leaderboard().learner).index(learner) + 1}"


def test_it_opens_with_who_won_and_who_failed_against_whom(browser, pages, cup):
    visit(browser, pages["cup"])
    means = cup.matches.query("horizon == 256").groupby(["learner", "adversary"]).expected_regret.mean()
    worst = means.groupby("learner").max().drop("flaky")
    (headline,) = texts(browser, "h1")
    assert headline.startswith(f'"{worst.idxmin()}"')
    assert headline.endswith(f"regret of {worst.min():.2f}.")
    found = dict(zip(texts(browser, ".findings dt"), texts(browser, ".findings dd"), strict=True))
    assert 'The learner "faulty" failed 24 matches, against "coin_flips"' in found["Failed matches"]
    assert 'The adversary "wild" failed' in found["Failed matches"]
    assert "unfinished.py" in found["Not entered"]
    assert re.fullmatch('"boaster", against .*"punish_likeliest".', found["Guarantee violated"])
    assert (
        '"follow_the_leader", against "alternating" and "punish_likeliest"' in found["Not Hannan consistent"]
    )


def test_its_tables_hold_the_frames_numbers(browser, pages, cup):
    visit(browser, pages["cup"])
    for section, by in [("#leaderboard", "expected_regret"), ("#stronger", "swap_regret")]:
        shown, board = table(browser, section), cup.leaderboard(by=by).set_index("learner")
        assert list(shown.index) == list(board.index)
        figures = pd.to_numeric(shown["worst entered"], errors="coerce")
        np.testing.assert_allclose(figures, board.worst_case_regret, rtol=0.005)
        assert list(shown["weak Hannan"]) == list(board.weak_hannan)
    assert "about external regret" in texts(browser, "#stronger")[0]
    heat = table(browser, "#matrix")
    figures = heat.apply(lambda cells: pd.to_numeric(cells.str.rstrip("†"), errors="coerce"))
    np.testing.assert_allclose(figures, cup.matrix().loc[heat.index, heat.columns], rtol=0.005)
    assert list(heat.index[heat.coin_flips.str.endswith("†")]) == ["flaky"]


def test_a_curve_reads_true_against_its_axis(browser, pages, cup):
    visit(browser, pages["cup"])
    ticks, ends = browser.execute_script(
        """const chart = document.querySelector(arguments[0] + ' figure > svg');
        const end = path => path.getPointAtLength(path.getTotalLength()).y;
        const ticks = chart.querySelectorAll('g[text-anchor=end] text');
        return [
          Array.from(ticks, tick => [+tick.getAttribute('y'), tick.textContent]),
          Array.from(chart.querySelectorAll('.line, .level'), path => [path.textContent, end(path)]),
        ]""",
        f"#{anchor(cup, 'hedge')}",
    )
    axis = np.polyfit([y for y, _ in ticks], [float(text.replace("−", "-")) for _, text in ticks], 1)
    read = {name or "bound": np.polyval(axis, y) for name, y in ends}
    expected = {**cup.matrix().loc["hedge"], "bound": np.sqrt(256 * np.log(2) / 2)}
    assert read == pytest.approx(expected, abs=0.02)


def test_columns_sort_as_numbers_with_gaps_last(browser, pages, cup):
    visit(browser, pages["cup"])
    for descending in (False, True):
        *figures, gap = sort(browser, "leaderboard", "worst entered")["worst entered"]
        assert gap == "-"
        assert (
            figures == sorted(figures, key=float, reverse=descending) != sorted(figures, reverse=descending)
        )
    assert list(sort(browser, "leaderboard", "learner").index) == sorted(cup.facts.learners)


def test_a_learners_reasons_stay_with_their_rows(browser, pages, cup):
    visit(browser, pages["cup"])
    section = anchor(cup, "boaster")
    shown = sort(browser, section, "adversary")
    bodies = dict(zip(shown.index, texts(browser, f"#{section} tbody"), strict=True))
    verdict = cup.hannan().query("learner == 'boaster' and adversary == 'punish_likeliest'").iloc[0]
    audit = cup.audit().query("learner == 'boaster' and adversary == 'punish_likeliest'").iloc[0]
    assert shown.loc["punish_likeliest", ["weak", "audit"]].tolist() == ["inconsistent", "violated"]
    for said in (verdict.reason, audit.reason, audit.match_id):
        assert said in bodies["punish_likeliest"]
    assert "The guarantee: <i>root</i>" in texts(browser, f"#{section} .notes li")


def test_a_failure_has_its_traceback_and_a_command_that_repeats_it(browser, pages):
    visit(browser, pages["cup"])
    faults = dict(zip(texts(browser, "#failures h3"), texts(browser, "#failures article"), strict=True))
    fault = faults["The learner faulty: error in 24 matches"]
    assert "Traceback (most recent call last)" in fault
    assert f"ValueError: {ERROR}" in fault
    with pytest.raises(ValueError, match=re.escape(ERROR)):
        main(shlex.split(fault.splitlines()[-1])[1:])


@pytest.mark.parametrize("name", ["cup", "market"])
def test_its_program_plays_the_same_matches(browser, pages, name, request, tmp_path, monkeypatch):
    visit(browser, pages[name])
    (program,) = texts(browser, "#program")
    monkeypatch.chdir(tmp_path)
    exec(program.replace("compile=False", "compile=False, workers=0"), scope := {})
    columns = ["match_id", "learner", "adversary", "status", "regret"]
    first = request.getfixturevalue(name).matches[columns]
    pd.testing.assert_frame_equal(scope["results"].matches[columns], first, check_exact=True)


def test_a_market_has_its_wealth_and_says_that_it_looked_ahead(browser, pages):
    visit(browser, pages["market"])
    assert texts(browser, "#wealth .halo") == ["best rebalanced portfolio: 3.25", "best stock: 1.00"]
    assert float(table(browser, "#leaderboard").wealth["uniform_rebalancing"]) == pytest.approx(
        1.125**10, 1e-5
    )
    assert "looks ahead" in texts(browser, "header")[0]


def test_labels_stay_text(browser, pages):
    visit(browser, pages["crowd"])
    assert browser.title == f"{HOSTILE[0]} · Arena"
    assert [len(texts(browser, tag)) for tag in ("script", "img", "[onclick], [onerror]")] == [1, 0, 0]
    spelt = {label if label.isprintable() else repr(label) for label in HOSTILE}
    assert spelt < set(table(browser, "#leaderboard").index)
    assert list(table(browser, "#matrix").columns) == [HOSTILE[1], HOSTILE[0]]
    assert pages["crowd"].read_text(encoding="utf-8").replace("\n", "").isprintable()


def test_a_link_unfolds_its_learner(browser, pages):
    visit(browser, pages["crowd"])
    section = browser.find_element(By.ID, "learner-30")
    assert not section.get_property("open")
    browser.find_element(By.CSS_SELECTOR, "#leaderboard a[href='#learner-30']").click()
    assert section.get_property("open")


@pytest.mark.parametrize("name", ["cup", "crowd", "market"])
def test_it_fits_a_phone_fetches_nothing_and_logs_no_error(browser, pages, name):
    browser.get_log("performance"), browser.get_log("browser")
    visit(browser, pages[name], width=360)
    assert (
        browser.execute_script("const e = document.documentElement; return e.scrollWidth - e.clientWidth")
        == 0
    )
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    address = pages[name].as_uri()
    assert [sent["request"]["url"] for sent in requests if sent["documentURL"] == address] == [address]
    assert browser.get_log("browser") == []
    dead = "return Array.from(document.links).filter(link => !document.querySelector(link.hash)).length"
    assert browser.execute_script(dead) == 0


def test_past_its_limits_it_keeps_what_matters_and_says_so(browser, cup, tmp_path, monkeypatch):
    for name, most in [("MOST_RANKED", 4), ("MOST_LEARNERS", 2), ("MOST_ADVERSARIES", 1)]:
        monkeypatch.setattr(page, name, most)
    (file := tmp_path / "cut.html").write_text(page.render(cup, cup.audit()), encoding="utf-8")
    visit(browser, file)
    assert texts(browser, "#learners h3 bdi") == [cup.leaderboard().learner[0], "boaster"]
    assert list(table(browser, f"#{anchor(cup, 'boaster')}").index) == ["punish_likeliest"]
    said = " ".join(texts(browser, "main")[0].split())
    for admission in ("first 4 of 6", "2 of 6 learners and 1 of 3 adversaries", "1 of the 4 adversaries"):
        assert admission in said
