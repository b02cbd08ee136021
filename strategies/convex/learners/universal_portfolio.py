import math
from itertools import combinations
from typing import Literal

import numpy as np

import arena

from ...parameters import whole
from .portfolios import need_portfolios

_DEFAULT_POINTS = {2: 128, 3: 32, 4: 12, 5: 7}
_MOST_PORTFOLIOS = 10**6
_MOST_POINTS = 10_000
_MOST_WORK = 10**11  # portfolios × assets × rounds, when it chooses the points: a minute or two
_FEW_PORTFOLIOS = 4096  # so few that an exact rule is worth more than a cheaper one


def _gauss(assets: int, points: int) -> tuple[arena.Matrix, arena.Vector]:
    """A rule for the uniform distribution on the simplex, exact to degree 2·points − 1.

    Each asset takes a Beta-distributed share of what the earlier ones left, so the rule is a product.
    """
    from scipy.special import roots_jacobi

    portfolios, weights = np.ones((1, 1)), np.ones(1)
    for later in range(1, assets):
        roots, weight = roots_jacobi(points, later - 1, 0)
        share = (roots + 1) / 2
        rest = np.kron((1 - share)[:, None], portfolios)
        portfolios = np.column_stack([np.repeat(share, len(portfolios)), rest])
        weights = np.kron(weight / weight.sum(), weights)
    return portfolios, weights


def _grid(assets: int, points: int) -> tuple[arena.Matrix, arena.Vector]:
    """Every portfolio whose weights are multiples of 1/(points − 1), equally likely."""
    places = points + assets - 2
    bars = np.array(list(combinations(range(places), assets - 1)))
    portfolios = (np.diff(bars, prepend=-1, append=places) - 1) / (points - 1)
    return portfolios, np.full(len(portfolios), 1 / len(portfolios))


def _grid_size(assets: int, points: int) -> int:
    return math.comb(points + assets - 2, assets - 1)


