"""A blend's loss as its members' weighted losses plus a term that needs no labels.

    log loss of a log-linear pool  =  weights . losses + mean(log Z)
    squared error of a mean        =  weights . losses - mean(weighted spread of the members around it)

Both terms are convex in the weights. Arrays of members are (members, columns, rows) here.
"""

from typing import NamedTuple, Protocol

import numpy as np

from kit.submissions import Judging, Kind
from kit.submissions.losses import KAGGLE_CLIP

_NEWTON_STEPS = 30
_LUCK = 1.3  # over the expected luck, since a false gain costs more than a missed one earns
_CONVERGED = 1e-9
_ROWS_FOR_CURVATURE = 20_000


class Expansion(NamedTuple):
    """The label-free term around some weights."""

    by_row: np.ndarray  # (rows,)
    slopes: np.ndarray  # (members, rows)
    curvature: np.ndarray  # (members, members)


class Identity(Protocol):
    pool: str
    sums_to_one: bool

    def loss(self, scores: np.ndarray) -> np.ndarray:
        """From the leaderboard's scale to the one on which the identity holds."""

    def score(self, loss: float) -> float: ...

    def noise(self, losses: np.ndarray) -> float:
        """The loss over this is a negative log-likelihood, so that one prior suits every metric."""

    def expand(self, weights: np.ndarray) -> Expansion: ...


