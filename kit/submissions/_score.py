"""Score a submission against known outcomes."""

from dataclasses import replace

import numpy as np

from kit._messages import KitError, some
from kit.tables import Source, Table, first_numbers, read_table

from ._games import read_truth
from ._kinds import Kind, judge_by
from ._labels import AFFIRMATIVE, are_numbers, read_labels, shared_codes
from ._metrics import Metric, MetricLike, own_metric, require_metric
from ._template import Template
from ._truth import FOLD_NAMES, FORECAST_NAMES, TARGET_NAMES, find_truth, read_amounts, read_indicators


def score(
    submission: Source,
    truth: Source,
    *,
    metric: MetricLike,
    target: str | None = None,
    kind: str | None = None,
    id_column: str | None = None,
) -> float:
    """Score a submission over the truth's ids; it may hold others too.

    Args:
        submission: a file or a DataFrame.
        truth: the id column, and either the submission's other columns or one with the true class. For March Mania it
            may be the tournament's results, or the competition's folder.
        metric: its name, or a function of the truth and the predictions, as scikit-learn's are.
        target: the truth's column, where it is not found.
        kind: `binary`, `multi-class`, `multi-label`, `regression` or `label`, where the metric leaves it open.
        id_column: the column of ids, where it is not found.

    Returns:
        The metric's value.

    Raises:
        KitError: for an unknown metric, an id that the submission lacks, or a value that the metric cannot take.

    Examples:
        >>> import pandas as pd
        >>> entry = pd.DataFrame({"id": [1], "home": 0.5, "draw": 0.25, "away": 0.25})
        >>> score(entry, pd.DataFrame({"id": [1], "target": "home"}), metric="rps")
        0.15625
    """
    known = require_metric(metric) if isinstance(metric, str) else None
    table = read_table(submission, name="submission", expected=[id_column or "id"])
    entry = Template.read(table, id_column, is_sample=False, metric=known)
    answers = read_truth(truth, table, entry.id_columns)
    rows = entry.keyed(answers).locate(table, subset=True)
    table = table if rows is None else table.take(rows)

    names, target = _forecast_and_target(table, entry.columns, answers, target)
    predicted_at = [table.require(name) for name in names]
    true_at = find_truth(answers, entry.id_columns, names, target)
    numbers = first_numbers(table, predicted_at)
    if known is None:
        assert callable(metric)
        known = own_metric(metric, False, _what_is_read(kind, numbers, first_numbers(answers, true_at)))
    judging = judge_by(known, kind, numbers)
    if judging.kind is Kind.LABEL and known.reads in ("labels", "lists") and len(true_at) == len(names):
        known = known._replace(of_column=known.among(len(names)))
        pairs = zip(predicted_at, true_at, strict=True)
        return float(np.mean([_score_labels(known, table, own, answers, true) for own, true in pairs]))

    predicted = read_amounts(table, predicted_at, known.least)
    if known.reads == "numbers" and len(true_at) == len(names):
        return judging.score(predicted, read_amounts(answers, true_at, known.least), names)
    true = read_indicators(answers, true_at, names)
    if judging.guessed:  # the truth knows better than the predictions
        judging = replace(judging, kind=Kind.MULTI_CLASS if np.allclose(true.sum(axis=1), 1) else Kind.MULTI_LABEL)
    return judging.score(predicted, true, names)


def _forecast_and_target(
    table: Table, names: list[str], answers: Table, target: str | None
) -> tuple[list[str], str | None]:
    """The columns to score, without the folds and the truth that an out-of-fold file carries along."""
    names = [name for name in names if name.casefold() not in FOLD_NAMES] or names
    if len(names) == 2:
        shared = [name for name in names if answers.find(name) is not None and name.casefold() not in FORECAST_NAMES]
        carried = shared or [name for name in names if name.casefold() in TARGET_NAMES]
        if len(carried) == 1:
            return [name for name in names if name not in carried], target or next(iter(shared), None)
    if (true_at := answers.find(*([target] if target else TARGET_NAMES))) is not None:
        names = [name for name in names if not table.text(table.require(name)).equals(answers.text(true_at))] or names
    return names, target


def _what_is_read(kind: str | None, predicted: np.ndarray, true: np.ndarray) -> str:
    """What the user's own function gets: numbers as they are, and text by its place among the sorted labels."""
    if kind == Kind.LABEL or np.isnan(predicted).all():
        return "labels"
    return "numbers" if predicted.shape == true.shape and not np.isnan(true).all() else "probabilities"


def _score_labels(metric: Metric, table: Table, predicted_at: int, answers: Table, true_at: int) -> float:
    true = read_labels(answers, true_at)
    predicted = read_labels(table, predicted_at, fractions=any("." in label for label in true[0]))
    if metric.reads == "lists":
        place: dict[str, int] = {}
        return metric.of_column(_as_lists(*predicted, place), _as_lists(*true, place))
    labels, codes = shared_codes([predicted, true])
    if len(labels) == len(true[0]) + len(predicted[0]) and min(len(true[0]), len(predicted[0])) > 1:
        raise KitError(f"{table.name}: found the labels {some(predicted[0])}, expected such as {some(true[0])}")
    if metric.decision == "cuts" and not are_numbers(labels):
        raise KitError(f"{answers.name}: found the labels {some(labels)}, expected numbers, whose order is known")
    if len(labels) == 1 and labels[0].casefold() in AFFIRMATIVE:  # alone, it would be taken as negative
        codes = [own + 1 for own in codes]
    return metric.of_column(*codes)


def _as_lists(cells: list[str], codes: np.ndarray, place: dict[str, int]) -> np.ndarray:
    """(rows, the longest list) of numbered labels, filled up with -1. New labels are added to `place`."""
    lists = [[place.setdefault(label, len(place)) for label in cell.split()] for cell in cells]
    width = max(map(len, lists))
    return np.array([own + [-1] * (width - len(own)) for own in lists])[codes]
