"""The tournament file: what it means, and the one line that each mistake gets."""

import numpy as np
import pytest

import arena
from arena.cli.main import main
from arena.tournament.hashing import stream
from arena.tournament.presets import find_tournament, presets
from arena.tournament.resolve import resolve

GAME = 'game = "experts"\n'
PLUGIN = """
import arena
class Mine(arena.ExpertsLearner):
    def __init__(self, game, rng, label=1, rate=0.5):
        if game.actions > 5:
            raise arena.NotApplicable("it is for five actions at most")
    def play(self, t):
        return 0
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "losses.csv").write_text("a,b\n0.5,2\n2,0\n1,1\n")
    return tmp_path / "cup.toml"


def plan_of(file, text):
    file.write_text(text)
    return resolve(arena.Tournament.from_file(file))


REPLAY = '{ name = "replay", path = "losses.csv", range = [0, 2] }'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "game: is missing"),
        ("game = experts", "is not valid TOML: Invalid value (at line 1, column 8)"),
        ('game = "expert"', 'game: there is no game "expert". Did you mean "experts"?'),
        ("game = 3", "game: should be a name"),
        ('game = { name = "experts", action = 3 }', 'no key "action". Did you mean "actions"?'),
        (
            'game = { name = "experts", actions = 1 }',
            "game, actions: should be greater than or equal to 2, not 1",
        ),
        ('game = { name = "experts", actions = "3" }', "actions: should be a valid integer, not '3'"),
        (GAME + "horizon = 5", 'there is no key "horizon". Did you mean "horizons"?'),
        (GAME + "horizons = [10, 0]", "horizons[1]: should be greater than or equal to 1, not 0"),
        (GAME + "horizons = 10.5", "horizons[0]: should be a valid integer, not 10.5"),
        (GAME + "horizons = []", "horizons: is empty"),
        (GAME + "repeats = true", "repeats: should be a valid integer, not True"),
        (GAME + "repeats = 1000000000", "the limit is 5,000,000"),
        (GAME + 'log = "all"', "log: should be 'curves', 'rounds' or 'full', not 'all'"),
        (GAME + "memory = 4", 'Give a unit, as in "2 GB"'),
        (GAME + "timeout = 0", "timeout: should be greater than 0"),
        (GAME + 'plugins = ["gone.py"]', "gone.py"),
        (GAME + 'plugins = [""]', "plugins: should hold paths of files or folders, not ''"),
        ('[game]\nname = "experts"\nrepeats = 3', "put it above the line [game]"),
        (GAME + 'learners = [{ name = "hedge", eta = [1, 2] }]', "write grid = { eta = [...] }"),
        (GAME + 'regrets = ["swop"]', 'regrets[0]: there is no regret "swop"'),
        (
            GAME + 'learners = ["uniform", "hegde"]',
            'learners[1]: there is no learner "hegde". Did you mean "hedge"?',
        ),
        (GAME + 'learners = ["exp3"]', "is for the bandit game"),
        (GAME + "learners = [3]", "learners[0].name: should be a strategy's name or class, not 3"),
        (GAME + "learners = [{ eta = 3 }]", "learners[0].name: is missing"),
        (GAME + 'learners = [{ name = "hedge", etta = 1 }]', 'no parameter "etta". Did you mean "eta"?'),
        (
            GAME + 'learners = [{ name = "hedge", eta = "big" }]',
            "learners[0]: eta: should be a valid number, not 'big'",
        ),
        (GAME + 'learners = [{ name = "hedge", eta = -1 }]', "learners[0]: eta"),
        (GAME + 'learners = [{ name = "hedge", eta = 1, grid = { eta = [2] } }]', '"eta" is given twice'),
        (GAME + 'learners = [{ name = "hedge", grid = { eta = [1, 1.0] } }]', "is already entered"),
        (
            GAME + 'learners = ["hedge", { name = "uniform", label = "hedge" }]',
            'two learners are labelled "hedge"',
        ),
        (
            GAME + 'plugins = ["mine.py"]\nlearners = ["mine"]',
            "mine cannot play this game: it is for five actions",
        ),
        (GAME + 'adversaries = ["replay"]', 'the parameter "path" is missing'),
        (GAME + 'adversaries = [{ name = "replay", path = "gone.csv" }]', "gone.csv"),
        (GAME + f"horizons = 4\nadversaries = [{REPLAY}]", "horizons: 4 is longer than"),
        (GAME + f'adversaries = [{REPLAY}, "coin_flips"]', "mixed units"),
        (
            f'game = {{ name = "experts", actions = 3 }}\nadversaries = [{REPLAY}]',
            "the game has actions = 3, but",
        ),
    ],
)
def test_a_mistake_is_one_line_and_status_2_before_any_match(file, capsys, text, message):
    file.write_text(text)
    assert main(["run", str(file), "--workers", "0", "--out", str(file.parent / "out")]) == 2
    printed = capsys.readouterr()
    assert message in printed.err and "cup.toml" in printed.err
    assert (printed.err.count("\n"), printed.out) == (1, "")
    assert not (file.parent / "out").exists()


def test_a_missing_file_suggests_a_preset(capsys):
    assert main(["run", "bandits"]) == 2
    assert 'Did you mean "bandit"?' in capsys.readouterr().err


def test_labels_grids_params_and_paths(file):
    plan = plan_of(
        file,
        f"""{GAME}plugins = "mine.py"
        learners = [
            {{ name = "hedge", grid = {{ eta = [0.1, 1] }} }},
            {{ name = "perturbed_leader", fresh = false }},
            {{ name = "mine", label = "M", params = {{ label = 7 }}, grid = {{ rate = [1] }} }},
        ]
        adversaries = [{REPLAY}]""",
    )
    labels = ["hedge(eta=0.1)", "hedge(eta=1)", "perturbed_leader(fresh=false)", "M(rate=1)"]
    assert [learner.label for learner in plan.learners] == labels
    assert (
        plan.learners[3].params == {"label": 7, "rate": 1.0}
        and type(plan.learners[3].params["rate"]) is float
    )
    assert (plan.name, plan.horizons, plan.rules.actions, plan.rules.scale) == ("cup", [3], 2, 2)
    again = resolve(arena.Tournament(**plan.settings))
    assert list(again.matches()) == list(plan.matches())
    assert [learner.label for learner in again.learners] == labels


def test_a_file_as_windows_saves_it(file):
    text = GAME + 'horizons = [1e3, 100]\nlearners = ["hedge"]\n'
    clean = plan_of(file, text)
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert list(resolve(arena.Tournament.from_file(file)).matches()) == list(clean.matches())
    assert clean.horizons == [100, 1000]


def test_the_default_roster_leaves_out_what_does_not_fit_and_says_so(file):
    plan = plan_of(file, GAME + 'plugins = ["mine.py"]')
    labels = [entrant.label for entrant in (*plan.learners, *plan.adversaries)]
    assert {"hedge", "punish_last"} <= set(labels) and not {"mine", "exp3", "replay"} & set(labels)
    assert "mine is left out: it is for five actions at most." in plan.notes


def test_a_resumed_run_keeps_its_roster_but_takes_in_a_mended_file(tmp_path):
    folder = tmp_path / "class"
    folder.mkdir()
    (folder / "late.py").write_text("syntax error")
    keys = {
        "game": "bandit",
        "horizons": 5,
        "repeats": 1,
        "learners": "ucb1",
        "plugins": folder,
        "log": "curves",
    }
    first = arena.run(keys, tmp_path / "out", workers=0, compile=False, progress=False)
    for name in ("late", "new"):
        code = f"import arena\nclass {name}(arena.Adaptive):\n    def play(self, t): return [0, 1]\n"
        (folder / f"{name}.py").write_text(code)
    second = arena.run(keys, tmp_path / "out", workers=0, compile=False, progress=False)
    assert set(second.matches["adversary"]) - set(first.matches["adversary"]) == {"late"}
    assert any("leaves out new" in note for note in second.facts.notes)


def test_python_takes_classes_numpy_values_and_reports_mistakes():
    learners = [arena.Entrant("hedge", grid={"eta": np.array([0.5, 2])})]
    plan = resolve(arena.Tournament(game="experts", horizons=10 ** np.arange(1, 3), learners=learners))
    assert (plan.horizons, plan.learners[0].label) == ([10, 100], "hedge(eta=0.5)")
    for actions in (np.int64(100), 1e2):
        game = {"name": "experts", "actions": actions}
        assert (
            resolve(arena.Tournament(game=game, learners="hedge", adversaries="needle")).rules.size() == 100
        )
    with pytest.raises(arena.InputError, match=r'no key "repeat"\. Did you mean "repeats"'):
        arena.Tournament(game="experts", repeat=3)


def test_streams_are_the_same_in_every_release():
    # Stored results are extended by later runs, so changing these would mix two experiments.
    plan = resolve(arena.Tournament(game="experts", learners="uniform", adversaries="coin_flips"))
    assert stream(0, "engine", 100, 0).integers(10**9) == 721891765
    assert stream(0, plan.adversaries[0].stream, 100, 0).integers(10**9) == 619518313


@pytest.mark.parametrize("name", presets())
def test_every_preset_resolves(name):
    plan = resolve(find_tournament(name))
    assert len(plan.learners) > 1 and plan.name == name
