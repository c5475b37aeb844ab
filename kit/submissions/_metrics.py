"""The metrics that the kit knows by name."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kit._messages import KitError
from kit.tables import name_key

from . import losses

Scorer = Callable[[np.ndarray, np.ndarray], float]


class Metric(NamedTuple):
    name: str
    higher_is_better: bool
    reads: str  # "probabilities", "order", "numbers" or "labels"
    of_column: Scorer  # of one column against its truth; several columns are averaged
    of_classes: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # of multi-class rows
    least: float = -np.inf


def _probability_metric(name: str, per_row: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Metric:
    return Metric(name, False, "probabilities", _as_two_classes(per_row), per_row)


def _as_two_classes(per_row: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Scorer:
    return lambda p, y: per_row(np.column_stack([p, 1 - p]), np.column_stack([y, 1 - y])).mean()


def _mse(predicted: np.ndarray, truth: np.ndarray) -> float:
    return float(np.mean((predicted - truth) ** 2))


def _r2(predicted: np.ndarray, truth: np.ndarray) -> float:
    if np.ptp(truth) == 0:
        raise KitError("r2 is undefined where all true values are equal")
    return 1 - _mse(predicted, truth) / float(truth.var())


def _auc(predicted: np.ndarray, truth: np.ndarray) -> float:
    positives, negatives = (truth == 1).sum(), (truth == 0).sum()
    if not positives or not negatives or positives + negatives < len(truth):
        raise KitError("auc needs true values that are all 0 or 1, and some of each")
    return (losses.ranks(predicted)[truth == 1].mean() - (positives + 1) / 2) / negatives


METRICS = {
    metric.name: metric
    for metric in (
        _probability_metric("log-loss", losses.log_loss),
        _probability_metric("brier", losses.brier),
        _probability_metric("rps", losses.rps),
        Metric("rmse", False, "numbers", lambda p, y: _mse(p, y) ** 0.5),
        Metric("mse", False, "numbers", _mse),
        Metric("rmsle", False, "numbers", lambda p, y: _mse(np.log1p(p), np.log1p(y)) ** 0.5, least=0),
        Metric("r2", True, "numbers", _r2),
        Metric("mae", False, "numbers", lambda p, y: np.abs(p - y).mean()),
        Metric("auc", True, "order", _auc),
        Metric("accuracy", True, "labels", _as_two_classes(losses.accuracy), losses.accuracy),
    )
}
_SPELLINGS = {name_key(name): metric for name, metric in METRICS.items()} | {"rocauc": METRICS["auc"]}


def find_metric(name: str | None) -> Metric | None:
    """The metric of this name in any spelling (`LogLoss`, `log_loss`), or None for one of the user's own."""
    return _SPELLINGS.get(name_key(name or ""))
