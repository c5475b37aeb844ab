"""Ways to combine aligned members, given their weights."""

from collections.abc import Sequence

import numpy as np

from kit.submissions.losses import ranks


def weighted_mean(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of (members, rows, columns) values."""
    return np.tensordot(weights, members.transpose(0, 2, 1), 1).T


def mean_rank(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of each column's ranks, scaled to lie within (0, 1)."""
    return (weighted_mean(np.apply_along_axis(ranks, 1, members), weights) - 0.5) / members.shape[1]


def weighted_vote(members: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Each row's label with the most weight, from (rows,) label numbers. A tie goes to the lowest number.

    >>> weighted_vote([np.array([0, 2]), np.array([1, 1]), np.array([1, 0])], np.array([0.4, 0.35, 0.25]))
    array([1, 2])
    """
    winner, most = members[0], np.zeros(len(members[0]))
    for candidate in members:
        # Rounded, so that the order of the members cannot break a tie.
        support = np.round(sum(w * (labels == candidate) for w, labels in zip(weights, members, strict=True)), 12)
        better = (support > most) | ((support == most) & (candidate < winner))
        winner, most = np.where(better, candidate, winner), np.maximum(support, most)
    return winner
