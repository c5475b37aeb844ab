"""Members that cover only some ids, and replace the finished blend's values for those."""

from collections.abc import Collection
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from kit._messages import KitError, count, quote, some
from kit.submissions import Judging, Kind, Template, off_one, read_labels
from kit.tables import Table, read_numbers

from ._recipe import Overrides

Column: TypeAlias = np.ndarray | pa.ChunkedArray  # of numbers, or of labels


class Change(NamedTuple):
    """One value of the submission that an override replaced."""

    member: str
    id: str
    column: str
    was: float | str
    now: float | str


def read_override(
    table: Table, template: Template, judging: Judging, labelled: bool
) -> dict[str, dict[str, float | str]]:
    """By id and column, the values of a partial member. They are meant as they stand, so none is repaired."""
    own = template.keyed(table)
    table.refuse(own.id_at[0], template.rows_of(own.ids) < 0, f"an id of {template.table.name}")
    columns = [table.require(name) for name in template.columns]
    values: list[list[float]] | list[list[str]]
    if labelled:
        found = (read_labels(table, at, fractions=judging.basis == "given") for at in columns)
        values = [[labels[code] for code in codes] for labels, codes in found]
    else:
        values = _numbers(table, columns, judging).tolist()
    rows = zip(own.ids.to_pylist(), *values, strict=True)
    return {row_id: dict(zip(template.columns, cells, strict=True)) for row_id, *cells in rows}


def _numbers(table: Table, columns: list[int], judging: Judging) -> np.ndarray:
    values = np.array([read_numbers(table, at) for at in columns])
    low, high = (0, 1) if judging.by_order else judging.bounds  # a blend of ranks lies between these
    for at, own in zip(columns, values, strict=True):
        table.refuse(at, (own < low) | (own > high), f"a value in [{low:g}, {high:g}]")
    if judging.kind is not Kind.MULTI_CLASS or judging.by_order:
        return values
    table.refuse(columns[0], off_one(values.T), "chances that sum to 1 in each row")
    return values if np.allclose(values.sum(axis=0), 1, rtol=1e-12) else values / values.sum(axis=0)


def override(columns: list[Column], template: Template, overrides: Overrides) -> tuple[list[Column], list[Change]]:
    """The submission's columns with these values put in, and what each replaced."""
    if not overrides:
        return columns, []
    cells = {
        name: np.array(column if isinstance(column, np.ndarray) else column.cast(pa.string()).to_pylist(), object)
        for name, column in zip(template.columns, columns, strict=True)
    }
    changes: dict[tuple[str, str], Change] = {}
    for member, by_id in overrides.items():
        rows = template.rows_of(pa.chunked_array([list(by_id)], pa.string()))
        _refuse_unknown(member, "id", [one for one, row in zip(by_id, rows, strict=True) if row < 0])
        for row, (row_id, values) in zip(rows, by_id.items(), strict=True):
            _refuse_unknown(member, "column", values.keys() - cells.keys())
            for name, value in values.items():
                first = changes.setdefault((row_id, name), Change(member, row_id, name, cells[name][row], value))
                if first.now != value:
                    raise KitError(
                        f"{first.member} and {member} both override the id {quote(row_id)}, with {first.now} and "
                        f"{value}; expected one value"
                    )
                cells[name][row] = value
    return list(map(_as_before, cells.values(), columns)), list(changes.values())


def _refuse_unknown(member: str, what: str, unknown: Collection[str]) -> None:
    if unknown:
        found = f"{count(len(unknown), what)} that this submission lacks"
        raise KitError(f"the recipe's override {member} has {found}: {some(unknown)}")


def _as_before(cells: np.ndarray, before: Column) -> Column:
    try:
        if isinstance(before, np.ndarray):
            return cells.astype(float)
        return pa.chunked_array([cells], pa.string()).cast(before.type)
    except (ValueError, TypeError) as error:
        raise KitError(f"an override has another kind of value than the submission: {error}") from error
