"""Members' predictions, aligned by id and by column name."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pyarrow as pa

from kit._messages import KitError, count, warn
from kit.submissions import Judging, Kind, Template, off_one, read_labels
from kit.submissions.losses import rescale
from kit.tables import Table, read_numbers, read_table

from ._manifest import Member

_ANOTHER_SCALE = 0.5  # further out than this, most values being out is no overshoot

Column = TypeVar("Column")
Labels = tuple[list[str], np.ndarray]


def read_member(member: Member, id_column: str) -> Table:
    return read_table(member.source, name=member.name, expected=[id_column])


def member_numbers(members: list[Member], template: Template) -> np.ndarray:
    """(members, rows, columns), in the template's order."""
    # A column lies in one piece, as it does in Arrow.
    values = np.empty((len(members), len(template.columns), len(template.ids)))

    def read(number: int, table: Table, columns: list[int], rows: np.ndarray | slice) -> None:
        for own, at in zip(values[number], columns, strict=True):
            own[:] = read_numbers(table, at)[rows]

    _read_all(members, template, read)
    return values.transpose(0, 2, 1)


def member_labels(members: list[Member], template: Template, *, fractions: bool) -> list[list[Labels]]:
    """Each member's labels, column by column, in the template's order."""

    def read(_: int, table: Table, columns: list[int], rows: np.ndarray | slice) -> list[Labels]:
        read_columns = (read_labels(table, at, fractions=fractions) for at in columns)
        return [(labels, codes[rows]) for labels, codes in read_columns]

    return _read_all(members, template, read)


def _read_all(
    members: list[Member], template: Template, read: Callable[[int, Table, list[int], np.ndarray | slice], Column]
) -> list[Column]:
    def read_one(number: int) -> Column:
        table = read_member(members[number], template.id_column)
        columns, rows = template.find_columns(table), template.locate(table)
        return read(number, table, columns, slice(None) if rows is None else rows)

    # Arrow parses without the interpreter's lock, and each file's text is dropped as soon as it is read.
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(read_one, range(len(members))))


def repair(values: np.ndarray, name: str, judging: Judging) -> None:
    """In place, bring a member's values to what the scorer makes of them, and say so."""
    low, high = judging.bounds
    least, most = values.min(), values.max()
    if judging.kind is Kind.MULTI_CLASS and not judging.by_order and least >= 0 and (off := off_one(values)).any():
        warn(f"{name}: {count(int(off.sum()), 'row')} not summing to 1 rescaled, as Kaggle does")
        values[off] = rescale(values[off])
        most = values.max()
    if least < low or most > high:
        outside = int(((values < low) | (values > high)).sum())
        found = f"{name}: {count(outside, 'value')} outside [{low:g}, {high:g}] (from {least:.6g} to {most:.6g})"
        if 2 * outside > values.size and max(most - high, low - least) > _ANOTHER_SCALE:
            raise KitError(f"{found}; expected {judging.kind} values, and not percentages or logits")
        warn(f"{found}, clipped")
        values.clip(low, high, out=values)
