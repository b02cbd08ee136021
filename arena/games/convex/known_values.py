"""What the best possible learner can do in the convex games, under a built-in loss with no ridge.

Each lower bound comes from an oblivious adversary that draws at random. So it holds for a learner that
randomises, and with bandit feedback.
"""

import math

from arena.games import known_values
from arena.strategy.convex import Constants
from arena.strategy.domain import largest_norm


def lower_bound(game: Constants, horizon: int) -> float | None:
    """An expected regret that some adversary forces on every learner, or None if none is known."""
    bounds = {"linear": _linear, "hinge": _hinge, "quadratic": _quadratic, "square": _square}
    return (bounds[game.loss](game, horizon) or None) if game.loss in bounds else None


def minimax(game: Constants, horizon: int) -> float | None:
    """The lower bound, in the games with full information in which some learner is known to attain it."""
    return lower_bound(game, horizon) if _is_attained(game, horizon) else None


def _is_attained(game: Constants, horizon: int) -> bool:
    domain, (low, high) = game.domain, game.feature_range
    free = _room(game, 1) == game.feature_bound  # only the norm limits x
    cube = max(-low, high) <= _entry_bound(game) * (1 + 1e-12)  # only the entries' range does
    if game.loss == "quadratic":
        holds_every_x = domain.name != "simplex" and game.feature_bound <= domain.radius
        return free and holds_every_x and horizon <= known_values.SQUARE_LOSS_COMPUTED
    if game.loss != "linear":
        return False
    if domain.name == "simplex":  # the experts game
        solved = known_values.experts_minimax(game.dimension, horizon) is not None
        return solved and (cube or (free and game.dimension == 2))
    if domain.name == "box":  # a game of two experts in each coordinate
        return (cube and low == -high) or (free and game.dimension == 1)
    return free


def _entry_bound(game: Constants) -> float:
    """No x whose entries are all this small is too long."""
    return game.feature_bound / math.sqrt(game.dimension)


def _room(game: Constants, entries: int) -> float:
    """The largest h, or 0, for which x is legal if this many of its entries are ±h and the rest are 0."""
    low, high = game.feature_range
    return max(0.0, min(-low, high, game.feature_bound / math.sqrt(entries)))


def _linear(game: Constants, horizon: int) -> float:
    domain, dimension = game.domain, game.dimension
    two_experts = known_values.experts_lower_bound(2, horizon)
    if domain.name == "simplex":
        # The vertices are experts: two with losses ±h, or all with losses in the widest legal interval.
        (low, high), most = game.feature_range, _entry_bound(game)
        width = min(high, most) - max(low, -most)
        return max(
            2 * _room(game, 2) * two_experts, width * known_values.experts_lower_bound(dimension, horizon)
        )
    # Fair signs along the diagonal make its two ends experts.
    signs = game.diameter * math.sqrt(dimension) * _room(game, dimension) * two_experts
    if dimension == 1:
        return signs
    # Fair signs at right angles to the gradients' sum make it G√T long, whatever they are. On a ball ρG√T
    # is also the most that can be forced (Abernethy, Bartlett, Rakhlin and Tewari 2008).
    return max(signs, domain.radius * _room(game, 1) * math.sqrt(horizon))


def _hinge(game: Constants, horizon: int) -> float:
    """The loss is linear while x is short enough that no prediction passes ±1."""
    low, high = game.feature_range
    share = min(1.0, 1 / (game.feature_bound * largest_norm(game.domain)))
    return share * _linear(game, horizon) if share == 1 or low <= 0 <= high else 0.0


def _quadratic(game: Constants, horizon: int) -> float:
    """Predicting x on the longest stretch of the diagonal about 0 that is legal for both sides."""
    if game.domain.name == "simplex" or game.domain.middle:
        return 0.0
    reach = min(game.domain.reach, math.sqrt(game.dimension) * _room(game, game.dimension))
    return reach**2 * known_values.square_loss_lower_bound(horizon)


def _square(game: Constants, horizon: int) -> float:
    """Predicting y in each of k coordinates in turn, as far from 0 as the best point can in all at once."""
    if game.domain.name == "simplex" or game.domain.middle:
        return 0.0
    reach, count = game.domain.radius * _room(game, 1), min(game.dimension, horizon)
    if game.domain.name == "ball":
        count = max(1, min(count, int((reach / game.target_bound) ** 2)))
    return count * min(reach, game.target_bound) ** 2 * known_values.square_loss_lower_bound(horizon // count)
