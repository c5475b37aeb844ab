"""Aligned members as one array, and the scales on which they are pooled. Rows run along the last axis."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import Self

import numpy as np

from kit._messages import KitError
from kit.submissions import Judging, Kind
from kit.submissions.losses import KAGGLE_CLIP, ranks

POOLS = ("mean", "geometric", "log1p", "rank", "vote")


@dataclass(frozen=True, eq=False)
class Members:
    values: np.ndarray  # (members, columns, rows); labels by their numbers
    names: list[str]
    columns: list[str]
    judging: Judging

    @property
    def rows(self) -> int:
        return self.values.shape[2]

    @property
    def usual_pool(self) -> str:
        """The default kind of average, for weights that were not fitted."""
        return "vote" if self.judging.kind is Kind.LABEL else "rank" if self.judging.by_order else "mean"

    def some_rows(self, most: int) -> np.ndarray:
        """The values of evenly spaced rows."""
        return self.values[..., :: -(-self.rows // most)]

    def without(self, names: Collection[str]) -> Self:
        kept = [at for at, name in enumerate(self.names) if name not in names]
        return replace(self, values=self.values[kept], names=[self.names[at] for at in kept]) if names else self

    def pooled(self, pool: str, weights: np.ndarray) -> np.ndarray:
        """The members' weighted pool, as (columns, rows)."""
        if pool == "vote":
            return weighted_vote(self.values, weights)
        return from_scale(self.total(pool, weights), pool, self.judging.kind)

    def total(self, pool: str, weights: np.ndarray) -> np.ndarray:
        """Members are added one at a time, so that no second array of them all is made."""
        terms = (weights[at] * to_scale(self.values[at], pool, self.judging.kind) for at in np.flatnonzero(weights))
        return reduce(iadd, terms)


def to_scale(values: np.ndarray, pool: str, kind: Kind) -> np.ndarray:
    """The scale on which a pool is a weighted sum. The geometric one has log chances, log odds or log amounts."""
    if pool == "rank":
        return np.apply_along_axis(lambda column: (ranks(column) - 0.5) / len(column), -1, values)
    if pool != "geometric":
        return np.log1p(values) if pool == "log1p" else values
    if kind is Kind.REGRESSION:
        if values.min() <= 0:
            raise KitError(f"a geometric mean needs positive values, but a member has {values.min():g}")
        return np.log(values)
    values = values.clip(KAGGLE_CLIP, 1 - KAGGLE_CLIP)
    return np.log(values if kind is Kind.MULTI_CLASS else values / (1 - values), out=values)


def from_scale(total: np.ndarray, pool: str, kind: Kind) -> np.ndarray:
    if pool != "geometric":
        return np.expm1(total) if pool == "log1p" else total
    if kind is Kind.REGRESSION:
        return np.exp(total)
    if kind is not Kind.MULTI_CLASS:
        return np.exp(-np.logaddexp(0, -total))
    unscaled = np.exp(total - total.max(axis=0))
    return unscaled / unscaled.sum(axis=0)


def weighted_vote(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's label with the most weight. A tie goes to the lowest number.

    >>> weighted_vote(np.array([[0, 2], [1, 1], [1, 0]]), np.array([0.4, 0.35, 0.25]))
    array([1, 2])
    """
    winner, most = members[0], np.zeros(members[0].shape)
    for candidate in members:
        # Rounded, so that the order of the members cannot break a tie.
        support = np.tensordot(weights, members == candidate, 1).round(12)
        better = (support > most) | ((support == most) & (candidate < winner))
        winner, most = np.where(better, candidate, winner), np.maximum(support, most)
    return winner
