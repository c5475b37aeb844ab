"""Members' forecasts with the true outcomes, which is the input of every fit."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from kit.submissions import Metric

from ._decision import Goal
from ._members import Members, to_scale
from ._weights import default_sharpness, exponential_weights

FOLDS = 5  # the usual number, so that each fit sees four fifths of the rows
FEWEST_ROWS = 10 * FOLDS  # ten for each fold
_SHARPNESS_FACTORS = (0, 0.25, 0.5, 1, 2, 4, 8, 32)  # times the default: from equal weights to nearly the best alone


@dataclass(frozen=True, eq=False)
class Labelled(Members):
    """Where the file wants labels, `goal` has the real metric, and `judging` a loss of the chances behind them."""

    truth: np.ndarray  # (columns, rows)
    classes: np.ndarray  # each row's place among the sorted labels; zeros for amounts
    folds: np.ndarray
    goal: Goal | None
    _scales: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    def take(self, rows: np.ndarray) -> Self:
        by_row = {name: getattr(self, name).take(rows, axis=-1) for name in ("values", "truth", "classes", "folds")}
        return replace(self, **by_row)

    def on_scale(self, pool: str) -> np.ndarray:
        if pool not in self._scales:
            self._scales[pool] = to_scale(self.values, pool, self.judging.kind)
        return self._scales[pool]

    def total(self, pool: str, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the members. Their rescaled values are cached, since a fit sums them many times."""
        return np.tensordot(weights, self.on_scale(pool), 1)

    @property
    def metric(self) -> Metric:
        assert self.judging.metric is not None
        return self.judging.metric

    def loss(self, blend: np.ndarray, rows: np.ndarray | slice = slice(None)) -> float:
        score = self.judging.score(blend[:, rows].T, self.truth[:, rows].T, self.columns)
        return -score if self.metric.higher_is_better else score

    @cached_property
    def losses(self) -> np.ndarray:
        return np.array([self.loss(values) for values in self.values])

    @cached_property
    def sharpness(self) -> float:
        """The sharpness at which exponential weights score best. Several methods start from those weights."""
        tried = [factor * default_sharpness(self.losses) for factor in _SHARPNESS_FACTORS]
        return min(tried, key=lambda b: self.loss(self.pooled(self.usual_pool, exponential_weights(self.losses, b))))


def deal_folds(classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """The user's own folds or groups; or else blocks, since rows may be in time order, with a part of each class.

    >>> deal_folds(np.repeat([0, 1], 5), None)
    array([0, 1, 2, 3, 4, 0, 1, 2, 3, 4])
    """
    if groups is not None:
        sizes = np.bincount(groups)
        return groups if len(sizes) <= 2 * FOLDS else ((sizes.cumsum() - sizes) * FOLDS // len(groups))[groups]
    folds = np.empty(len(classes), int)
    for rows in (np.flatnonzero(classes == label) for label in np.unique(classes)):
        folds[rows] = np.arange(len(rows)) * FOLDS // len(rows)
    return folds