class LogPool:
    """For log loss. The weights need not sum to 1: their sum acts as an inverse temperature."""

    pool, sums_to_one = "geometric", False

    def __init__(self, logs: np.ndarray) -> None:
        self.logs = logs

    @classmethod
    def of(cls, values: np.ndarray, kind: Kind) -> "LogPool":
        if kind is not Kind.MULTI_CLASS:  # each cell is a choice between two classes
            cells = values.reshape(len(values), 1, -1)
            values = np.concatenate([cells, 1 - cells], axis=1)
        logs = values / values.sum(axis=1, keepdims=True)
        return cls(np.log(logs.clip(KAGGLE_CLIP, 1 - KAGGLE_CLIP, out=logs), out=logs))

    def loss(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def score(self, loss: float) -> float:
        return loss

    def noise(self, losses: np.ndarray) -> float:
        return 1.0

    def expand(self, weights: np.ndarray) -> Expansion:
        pooled = np.tensordot(weights, self.logs, 1)
        top = pooled.max(axis=0)
        chances = np.exp(pooled - top)
        total = chances.sum(axis=0)
        chances /= total
        slopes = np.einsum("mcr,cr->mr", self.logs, chances)
        some = slice(None, None, -(-len(total) // _ROWS_FOR_CURVATURE))
        spread = (self.logs[..., some] - slopes[:, None, some]) * np.sqrt(chances[:, some])
        flat = spread.reshape(len(spread), -1)
        return Expansion(top + np.log(total), slopes, flat @ flat.T / spread.shape[2])


class MeanPool:
    """For squared errors. `points` are scaled so that a row's loss is its squared distance from the truth."""

    sums_to_one = True

    def __init__(self, points: np.ndarray, dimensions: int, rooted: bool, pool: str) -> None:
        self.points = points - points.mean(axis=0)  # only differences count, and these keep their digits
        self.dimensions, self.rooted, self.pool = dimensions, rooted, pool
        flat = self.points.reshape(len(points), -1)
        self.curvature = 2 * flat @ flat.T / points.shape[2]
        self.squares = np.einsum("mcr,mcr->mr", self.points, self.points)

    def loss(self, scores: np.ndarray) -> np.ndarray:
        return scores**2 if self.rooted else scores

    def score(self, loss: float) -> float:
        return max(loss, 0) ** 0.5 if self.rooted else loss

    def noise(self, losses: np.ndarray) -> float:
        return 2 * max(float(losses.min()), 1e-300) / self.dimensions

    def expand(self, weights: np.ndarray) -> Expansion:
        blend = np.tensordot(weights, self.points, 1)
        slopes = 2 * np.einsum("mcr,cr->mr", self.points, blend) - self.squares
        return Expansion((blend**2).sum(axis=0) - weights @ self.squares, slopes, self.curvature)


def identity_pool(judging: Judging, columns: int) -> str | None:
    """The pool for which this metric has an identity. A mean of several columns' roots has none."""
    name = judging.metric.name if judging.metric else None
    if judging.kind is Kind.LABEL or (name in ("rmse", "rmsle") and columns > 1):
        return None
    if name == "log-loss":
        return None if judging.kind is Kind.REGRESSION else "geometric"
    return {"brier": "mean", "rps": "mean", "mse": "mean", "rmse": "mean", "rmsle": "log1p"}.get(name or "")


def identity(values: np.ndarray, judging: Judging, class_order: list[int]) -> Identity:
    """For a metric that `identity_pool` accepts."""
    name, columns = judging.metric.name if judging.metric else "", values.shape[1]
    if name == "log-loss":
        return LogPool.of(values, judging.kind)
    dimensions = columns
    if judging.kind is Kind.MULTI_CLASS and name == "rps":
        points, dimensions = values[:, class_order].cumsum(axis=1)[:, :-1] / np.sqrt(columns - 1), columns - 1
    elif judging.kind is Kind.MULTI_CLASS and name == "brier":
        points, dimensions = values / np.sqrt(2 if columns == 2 else 1), columns - 1
    else:
        points = (np.log1p(values) if name == "rmsle" else values) / np.sqrt(columns)
    return MeanPool(points, dimensions, name in ("rmse", "rmsle"), "log1p" if name == "rmsle" else "mean")


def best_weights(of: Identity, losses: np.ndarray, toward: np.ndarray, ridge: float) -> np.ndarray:
    """Minimise the blend's loss plus ridge / 2 x |weights - toward|^2, by Newton's method."""
    ridge *= of.noise(losses)
    size = len(toward)
    fixed = np.full((size, size), of.sums_to_one / size)  # the direction that would change the sum
    free = np.eye(size) - fixed

    def objective(weights: np.ndarray) -> tuple[float, Expansion]:
        around = of.expand(weights)
        return weights @ losses + around.by_row.mean() + ridge / 2 * np.sum((weights - toward) ** 2), around

    weights, (value, around) = toward, objective(toward)
    for _ in range(_NEWTON_STEPS):
        slope = free @ (losses + around.slopes.mean(axis=1) + ridge * (weights - toward))
        step = np.linalg.solve(free @ (around.curvature + ridge * np.eye(size)) @ free + ridge * fixed, slope)
        if slope @ step < _CONVERGED * of.noise(losses):
            return weights - step
        for _ in range(_NEWTON_STEPS):
            trial = objective(weights - step)
            if trial[0] <= value:
                weights, (value, around) = weights - step, trial
                break
            step = step / 2
    return weights


def supported_weights(of: Identity, losses: np.ndarray, toward: np.ndarray, ridge: float, rows: int) -> np.ndarray:
    """The best weights, drawn back toward `toward` by the share of their gain that luck on `rows` rows explains.

    A ridge alone cannot do this: it hardly restrains a member that differs much from the rest, and each
    direction in which the weights are free costs the same, however little there is to gain in it.
    """
    step = best_weights(of, losses, toward, ridge) - toward
    around, noise = of.expand(toward), of.noise(losses)
    free = np.eye(len(step)) - of.sums_to_one / len(step)
    sizes = np.linalg.eigvalsh(free @ around.curvature @ free) / noise
    luck = _LUCK * noise * np.sum(sizes / (sizes + ridge)) / rows
    promised = -(losses + around.slopes.mean(axis=1)) @ step
    return toward + step * (max(1 - luck / promised, 0) if promised > 0 else 0)
