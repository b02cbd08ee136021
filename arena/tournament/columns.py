"""The columns that a match produces, table by table."""

from typing import TYPE_CHECKING

from arena.audit.rows import GUARANTEE_COLUMNS
from arena.games.rules import Columns

if TYPE_CHECKING:
    from arena.tournament.plan import Plan

_MATCH: Columns = {
    "adversary_kind": "text",
    "status": "text",
    "culprit": "text",
    "error": "text",
    "error_round": "int",
    "traceback": "text",
    "total_loss": "float",
    "total_expected_loss": "float",
    "best_loss": "float",
    "regret": "float",
    "expected_regret": "float",
    "scale": "float",
    "sampled": "bool",
    "uses_horizon": "bool",
    "learner_uses_horizon": "bool",
    "uses_rng": "bool",
    "learner_compiled": "bool",
    "adversary_compiled": "bool",
    "seconds": "float",
}
_LOSSES: Columns = {"loss": "float", "expected_loss": "float"}
_REGRETS: Columns = {"regret": "float", "expected_regret": "float"}


def table_columns(plan: "Plan") -> dict[str, Columns]:
    rules = plan.rules
    stronger: Columns = dict.fromkeys(plan.regrets, "float")
    labelled = any(a.description and a.description.labels is not None for a in plan.adversaries)
    when: Columns = {"t": "int", "index": "text"} if labelled else {"t": "int"}
    tables = {
        "matches": _MATCH | stronger | rules.match_columns(),
        "curves": when | _REGRETS | stronger | rules.curve_columns(),
        "guarantees": GUARANTEE_COLUMNS,
    }
    if plan.log != "curves":
        tables["rounds"] = when | rules.round_columns(plan.log) | _LOSSES | _REGRETS | stronger
    return tables
