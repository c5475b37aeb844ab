"""Exponential weights. All of this takes losses, where lower is better; negate a score where higher is."""

from statistics import median, median_low

import numpy as np
from numpy.typing import ArrayLike

from kit._messages import KitError

_OUTLYING_GAP = 10  # a member this many median gaps behind the best does not affect the default sharpness
_FAR_AHEAD = 4  # a lead of this many median gaps among the rest suggests a typo
_LEAST_ODD_LEAD = 0.01  # unless it is under this share of the runner-up's score, as an honest lead often is


def exponential_weights(losses: ArrayLike, sharpness: float | None = None) -> np.ndarray:
    """Weights in proportion to exp(b x (best - loss)), from the notebook "Exponentially Weighted Ensemble".

    Args:
        losses: each member's score, where lower is better. Negate a score where higher is.
        sharpness: b; 0 gives equal weights. By default the median member behind the best counts for 1 / (n + 1) of it,
            where there are n members that are no outliers.

    Returns:
        A weight for each loss. They sum to 1.

    Raises:
        KitError: if the sharpness is negative or not finite.

    Examples:
        >>> exponential_weights([0.99661, 0.99695, 1.00523], sharpness=490).round(3)
        array([0.537, 0.455, 0.008])
    """
    losses = np.asarray(losses, float)
    if sharpness is None:
        sharpness = default_sharpness(losses)
    if not 0 <= sharpness < np.inf:
        raise KitError(f"found the sharpness {sharpness}, expected a finite number, zero or more")
    weights = np.exp(sharpness * (losses.min() - losses))
    return weights / weights.sum()


def default_sharpness(losses: ArrayLike) -> float:
    """The b at which a typical member counts for 1 / (n + 1) of the best, so that no crowd outvotes it.

    Members more than ten times as far behind as the median one are left out of both n and what is typical.

    >>> exponential_weights([10, 11]), exponential_weights([0.10, 0.11, 50]).round(6)
    (array([0.75, 0.25]), array([0.75, 0.25, 0.  ]))
    """
    losses = np.asarray(losses, float)
    gaps = losses - losses.min()
    behind = gaps[gaps > 0]
    if not len(behind):
        return 0.0
    # The margin keeps a gap of exactly ten medians on one side, however the scores are rescaled.
    limit = _OUTLYING_GAP * median_low(behind) * (1 + 1e-6)
    return float(np.log(1 + (gaps <= limit).sum()) / median(behind[behind <= limit]))


def effective_members(weights: ArrayLike) -> float:
    """How many equal weights would be as concentrated as these: 1 / the sum of their squares."""
    return float(1 / np.square(weights).sum())


def far_ahead(losses: np.ndarray) -> int | None:
    """The member whose lead is as likely to be a typo as skill, if there is one."""
    if len(losses) < 2:
        return None
    best, second, *rest = np.sort(losses)
    crowded = len(rest) > 1 and second - best > max(_LEAST_ODD_LEAD * abs(second), _FAR_AHEAD * (median(rest) - second))
    return int(losses.argmin()) if crowded or 0 <= best < second / 2 else None
