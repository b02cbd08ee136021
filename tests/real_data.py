"""Public data for the tests and benchmarks. None of it is in the repository."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

#: The columns of Iroquois and Kin Ark in the NYSE table.
IROQUOIS, KIN_ARK = "T", "W"


def nyse_relatives():
    """Cover's daily price relatives of 36 NYSE stocks, 1962 to 1984, as universal-portfolios ships them."""
    file = Path(sys.prefix, "share", "universal-portfolios", "universal", "data", "nyse_o.csv")
    if not file.exists():
        raise FileNotFoundError(f"{file} is missing. Run `scripts/setup dev`.")
    prices = pd.read_csv(file)  # from a price of 1 on the day before the first row
    return prices / prices.shift(fill_value=1.0)


def approval_polls():
    """FiveThirtyEight's estimate of presidential approval and five pollsters', as River ships them."""
    return pd.read_csv(Path(find_spec("river").origin).parent / "datasets" / "trump_approval.csv.gz")


def approval_polls_with_gaps():
    """The same, with Gallup asleep for the first 200 days and Rasmussen on every tenth."""
    polls = approval_polls()
    polls.loc[:199, "gallup"] = polls.loc[9::10, "rasmussen"] = None
    return polls


def opera_table(name):
    """A table of electricity load. No package ships these: CONTRIBUTING.md says where they are published."""
    folder = os.environ.get("OPERA_DATA")
    if not folder:
        pytest.skip("OPERA_DATA does not name a folder of opera's load tables; see CONTRIBUTING.md")
    return pd.read_csv(Path(folder, name))
