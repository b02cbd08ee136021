"""Every built-in's time a round at two sizes, against a cheap opponent."""

from itertools import product

import arena
from arena.plugins.catalogue import discover
from arena.plugins.plugin import Plugin
from arena.tournament.parameters import required
from benchmarks.measure import figure, in_turns, one_match

SIZES = (10, 100)
_SECONDS = 0.1  # for one reading
_CONVEX = [
    {"loss": "linear"},
    {"loss": "quadratic"},
    {"loss": "square"},
    {"loss": "hinge"},
    {"loss": "neg_log", "domain": "simplex"},
]
#: For each game: the key for its size, the settings to try until one suits, and opponents to try likewise.
_GAMES = {
    "experts": ("actions", [{}], ["uniform"], ["punish_last"]),
    "bandit": ("actions", [{}], [], ["punish_last"]),
    "advice": ("actions", [{}, {"loss": "zero_one"}], ["uniform"], ["perfect_expert"]),
    "convex": ("dimension", _CONVEX, ["gradient_descent"], ["random_signs", "regression", "noisy_pull"]),
    "convex_bandit": ("dimension", _CONVEX, [], ["random_signs"]),
}


def _nanoseconds(plugin: Plugin, size: int) -> str:
    name = plugin.games[0]
    key, variants, learners, adversaries = _GAMES[name]
    is_learner = plugin.role == "learner"
    for variant, opponent in product(variants, adversaries if is_learner else learners):
        sides = (plugin.name, opponent) if is_learner else (opponent, plugin.name)
        game = {"name": name, key: size, **variant}
        try:
            rough = one_match(*sides, game, 2000)()
            horizon = min(10**6, max(2000, int(_SECONDS / rough)))
            (a_round,) = in_turns(one_match(*sides, game, horizon), turns=3)
        except arena.InputError:
            continue
        return figure(a_round * 1e9, 2)
    return "–"


def time_a_round() -> tuple[list[str], list[list[str]]]:
    plugins = [
        p
        for p in discover().plugins
        if p.builtin and p.role in ("learner", "adversary") and not required(p.load())
    ]
    plugins.sort(key=lambda p: (list(_GAMES).index(p.games[0]), p.role != "learner", p.name))
    rows = [[p.games[0], p.role, f"`{p.name}`", *(_nanoseconds(p, size) for size in SIZES)] for p in plugins]
    return ["Game", "Side", "Strategy", *(f"ns at {size}" for size in SIZES)], rows
