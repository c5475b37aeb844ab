"""What a fit aims at, as the truth, the sample and the first member show it together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from kit._messages import KitError, quote, some
from kit.submissions import (
    METRICS,
    Judging,
    Kind,
    Metric,
    Template,
    are_numbers,
    classes_named,
    find_truth,
    has_fractions,
    judge_by,
    label_key,
    own_metric,
    read_amounts,
    read_classes,
    read_indicators,
    spell_like,
)
from kit.tables import Table, first_numbers, name_key, parse_numbers

from .._decision import Goal
from ._columns import OF_WIDE_TABLE, are_chances, candidates, forecast_like, with_numbers

_MOST_LEVELS = 30  # rounding is tried for a truth of whole numbers with at most this many values
_MOST_CLASSES = 1000  # a column with more labels is more likely ids or amounts


class OwnMetric(NamedTuple):
    function: Callable[[Any, Any], float]
    higher_is_better: bool


@dataclass(frozen=True, eq=False)
class Target:
    name: str  # of the column of labels, where no sample names it
    columns: list[str]  # that members forecast
    classes: list[str]  # the label of each column, or both labels of a single one; empty for amounts
    judging: Judging  # of the members' values
    truth: np.ndarray  # (columns, rows)
    codes: np.ndarray  # each row's place among the sorted labels; zeros for amounts
    goal: Goal | None
    as_numbers: list[np.ndarray]  # each way in which a member's file may carry the truth along


class _Seen(NamedTuple):
    """What the truth, the sample and the first member show of the target."""

    answers: Table
    true_at: list[int]
    names: list[str] | None  # of the submission's columns, if anything names them
    forecast: np.ndarray  # the first rows of the first member, (rows, columns)
    sample: Template | None

    @property
    def true_names(self) -> list[str]:
        return [self.answers.header[at].strip() for at in self.true_at]


def read_target(
    answers: Table,
    target: str | None,
    sample: Template | None,
    first: Table,
    like: Table,
    ignored: list[str],
    metric: Metric | OwnMetric,
    kind: str | None,
) -> Target:
    """`first` is a member's table for the truth's rows, and `like` its table for the submission's."""
    names = sample.columns if sample else [like.header[at].strip() for at in _forecast_columns(like, ignored)]
    has_names = sample is not None or not (like.dialect.array or any(name.endswith(OF_WIDE_TABLE) for name in names))
    true_at = find_truth(answers, ignored, names if has_names else [], target)
    own = _forecast_columns(first, ignored)
    if len(true_at) == 1:  # a member may carry the truth along
        name = answers.header[true_at[0]]
        own = [at for at in own if at != first.find(name)] or own
        names = names if sample else [other for other in names if name_key(other) != name_key(name)] or names
    forecast = first_numbers(first, own) if own else np.zeros((1, 1))
    seen = _Seen(answers, true_at, names if has_names else None, forecast, sample)

    if isinstance(metric, OwnMetric):
        metric = _settle(metric, kind, answers, true_at, forecast)
    if metric.reads == "numbers" and (len(true_at) > 1 or not are_chances(first, own)):
        return _of_amounts(seen, metric, kind)
    if len(true_at) > 1:
        return _of_indicators(seen, metric, kind)
    labels, codes = read_classes(answers, true_at[0])
    if not 1 < len(labels) <= _MOST_CLASSES:
        found = f"found {some(labels)} in {quote(seen.true_names[0])}"
        raise KitError(f"{answers.name}: {found}, expected 2 to {_MOST_CLASSES:,} classes under {metric.name}")
    if metric.decision is not None and (sample is None or len(names) == 1) and kind in (None, Kind.LABEL):
        return _of_labels(seen, metric, labels, codes)
    if metric.reads == "numbers":
        raise KitError(f"{first.name}: found chances of classes, expected amounts under {metric.name}")
    return _of_chances(seen, metric, kind, labels, codes)


def _forecast_columns(table: Table, ignored: list[str]) -> list[int]:
    columns = candidates(table, ignored)
    numeric = with_numbers(table, columns)
    return forecast_like(table, numeric) or numeric or columns


def _target(
    seen: _Seen, columns: list[str], classes: list[str], judging: Judging, truth: np.ndarray, codes: np.ndarray
) -> Target:
    as_numbers = [parse_numbers(seen.answers.columns[at])[0] for at in seen.true_at]
    as_numbers += [codes.astype(float)] if classes else []
    judging = replace(judging, basis="from the truth")
    name = seen.names[0] if seen.names and len(seen.names) == 1 else seen.true_names[0]
    return Target(name, columns, classes, judging, truth, codes, None, as_numbers)


