"""Writes ``stored``: what the release f9caccc made of the tournaments in ``inputs``.

They are a record. Do not write them again to make a failing test pass: teach the engine to read them.
A later release gets folders of its own.
"""

import runpy
import shutil
from pathlib import Path

import arena

INPUTS, STORED = Path(__file__).parent / "inputs", Path(__file__).parent / "stored"
GAMES = "experts", "bandit", "advice", "convex", "convex_bandit"


def tournament(name, inputs=INPUTS):
    if name == "notebook":
        return runpy.run_path(str(inputs / "notebook.py"), run_name="__main__")["tournament"]
    return inputs / f"{name}.toml"


def run(name, out, inputs=INPUTS):
    return arena.run(tournament(name, inputs), out, workers=0, progress=False)


def write(name):
    folder = STORED / name
    run(name, folder)
    for unneeded in (folder / "_lock", *folder.glob("attacks/*/*.png")):
        unneeded.unlink(missing_ok=True)
    manifest = folder / "manifest.json"  # its paths are made relative to this folder
    manifest.write_text(manifest.read_text().replace(f"{STORED.parent}/", ""))


if __name__ == "__main__":
    shutil.rmtree(STORED, ignore_errors=True)
    for name in (*GAMES, "notebook"):
        write(name)
