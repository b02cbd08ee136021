"""Measure the Hannan check's confusion matrix on pairs of known truth, played by the real engine.

    python benchmarks/hannan_calibration.py [finite] [convex] [--long] [--seed N] [--out DIR]

A family of pairs is the list PAIRS in hannan_FAMILY_pairs.py beside this file. Each pair is played
once, and then judged on several sets of horizons, in disjoint groups of 8, 16 and 32 repeats.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pandas as pd

import arena
from arena.analysis.hannan import hannan

HORIZON_SETS = [(100, 1000, 10_000), (1024, 4096, 16_384, 65_536), (1000, 10_000, 100_000)]
LONG_HORIZON_SETS = [(10_000, 100_000, 1_000_000)]
VERDICTS = ["consistent", "inconclusive", "inconsistent"]


def judgements(pair, horizon_sets, group_sizes, seed, folder):
    game, learner, adversary, weak, strong, _ = pair
    tournament = arena.Tournament(
        game=game,
        learners=[learner],
        adversaries=[adversary],
        horizons=sorted({horizon for horizons in horizon_sets for horizon in horizons}),
        repeats=max(group_sizes),
        seed=seed,
        log="curves",
    )
    results = arena.run(tournament, folder, workers=0, progress=False)
    matches, facts = results.matches, results.facts
    if errors := matches["error"].dropna().tolist():
        raise SystemExit(errors[0])
    keys = " ".join(map(str, game.values())) if isinstance(game, dict) else game
    name = f"{keys}: {facts.learners[0]} v {facts.adversaries[0]}"
    for horizons in horizon_sets:
        for size in group_sizes:
            for first in range(0, facts.repeats, size):
                group = matches.assign(repeat=matches["repeat"] - first)
                row = hannan(group, [results.curves], replace(facts, horizons=horizons, repeats=size)).iloc[0]
                case = {"pair": name, "horizon": horizons[-1], "repeats": size}
                yield case | {"sense": "weak", "truth": weak, "verdict": row["weak"]}
                if strong is not None:
                    yield case | {"sense": "strong", "truth": strong, "verdict": row["strong"]}


def print_confusion(cases):
    def line(title, rows):
        cells = []
        for sense in ("weak", "strong"):
            for truth in (True, False):
                said = rows.loc[(rows["sense"] == sense) & (rows["truth"] == truth), "verdict"]
                cells.append(" / ".join(str((said == verdict).sum()) for verdict in VERDICTS))
        print(f"| {title} | {' | '.join(cells)} |")

    print(f"{cases['pair'].nunique()} pairs. Each cell counts {' / '.join(VERDICTS)}.\n")
    print("| | weak, true | weak, false | strong, true | strong, false |\n|---|---|---|---|---|")
    for horizon, rows in cases.groupby("horizon"):
        line(f"T = {horizon:,}", rows)
    for repeats, rows in cases.groupby("repeats"):
        line(f"{repeats} repeats", rows)
    line("all", cases)

    wrong = cases[cases["verdict"] == cases["truth"].map({True: "inconsistent", False: "consistent"})]
    print("\nWrong verdicts:" if len(wrong) else "\nNo verdict was wrong.")
    for (pair, sense, verdict), rows in wrong.groupby(["pair", "sense", "verdict"]):
        where = ", ".join(f"{n} at T = {horizon}" for horizon, n in rows.groupby("horizon").size().items())
        print(f"- {pair}: {sense} {verdict}, {where}")


def main():
    known = sorted(path.stem.split("_")[1] for path in Path(__file__).parent.glob("hannan_*_pairs.py"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*", default=known, help=f"of {', '.join(known)}; by default all")
    parser.add_argument("--long", action="store_true", help="a million rounds, with 8 repeats")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep the matches here, and play only what is missing")
    arguments = parser.parse_args()
    horizon_sets, group_sizes = (LONG_HORIZON_SETS, [8]) if arguments.long else (HORIZON_SETS, [8, 16, 32])

    for family in arguments.families:
        started, cases = time.process_time(), []
        pairs = import_module(f"hannan_{family}_pairs").PAIRS
        with tempfile.TemporaryDirectory() as scratch:
            for number, pair in enumerate(pairs, start=1):
                print(f"\r{family}: pair {number} of {len(pairs)}", end="", file=sys.stderr)
                folder = Path(arguments.out or scratch, f"{family}-{arguments.seed}-{number}")
                cases += judgements(pair, horizon_sets, group_sizes, arguments.seed, folder)
        print(f", {time.process_time() - started:.0f} CPU seconds", file=sys.stderr)
        print(f"\n## {family}\n")
        print_confusion(pd.DataFrame(cases))


if __name__ == "__main__":
    main()
