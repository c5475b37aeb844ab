"""The one objective that every model is fitted to: the weighted losses of its matches, under its priors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ._fitting import Learned, Losses, Training, minimise
from ._priors import Params, Priors, Scores

# Where a fit leaves what it has found of the objective's shape, for a refit to start from. It is never saved.
CURVATURE = "curvature"
_PROBES = 4  # random gradients that estimate the curvature; it only scales the steps, so a few will do
_STALE_GROWTH = 8  # of the matches, after which the curvature is probed afresh


class Taught(NamedTuple):
    """Each match's weight and role in a fit."""

    weight: np.ndarray  # in the objective
    train: np.ndarray  # whether it is a scored training match
    valid: np.ndarray
    day: np.ndarray


class Slope(NamedTuple):
    total: float  # the weighted sum of the losses that are minimised
    log_loss: np.ndarray  # of each match's outcome
    gradient: Params  # of the total, by each constant


def learn_constants(
    slope: Callable[[Params, np.ndarray], Slope],
    priors: Priors,
    taught: Taught,
    training: Training,
    *,
    start: Params | None,
    progress: bool,
    keep_curvature: bool = False,
) -> Learned:
    """The constants that minimise (weighted losses + |standard scores|^2 / 2) / the sum of the weights.

    Args:
        slope: from the constants and each match's weight.
        start: the result of a fit to fewer matches.
        keep_curvature: hand the objective's shape on to the next fit, which is worth it where the constants are few.
    """
    scores, size = Scores(priors), max(taught.weight.sum(), 1)
    first = scores.of(start or {})
    if not (taught.train.any() or taught.valid.any()) or not len(first):
        return Learned(scores.constants(first), pd.DataFrame({"train": []}, pd.RangeIndex(0, name="step")))

    def evaluate(free: np.ndarray) -> tuple[Losses, np.ndarray]:
        constants = scores.constants(free)
        total, log_loss, gradient = slope(constants, taught.weight)
        train, valid = (log_loss[rows].mean() if rows.any() else np.nan for rows in (taught.train, taught.valid))
        return Losses((total + free @ free / 2) / size, train, valid), (scores.slope(constants, gradient) + free) / size

    earlier = (start or {}).get(CURVATURE)
    if earlier is not None and len(earlier) == len(first) + 1 and size <= _STALE_GROWTH * earlier[-1, 0]:
        steps, probed_at = _grown(earlier[:-1, : len(first)], size / earlier[-1, 1]), earlier[-1, 0]
    else:
        steps, probed_at = _probe(slope, scores, first, taught) ** -0.5, size
    best, path, covariance = minimise(evaluate, first, steps, size, training, progress, keep_curvature)
    constants = scores.constants(best)
    if covariance is not None and len(first) > 1:
        constants[CURVATURE] = np.vstack([covariance, np.resize([probed_at, size], len(first))])
    return Learned(constants, path)


def _probe(
    slope: Callable[[Params, np.ndarray], Slope], scores: Scores, free: np.ndarray, taught: Taught
) -> np.ndarray:
    """About the objective's second derivative by each score, in nats.

    With each day's losses given a random sign, the gradient's mean square is the Fisher information.
    """
    constants, day = scores.constants(free), np.unique(taught.day, return_inverse=True)[1]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (day.max() + 1, _PROBES))
    probes = [scores.slope(constants, slope(constants, taught.weight * own[day]).gradient) for own in signs.T]
    return 1 + np.nan_to_num(np.mean(np.square(probes), axis=0))


def _grown(covariance: np.ndarray, growth: float) -> np.ndarray:
    """A square root of the scores' covariance, once the matches' part of its inverse has grown by this factor."""
    variances, directions = np.linalg.eigh(covariance)
    return directions / np.sqrt(1 + growth * np.maximum(1 / np.maximum(variances, 1e-12) - 1, 0))
