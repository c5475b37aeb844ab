"""The shape that a submission must have: its header and its ids, in order."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import KitError, count, quote
from kit.tables import Source, Table, first_numbers, from_numpy, read_table, to_numpy

from ._ids import joined, listed, numeric_order, positions, repeats
from ._kinds import has_fractions
from ._metrics import Metric

_MOST_ID_COLUMNS = 5  # leading columns that are tried together as an id; each try hashes every row


@dataclass(frozen=True, eq=False)
class Template:
    """Taken from the competition's sample or, without one, from one of the user's files."""

    table: Table
    id_at: tuple[int, ...]  # the columns that together name a row
    is_sample: bool
    copied: tuple[int, ...] = ()  # columns of text that are no predictions, such as dates
    unique: bool = True  # an image may have a row for each of its masks
    ids: pa.ChunkedArray = field(init=False)  # without padding, for matching

    def __post_init__(self) -> None:
        table = self.table
        if not len(table):
            raise KitError(f"{table.name}: has a header but no rows")
        cells = [table.text(at) for at in self.id_at]
        object.__setattr__(self, "ids", joined(cells))
        for at, column in zip(self.id_at, cells, strict=True):
            table.refuse(at, to_numpy(pc.binary_length(column)) == 0, "an id")
        if self.unique:
            table.refuse(self.id_at[0], repeats(self.ids), "an id that is not repeated")

    @classmethod
    def read(
        cls,
        source: "Source | Template",
        id_column: str | None = None,
        *,
        is_sample: bool = True,
        metric: Metric | None = None,
    ) -> "Template":
        """`id_column` may name several columns, with commas between them."""
        if isinstance(source, Template):
            return source
        table = read_table(source, name="sample", expected=(id_column or "id").split(","))
        if len(table.named) < 2:
            raise KitError(f"{table.name}: found {table.listing()}, expected an id column and predictions")
        choices = _possible_ids(table) if id_column is None else iter([tuple(table.require_each(id_column))])

        def keyed_by(id_at: tuple[int, ...], unique: bool = True) -> Template:
            copied = _find_copied(table, [at for at in table.named if at not in id_at], metric)
            return cls(table, id_at, is_sample, copied, unique)

        first = next(choices, (table.named[0],))
        for id_at in chain([first], choices):
            with suppress(KitError):
                found = keyed_by(id_at)
                return found if metric is None or metric.reads != "masks" or len(id_at) > 1 else keyed_by(id_at, False)
        return keyed_by(first, unique=metric is None or metric.reads != "masks")  # says what is wrong with it

    @property
    def header(self) -> list[str]:
        return [self._name(column) for column in self.table.named]

    @property
    def id_columns(self) -> list[str]:
        return [self._name(column) for column in self.id_at]

    @property
    def columns(self) -> list[str]:
        """The prediction columns."""
        return [self._name(column) for column in self.value_at]

    @property
    def other_columns(self) -> list[str]:
        """The ids, and the text that is copied."""
        return [self._name(column) for column in (*self.id_at, *self.copied)]

    @property
    def value_at(self) -> list[int]:
        return [column for column in self.table.named if column not in (*self.id_at, *self.copied)]

    @cached_property
    def numbers(self) -> np.ndarray:
        return first_numbers(self.table, self.value_at)

    def keyed(self, table: Table) -> "Template":
        """Another table, with its rows named by the same columns."""
        return Template(table, tuple(map(table.require, self.id_columns)), is_sample=False)

    def locate(self, table: Table, *, subset: bool = False) -> np.ndarray | None:
        """For each of these ids, its row in `table`; None where they stand in the same order already.

        Args:
            subset: allow `table` to hold further ids.
        """
        columns = [table.require(name) for name in self.id_columns]
        if (written := joined([table.verbatim(at) for at in columns])).equals(self.ids):
            return None
        if (rows := self._locate_by_sorting(written)) is not None:
            return rows
        ids = joined([table.text(at) for at in columns])
        rows = positions(self.ids, ids)
        missing = rows < 0
        if len(ids) != len(self.ids) or missing.any():
            table.refuse(columns[0], repeats(ids), "an id that is not repeated")
            if missing.any():
                raise KitError(
                    f"{table.name}: is missing {count(int(missing.sum()), 'id')} of {self.table.name}: "
                    f"{listed(self.ids, missing)}"
                )
            if not subset:
                table.refuse(columns[0], positions(ids, self.ids) < 0, f"no extra id, only those of {self.table.name}")
        return rows

    def rows_of(self, ids: pa.ChunkedArray) -> np.ndarray:
        """For each of `ids`, its row here, or -1."""
        return positions(ids, self.ids)

    def find_columns(self, table: Table) -> list[int]:
        """Where `table` holds the prediction columns. Only a sample can say that its others are not wanted."""
        found = [table.require(name) for name in self.columns]
        extra = sorted({*table.named} - {*found, *map(table.find, self.other_columns)})
        if extra and not self.is_sample:
            raise KitError(
                f"{table.name}: has the column {quote(table.header[extra[0]])}, which {self.table.name} lacks; "
                "remove it, or give the sample (--sample) to say which columns count"
            )
        return found

    def filled(self, columns: list[np.ndarray] | list[pa.ChunkedArray], name: str) -> Table:
        """A submission of this shape with these predictions."""
        arrays = (pa.chunked_array([from_numpy(c)]) if isinstance(c, np.ndarray) else c for c in columns)
        predicted = dict(zip(self.value_at, arrays, strict=True))
        cells = [predicted[at] if at in predicted else self._as_written(at) for at in self.table.named]
        return Table(name, self.header, cells, np.arange(len(self.ids)) + 2)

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

    def _as_written(self, column: int) -> pa.ChunkedArray:
        """Ids as a submission must give them. Those of a DataFrame keep their type."""
        cells = self.table.columns[column]
        return self.table.text(column) if pa.types.is_string(cells.type) and not self.is_sample else cells

    def _name(self, column: int) -> str:
        return self.table.header[column] if self.is_sample else self.table.header[column].strip()


def _possible_ids(table: Table) -> Iterator[tuple[int, ...]]:
    """The column named `id`, or else any without fractions, as the first nearly always is; then several together."""
    named_id, last = table.find("id"), table.named[-1]
    if named_id is not None:
        yield (named_id,)
    whole = [at for at in table.named if at != named_id and not has_fractions(first_numbers(table, [at]))]
    leading = [at for at in whole if at != last]  # predictions usually come last
    if named_id is None:
        yield from ((at,) for at in leading)
    leading = leading if named_id is None else [named_id, *leading]
    yield from (tuple(leading[:size]) for size in range(2, min(len(leading), _MOST_ID_COLUMNS) + 1))
    if named_id is None and last in whole and (not leading or len(table.verbatim(leading[0]).unique()) == 1):
        yield (last,)


def _find_copied(table: Table, columns: list[int], metric: Metric | None) -> tuple[int, ...]:
    """Text columns that are no predictions: all under a metric of numbers, or any that vary beside a placeholder."""
    if len(columns) < 2 or not len(table):
        return ()
    is_text = np.isnan(first_numbers(table, columns)).all(axis=0)
    text = [at for at, found in zip(columns, is_text, strict=True) if found and table.text(at)[0].as_py()]
    if metric is not None and metric.reads in ("probabilities", "order", "numbers"):
        return tuple(text) if len(text) < len(columns) else ()
    varying = [at for at in text if len(table.verbatim(at).unique()) > 1]
    has_placeholder = varying and len(table.verbatim(columns[-1]).unique()) == 1
    return tuple(varying) if has_placeholder else ()
