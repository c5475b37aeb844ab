"""What kind of scores a sport has."""

from enum import IntEnum

import numpy as np

from ._matches import MOST_GOALS

_POISSON_DISPERSION = (0.6, 1.9)  # variance over mean of the total; sets vary less, and runs more
_MIXED_UNITS = 6  # large totals over the median one
MATCHES_TO_JUDGE = 100  # with fewer, the spread of the totals is too noisy to show the kind of sport


class Scoring(IntEnum):
    GOALS = 0
    MARGIN = 1
    WINS = 2


def scoring_of(scores: np.ndarray) -> Scoring:
    """Whether a sport is one of goals, margins or wins, from its (matches, 2) scores."""
    total = scores.sum(axis=1)
    if (total == 1).all() or _mixes_units(total):
        return Scoring.WINS
    return Scoring.GOALS if _like_goals(scores) else Scoring.MARGIN


def _mixes_units(total: np.ndarray) -> bool:
    """Whether some scores count maps and others rounds, say, so that margins cannot be compared."""
    return len(total) >= MATCHES_TO_JUDGE and bool(np.quantile(total, 0.95) > _MIXED_UNITS * max(np.median(total), 2))


def _like_goals(scores: np.ndarray) -> bool:
    total = scores.sum(axis=1)
    if (scores % 1).any() or total.mean() > MOST_GOALS:
        return False
    usual = np.minimum(total, np.quantile(total, 0.99))  # one 31-0 says nothing about a sport
    low, high = _POISSON_DISPERSION
    return len(total) < MATCHES_TO_JUDGE or bool(low * usual.mean() <= usual.var() <= high * usual.mean())
