"""A blend's loss as its members' weighted losses plus a term that needs no labels.

    log loss of a log-linear pool  =  weights . losses + mean(log Z)
    squared error of a mean        =  weights . losses - mean(weighted spread of the members around it)

Both terms are convex in the weights. The second identity holds for weights that sum to 1.
"""

from abc import ABC, abstractmethod

import numpy as np

from kit.submissions import Judging, Kind, class_order
from kit.submissions.losses import KAGGLE_CLIP

from .._members import Members, to_scale

_NEWTON_STEPS = 30  # a limit; the objective is convex, and `_CONVERGED` normally stops it sooner
_REMEMBERED = 8  # recent sets of weights whose term is cached
_CONVERGED = 1e-7  # Newton's method stops below this gain in log-likelihood for each row
_SKETCH_ROWS = 4_000  # the evenly spaced rows (the sketch) that stand for all in the costlier sums
_WILDEST_ROWS = 500  # the rows where members differ most, which the sketch always includes
_MEMBERS_MAY_BE_RIGHT = 0.1  # the share of the members' plain mean in the chances that labels are thought to follow
_NOISE_BY_SPREAD = 0.25  # the share of a squared error that is thought to lie in the rows where members differ


class Identity(ABC):
    """The label-free term of `points`, which are (members, columns, rows).

    Its value and slope come from all rows. Curvature and noise need less precision, and come from a sketch: the rows
    where members differ most, which no sample may miss, and evenly spaced ones that stand for the rest.
    """

    sums_to_one: bool

    def __init__(self, points: np.ndarray) -> None:
        self.points, rows = points, points.shape[2]
        self._terms: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}
        shares = np.zeros(rows)
        shares[:: -(-rows // _SKETCH_ROWS)] = 1
        if rows > _SKETCH_ROWS:
            wildest = np.ptp(points, axis=0).max(axis=0).argpartition(-_WILDEST_ROWS)[-_WILDEST_ROWS:]
            shares[wildest] = 0
            shares *= (rows - _WILDEST_ROWS) / shares.sum()
            shares[wildest] = 1
        self.sketch, self.shares = points.compress(shares > 0, axis=2), shares[shares > 0] / rows
        # Takes from a step the part that would change the weights' sum, where that is fixed.
        self.free = np.eye(len(points)) - self.sums_to_one / len(points)

    @abstractmethod
    def unit(self, losses: np.ndarray) -> float:
        """The loss over this is a negative log-likelihood, so that one prior suits every metric."""

    def term(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The label-free term in each row, and the gradient of its mean. Recent results are cached."""
        if (key := weights.tobytes()) not in self._terms:
            self._terms = dict(list(self._terms.items())[-_REMEMBERED:]) | {key: self._term(weights)}
        return self._terms[key]

    @abstractmethod
    def _term(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

    @abstractmethod
    def curvature(self, weights: np.ndarray) -> np.ndarray:
        """Of the term's mean, (members, members)."""

    @abstractmethod
    def luck(self, weights: np.ndarray, unit: float) -> tuple[np.ndarray, np.ndarray]:
        """The random part of each member's loss in each sketch row, if the truth scatters around this blend.

        First by being scored at all, (members, rows). Then by its label: (members, columns, rows), one standard
        deviation for each column.
        """

    def best_weights(
        self, losses: np.ndarray, toward: np.ndarray, penalty: np.ndarray, start: np.ndarray
    ) -> np.ndarray:
        """Minimise the blend's loss plus d' penalty d / 2, where d = weights - toward, by Newton's method."""

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            (by_row, slope), pull = self.term(weights), penalty @ (weights - toward)
            return weights @ losses + by_row.mean() + pull @ (weights - toward) / 2, self.free @ (losses + slope + pull)

        weights, (value, slope) = start, objective(start)
        for _ in range(_NEWTON_STEPS):
            step = self.solve(self.curvature(weights) + penalty, slope)
            if slope @ step < _CONVERGED * self.unit(losses):
                return weights - step
            for _ in range(_NEWTON_STEPS):
                if (trial := objective(weights - step))[0] <= value:
                    weights, (value, slope) = weights - step, trial
                    break
                step = step / 2
        return weights

    def solve(self, curvature: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Newton's step, among those that are allowed."""
        fixed = (np.eye(len(slope)) - self.free) * curvature.trace()
        return np.linalg.solve(self.free @ curvature @ self.free + fixed, self.free @ slope)


class LogPool(Identity):
    """For log loss; the points are log chances. The weights' sum is free, and acts as an inverse temperature."""

    sums_to_one = False

    def unit(self, losses: np.ndarray) -> float:
        return 1.0

    def _term(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances, log_totals = _normalised(np.tensordot(weights, self.points, 1))
        return log_totals, np.tensordot(self.points, chances, 2) / len(log_totals)

    def curvature(self, weights: np.ndarray) -> np.ndarray:
        chances, _ = _normalised(np.tensordot(weights, self.sketch, 1))
        return gram(self._moments(chances)[1], self.shares)

    def luck(self, weights: np.ndarray, unit: float) -> tuple[np.ndarray, np.ndarray]:
        chances, _ = _normalised(np.tensordot(weights, self.sketch, 1))
        return self._moments(chances + _MEMBERS_MAY_BE_RIGHT * (np.exp(self.sketch).mean(axis=0) - chances))

    def _moments(self, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = np.einsum("mcr,cr->mr", self.sketch, chances)
        return means, (self.sketch - means[:, None]) * np.sqrt(chances)


class MeanPool(Identity):
    """For squared errors; the points are scaled so that a row's loss is its squared distance from the truth."""

    sums_to_one = True

    def __init__(self, points: np.ndarray, dimensions: int) -> None:
        self.centre, self.dimensions = points.mean(axis=0), dimensions
        super().__init__(points - self.centre)  # only differences count, and centring avoids rounding errors
        self.squares = np.einsum("mcr,mcr->mr", self.points, self.points)
        self._curvature = 2 * np.tensordot(self.points, self.points, ([1, 2], [1, 2])) / points.shape[2]

    def unit(self, losses: np.ndarray) -> float:
        return 2 * max(float(losses.min()), 1e-100) / self.dimensions

    def _term(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_row = (np.tensordot(weights, self.points, 1) ** 2).sum(axis=0) - weights @ self.squares
        return by_row, self._curvature @ weights - self.squares.mean(axis=1)

    def curvature(self, weights: np.ndarray) -> np.ndarray:
        return self._curvature

    def luck(self, weights: np.ndarray, unit: float) -> tuple[np.ndarray, np.ndarray]:
        distances = ((self.sketch - np.tensordot(weights, self.sketch, 1)) ** 2).sum(axis=1)
        spread = distances.mean(axis=0)
        noise = 1 + _NOISE_BY_SPREAD * (spread / max(spread @ self.shares, 1e-300) - 1)
        return distances, self.sketch * np.sqrt(2 * unit * noise)


def has_identity(judging: Judging, columns: list[str]) -> bool:
    """Whether a blend's score follows from its members'. It does not for RMSE or R2 averaged over columns."""
    metric, kind = judging.metric, judging.kind
    if metric is None or kind is Kind.LABEL:
        return False
    if metric.form == "log":
        return kind is not Kind.REGRESSION
    return metric.form == "squares" or (metric.form is not None and len(columns) == 1)


def identity_of(members: Members) -> Identity:
    metric, kind, columns = members.judging.metric, members.judging.kind, len(members.columns)
    assert metric is not None
    if metric.form == "log":
        return LogPool(log_chances(members.values, kind))
    if kind is not Kind.MULTI_CLASS or metric.of_classes is None:
        return MeanPool(to_scale(members.values, metric.pool, kind) / np.sqrt(columns), columns)
    if metric.cumulative:
        sums = members.values[:, class_order(members.columns)].cumsum(axis=1)
        return MeanPool(sums[:, :-1] / np.sqrt(columns - 1), columns - 1)
    return MeanPool(members.values / np.sqrt(2 if columns == 2 else 1), columns - 1)


def as_classes(values: np.ndarray, kind: Kind) -> np.ndarray:
    """(..., classes, rows). Unless the columns are classes, each cell is a choice between two."""
    if kind is Kind.MULTI_CLASS:
        return values
    cells = values.reshape(*values.shape[:-2], 1, -1)
    return np.concatenate([cells, 1 - cells], axis=-2)


def log_chances(values: np.ndarray, kind: Kind) -> np.ndarray:
    """As Kaggle's log loss takes them."""
    values = as_classes(values, kind)
    logs = values / values.sum(axis=1, keepdims=True)
    return np.log(logs.clip(KAGGLE_CLIP, 1 - KAGGLE_CLIP, out=logs), out=logs)


def gram(vectors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The weighted sum of outer products over (members, columns, rows)."""
    flat = (vectors * np.sqrt(shares)).reshape(len(vectors), -1)
    return flat @ flat.T


def _normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    top = logs.max(axis=0)
    chances = np.exp(logs - top)
    total = chances.sum(axis=0)
    return chances / total, top + np.log(total)
