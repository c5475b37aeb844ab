"""The shape that a submission must have: its header and its ids, in order."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import KitError, count, quote
from kit.tables import Source, Table, from_numpy, parse_numbers, read_table, to_numpy

from ._ids import listed, numeric_order, positions, repeats

_TELLING_ROWS = 1000  # enough to show what a column holds


@dataclass(frozen=True, eq=False)
class Template:
    """Taken from the competition's sample or, without one, from one of the user's files."""

    table: Table
    id_at: int
    is_sample: bool
    ids: pa.ChunkedArray = field(init=False)  # without padding, for matching

    def __post_init__(self) -> None:
        table = self.table
        if not len(table):
            raise KitError(f"{table.name}: has a header but no rows")
        object.__setattr__(self, "ids", table.text(self.id_at))
        table.refuse(self.id_at, to_numpy(pc.binary_length(self.ids)) == 0, "an id")
        table.refuse(self.id_at, repeats(self.ids), "an id that is not repeated")

    @classmethod
    def read(cls, source: "Source | Template", id_column: str | None = None, *, is_sample: bool = True) -> "Template":
        if isinstance(source, Template):
            return source
        table = read_table(source, name="sample", expected=[id_column or "id"])
        if len(table.named) < 2:
            raise KitError(f"{table.name}: found {table.listing()}, expected an id column and predictions")
        return cls(table, _find_id(table) if id_column is None else table.require(id_column), is_sample)

    @property
    def header(self) -> list[str]:
        return [self._name(column) for column in self.table.named]

    @property
    def id_column(self) -> str:
        return self._name(self.id_at)

    @property
    def columns(self) -> list[str]:
        """The prediction columns."""
        return [self._name(column) for column in self._value_positions]

    @property
    def written_ids(self) -> pa.ChunkedArray:
        """The ids as a submission must give them. Those of a DataFrame keep their type."""
        column = self.table.columns[self.id_at]
        return self.ids if pa.types.is_string(column.type) and not self.is_sample else column

    @cached_property
    def numbers(self) -> np.ndarray:
        return first_numbers(self.table, self._value_positions)

    def locate(self, table: Table, *, subset: bool = False) -> np.ndarray | None:
        """For each of these ids, its row in `table`; None where they stand in the same order already.

        Args:
            subset: allow `table` to hold further ids.
        """
        column = table.require(self.id_column)
        if table.verbatim(column).equals(self.ids):
            return None
        if (rows := self._locate_by_sorting(table.verbatim(column))) is not None:
            return rows
        ids = table.text(column)
        rows = positions(self.ids, ids)
        missing = rows < 0
        if len(ids) != len(self.ids) or missing.any():
            table.refuse(column, repeats(ids), "an id that is not repeated")
            if missing.any():
                raise KitError(
                    f"{table.name}: is missing {count(int(missing.sum()), 'id')} of {self.table.name}: "
                    f"{listed(self.ids, missing)}"
                )
            if not subset:
                table.refuse(column, positions(ids, self.ids) < 0, f"no extra id, only those of {self.table.name}")
        return rows

    def rows_of(self, ids: pa.ChunkedArray) -> np.ndarray:
        """For each of `ids`, its row here, or -1."""
        return positions(ids, self.ids)

    def find_columns(self, table: Table) -> list[int]:
        """Where `table` holds the prediction columns. Only a sample can say that its others are not wanted."""
        found = [table.require(name) for name in self.columns]
        extra = sorted({*table.named} - {*found, table.require(self.id_column)})
        if extra and not self.is_sample:
            raise KitError(
                f"{table.name}: has the column {quote(table.header[extra[0]])}, which {self.table.name} lacks; "
                "remove it, or give the sample (--sample) to say which columns count"
            )
        return found

    def filled(self, columns: list[np.ndarray] | list[pa.ChunkedArray], name: str) -> Table:
        """A submission of this shape with these predictions."""
        arrays = [pa.chunked_array([from_numpy(c)]) if isinstance(c, np.ndarray) else c for c in columns]
        arrays.insert(self.table.named.index(self.id_at), self.written_ids)
        return Table(name, self.header, arrays, np.arange(len(self.ids)) + 2)

    @property
    def id_order(self) -> np.ndarray | None:
        """The rows in the order of their ids, where those are integers in another order."""
        order = self._numeric_order and self._numeric_order[0]
        return None if order is None or (np.diff(order) == 1).all() else order

    @cached_property
    def _numeric_order(self) -> tuple[np.ndarray, np.ndarray] | None:
        return numeric_order(self.ids)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return to_numpy(pc.binary_length(self.ids))

    def _locate_by_sorting(self, ids: pa.ChunkedArray) -> np.ndarray | None:
        own = self._numeric_order if len(ids) == len(self.ids) else None
        if own is None or (theirs := numeric_order(ids)) is None or not np.array_equal(own[1], theirs[1]):
            return None
        rows = np.empty(len(ids), np.intp)
        rows[own[0]] = theirs[0]
        return rows if np.array_equal(to_numpy(pc.binary_length(ids))[rows], self._lengths) else None  # 007 is not 7

    @property
    def _value_positions(self) -> list[int]:
        return [column for column in self.table.named if column != self.id_at]

    def _name(self, column: int) -> str:
        return self.table.header[column] if self.is_sample else self.table.header[column].strip()


def first_numbers(table: Table, columns: list[int]) -> np.ndarray:
    """The first rows of these columns, with NaN for whatever is not a number."""
    cells = [table.columns[at][:_TELLING_ROWS] for at in columns]
    if table.dialect.separator != ",":
        cells = [pc.replace_substring(column, ",", ".") for column in cells]
    return np.array([parse_numbers(column)[0] for column in cells]).T


def _find_id(table: Table) -> int:
    """The column named `id`, or else the first that could be one: on Kaggle, nearly always the very first."""
    named_id = table.find("id")
    if named_id is not None:
        return named_id
    for column in table.named:
        numbers = first_numbers(table, [column])
        if (numbers[np.isfinite(numbers)] % 1).any():
            continue
        if not repeats(table.verbatim(column)[:_TELLING_ROWS]).any():
            return column
    return table.named[0]
