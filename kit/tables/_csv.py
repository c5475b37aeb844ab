"""Delimited text, as people save it, to a table of text."""

import codecs
import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kit._messages import KitError, quote, some

from ._arrays import each_value, to_numpy
from ._files import starts_with
from ._split import CODED_TEXT, MAX_COLUMNS, split_cells
from ._table import Dialect, Table, is_named, name_key

# Left to choose among all code pages, the detector reads Bodø and São Paulo as Central European.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932"]
_SEPARATORS = "\t;,|"  # a tie goes to the earlier, since commas also occur inside numbers
_FIRST_BYTES = 16
_HEAD_ROWS = 40
_HEAD_BYTES = 2**20


@dataclass(frozen=True)
class _Head:
    """The top of a file as one separator splits it."""

    separator: str
    spaced_quotes: bool
    records: list[list[str]]
    header_at: int
    known_names: int


class Hints(NamedTuple):
    """What the caller knows of a file. `read_table` says what each means."""

    expected: Collection[str]
    numeric: Collection[str]
    allow_surplus: bool
    skip_others: bool
    repetitive: bool
    encoding: str | None


def parse_csv(data: pa.Buffer, name: str, hints: Hints) -> Table:
    data, encoding = _as_utf8(data, name, hints.encoding)
    top = str(data[:_HEAD_BYTES], "utf-8", "ignore")
    if not top.strip():
        raise KitError(f"{name}: is empty; expected a header and rows")
    if re.match(r"\s*<(!doctype|html|head|body|\?xml)", top, re.IGNORECASE):
        raise KitError(f"{name}: is a web page, not a table; its download probably failed")
    if re.match(r'(\s*\[)?\s*\{\s*"[^"]*"\s*:', top):
        raise KitError(f"{name}: is JSON, which is not read; save it as CSV, as with pandas.json_normalize")

    keys = {name_key(column) for column in hints.expected}
    head = _find_header(top, name, keys)
    header = head.records[head.header_at]
    if len(header) > MAX_COLUMNS or (len(head.records) == 1 and len(data) > _HEAD_BYTES):
        raise KitError(f"{name}: has a header past the limit of {MAX_COLUMNS:,} columns or 1 MiB")
    if head.spaced_quotes:
        data = pa.py_buffer(re.sub(f'({re.escape(head.separator)}) +"'.encode(), rb'\1"', data.to_pybytes()))
    numeric_keys = {name_key(column) for column in hints.numeric}

    def text(at: int) -> pa.DataType:
        """The type to read a text column as. Ids and times hardly repeat, so they are not dictionary-coded."""
        first = "".join(head.records[-1][at : at + 1]) if hints.repetitive else ""
        return CODED_TEXT if hints.repetitive and not re.search(r"\d{7}|\d[ T]\d\d?:", first) else pa.string()

    types = {
        at: pa.float64() if name_key(cell) in numeric_keys else text(at)
        for at, cell in enumerate(header)
        if not hints.skip_others or at == 0 or name_key(cell) in keys or not is_named(cell)
    }
    cells = split_cells(data, name, head.separator, head.header_at, len(header), types)
    if cells.surplus and not hints.allow_surplus:
        row, values = cells.surplus
        raise KitError(
            f"{name}, row {row}: found {len(header) + len(values)} values, ending in {some(values, most=3)}, expected "
            f"{len(header)} as in the header; put quotes around a value that holds {head.separator!r}"
        )

    rows = np.arange(len(cells.columns[0])) + head.header_at + 2
    blank = _blank_rows(cells.columns)
    by_place, skipped = dict(zip(types, cells.columns, strict=True)), pa.chunked_array([pa.nulls(len(rows))])
    dialect = Dialect(
        encoding=encoding,
        guessed_encoding=hints.encoding is None and not encoding.startswith("utf"),
        separator=head.separator,
        spaced_quotes=head.spaced_quotes,
        title_rows=[i + 1 for i, record in enumerate(head.records[: head.header_at]) if any(record)],
        long_rows=cells.long_rows,
        separator_rows=_separator_rows(data, head.separator) if blank.any() else (),
    )
    table = Table(name, header, [by_place.get(at, skipped) for at in range(len(header))], rows, dialect)
    return table.take(np.flatnonzero(~blank)) if blank.any() else table


