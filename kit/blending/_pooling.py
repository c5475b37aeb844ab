"""Ways to combine aligned members, given their weights. Each but the vote is a weighted sum on some scale."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import iadd

import numpy as np

from kit._messages import KitError
from kit.submissions import Kind
from kit.submissions.losses import KAGGLE_CLIP, ranks

POOLS = ("mean", "geometric", "log1p", "rank", "vote")


def weighted_sum(members: Iterable[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """One member at a time, so that memory does not grow with their number."""
    return reduce(iadd, (weight * values for weight, values in zip(weights, members, strict=True)))


def pool(members: Iterable[np.ndarray], weights: np.ndarray, how: str, kind: Kind) -> np.ndarray:
    """Of (rows, columns) members."""
    if how == "rank":
        mean = weighted_sum((np.apply_along_axis(ranks, 0, values) for values in members), weights)
        return (mean - 0.5) / len(mean)
    if how == "log1p":
        return np.expm1(weighted_sum(map(np.log1p, members), weights))
    if how == "geometric":
        return from_logs(weighted_sum((to_logs(values, kind) for values in members), weights), kind)
    return weighted_sum(members, weights)


def to_logs(values: np.ndarray, kind: Kind) -> np.ndarray:
    """Log probabilities of classes, log odds of labels, or logs of amounts."""
    if kind is Kind.REGRESSION:
        if values.min() <= 0:
            raise KitError(f"a geometric mean needs positive values, but a member has {values.min():g}")
        return np.log(values)
    values = values.clip(KAGGLE_CLIP, 1 - KAGGLE_CLIP)
    return np.log(values if kind is Kind.MULTI_CLASS else values / (1 - values))


def from_logs(logs: np.ndarray, kind: Kind) -> np.ndarray:
    if kind is Kind.REGRESSION:
        return np.exp(logs)
    if kind is not Kind.MULTI_CLASS:
        return np.exp(-np.logaddexp(0, -logs))
    unscaled = np.exp(logs - logs.max(axis=1, keepdims=True))
    return unscaled / unscaled.sum(axis=1, keepdims=True)


def weighted_vote(members: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """Each row's label with the most weight, from (rows,) label numbers. A tie goes to the lowest number.

    >>> weighted_vote([np.array([0, 2]), np.array([1, 1]), np.array([1, 0])], np.array([0.4, 0.35, 0.25]))
    array([1, 2])
    """
    winner, most = members[0], np.zeros(len(members[0]))
    for candidate in members:
        # Rounded, so that the order of the members cannot break a tie.
        support = weighted_sum((labels == candidate for labels in members), weights).round(12)
        better = (support > most) | ((support == most) & (candidate < winner))
        winner, most = np.where(better, candidate, winner), np.maximum(support, most)
    return winner
