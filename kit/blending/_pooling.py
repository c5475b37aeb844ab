"""Ways to combine aligned members, given their weights."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import iadd

import numpy as np

from kit.submissions.losses import ranks


def weighted_mean(members: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """One member at a time, so that memory does not grow with their number."""
    return reduce(iadd, (weight * values for weight, values in zip(weights, members, strict=True)))


def mean_rank(members: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The weighted mean of each column's ranks, scaled to lie within (0, 1)."""
    mean = weighted_mean((np.apply_along_axis(ranks, 0, values) for values in members), weights)
    return (mean - 0.5) / len(mean)


def weighted_vote(members: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Each row's label with the most weight, from (rows,) label numbers. A tie goes to the lowest number.

    >>> weighted_vote([np.array([0, 2]), np.array([1, 1]), np.array([1, 0])], np.array([0.4, 0.35, 0.25]))
    array([1, 2])
    """
    winner, most = members[0], np.zeros(len(members[0]))
    for candidate in members:
        # Rounded, so that the order of the members cannot break a tie.
        support = weighted_mean((labels == candidate for labels in members), weights).round(12)
        better = (support > most) | ((support == most) & (candidate < winner))
        winner, most = np.where(better, candidate, winner), np.maximum(support, most)
    return winner