def _of_amounts(seen: _Seen, metric: Metric, kind: str | None) -> Target:
    names = seen.names if seen.names and len(seen.names) == len(seen.true_at) else seen.true_names
    truth = read_amounts(seen.answers, seen.true_at, metric.least).T
    target = _target(seen, names, [], judge_by(metric, kind, truth.T), truth, np.zeros(truth.shape[1], int))
    levels, codes = np.unique(truth[0], return_inverse=True)
    if metric.decision is None or len(truth) > 1 or has_fractions(levels) or not 1 < len(levels) <= _MOST_LEVELS:
        return target
    return replace(target, codes=codes, goal=Goal(metric, [str(int(level)) for level in levels]))


def _of_indicators(seen: _Seen, metric: Metric, kind: str | None) -> Target:
    """The truth has a column of zeros and ones for each class or label."""
    names = seen.names or seen.true_names
    truth = read_indicators(seen.answers, seen.true_at, names).T
    judging = judge_by(metric, kind, truth.T)
    if judging.kind is Kind.LABEL:
        raise KitError(f"found {len(names)} columns of labels, expected one to fit a decision to")
    if judging.kind is Kind.MULTI_CLASS:
        return _target(seen, names, names, judging, truth, truth.argmax(axis=0))
    return _target(seen, names, [], judging, truth, np.zeros(truth.shape[1], int))


def _of_chances(seen: _Seen, metric: Metric, kind: str | None, labels: list[str], codes: np.ndarray) -> Target:
    """The file wants the chance of each class, or of the positive one."""
    names = seen.names or []
    if seen.sample is None and (not names or (len(names) > 1 and None in classes_named(names, labels))):
        names = labels if seen.forecast.shape[1] > 1 else seen.true_names
    truth = read_indicators(seen.answers, seen.true_at, names).T
    if len(names) == 1:
        classes = labels if truth[0, codes.argmax()] else labels[::-1]
    else:
        classes = [label or name for label, name in zip(classes_named(names, labels), names, strict=True)]
        kind = kind or (None if metric.reads == "order" else Kind.MULTI_CLASS)
    return _target(seen, names, classes, judge_by(metric, kind, truth.T), truth, codes)


def _of_labels(seen: _Seen, metric: Metric, labels: list[str], codes: np.ndarray) -> Target:
    """The file wants labels. Chances are fitted by their log loss, and amounts by their squared error."""
    if metric.decision == "cuts" and len(labels) > 2 and not are_numbers(labels):
        raise KitError(f"found the labels {some(labels)}, expected numbers, whose order {metric.name} needs")
    if metric.reads == "lists" and (spaced := [label for label in labels if " " in label]):
        raise KitError(f"found the labels {some(spaced)}, expected none with a space, which separates those of a list")
    forecast, sample = seen.forecast, seen.sample
    if len(labels) == 2 and metric.reads == "labels" and not ((forecast < 0) | (forecast > 1)).any():
        judging = Judging(Kind.BINARY, METRICS["log-loss"], "")
        target = _target(seen, seen.true_names, labels, judging, codes[None].astype(float), codes)
    elif forecast.shape[1] == 1 and are_numbers(labels) and (has_fractions(forecast) or metric.decision == "cuts"):
        amounts = np.array([label_key(label) for label in labels], float)[codes]
        target = _target(seen, seen.true_names, [], Judging(Kind.REGRESSION, METRICS["mse"], ""), amounts[None], codes)
    else:
        indicators = (np.arange(len(labels))[:, None] == codes).astype(float)
        target = _target(seen, labels, labels, Judging(Kind.MULTI_CLASS, METRICS["log-loss"], ""), indicators, codes)
    if sample is not None and metric.reads == "labels":
        labels = spell_like(labels, sample.table.text(sample.value_at[0]).unique().to_pylist())
    return replace(target, goal=Goal(metric, labels))


def _settle(metric: OwnMetric, kind: str | None, answers: Table, true_at: list[int], forecast: np.ndarray) -> Metric:
    """Find out what the user's metric takes: amounts or chances if it scores good ones better, and else labels."""
    known = first_numbers(answers, true_at)
    if kind == Kind.REGRESSION or has_fractions(known) or len(np.unique(known)) > _MOST_LEVELS:
        return own_metric(*metric, "numbers")
    if len(true_at) > 1 or kind is not None:
        return own_metric(*metric, "labels" if kind == Kind.LABEL else "probabilities")
    labels, codes = read_classes(answers, true_at[0])
    if forecast.shape[1] == 1 and len(labels) > 2:
        reads, truth = "numbers", parse_numbers(answers.columns[true_at[0]])[0]
        good = truth + 0.1
    else:
        reads, truth, chances = "probabilities", codes, 0.9 * np.eye(len(labels))[codes] + 0.1 / len(labels)
        good = chances[:, 1] if len(labels) == 2 else chances
    try:
        tells = metric.function(truth, good) != metric.function(truth, np.random.default_rng(0).permutation(good))
    except (ValueError, TypeError):
        tells = False
    return own_metric(*metric, reads if tells else "labels")
