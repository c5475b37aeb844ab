"""Labels, compared as people mean them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from kit.tables import Table, name_key

AFFIRMATIVE = ("1", "true", "t", "yes", "y", "positive", "presence")  # labels that are never the negative class
_WHOLE_WITH_POINT = re.compile(r"^([+-]?\d+)[.,]0*$")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(e-\d+)?|\d+e-\d+", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def read_labels(table: Table, column: int, *, fractions: bool = True) -> tuple[list[str], np.ndarray]:
    """A column's distinct labels and each row's place among them. 1.0 is the label 1."""
    labels, codes = table.distinct(column)
    labels = [_WHOLE_WITH_POINT.sub(r"\1", label) for label in labels]
    table.refuse(column, np.array([label in ("", "nan", "NaN") for label in labels], bool)[codes], "a label")
    if not fractions:
        is_fraction = np.array([_FRACTION.fullmatch(label) is not None for label in labels], bool)
        wanted = "a label; chances become labels in a blend with --truth, and --kind keeps them as they are"
        table.refuse(column, is_fraction[codes], wanted)
    return labels, codes


def label_key(label: str) -> str:
    """True, TRUE and 1 are one label; other text must agree to the letter."""
    return {"true": "1", "false": "0"}.get(label.casefold(), label)


def are_numbers(labels: Iterable[str]) -> bool:
    return all(_NUMBER.fullmatch(label_key(label)) for label in labels)


def sort_labels(labels: Iterable[str]) -> list[str]:
    """As scikit-learn sorts classes.

    >>> sort_labels(["10", "9"]), sort_labels(["b", "B", "10", "9"])
    (['9', '10'], ['10', '9', 'B', 'b'])
    """
    labels = list(labels)
    return sorted(labels, key=(lambda label: float(label_key(label))) if are_numbers(labels) else label_key)


def shared_codes(columns: Sequence[tuple[list[str], np.ndarray]]) -> tuple[list[str], list[np.ndarray]]:
    """Several columns of labels over one sorted vocabulary, spelt as in the first column that has each."""
    spelling: dict[str, str] = {}
    for labels, _ in columns:
        for label in labels:
            spelling.setdefault(label_key(label), label)
    place = {key: code for code, key in enumerate(sort_labels(spelling))}
    recoded = [np.array([place[label_key(label)] for label in labels])[codes] for labels, codes in columns]
    return [spelling[key] for key in place], recoded


def classes_named(names: Sequence[str], labels: Sequence[str]) -> list[str | None]:
    """The label that each column is named after, if any. The longest fits first.

    >>> classes_named(["Status_CL", "status_c", "class1", "pred"], ["C", "CL", "1"])
    ['CL', 'C', '1', None]
    """
    whole = {name_key(label_key(label)): label for label in labels} | {label: label for label in labels}

    def named(name: str) -> str | None:
        for label in sorted(labels, key=len, reverse=True):
            text, edge = re.escape(label).replace(r"\ ", "[ _]"), r"[^\d.-]" if label.isdigit() else r"[\W_]"
            if re.search(rf"{edge}{text}$|^{text}[ _]", name.strip(), re.IGNORECASE):
                return label
        return None

    return [whole.get(name) or whole.get(name_key(label_key(name))) or named(name) for name in names]


def spell_like(labels: list[str], sample: list[str]) -> list[str]:
    """The truth's sorted labels as the sample would write them.

    >>> spell_like(["0", "1"], ["FALSE"]), spell_like(["no", "yes"], ["Yes"]), spell_like(["No", "Yes"], ["0"])
    (['FALSE', 'TRUE'], ['No', 'Yes'], ['0', '1'])
    """
    keys = [label_key(label) for label in labels]
    is_binary = len(labels) == 2 and (keys == ["0", "1"] or not are_numbers(keys))
    for spelling in (labels, keys, *([["false", "true"], ["0", "1"]] if is_binary else [])):
        for case in (str, str.capitalize, str.upper, str.lower):
            if set(sample) <= set(spelt := [case(label) for label in spelling]):
                return spelt
    return labels