def _exact_points(assets: int, rounds: int) -> int:
    """Points with which ``_gauss`` gives the wealth after so many rounds to 12 digits, on any market.

    The wealth is a polynomial of degree t in each share. On the ellipse |s| + |1 − s| = cosh(2n/t) it is at
    most exp(2n²/t) times the best portfolio's, which bounds its Chebyshev coefficients. So n points err
    by at most 4(d − 1)(t + 1)^d exp(−2n²/t) of the integral, and not at all while t < 2n.
    """
    needed = math.log(4e12 * (assets - 1)) + assets * math.log1p(rounds)
    return min(rounds // 2 + 1, math.ceil(math.sqrt(rounds * needed / 2)))


def _rounding(game: arena.ConvexGame, points: int) -> float:
    """The most that the grid's best portfolio loses to the best of all, per round.

    Round the best at random, without bias and with negatively correlated errors. Then only the loss's
    second-order term is left, and any set of assets has a share of variance at most ⌊d/2⌋/(2(points − 1))².
    """
    low, high = game.feature_range
    return game.dimension // 2 * min(high / low - 1, 1e100) ** 2 / (8 * (points - 1) ** 2)


def _log_stake(assets: int, rounding: float, t: int) -> float:
    """ln of a stake on each portfolio of a grid that is worth enough after round t to meet Cover's bound."""
    return rounding * t - (assets - 1) * math.log(t + 1)


def _choose_points(game: arena.ConvexGame) -> tuple[int, int]:
    """The points of a Gauss rule and of a grid in reserve, or 0 for none, that keep Cover's bound."""
    assets, horizon = game.dimension, game.horizon
    least = _DEFAULT_POINTS[assets]
    exact = max(least, _exact_points(assets, horizon))
    options = [(exact ** (assets - 1), exact, 0)]  # each starts with its number of portfolios

    def cost(grid: int, t: int) -> float:
        """ln of the stakes on the whole grid."""
        return math.log(_grid_size(assets, grid)) + _log_stake(assets, _rounding(game, grid), t)

    if options[0][0] > _FEW_PORTFOLIOS:
        # The bound needs both shares to be at most ½. Smaller ones keep the play nearer to the integral.
        grid = next((g for g in range(2, _MOST_POINTS) if cost(g, horizon) <= math.log(0.01)), 0)
        points = grid and next((n for n in range(least, exact) if cost(grid, 2 * n) <= math.log(0.25)), 0)
        if points:
            options.append((points ** (assets - 1) + _grid_size(assets, grid), points, grid))
    count, points, grid = min(options)
    if count > _MOST_PORTFOLIOS or count * assets * horizon > _MOST_WORK:
        raise arena.NotApplicable(
            f"keeping Cover's bound on {assets} assets for {horizon:,} rounds takes {count:,} portfolios, "
            "which is too slow; shorten the horizon, narrow feature_range, or give points and lose that bound"
        )
    return points, grid


class _WealthAverage:
    """The average of some rebalanced portfolios, each weighted by its prior times its wealth."""

    def __init__(self, game: arena.ConvexGame, portfolios: arena.Matrix, prior: arena.Vector) -> None:
        self.holdings = np.ascontiguousarray(portfolios.T)
        self.log_losses = -np.log(prior)
        self.recent = np.ones(len(prior))  # growth since ``log_losses`` was last brought up to date
        self.weights = prior
        low, high = game.feature_range
        self.patience = max(1, int(50 / max(1.0, abs(math.log(low)), abs(math.log(high)))))

    def average(self) -> arena.Vector:
        return arena.normalise(self.holdings @ (self.weights * self.recent))

    def grow(self, t: int, x: arena.Vector) -> None:
        self.recent *= x @ self.holdings
        if t % self.patience == 0:  # logarithms are slow, so take them only before a float could overflow
            self.log_losses -= np.log(self.recent)
            self.recent[:] = 1.0
            self.weights = arena.softmin(self.log_losses, 1.0)


class _Reserve:
    """Keeps a learner as rich as stakes on a grid of portfolios, which suffice for Cover's bound.

    The stakes shrink with time, and holding them in the grid's average keeps up with them. In the first
    ``exact`` rounds they are held so, and are fixed and at most half of the starting wealth. The rest, in an
    exact Gauss rule, then keeps the bound: an integral has a factor of 2 to spare on every product of
    different assets' prices, and on a power of one price the grid's mean is above the integral. Later, only
    as much is held as the worst next round requires, which on most markets is nothing.
    """

    def __init__(self, game: arena.ConvexGame, points: int, exact: int, horizon: int) -> None:
        self.assets, self.exact, self.horizon = game.dimension, exact, horizon
        self.grid = _WealthAverage(game, *_grid(self.assets, points))
        self.rounding = _rounding(game, points)
        self.worst = game.feature_range[0] / game.feature_range[1]  # one portfolio's growth over another's
        self.lead = math.log(_grid_size(self.assets, points))  # ln(the grid's total wealth/the learner's)
        self.point = game.domain.centre()

    def protect(self, t: int, wanted: arena.Vector) -> arena.Vector:
        """The portfolio to play in round t, in place of ``wanted``."""
        # The stake is convex in the round, so the first and the last that are left decide.
        first = _log_stake(self.assets, self.rounding, max(t, self.exact + 1))
        share = math.exp(max(first, _log_stake(self.assets, self.rounding, self.horizon)) + self.lead)
        if t > self.exact:
            share = (share - self.worst) / (1 - self.worst) if share > self.worst else 0.0
        return wanted + min(share, 1.0) * (self.point - wanted)

    def update(self, t: int, x: arena.Vector, played: arena.Vector) -> None:
        self.lead += math.log((self.point @ x) / (played @ x))
        self.grid.grow(t, x)
        self.point = self.grid.average()


class UniversalPortfolio(_WealthAverage, arena.ConvexLearner):
    """The average of all rebalanced portfolios, each weighted by the wealth that it has made.

    The average is an integral over the simplex, so this is for a few assets. By default it keeps Cover's
    bound on every market. It takes enough points for the integral to be exact to the horizon where that is
    cheap, as for two assets and 600,000 rounds. Elsewhere it takes fewer, and moves wealth to an even grid
    of portfolios, which includes the vertices, when the bound is at risk. It refuses a game that would
    need over a million portfolios, or 10¹¹ portfolios × assets × rounds.

    Args:
        rule: How to integrate. ``gauss`` is exact for 2·points − 1 rounds, and close long after that
            on real prices. ``grid`` spaces the portfolios evenly, as Cover did.
        points: The number along each edge. By default ``gauss`` takes what Cover's bound needs at the
            horizon, and ``grid`` takes 128, 32, 12 and 7, for 2 to 5 assets. With a fixed number,
            regret is linear in the long run.

    Credit: Cover 1991; the bound is from Cover and Ordentlich 1996. The Gauss rule, the grid held in
    reserve and the bound for ``grid`` are Arena's own.
    """

    compiled = True
    revision = 2

    def __init__(
        self,
        game: arena.ConvexGame,
        rng: np.random.Generator,
        rule: Literal["gauss", "grid"] = "gauss",
        points: int | None = None,
    ) -> None:
        need_portfolios(game)
        assets = game.dimension
        if points is None and assets not in _DEFAULT_POINTS:
            raise arena.NotApplicable(f"it is for at most 5 assets unless points is given, not {assets}")
        self.gauss, self.smoothness = rule == "gauss", game.smoothness
        self.self_tuned, grid = self.gauss and points is None, 0
        if self.self_tuned:
            self.points, grid = _choose_points(game)
        else:
            self.points = (
                _DEFAULT_POINTS[assets] if points is None else whole("points", points, 2, _MOST_POINTS)
            )
        count = self.points ** (assets - 1) if self.gauss else _grid_size(assets, self.points)
        if count > _MOST_PORTFOLIOS or count * assets > 20 * _MOST_PORTFOLIOS:
            raise arena.NotApplicable(
                f"{self.points} points an edge are too many portfolios of {assets} assets"
            )
        super().__init__(game, *(_gauss if self.gauss else _grid)(assets, self.points))
        self.guarded = grid > 0  # compiled code needs a reserve even where it is not used
        self.reserve = _Reserve(game, max(grid, 2), 2 * self.points - 1, game.horizon if grid else 0)
        self.point = game.domain.centre()

    def play(self, t: int) -> arena.Vector:
        self.point = self.reserve.protect(t, self.average()) if self.guarded else self.average()
        return self.point

    def update(self, t: int, loss: arena.RoundLoss) -> None:
        self.grow(t, loss.x)
        if self.guarded:
            self.reserve.update(t, loss.x, self.point)

    def guarantee(self) -> arena.Guarantee:
        assets, count = self.holdings.shape
        if self.self_tuned:
            return arena.Guarantee(lambda run: (assets - 1) * np.log1p(run.t), name="(d − 1) ln(t + 1)")
        if self.gauss:
            return arena.Guarantee(
                lambda run: np.where(run.t < 2 * self.points, (assets - 1) * np.log1p(run.t), np.nan),
                name="(d − 1) ln(t + 1), while the rule is exact",
            )
        # Rounding the best portfolio to the grid, within its face, costs only the second-order term.
        rounding = self.smoothness * assets / (8 * (self.points - 1) ** 2)
        return arena.Guarantee(
            lambda run: math.log(count) + rounding * run.t, name="ln(portfolios) + Hdt/(8(points − 1)²)"
        )
