"""What a submission's values are, and how sure of that the kit can be."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from kit._messages import KitError, count, quote
from kit.tables import name_key

from ._labels import sort_labels
from ._metrics import Metric
from .losses import rescale

# Three classes rounded to two decimals can sum to 1.015.
ROW_SUM_TOLERANCE = 0.02
_OUTCOMES = ("home", "draw", "away")


class Kind(StrEnum):
    BINARY = "binary"
    MULTI_CLASS = "multi-class"
    MULTI_LABEL = "multi-label"
    REGRESSION = "regression"
    LABEL = "label"


@dataclass(frozen=True)
class Judging:
    """A kind of submission under a metric (None for one that the kit does not know)."""

    kind: Kind
    metric: Metric | None
    basis: str  # "given", "from the metric" or "guessed from the values"

    def __str__(self) -> str:
        return f"{self.kind} ({self.basis})"

    @property
    def guessed(self) -> bool:
        return self.basis.startswith("guessed")

    @property
    def by_order(self) -> bool:
        """Whether only the order of the values counts, as under AUC."""
        return self.metric is not None and self.metric.reads == "order"

    @property
    def bounds(self) -> tuple[float, float]:
        if self.kind in (Kind.BINARY, Kind.MULTI_CLASS, Kind.MULTI_LABEL) and not self.by_order:
            return 0.0, 1.0
        return self.metric.least if self.metric else -np.inf, np.inf

    @property
    def bounds_guessed(self) -> bool:
        """Log loss wants probabilities even where it leaves open whether they are of classes or of labels."""
        return self.guessed and (self.metric is None or self.metric.reads == "labels")

    def score(self, predicted: np.ndarray, true: np.ndarray, columns: list[str]) -> float:
        """The metric of (rows, columns) numbers."""
        metric = self.metric
        if metric is None:
            raise KitError("only the kit's own metrics can be computed")
        if self.kind is Kind.MULTI_CLASS and metric.of_classes is not None:
            order = class_order(columns)
            return float(metric.of_classes(predicted[:, order], true[:, order]).mean())
        if self.kind is Kind.MULTI_CLASS and metric.reads == "labels":
            return metric.of_column(predicted.argmax(axis=1), true.argmax(axis=1))
        if metric.function is not None and len(columns) > 1:
            if self.kind is Kind.MULTI_CLASS:
                order = [columns.index(name) for name in sort_labels(columns)]
                predicted, true = rescale(predicted[:, order]), true[:, order].argmax(axis=1)
            return float(metric.function(true, predicted))
        if metric.reads == "labels":  # chances were asked for by name
            predicted = predicted.round()
        scorer = metric.among(len(columns))
        return float(np.mean([scorer(p, t) for p, t in zip(predicted.T, true.T, strict=True)]))


def class_order(columns: list[str]) -> list[int]:
    """The columns' places in their natural order, which RPS needs: as given, but with a draw in the middle."""
    keys = [name_key(name) for name in columns]
    return [keys.index(key) for key in _OUTCOMES] if sorted(keys) == sorted(_OUTCOMES) else list(range(len(keys)))


def off_one(values: np.ndarray) -> np.ndarray:
    """The rows whose sum is far from 1."""
    sums = values.sum(axis=1)
    return (sums < 1 - ROW_SUM_TOLERANCE) | (sums > 1 + ROW_SUM_TOLERANCE)


def judge_by(metric: Metric | None, kind: str | None, values: np.ndarray, sample: np.ndarray | None = None) -> Judging:
    """Settle the kind from what is given, then from the metric, and only then from the values.

    `values` and `sample` are (rows, columns), with NaN for whatever is not a number.
    """
    columns = values.shape[1]
    if kind is not None:
        return Judging(_named_kind(kind, columns), metric, "given")
    if settled := _kind_of_metric(metric, columns, sample):
        return Judging(settled, metric, "from the metric")
    if columns > 1 and (_sums_to_one(values) or (sample is not None and _sums_to_one(sample))):
        guess = Kind.MULTI_CLASS
    elif metric is not None:
        guess = Kind.MULTI_LABEL if metric.reads == "probabilities" else Kind.LABEL
    else:  # a sample of zeros says nothing, but one of fractions is better evidence than a file under test
        guess = _kind_of_values(sample if sample is not None and has_fractions(sample) else values)
    return Judging(guess, metric, "guessed from the values")


def _named_kind(name: str, columns: int) -> Kind:
    kind = next((kind for kind in Kind if name_key(kind) == name_key(name)), None)
    if kind is None:
        raise KitError(f"found the kind {quote(name)}, expected one of {', '.join(Kind)}")
    if (kind is Kind.MULTI_CLASS and columns < 2) or (kind is Kind.BINARY and columns > 1):
        raise KitError(f"found {count(columns, 'prediction column')}, which cannot be a {kind} submission")
    return kind


def _kind_of_metric(metric: Metric | None, columns: int, sample: np.ndarray | None) -> Kind | None:
    if metric is None:
        return None
    if metric.reads == "numbers":
        return Kind.REGRESSION
    if metric.reads in ("lists", "masks"):
        return Kind.LABEL
    if columns == 1:
        return Kind.LABEL if metric.reads == "labels" else Kind.BINARY
    if metric.reads == "order":
        return Kind.MULTI_LABEL
    sample_is_multi_class = metric.reads == "probabilities" and sample is not None and _sums_to_one(sample)
    return Kind.MULTI_CLASS if metric.cumulative or sample_is_multi_class else None


def _sums_to_one(values: np.ndarray) -> bool:
    return _mostly(~off_one(values) & ~np.isnan(values[:, 0]))


def _kind_of_values(values: np.ndarray) -> Kind:
    if not has_fractions(values):
        return Kind.LABEL
    if not _mostly((values >= 0) & (values <= 1)):
        return Kind.REGRESSION
    return Kind.BINARY if values.shape[1] == 1 else Kind.MULTI_LABEL


def has_fractions(values: np.ndarray) -> bool:
    return bool((values[np.isfinite(values)] % 1).any())


def _mostly(mask: np.ndarray) -> bool:
    return 2 * int(mask.sum()) > mask.size
