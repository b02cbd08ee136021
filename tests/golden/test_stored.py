"""The folders that the release f9caccc stored open whole, and today's engine plays the same rows."""

import shutil

import numpy as np
import pandas as pd
import pytest

import arena
from tests.golden.folders import GAMES, STORED, run
from tests.store.scripted import TABLES, contents

#: The built-ins in those folders whose play has been corrected since.
CORRECTED = ["boa", "universal_portfolio"]
ORDER = ["learner", "adversary", "horizon", "repeat"]
#: Of the audit's rows, what the learner declared. How it is tested may improve.
DECLARED = [*ORDER, "guarantee", "name", "kind", "regret_column", "delta", "bound"]


def unchanged(folder, table):
    frame = pd.read_parquet(folder / table).query("learner not in @CORRECTED")
    return frame.sort_values([*ORDER, *(["t"] if "t" in frame else [])], kind="stable", ignore_index=True)


@pytest.mark.parametrize("name", [*GAMES, "notebook"])
def test_it_opens_whole(name):
    folder = STORED / name
    before = contents(folder)
    results = arena.load(folder)
    opened = results.matches, results.rounds(), results.curves, results.guarantees
    assert list(map(len, opened)) == [len(pd.read_parquet(folder / table)) for table in TABLES]
    finished = results.matches.query("status == 'ok' and horizon == horizon.max()")
    means = finished.groupby(["learner", "adversary"]).expected_regret.mean()
    board = results.leaderboard().set_index("learner").worst_case_regret.dropna()
    assert board.to_dict() == pytest.approx(means.groupby("learner").max().to_dict())
    assert set(results.hannan().learner) == set(results.facts.learners)
    assert not results.audit().verdict.isin(["violated", "error"]).any()
    assert contents(folder) == before


@pytest.mark.parametrize("name", GAMES)
def test_its_matches_are_played_alike_today(name, tmp_path):
    out = shutil.copytree(STORED / name, tmp_path / name)  # with the sequences that its attack found
    for table in TABLES:
        shutil.rmtree(out / table)
    run(name, out)
    for table in TABLES:
        then, now = unchanged(STORED / name, table), unchanged(out, table)
        assert len(now) == len(then)
        unlike = ["match_id", "seconds", "learner_hash", "adversary_hash", "traceback"]
        for column in DECLARED if table == "guarantees" else then.columns.difference(unlike):
            if any(isinstance(cell, np.ndarray) for cell in then[column]):
                cells = (np.concatenate([[0], *rows[column].dropna()]) for rows in (now, then))
                np.testing.assert_allclose(*cells, rtol=1e-9, atol=1e-9, err_msg=column)
            else:
                pd.testing.assert_series_equal(now[column], then[column], rtol=1e-9, atol=1e-9)


def test_no_file_holds_a_path_of_the_machine_that_wrote_it():
    for manifest in STORED.glob("*/manifest.json"):
        assert '"/' not in manifest.read_text()
        assert not pd.read_parquet(manifest.parent / "matches").traceback.str.contains('"/').any()
