"""A regression of the next season on age and league, which thin cells borrow from.

    chance(age, origin -> outcome) is proportional to   curve(age, outcome) x popularity(outcome)
                                                        x pull(origin's level, outcome) x pull(origin, outcome)

Staying is an outcome of its own, whichever the league. The factors are updated in turn, each by setting the moves
that it expects beside those that were seen, as in iterative proportional fitting. So the fit expects as many
arrivals and exits as there were, and at their ages. A chain that is multiplied over twenty seasons needs that.
"""

from typing import NamedTuple

import numpy as np

from ._moves import Forecast, Moves

# `python scripts/bench/careers.py --tune` halves and doubles these. A pull is a factor on the rate of a move.
# Each is shrunk toward 1 by a prior that counts as this many moves:
_PAIR_WEIGHT = 0.4  # few, since most pairs of leagues never exchange players
_SHARE_WEIGHT = 16.0  # more, times the outcome's share of all moves: every league has stays and exits
_LEVEL_WEIGHT = 2.0  # for the pull from a whole level
_NEIGHBOUR_SHARE = 0.7  # of the pull between two leagues, what starts from the partners that they share
# The logarithm of a curve is a Gaussian process: a slope, a broad hump, and bends such as a junior age limit.
_SLOPE_SPREAD = 0.2  # the slope's standard deviation, for each year of age
_HUMP_SPREAD, _HUMP_YEARS = 2.0, 4.0  # the broad hump's standard deviation, on the log scale, and its width in years
_BEND_SPREAD, _BEND_YEARS = 0.5, 1.2  # the same for the sharp bends

_UNSEEN_MOVES = 0.5  # what an outcome that no one had counts as, so that it stays possible
_LEAST_VARIANCE = 0.02  # shapes of a curve that vary less cost time and change nothing
_ROUNDS = 15  # of refitting each factor in turn; a fixed number bounds the time


class Regression(NamedTuple):
    """The fitted factors. Their columns are the outcomes, and then staying."""

    by_age: np.ndarray  # (ages, outcomes + 1)
    by_origin: np.ndarray  # (states, outcomes + 1), 0 for a state's own column

    def matrix(self, age: int) -> np.ndarray:
        """One age's chances as (states, outcomes)."""
        scale = 1 / (self.by_origin @ self.by_age[age])
        chances = self.by_origin[:, :-1] * self.by_age[age, :-1]
        np.fill_diagonal(chances, self.by_origin[:, -1] * self.by_age[age, -1])
        chances *= scale[:, None]
        return chances


def fit_regression(moves: Moves, level: np.ndarray) -> tuple[Regression, Forecast]:
    """The regression and its chances of the counted moves, from a number for each state's level."""
    states, origin = moves.states, moves.origin
    outcome = np.where(origin == moves.outcome, states + 1, moves.outcome)
    players = moves.by_origin(moves.counts)
    seen_by_age = np.stack([np.bincount(outcome, row, states + 2) for row in moves.counts])
    seen = np.zeros((states, states + 2))
    seen[origin, outcome] = moves.counts.sum(0)
    members = np.eye(level.max() + 1)[level].T  # (levels, states)

    possible = ~np.eye(states, states + 2, dtype=bool)
    possible[-1, states] = False  # a gap year is known only by the season after it, so no exit follows one
    arrivals = np.maximum(seen.sum(0), _UNSEEN_MOVES)
    weight = _PAIR_WEIGHT + _SHARE_WEIGHT * arrivals / arrivals.sum()
    pair_seen, pair_start = (seen + weight) * possible, weight / _neighbourliness(seen)
    level_seen = members @ seen + _LEVEL_WEIGHT

    shapes = _curve_shapes(players.sum(1))
    coefficients = np.zeros((states + 2, shapes.shape[1]))
    curve, popularity, pull = np.ones(seen_by_age.shape), arrivals / arrivals.sum(), possible * 1.0
    level_pull, by_origin = np.ones(level_seen.shape), pull * popularity
    for _ in range(_ROUNDS):
        expected = curve * (players / (curve @ by_origin.T) @ by_origin)
        coefficients, precision = _improve_curves(coefficients, shapes, seen_by_age, expected)
        curve = np.exp(shapes @ coefficients.T)

        exposure = (players / (curve @ by_origin.T)).T @ curve  # times by_origin, the moves that are expected
        level_exposure = members @ (exposure * pull)
        popularity = arrivals / ((level_exposure * level_pull).sum(0) + _UNSEEN_MOVES)
        level_pull = level_seen / (level_exposure * popularity + _LEVEL_WEIGHT)
        usual = (level_pull * popularity)[level]
        pull = pair_seen / (exposure * usual + pair_start)
        by_origin = usual * pull

    fitted = curve[:, outcome] * by_origin[origin, outcome] / (curve @ by_origin.T)[:, origin]
    # Without one move, its pair's pull loses that count, and its curve falls by the move's leverage.
    leverage = ((shapes @ np.linalg.inv(precision)) * shapes).sum(2).T[:, outcome]
    count = np.maximum(seen[origin, outcome], 1) + weight[outcome]
    kept = (count - 1) / count * np.exp(-leverage * (1 - fitted))
    return Regression(curve, by_origin), Forecast(fitted, fitted * kept / (1 - fitted + fitted * kept))


def _neighbourliness(seen: np.ndarray) -> np.ndarray:
    """How many times more often than by chance two moves, in either direction, lead from one league to another.

    It finds a country's leagues without being told of countries.
    """
    leagues = len(seen) - 1
    links = seen[:leagues, :leagues] + seen[:leagues, :leagues].T
    size = links.sum(1) + 1
    step = links / size[:, None]
    ratio = np.ones(seen.shape)
    ratio[:leagues, :leagues] = 1 - _NEIGHBOUR_SHARE + _NEIGHBOUR_SHARE * (step @ step) / (size / size.sum())
    return ratio


def _curve_shapes(players: np.ndarray) -> np.ndarray:
    """(ages, shapes), from the players of each age. Standard normal coefficients on these draw a curve's logarithm."""
    ages = np.arange(len(players))
    years, apart = ages - ages @ players / max(players.sum(), 1), ages - ages[:, None]
    covariance = _SLOPE_SPREAD**2 * np.outer(years, years)
    for spread, width in ((_HUMP_SPREAD, _HUMP_YEARS), (_BEND_SPREAD, _BEND_YEARS)):
        covariance += spread**2 * np.exp(-0.5 * (apart / width) ** 2)
    variances, shapes = np.linalg.eigh(covariance)
    return shapes[:, variances > _LEAST_VARIANCE] * np.sqrt(variances[variances > _LEAST_VARIANCE])


def _improve_curves(
    coefficients: np.ndarray, shapes: np.ndarray, seen: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One Newton step of each outcome's Poisson regression on age: the new coefficients, and their precision."""
    size = shapes.shape[1]
    products = (shapes[:, :, None] * shapes[:, None]).reshape(len(shapes), -1)
    precision = (expected.T @ products).reshape(-1, size, size) + np.eye(size)
    step = np.linalg.solve(precision, ((seen - expected).T @ shapes - coefficients)[..., None])[..., 0]
    # Far from the fit, a full step on a logarithm overshoots.
    return coefficients + step / np.maximum(np.abs(step @ shapes.T).max(1, keepdims=True), 1), precision
