"""Score a submission against known outcomes."""

from dataclasses import replace

import numpy as np

from kit._messages import KitError, did_you_mean, quote, some
from kit.tables import Source, Table, name_key, read_numbers, read_table

from ._kinds import Kind, judge_by
from ._labels import label_key, read_labels, shared_codes
from ._metrics import METRICS, Metric, find_metric
from ._template import Template

_TARGET_NAMES = ("target", "label", "outcome", "result", "y")


def score(
    submission: Source, truth: Source, *, metric: str, kind: str | None = None, id_column: str | None = None
) -> float:
    """The metric over the truth's ids; the submission may hold others.

    The truth has the id column, and either the submission's other columns or one that names the true class.

    >>> import pandas as pd
    >>> entry = pd.DataFrame({"id": [1], "home": 0.5, "draw": 0.25, "away": 0.25})
    >>> score(entry, pd.DataFrame({"id": [1], "target": "home"}), metric="rps")
    0.15625
    """
    known = find_metric(metric)
    if known is None:
        raise KitError(
            f"found the metric {quote(metric)}{did_you_mean(metric, METRICS)}, expected {', '.join(METRICS)}"
        )
    table = read_table(submission, name="submission", expected=[id_column or "id"])
    entry = Template.read(table, id_column, is_sample=False)
    answers = read_table(truth, name="truth", expected=[entry.id_column])
    id_at = answers.require(entry.id_column)
    rows = Template(answers, id_at, is_sample=False).locate(table, subset=True)
    table = table if rows is None else table.take(rows)

    names = entry.columns
    predicted_at = [table.require(name) for name in names]
    true_at = _find_truth(answers, id_at, names)
    judging = judge_by(known, kind, entry.numbers)
    if judging.kind is Kind.LABEL and known.reads == "labels" and len(true_at) == len(names):
        return float(np.mean([_agreement(table, p, answers, t) for p, t in zip(predicted_at, true_at, strict=True)]))

    predicted = _read_numbers(table, predicted_at, known.least)
    true = read_outcomes(answers, id_at, names, known)
    if judging.guessed:  # the truth knows better than the predictions
        one_class_a_row = np.allclose(true.sum(axis=1), 1)
        judging = replace(judging, kind=Kind.MULTI_CLASS if one_class_a_row else Kind.MULTI_LABEL)
    return judging.score(predicted, true, names)


def _find_truth(answers: Table, id_at: int, names: list[str]) -> list[int]:
    """The columns of the same names, or else the one column that holds the outcome."""
    same_names = [at for at in map(answers.find, names) if at is not None]
    if len(same_names) == len(names):
        return same_names
    others = [at for at in answers.named if at not in (id_at, answers.find("Usage"))]
    target = others[0] if len(others) == 1 else answers.find(*_TARGET_NAMES)
    if target is None:
        raise KitError(f"{answers.name}: found {answers.listing()}, expected {some(names)} or a column 'target'")
    return [target]


def _read_numbers(table: Table, columns: list[int], least: float) -> np.ndarray:
    values = np.column_stack([read_numbers(table, at) for at in columns])
    for at, column in zip(columns, values.T, strict=True):
        table.refuse(at, column < least, f"{least:g} or more")
    return values


def read_outcomes(answers: Table, id_at: int, names: list[str], metric: Metric) -> np.ndarray:
    """(rows, names): numbers as they are, and a column of class names as zeros and ones."""
    columns = _find_truth(answers, id_at, names)
    if len(columns) < len(names):
        labels, codes = read_labels(answers, columns[0])
        classes = {name_key(label_key(name)): place for place, name in enumerate(names)}
        places = np.array([classes.get(name_key(label_key(label)), -1) for label in labels])[codes]
        answers.refuse(columns[0], places < 0, f"one of the submission's columns, {some(names)}")
        return (places[:, None] == np.arange(len(names))).astype(float)
    if metric.reads == "numbers":
        return _read_numbers(answers, columns, metric.least)
    values = []
    for at in columns:
        labels, codes = read_labels(answers, at)
        values.append(np.array([{"0": 0.0, "1": 1.0}.get(label_key(label), np.nan) for label in labels])[codes])
        answers.refuse(at, np.isnan(values[-1]), "0 or 1")
    return np.column_stack(values)


def _agreement(table: Table, predicted_at: int, answers: Table, true_at: int) -> float:
    true = read_labels(answers, true_at)
    truth_has_fractions = any("." in label for label in true[0])
    _, (first, second) = shared_codes([read_labels(table, predicted_at, fractions=truth_has_fractions), true])
    return float(np.mean(first == second))