def _as_utf8(data: pa.Buffer, name: str, encoding: str | None) -> tuple[pa.Buffer, str]:
    """The content as Arrow takes it, and the encoding that it had. UTF-8 is parsed as it is, never decoded."""
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError as error:
        raise KitError(f"found the encoding {quote(encoding)}, expected a name such as cp1250") from error
    if _is_utf8(data):
        return data[len(codecs.BOM_UTF8) :] if starts_with(data, codecs.BOM_UTF8) else data, "utf_8"
    if encoding is not None:
        try:
            return pa.py_buffer(str(data, encoding).removeprefix("\ufeff").encode()), encoding
        except (LookupError, ValueError) as error:
            raise KitError(f"{name}: cannot be read in the encoding {quote(encoding)} ({error})") from error
    from charset_normalizer import from_bytes

    text = from_bytes(data.to_pybytes(), cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if text is None or "\0" in str(text)[:_FIRST_BYTES]:
        raise KitError(f"{name}: is not text; expected a table saved as CSV, Parquet or xlsx")
    return pa.py_buffer(str(text).encode()), text.encoding


def _as_one_string(data: pa.Buffer) -> pa.Array:
    return pa.Array.from_buffers(pa.large_string(), 1, [None, pa.py_buffer(np.array([0, len(data)], np.int64)), data])


def _is_utf8(data: pa.Buffer) -> bool:
    try:
        _as_one_string(data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return b"\0" not in data[:_FIRST_BYTES].to_pybytes()  # as UTF-16 has, without its mark


def _find_header(top: str, name: str, expected: set[str]) -> _Head:
    """The separator under which the header has the most known names, or else the most rows have cells."""
    top = "\n".join(top.split("\n", _HEAD_ROWS)[:_HEAD_ROWS])
    try:
        heads = [_read_head(top, sep, expected) for sep in [sep for sep in _SEPARATORS if sep in top] or ","]
    except csv.Error as error:
        raise KitError(f"{name}: is not a table ({error}); expected a header and rows") from error
    return max(heads, key=lambda head: (head.known_names, sum(len(record) > 1 for record in head.records)))


def _read_head(top: str, separator: str, expected: set[str]) -> _Head:
    spaced_quotes = re.search(re.escape(separator) + ' +"[^"]', top) is not None
    lines = io.StringIO(top, newline="")
    records = list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=spaced_quotes), _HEAD_ROWS))
    filled = [list(filter(str.strip, record)) for record in records]
    # A title is narrower than the table under it.
    widths = sorted(len(cells) for cells in filled if cells) or [0]
    least = min(widths[-1], max(2, widths[len(widths) // 2] // 2 + 1))
    has_index = len(records[0]) == widths[-1] == 2 and filled[0] == records[0][1:] if records else False
    # The header of a saved Series has no name for its index.
    first_wide = 0 if has_index else next(i for i, cells in enumerate(filled) if len(cells) >= least)
    known: list[int] = []
    for cells in filled:
        known.append(len(expected.intersection(map(name_key, cells))) if len(cells) > 1 else 0)
        if known[-1] > 3:  # no title has so many
            break
    header_at = known.index(max(known)) if any(known) else first_wide
    return _Head(separator, spaced_quotes, records, header_at, max(known))


def _blank_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if column.type != pa.float64():
            blank &= each_value(
                column, lambda text: (to_numpy(pc.binary_length(text)) == 0) | to_numpy(pc.ascii_is_space(text))
            )
        else:
            blank &= to_numpy(column.is_null())
        if not blank.any():
            break
    return blank


def _separator_rows(data: pa.Buffer, separator: str) -> list[int]:
    """Rows of bare separators. Unlike empty lines, pandas counts them as rows."""
    lines = pc.split_pattern(_as_one_string(data), "\n").flatten()
    is_bare = pc.match_substring_regex(lines, f'^[ "]*[{separator}][{separator} "\r]*$')
    return (np.flatnonzero(to_numpy(is_bare)) + 1).tolist()
