"""Known outcomes: which columns of a table hold them, and what they say."""

import numpy as np

from kit._messages import KitError, some
from kit.tables import Table, name_key, read_numbers

from ._labels import classes_named, label_key, read_labels, shared_codes

TARGET_NAMES = ("target", "label", "outcome", "result", "y", "y_true", "truth", "actual")
FOLD_NAMES = ("fold", "kfold", "fold_id", "cv_fold", "oof_fold")
FORECAST_NAMES = ("pred", "preds", "prediction", "oof")


def find_truth(answers: Table, ids: list[str], names: list[str], target: str | None = None) -> list[int]:
    """The `target`, or the columns of the predictions' names, or else the one column that holds the outcome."""
    if target is not None:
        given = answers.require_each(target)
        by_name = [at for at in map(answers.find, names) if at is not None]
        return by_name if sorted(by_name) == sorted(given) else given
    if len(names) == 1 and name_key(names[0]) in FORECAST_NAMES and (named := answers.find(*TARGET_NAMES)) is not None:
        return [named]  # an out-of-fold file, which holds both
    same_names = [at for at in map(answers.find, names) if at is not None]
    if names and len(same_names) == len(names):
        return same_names
    others = [at for at in answers.named if at not in map(answers.find, [*ids, "Usage"])]
    stems = [at for at in others if len(names) > 1 and all(_starts_with(name, answers.header[at]) for name in names)]
    found = others[0] if len(others) == 1 else stems[0] if stems else answers.find(*TARGET_NAMES)
    if found is None:
        wanted = f"{some(names)} or " * bool(names)
        raise KitError(f"{answers.name}: found {answers.listing()}, expected {wanted}a column that --target names")
    return [found]


def _starts_with(name: str, stem: str) -> bool:
    return name_key(name).startswith(name_key(stem))


def read_classes(answers: Table, column: int) -> tuple[list[str], np.ndarray]:
    """A column's sorted labels, and each row's place among them."""
    labels, (codes,) = shared_codes([read_labels(answers, column)])
    return labels, codes


def read_amounts(table: Table, columns: list[int], least: float) -> np.ndarray:
    """The numbers in these columns, as (rows, columns)."""
    values = np.column_stack([read_numbers(table, at) for at in columns])
    for at, column in zip(columns, values.T, strict=True):
        table.refuse(at, column < least, f"{least:g} or more")
    return values


def read_indicators(answers: Table, columns: list[int], names: list[str]) -> np.ndarray:
    """(rows, names) of zeros and ones: from one column of classes, or from a column of two labels for each name."""
    if len(columns) < len(names):
        labels, codes = read_classes(answers, columns[0])
        named = classes_named(names, labels)
        places = np.array([named.index(label) if label in named else -1 for label in labels])[codes]
        answers.refuse(columns[0], places < 0, f"one of the submission's columns, {some(names)}")
        return (places[:, None] == np.arange(len(names))).astype(float)
    values = []
    for at, name in zip(columns, names, strict=True):
        labels, codes = read_classes(answers, at)
        meanings = [{"0": 0.0, "1": 1.0}.get(label_key(label), np.nan) for label in labels]
        if len(labels) == 2:  # the later is the positive one, unless the column is named after the other
            meanings = [1, 0] if name_key(name) == name_key(labels[0]) and not labels[0].isdigit() else [0, 1]
        values.append(np.array(meanings, float)[codes])
        answers.refuse(at, np.isnan(values[-1]), "0 or 1, or one of two labels")
    return np.column_stack(values)
