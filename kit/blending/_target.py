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

from ._columns import are_chances, candidates, forecast_like
from ._decision import Goal

_MOST_LEVELS = 30  # of a truth in whole numbers that rounding is tried for
_MOST_CLASSES = 1000


class OwnMetric(NamedTuple):
    function: Callable[[Any, Any], float]
    higher_is_better: bool


@dataclass(frozen=True, eq=False)
class Target:
    name: str  # of the truth's column
    columns: list[str]  # that members forecast
    classes: list[str]  # the label of each column, or both labels of a single one; empty for amounts
    judging: Judging  # of the members' values
    truth: np.ndarray  # (columns, rows)
    codes: np.ndarray  # each row's place among the sorted labels; zeros for amounts
    goal: Goal | None
    as_numbers: list[np.ndarray]  # each way in which a member's file may carry the truth along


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
    has_names = sample is not None or not like.dialect.array
    true_at = find_truth(answers, ignored, names if has_names else [], target)
    name = answers.header[true_at[0]].strip()
    own = _forecast_columns(first, ignored)
    if len(true_at) == 1:  # the truth may be carried along
        own = [at for at in own if at != first.find(name)] or own
        names = names if sample else [other for other in names if name_key(other) != name_key(name)] or names
    forecast = first_numbers(first, own) if own else np.zeros((1, 1))
    if isinstance(metric, OwnMetric):
        metric = _settle(metric, kind, answers, true_at, forecast)
    as_numbers = [parse_numbers(answers.columns[at])[0] for at in true_at]
    no_codes = np.zeros(len(answers), int)

    if metric.reads == "numbers" and (len(true_at) > 1 or not are_chances(first, own)):
        names = names if len(names) == len(true_at) and has_names else [answers.header[at] for at in true_at]
        truth = read_amounts(answers, true_at, metric.least).T
        amounts = Target(name, names, [], judge_by(metric, kind, truth.T), truth, no_codes, None, list(truth))
        levels, codes = np.unique(truth, return_inverse=True)
        if metric.decision is None or len(true_at) > 1 or has_fractions(levels) or not 1 < len(levels) <= _MOST_LEVELS:
            return amounts
        return replace(amounts, codes=codes.ravel(), goal=Goal(metric, [str(int(level)) for level in levels]))
    if len(true_at) > 1:
        truth = read_indicators(answers, true_at, names).T
        judging = judge_by(metric, kind, truth.T)
        if judging.kind is Kind.LABEL:
            raise KitError(f"found {len(names)} columns of labels, expected one to fit a decision to")
        is_classes = judging.kind is Kind.MULTI_CLASS
        codes = truth.argmax(axis=0) if is_classes else no_codes
        return Target(name, names, names if is_classes else [], _sure(judging), truth, codes, None, as_numbers)

    labels, codes = read_classes(answers, true_at[0])
    if not 1 < len(labels) <= _MOST_CLASSES:
        raise KitError(
            f"{answers.name}: found {some(labels)} in {quote(name)}, expected 2 to 1,000 classes under {metric.name}"
        )
    as_numbers.append(codes.astype(float))
    wants_labels = metric.decision is not None and (sample is None or len(names) == 1) and kind in (None, Kind.LABEL)
    if wants_labels:
        return _of_labels(name, labels, codes, as_numbers, metric, sample, forecast)
    if not sample and (not has_names or (len(names) > 1 and None in classes_named(names, labels))):
        names = labels if len(names) > 1 else [name]
    truth = read_indicators(answers, true_at, names).T
    if len(names) > 1:
        classes = [label or own for label, own in zip(classes_named(names, labels), names, strict=True)]
    else:
        classes = labels if truth[0, codes.argmax()] else labels[::-1]
    judging = judge_by(
        metric, kind or (Kind.MULTI_CLASS if len(names) > 1 and metric.reads != "order" else None), truth.T
    )
    return Target(name, names, classes, _sure(judging), truth, codes, None, as_numbers)


def _forecast_columns(table: Table, ignored: list[str]) -> list[int]:
    columns = candidates(table, ignored)
    numeric = [at for at in columns if not np.isnan(first_numbers(table, [at])).all()]
    return forecast_like(table, numeric) or numeric or columns


def _sure(judging: Judging) -> Judging:
    return replace(judging, basis="from the truth")


def _of_labels(
    name: str,
    labels: list[str],
    codes: np.ndarray,
    as_numbers: list[np.ndarray],
    metric: Metric,
    sample: Template | None,
    forecast: np.ndarray,
) -> Target:
    """The file wants labels. Chances are fitted by their log loss and amounts by their squared error."""
    if metric.decision == "cuts" and len(labels) > 2 and not are_numbers(labels):
        raise KitError(f"found the labels {some(labels)}, expected numbers, whose order {metric.name} needs")
    shown = [] if sample is None else sample.table.text(sample.value_at[0]).unique().to_pylist()
    goal = Goal(metric, labels if metric.reads != "labels" or not shown else spell_like(labels, shown))
    if len(labels) == 2 and metric.reads == "labels" and not np.nanmax(np.abs(forecast - 0.5), initial=0) > 0.5:
        kind, columns, truth = Kind.BINARY, [name], codes[None].astype(float)
    elif forecast.shape[1] == 1 and are_numbers(labels) and (has_fractions(forecast) or metric.decision == "cuts"):
        amounts = np.array([float(own) for own in map(label_key, labels)])[codes]
        judging = Judging(Kind.REGRESSION, METRICS["mse"], "from the truth")
        return Target(name, [name], [], judging, amounts[None], codes, goal, as_numbers)
    else:
        kind, columns, truth = Kind.MULTI_CLASS, labels, (np.arange(len(labels))[:, None] == codes).astype(float)
    return Target(
        name, columns, labels, Judging(kind, METRICS["log-loss"], "from the truth"), truth, codes, goal, as_numbers
    )


def _settle(metric: OwnMetric, kind: str | None, answers: Table, true_at: list[int], forecast: np.ndarray) -> Metric:
    """What the user's function takes: amounts or chances if it can tell good ones from bad, and else labels."""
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
