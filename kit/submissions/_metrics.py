"""The metrics that the kit knows by name."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from kit._messages import KitError
from kit.tables import name_key

from . import losses

Scorer = Callable[[np.ndarray, np.ndarray], float]


class Metric(NamedTuple):
    """All that the kit knows of a metric. No other code asks for its name."""

    name: str
    reads: Literal["probabilities", "order", "numbers", "labels"]  # what the scorer takes from a file
    of_column: Scorer  # of one column against its truth; several columns are averaged
    higher_is_better: bool = False
    range: tuple[float, float] = (0, np.inf)  # of its scores
    least: float = -np.inf  # of the values that it takes
    of_classes: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # of multi-class rows
    cumulative: bool = False  # whether it compares the running sums of ordered classes
    pool: Literal["mean", "geometric", "log1p", "rank"] = "mean"  # the scale on which members are best added
    # Where the score is a mean log loss or a mean squared error, or that error's root, or the share of the
    # truth's variance that it leaves explained, public scores tell what a blend will score.
    form: Literal["log", "squares", "root", "explained"] | None = None


def _of_chances(name: str, per_row: Callable[[np.ndarray, np.ndarray], np.ndarray], **traits: Any) -> Metric:
    return Metric(name, "probabilities", _as_two_classes(per_row), of_classes=per_row, **traits)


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
        _of_chances("log-loss", losses.log_loss, range=(0, 34.54), pool="geometric", form="log"),
        _of_chances("brier", losses.brier, range=(0, 2), form="squares"),
        _of_chances("rps", losses.rps, range=(0, 1), form="squares", cumulative=True),
        Metric("rmse", "numbers", lambda p, y: _mse(p, y) ** 0.5, form="root"),
        Metric("mse", "numbers", _mse, form="squares"),
        Metric(
            "rmsle", "numbers", lambda p, y: _mse(np.log1p(p), np.log1p(y)) ** 0.5, least=0, pool="log1p", form="root"
        ),
        Metric("r2", "numbers", _r2, True, (-np.inf, 1), form="explained"),
        Metric("mae", "numbers", lambda p, y: np.abs(p - y).mean()),
        Metric("auc", "order", _auc, True, (0, 1), pool="rank"),
        Metric("accuracy", "labels", _as_two_classes(losses.accuracy), True, (0, 1), of_classes=losses.accuracy),
    )
}
_SPELLINGS = {name_key(name): metric for name, metric in METRICS.items()} | {"rocauc": METRICS["auc"]}


def find_metric(name: str | None) -> Metric | None:
    """The metric of this name in any spelling (`LogLoss`, `log_loss`), or None for one of the user's own."""
    return _SPELLINGS.get(name_key(name or ""))
