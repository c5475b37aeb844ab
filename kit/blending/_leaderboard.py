"""Weights, and the blend's public score, from the members' public scores alone."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ._identities import Identity, supported_weights
from ._weights import default_sharpness, exponential_weights

SMALLEST_BOARD = 150  # public rows, below which scores support nothing finer than exponential weights
_PRIOR_PRECISION = 8.0  # of a weight around its exponential one
_SMALL_BOARD_CAUTION = 600  # public rows, at which the ridge is doubled
_SHARPER = 1.5  # than the default b, which must also suit the noisy scores of the smallest boards
_MISFIT = 1e-4  # how far the truth may lie outside all blends, as a variance on the scale of log-likelihood
_WEIGHT_SPREAD = 0.25  # how far an honest weight may lie from its exponential one, as a standard deviation
_DIVERSITY = 5.0  # members that differ much can honestly move further
_FLATTERY = 1.06
_IMPOSSIBLE = 4.0  # standard deviations
_NOTHING = 1e-5  # a gain in log-likelihood for each row


class Estimate(NamedTuple):
    """A predicted public score."""

    score: float
    error: float  # one standard error


class Board(NamedTuple):
    rows: int  # that the scores were computed on
    share: float  # of the rows that the identity sees; 1 where it sees exactly those


def rounding(scores: np.ndarray) -> float:
    """The step that scores are rounded to, as their digits show."""
    return 10.0 ** min(int(Decimal(repr(score)).normalize().as_tuple().exponent) for score in [*scores.tolist(), 0.1])


def _rounding_variance(of: Identity, scores: np.ndarray) -> float:
    return float(np.mean((of.loss(scores + rounding(scores)) - of.loss(scores)) ** 2) / 12)


def starting_weights(scores: np.ndarray, sharpness: float | None) -> np.ndarray:
    return exponential_weights(scores, _SHARPER * default_sharpness(scores) if sharpness is None else sharpness)


def leaderboard_weights(of: Identity, scores: np.ndarray, toward: np.ndarray, board: Board) -> np.ndarray:
    return supported_weights(of, of.loss(scores), toward, _ridge(of, scores, board), board.rows)


def _ridge(of: Identity, scores: np.ndarray, board: Board) -> float:
    """Shrinkage against the luck of the public rows, and against the rounding of the scores."""
    by_rounding = np.sqrt(_PRIOR_PRECISION * _rounding_variance(of, scores)) / of.noise(of.loss(scores))
    return _PRIOR_PRECISION / board.rows * (1 + _SMALL_BOARD_CAUTION / board.rows) + by_rounding


def estimate(of: Identity, scores: np.ndarray, weights: np.ndarray, board: Board) -> Estimate:
    by_row = of.expand(weights).by_row
    loss = weights @ of.loss(scores) + by_row.mean()
    variance = by_row.var() * (1 - board.share) / board.rows + _rounding_variance(of, scores) * weights @ weights
    return Estimate(float(of.score(loss)), float(of.score(loss + np.sqrt(variance)) - of.score(loss)))


def idle_members(of: Identity, scores: np.ndarray, weights: np.ndarray, board: Board) -> np.ndarray:
    """Those without which the rest could score as well."""
    curvature = of.expand(weights).curvature / of.noise(of.loss(scores)) + _ridge(of, scores, board) * np.eye(
        len(weights)
    )
    return weights**2 / (2 * np.diag(np.linalg.inv(curvature + 1e3 * of.sums_to_one))) < _NOTHING


def impossible_scores(
    of: Identity, scores: np.ndarray, weights_of: Callable[[np.ndarray], np.ndarray], board: Board
) -> np.ndarray:
    """The members whose scores contradict their files and the other scores.

    If a blend is near the truth, the slope of its loss toward each member is small, and the files say how small.
    A slope that the others' cannot explain marks a wrong score. `weights_of` blends the members in a mask.
    """
    trusted = np.ones(len(scores), bool)
    losses = of.loss(scores)
    while trusted.sum() > 1:
        unit = of.noise(losses[trusted])
        around = of.expand(weights_of(trusted))
        slope, curvature = (losses + around.slopes.mean(axis=1)) / unit, around.curvature / unit
        honest_moves = _WEIGHT_SPREAD**2 * np.eye(len(scores)) + _DIVERSITY * curvature
        covariance = curvature * (1 / board.rows + _MISFIT) + curvature @ honest_moves @ curvature
        covariance += np.cov(around.slopes) / unit**2 * (1 - board.share) / board.rows
        covariance += (4 * _rounding_variance(of, scores) / unit**2 + 1e-12) * np.eye(len(scores))
        if of.sums_to_one:  # the truth's own variance adds the same to every squared error
            slope, covariance = slope - np.median(slope), covariance + 1.0
        precision = np.linalg.inv(covariance[np.ix_(trusted, trusted)])
        surprise = precision @ slope[trusted] / np.sqrt(np.diag(precision))
        if np.abs(surprise).max() < _IMPOSSIBLE:
            break
        # Near twins contradict each other alike, and the score that looks too good is the one that would be chased.
        suspicion = np.abs(surprise) * np.where(surprise < 0, _FLATTERY, 1)
        trusted[np.flatnonzero(trusted)[suspicion.argmax()]] = False
    return ~trusted
