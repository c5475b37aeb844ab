"""Labels, compared as people mean them."""

import re
from collections.abc import Sequence

import numpy as np

from kit.tables import Table

_WHOLE_WITH_POINT = re.compile(r"^([+-]?\d+)[.,]0*$")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(e-\d+)?|\d+e-\d+", re.IGNORECASE)


def read_labels(table: Table, column: int, *, fractions: bool = True) -> tuple[list[str], np.ndarray]:
    """A column's distinct labels and each row's place among them. 1.0 is the label 1."""
    labels, codes = table.distinct(column)
    labels = [_WHOLE_WITH_POINT.sub(r"\1", label) for label in labels]
    table.refuse(column, np.array([label in ("", "nan", "NaN") for label in labels], bool)[codes], "a label")
    if not fractions:
        is_fraction = np.array([_FRACTION.fullmatch(label) is not None for label in labels], bool)
        table.refuse(column, is_fraction[codes], "a label; for probabilities or amounts, give --kind")
    return labels, codes


def label_key(label: str) -> str:
    """True, TRUE and 1 are one label; other text must agree to the letter."""
    return {"true": "1", "false": "0"}.get(label.casefold(), label)


def shared_codes(columns: Sequence[tuple[list[str], np.ndarray]]) -> tuple[list[str], list[np.ndarray]]:
    """Several columns of labels over one sorted vocabulary, spelt as in the first column that has each."""
    spelling: dict[str, str] = {}
    for labels, _ in columns:
        for label in labels:
            spelling.setdefault(label_key(label), label)
    place = {key: code for code, key in enumerate(sorted(spelling))}
    recoded = [np.array([place[label_key(label)] for label in labels])[codes] for labels, codes in columns]
    return [spelling[key] for key in place], recoded
