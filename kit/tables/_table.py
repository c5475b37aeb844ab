"""A table as it was read, which remembers where each cell came from."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import KitError, count, did_you_mean, quote, some, warn

from ._arrays import from_numpy, to_numpy

if TYPE_CHECKING:
    import pandas as pd

# How a formula starts. A sign before a plain number or word, as in -1,5 or the id -x7_Q, computes nothing.
FORMULA = r"\s*(?:[=@]|[+-].*[^\w .,%-])"
_DEFUSED = re.compile(f"^'(?={FORMULA})", re.ASCII)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What a column's name has in common with its other spellings.

    >>> name_key(" Home Team"), name_key("home_team"), name_key("HomeTeam")
    ('hometeam', 'hometeam', 'hometeam')
    """
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())


def is_named(header: str) -> bool:
    return bool(header.strip()) and not header.startswith("Unnamed: ")


@dataclass(frozen=True)
class Dialect:
    """How a file departs from plain CSV. The reader forgives all of this, and the validator does not."""

    encoding: str = "utf_8"
    guessed_encoding: bool = False  # a code page, which its bytes alone cannot prove
    separator: str = ","
    workbook: bool = False
    array: bool = False  # from NumPy, and so without a header
    spaced_quotes: bool = False
    title_rows: Sequence[int] = ()
    long_rows: Sequence[int] = ()
    separator_rows: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by position, under the header as it was written. Those of a CSV file are text by default."""

    name: str
    header: list[str]
    columns: list[pa.ChunkedArray]
    rows: np.ndarray  # each row's number, as the user's spreadsheet or `iloc` counts it
    dialect: Dialect = Dialect()

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def named(self) -> list[int]:
        """Every column but those without a name, such as an index that pandas saved."""
        return [i for i, name in enumerate(self.header) if is_named(name)]

    @cached_property
    def _columns_by_key(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for at, name in enumerate(self.header):
            columns.setdefault(name_key(name), []).append(at)
        return columns

    def find(self, *names: str) -> int | None:
        """The column of the first name that is present, in any letter case and spacing. `PTS#2` is the second PTS."""
        for name in names:
            found = self.columns_named(name)
            if len(found) > 1:
                raise KitError(f"{self.name}: has {len(found)} columns named {quote(name)}; expected one")
            if not found and (numbered := re.fullmatch(r"(.+)#([1-9]\d?)", name)):
                found = self.columns_named(numbered[1])[int(numbered[2]) - 1 :]
            if found:
                return found[0]
        return None

    def columns_named(self, name: str) -> list[int]:
        """Those with exactly this name, or else with another spelling of it."""
        found = self._columns_by_key.get(name_key(name), [])
        return [at for at in found if self.header[at].strip() == name.strip()] or found

    def label(self, column: int) -> str:
        """The name by which `find` finds this column."""
        name = self.header[column].strip()
        namesakes = self.columns_named(name)
        return f"{name}#{namesakes.index(column) + 1}" if name and len(namesakes) > 1 else name

    def require(self, name: str, *others: str) -> int:
        """As `find`, but the lack of all these names is an error, which asks for the first."""
        column = self.find(name, *others)
        if column is None:
            hint = did_you_mean(name, self.header)
            raise KitError(f"{self.name}: has no column {quote(name)}{hint}; found {self.listing()}")
        return column

    def require_each(self, names: str) -> list[int]:
        """The column of this name, or else those of the names between its commas."""
        return [self.require(name) for name in ([names] if self.find(names) is not None else names.split(","))]

    def listing(self) -> str:
        return some([self.header[i] for i in self.named], most=12) or "no column names"

    def verbatim(self, column: int) -> pa.ChunkedArray:
        """A column as text, with nothing removed; a missing value is empty."""
        try:
            text = self.columns[column].cast(pa.string())
        except pa.ArrowException as error:
            raise KitError(
                f"{self.name}: column {quote(self.header[column])} holds {self.columns[column].type}; "
                "expected text, numbers or dates"
            ) from error
        return text.fill_null("") if text.null_count else text

    def text(self, column: int) -> pa.ChunkedArray:
        """A column as text without padding."""
        return pc.utf8_trim_whitespace(self.verbatim(column))

    def distinct_cells(self, column: int) -> tuple[pa.Array, np.ndarray]:
        """A column's distinct values as text without padding, and each row's place among them."""
        cells = self.columns[column]
        is_coded = pa.types.is_dictionary(cells.type)
        if (is_coded and cells.null_count) or pa.types.is_nested(cells.type) or pa.types.is_null(cells.type):
            cells, is_coded = self.verbatim(column), False
        whole = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        as_held = whole if is_coded else whole.dictionary_encode(null_encoding="encode")
        few = replace(self, header=[self.header[column]], columns=[pa.chunked_array([as_held.dictionary])])
        encoded = few.text(0).combine_chunks().dictionary_encode()
        return encoded.dictionary, to_numpy(encoded.indices).take(to_numpy(as_held.indices))

    def distinct(self, column: int) -> tuple[list[str], np.ndarray]:
        """A column's distinct values, tidied, and each row's place among them: slow work runs once a value."""
        cells, codes = self.distinct_cells(column)
        values = [" ".join(unicodedata.normalize("NFC", text).split()) for text in cells.to_pylist()]
        values = [_DEFUSED.sub("", text) if text.startswith("'") else text for text in values]
        if self.dialect.guessed_encoding and (odd := [v for v in values if not v.isascii()]):
            warn(
                f"{self.name}: is not Unicode, and was read as {self.dialect.encoding}, which gives "
                f"{some(odd, most=2)}; if that is misspelt, save the file as UTF-8"
            )
        return values, codes

    def take(self, rows: np.ndarray) -> Self:
        """The rows at these positions."""
        positions = from_numpy(rows)
        # Or values of the rows that are left out would still be listed among a column's.
        columns = [column.take(positions) for column in self.columns]
        columns = [own.cast(own.type.value_type) if pa.types.is_dictionary(own.type) else own for own in columns]
        return replace(self, columns=columns, rows=self.rows[rows])

    def refuse(self, column: int, bad: np.ndarray, wanted: str) -> None:
        """Raise for the first row that `bad` marks, if there is one."""
        if not bad.any():
            return
        first, others = int(bad.argmax()), int(bad.sum()) - 1
        found = self.verbatim(column)[first].as_py()
        raise KitError(
            f"{self.name}, row {self.rows[first]}, column {quote(self.header[column].strip())}: "
            f"found {quote(found) if found.strip() else 'an empty value'}, expected {wanted}"
            + (f" (and {count(others, 'more row')})" if others else "")
        )

    def to_frame(self) -> "pd.DataFrame":
        named = self.named
        return pa.table([self.columns[i] for i in named], [self.label(i) for i in named]).to_pandas()
