"""The metrics that the kit knows by name. Adding one is one entry of `METRICS`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from kit._messages import KitError, did_you_mean, quote
from kit.tables import name_key

from . import _slopes, losses

Scorer: TypeAlias = Callable[[np.ndarray, np.ndarray], float]
MetricLike: TypeAlias = str | Callable[[Any, Any], float]

_WORST_LOG_LOSS = 34.54  # -log(1e-15), the least chance that the log loss counts


class Metric(NamedTuple):
    """All that the kit knows of a metric. No other code asks for its name."""

    name: str
    reads: Literal["probabilities", "order", "numbers", "labels", "lists", "masks"]  # what a file holds for it
    of_column: Scorer  # of one predicted column and its truth, with labels by their numbers; columns are averaged
    higher_is_better: bool = False
    range: tuple[float, float] = (0, np.inf)  # of its scores
    least: float = -np.inf  # of the values that it takes
    of_classes: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None  # of multi-class rows
    of_label: Scorer | None = None  # of one of several columns of zeros and ones, where that is another score
    cumulative: bool = False  # whether it compares the running sums of ordered classes
    pool: Literal["mean", "geometric", "log1p", "rank"] = "mean"  # the scale on which members are best added
    # Where the score is a mean log loss or a mean squared error, or that error's root, or the share of the
    # truth's variance that it leaves explained, public scores tell what a blend will score.
    form: Literal["log", "squares", "root", "explained"] | None = None
    slope: _slopes.Slope | None = None  # a loss with a gradient, which falls as the score improves
    # How calibrated chances best become labels: the likeliest class, the likeliest under class weights or past
    # a threshold, cuts between ordered classes, or the top few.
    decision: Literal["likeliest", "weighted", "cuts", "top"] | None = None
    top: int = 1  # labels in a list
    function: Callable[[Any, Any], float] | None = None  # the user's own, which takes all columns at once

    def among(self, columns: int) -> Scorer:
        """The scorer of one of this many columns."""
        return self.of_label if self.of_label and columns > 1 else self.of_column


def _of_chances(name: str, per_row: Callable[[np.ndarray, np.ndarray], np.ndarray], **traits: Any) -> Metric:
    def of_column(chance: np.ndarray, truth: np.ndarray) -> float:
        return per_row(np.stack([chance, 1 - chance]).T, np.stack([truth, 1 - truth]).T).mean()

    return Metric(name, "probabilities", of_column, of_classes=per_row, **traits)


def _of_labels(name: str, scorer: Scorer, least_score: float = 0, **traits: Any) -> Metric:
    traits = {"decision": "weighted"} | traits
    return Metric(name, "labels", scorer, True, (least_score, 1), **traits)


def _sklearn(function: str, predicted: np.ndarray, truth: np.ndarray, **options: Any) -> float:
    from sklearn import metrics

    try:
        with warnings.catch_warnings(action="ignore"):  # of classes that a fold lacks
            return float(getattr(metrics, function)(truth, predicted, **options))
    except ValueError as error:
        raise KitError(f"these values cannot be scored by {function}: {error}") from error


def _by_counts(function: str, predicted: np.ndarray, truth: np.ndarray, **options: Any) -> float:
    """scikit-learn's score of each pair of labels, weighted by its count. It is slow on the rows themselves."""
    classes = int(max(predicted.max(), truth.max())) + 1
    counts = np.bincount((truth * classes + predicted).astype(np.intp))
    pairs = np.flatnonzero(counts)
    return _sklearn(function, pairs % classes, pairs // classes, sample_weight=counts[pairs], **options)


def _f1(predicted: np.ndarray, truth: np.ndarray) -> float:
    if max(predicted.max(), truth.max()) > 1:
        raise KitError("f1 needs two classes, of which the one that sorts last is positive; for more, use macro-f1")
    return _by_counts("f1_score", predicted, truth, zero_division=0)


def _mse(predicted: np.ndarray, truth: np.ndarray) -> float:
    return float(np.mean((predicted - truth) ** 2))


def _rmsle(predicted: np.ndarray, truth: np.ndarray) -> float:
    return _mse(np.log1p(predicted), np.log1p(truth)) ** 0.5


def _r2(predicted: np.ndarray, truth: np.ndarray) -> float:
    if np.ptp(truth) == 0:
        raise KitError("r2 is undefined where all true values are equal")
    return 1 - _mse(predicted, truth) / float(truth.var())


def _auc(predicted: np.ndarray, truth: np.ndarray) -> float:
    """By two sorts, since a fit calls it hundreds of times and scikit-learn's takes several times as long."""
    positives, negatives = np.sort(predicted[truth == 1]), np.sort(predicted[truth == 0])
    if not len(positives) or not len(negatives) or len(positives) + len(negatives) < len(truth):
        raise KitError("auc needs true values that are all 0 or 1, and some of each")
    beaten = negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum()
    return beaten / (2 * len(positives) * len(negatives))


def _unscored(predicted: np.ndarray, truth: np.ndarray) -> float:
    raise KitError("masks are validated, but not scored")


def _map_at(top: float) -> Metric:
    if not 1 <= top <= 1000 or top % 1:
        raise ValueError("a whole number from 1 to 1000")

    def scorer(predicted: np.ndarray, truth: np.ndarray) -> float:
        return float(losses.average_precision_at(int(top), predicted, truth).mean())

    return Metric(f"map@{top:g}", "lists", scorer, True, (0, 1), decision="top", top=int(top))


def _pinball_at(share: float) -> Metric:
    if not 0 < share < 1:
        raise ValueError("a quantile between 0 and 1")
    scorer = partial(_sklearn, "mean_pinball_loss", alpha=share)
    return Metric(f"pinball@{share:g}", "numbers", scorer, slope=partial(_slopes.pinball, share))


_TABLE = [
    _of_chances(
        "log-loss", losses.log_loss, range=(0, _WORST_LOG_LOSS), pool="geometric", form="log", slope=_slopes.surprise
    ),
    _of_chances("brier", losses.brier, range=(0, 2), form="squares", slope=_slopes.squares),
    _of_chances("rps", losses.rps, range=(0, 1), form="squares", cumulative=True, slope=_slopes.squares),
    Metric("rmse", "numbers", lambda p, y: _mse(p, y) ** 0.5, form="root", slope=_slopes.squares),
    Metric("mse", "numbers", _mse, form="squares", slope=_slopes.squares),
    Metric("rmsle", "numbers", _rmsle, least=0, pool="log1p", form="root", slope=_slopes.squares),
    Metric("r2", "numbers", _r2, True, (-np.inf, 1), form="explained", slope=_slopes.squares),
    Metric("mae", "numbers", lambda p, y: np.abs(p - y).mean(), slope=partial(_slopes.pinball, 0.5), decision="cuts"),
    Metric("median-ae", "numbers", partial(_sklearn, "median_absolute_error"), slope=_slopes.middle, decision="cuts"),
    Metric("mape", "numbers", partial(_sklearn, "mean_absolute_percentage_error"), slope=_slopes.relative),
    Metric("smape", "numbers", lambda p, y: 200 * _slopes.symmetric(p, y)[0], range=(0, 200), slope=_slopes.symmetric),
    Metric("auc", "order", _auc, True, (0, 1), pool="rank", slope=_slopes.misordered),
    # This metric rewards the top rows, whose differences a pool of ranks would lose.
    Metric(
        "average-precision", "order", partial(_sklearn, "average_precision_score"), True, (0, 1), slope=_slopes.squares
    ),
    _of_labels("accuracy", lambda p, y: float(np.mean(p == y)), of_classes=losses.accuracy, decision="likeliest"),
    _of_labels("balanced-accuracy", partial(_by_counts, "balanced_accuracy_score")),
    _of_labels("f1", _f1),
    _of_labels("macro-f1", partial(_by_counts, "f1_score", average="macro", zero_division=0), of_label=_f1),
    _of_labels("mcc", partial(_by_counts, "matthews_corrcoef"), -1),
    _of_labels("qwk", partial(_by_counts, "cohen_kappa_score", weights="quadratic"), -1, decision="cuts"),
    Metric("dice", "masks", _unscored, True, (0, 1)),
]
METRICS = {metric.name: metric for metric in _TABLE}
_FAMILIES = {"map@K": _map_at, "pinball@Q": _pinball_at}
METRIC_NAMES = [*METRICS, *_FAMILIES]
_SPELLINGS = {name_key(name): metric for name, metric in METRICS.items()}
_SPELLINGS |= {"rocauc": METRICS["auc"], "f1macro": METRICS["macro-f1"], "medae": METRICS["median-ae"]}


def find_metric(metric: MetricLike | None) -> Metric | None:
    """The metric of this name in any spelling (`LogLoss`, `log_loss`), or None for one of the user's own."""
    if not isinstance(metric, str):
        return None
    family, _, number = metric.partition("@")
    for pattern, make in _FAMILIES.items():
        if name_key(family) == pattern.partition("@")[0] and number:
            try:
                return make(float(number) if number.replace(".", "", 1).strip().isdigit() else np.nan)
            except ValueError as wanted:
                raise KitError(f"found the metric {quote(metric)}, expected {pattern} with {wanted}") from None
    return _SPELLINGS.get(name_key(metric))


def require_metric(name: str) -> Metric:
    """A metric that the kit can compute, as a score or a fit needs."""
    if (metric := find_metric(name)) is None:
        hint = did_you_mean(name, METRIC_NAMES)
        raise KitError(f"found the metric {quote(name)}{hint}, expected {', '.join(METRIC_NAMES)}")
    if metric.reads == "masks":
        raise KitError(f"{metric.name} is for validation alone; the kit does not score masks")
    return metric


def metric_name(metric: MetricLike) -> str:
    """A function's has brackets, so that one called `rmse` is never taken for the kit's."""
    return metric if isinstance(metric, str) else f"{getattr(getattr(metric, 'func', metric), '__name__', 'metric')}()"


def own_metric(function: Callable[[Any, Any], float], higher_is_better: bool, reads: Any) -> Metric:
    """A function of the truth and the predictions, in that order, as scikit-learn's are."""
    decision: Any = "weighted" if reads == "labels" else None

    def checked(truth: np.ndarray, predicted: np.ndarray) -> float:
        try:
            return float(function(truth, predicted))
        except ValueError as error:
            raise KitError(f"the metric {metric_name(function)} refused {len(truth):,} rows: {error}") from error

    def scorer(predicted: np.ndarray, truth: np.ndarray) -> float:
        return checked(truth, predicted)

    return Metric(
        metric_name(function), reads, scorer, higher_is_better, (-np.inf, np.inf), decision=decision, function=checked
    )
