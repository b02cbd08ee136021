"""``arena run`` ends with the leaderboard, the report and a status."""

import pytest

from arena.cli.main import main

HEAD = 'game = { name = "experts", actions = 2 }\nhorizons = 32\nrepeats = 1\nplugins = ["mine.py"]\n'
PLUGINS = """
import arena

class Boaster(arena.ExpertsLearner):
    def play(self, t):
        return 0

    def guarantee(self):
        return arena.Guarantee(lambda run: 0 * run.t)

class Faulty(arena.ExpertsLearner):
    def play(self, t):
        return 1 / 0
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(tournament):
        (tmp_path / "cup.toml").write_text(tournament)
        return main(["run", "cup.toml", "--workers", "0", "--no-compile"])

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PLUGINS)
    return run


def against(learner):
    return f'{HEAD}learners = ["{learner}"]\nadversaries = ["punish_likeliest"]\n'


@pytest.mark.parametrize(
    ("learner", "status", "printed", "written"),
    [
        ("hedge", 0, "worst entered", "has a worst-case regret"),
        ("boaster", 1, "The audit failed in 1 pair", "Guarantee violated"),
        ("faulty", 1, "ZeroDivisionError", "No match finished, so there is no ranking"),
    ],
)
def test_it_ends_by_writing_the_report(run, tmp_path, capsys, learner, status, printed, written):
    assert run(against(learner)) == status
    out, err = capsys.readouterr()
    report = tmp_path / "results" / "cup" / "report.html"
    assert printed in out
    assert err.splitlines()[-1] == f"The report is {report}"
    assert written in report.read_text(encoding="utf-8")


def test_a_report_that_cannot_be_written_loses_no_result(run, tmp_path, capsys):
    run(against("hedge"))
    report = tmp_path / "results" / "cup" / "report.html"
    report.unlink()
    (report / "in the way").mkdir(parents=True)
    capsys.readouterr()
    assert run(against("hedge")) == 1
    out, err = capsys.readouterr()
    assert "worst entered" in out
    assert "the report was not written" in err.splitlines()[-1]


def test_a_tournaments_name_cannot_choose_the_folder(run, tmp_path):
    assert run('name = "../../up/<b>"\n' + against("hedge")) == 0
    assert [path.relative_to(tmp_path).parts[:-2] for path in tmp_path.rglob("report.html")] == [("results",)]


def test_forecasts_fit_eighty_columns_and_keep_their_notes(run, tmp_path, capsys):
    (tmp_path / "regional_load.csv").write_text("load,a,b\n71200,70500,74000\n73500,72800,74200\n")
    entry = '{ name = "forecasts", path = "regional_load.csv", target = "load" }'
    assert (
        run(f'game = "advice"\nrepeats = 1\nlearners = ["aggregating", "uniform"]\nadversaries = [{entry}]')
        == 0
    )
    capsys.readouterr()
    main(["leaderboard", "results/cup"])
    out = capsys.readouterr().out
    assert max(map(len, out.splitlines())) <= 80
    assert "taken from the data, which looks ahead" in " ".join(out.split())
    main(["leaderboard", "results/cup", "--format", "csv"])
    assert "looks ahead" in capsys.readouterr().err
