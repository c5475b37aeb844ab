"""Delimited text, as people save it, to a table of text."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kit._messages import KitError, quote

from ._arrays import to_numpy
from ._table import Dialect, Table, name_key

# Left to choose among all code pages, the detector reads Bodø and São Paulo as Central European.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932"]
_SEPARATORS = "\t;,|"  # a tie goes to the earlier, since commas also occur inside numbers
_HEAD_ROWS = 40
_HEAD_CHARACTERS = 2**16
_MAX_COLUMNS = 50_000


@dataclass(frozen=True)
class _Head:
    """The top of a file as one separator splits it."""

    separator: str
    spaced_quotes: bool
    records: list[list[str]]
    header_at: int
    known_names: int


def parse_csv(data: bytes, name: str, expected: Collection[str], allow_surplus: bool) -> Table:
    decoded = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in str(decoded)[:64]:
        raise KitError(f"{name}: is not text; expected a table saved as CSV, Parquet or xlsx")
    text = str(decoded).removeprefix("\ufeff")
    if not text or text.isspace():
        raise KitError(f"{name}: is empty; expected a header and rows")
    if re.match(r"\s*<(!doctype|html|head|body|\?xml)", text, re.IGNORECASE):
        raise KitError(f"{name}: is a web page, not a table; its download probably failed")

    head = _find_header(text, name, {name_key(column) for column in expected})
    header = head.records[head.header_at]
    if len(header) > _MAX_COLUMNS:
        raise KitError(f"{name}: has {len(header):,} columns; the limit is {_MAX_COLUMNS:,}")
    columns, long_rows = _split_regular(text, head), list[int]()
    if columns is None:
        columns, long_rows = _split_irregular(text, head, name, allow_surplus)
    rows = np.arange(len(columns[0])) + head.header_at + 2
    blank = _blank_rows(columns)
    dialect = Dialect(
        encoding=decoded.encoding,
        separator=head.separator,
        spaced_quotes=head.spaced_quotes,
        title_rows=[i + 1 for i, record in enumerate(head.records[: head.header_at]) if any(record)],
        long_rows=long_rows,
        separator_rows=_separator_rows(text, head.separator) if blank.any() else (),
    )
    table = Table(name, header, columns, rows, dialect)
    return table.take(np.flatnonzero(~blank)) if blank.any() else table


def _find_header(text: str, name: str, expected: set[str]) -> _Head:
    """The separator under which the header has the most known names, or else the most rows have cells."""
    # A very wide table still needs its header and a row.
    second_line_end = text.find("\n", text.find("\n") + 1)
    top = text[: max(_HEAD_CHARACTERS, second_line_end)]
    try:
        heads = [_read_head(top, sep, expected) for sep in [sep for sep in _SEPARATORS if sep in top] or ","]
    except csv.Error as error:
        raise KitError(f"{name}: is not a table ({error}); expected a header and rows") from error
    return max(heads, key=lambda head: (head.known_names, sum(len(record) > 1 for record in head.records)))


def _read_head(top: str, separator: str, expected: set[str]) -> _Head:
    spaced_quotes = re.search(re.escape(separator) + ' +"[^"]', top) is not None
    records = list(islice(_records(top, separator, spaced_quotes, strict=False), _HEAD_ROWS))
    filled = [[cell for cell in record if cell.strip()] for record in records]
    # A title is narrower than the table under it.
    widths = sorted(len(cells) for cells in filled if cells) or [0]
    least = min(widths[-1], max(2, widths[len(widths) // 2] // 2 + 1))
    first_wide = next(i for i, cells in enumerate(filled) if len(cells) >= least)
    known: list[int] = []
    for cells in filled:
        known.append(len(expected.intersection(map(name_key, cells))) if len(cells) > 1 else 0)
        if known[-1] > 3:  # no title has so many
            break
    header_at = known.index(max(known)) if any(known) else first_wide
    return _Head(separator, spaced_quotes, records, header_at, max(known))


def _records(text: str, separator: str, spaced_quotes: bool, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=spaced_quotes, strict=strict)


def _split_regular(text: str, head: _Head) -> list[pa.ChunkedArray] | None:
    """Arrow's fast parser, for a file with one row on each line and as many cells in each as in the header."""
    if head.spaced_quotes:
        return None
    names = [str(i) for i in range(len(head.records[head.header_at]))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=head.header_at + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=head.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets an unclosed quote swallow the lines after it.
    if '"' in text and len(table) + head.header_at + 1 != text.count("\n") + (not text.endswith("\n")):
        return None
    return table.columns


def _split_irregular(text: str, head: _Head, name: str, allow_surplus: bool) -> tuple[list[pa.ChunkedArray], list[int]]:
    """Any other file. Short rows are filled up, and the numbers of the long ones come back too."""
    width = len(head.records[head.header_at])
    records: list[list[str]] = []
    long_rows = []
    row = 0
    try:
        for row, record in enumerate(_records(text, head.separator, head.spaced_quotes, strict=True), start=1):
            if row <= head.header_at + 1:
                continue
            if len(record) > width:
                long_rows.append(row)
                if not allow_surplus and (surplus := "".join(record[width:]).strip()):
                    raise KitError(
                        f"{name}, row {row}: found {len(record)} values, ending in {quote(surplus)}, expected "
                        f"{width} as in the header; put quotes around a value that holds {head.separator!r}"
                    )
            records.append(record[:width] + [""] * (width - len(record)))
    except csv.Error as error:
        raise KitError(f'{name}, row {row + 1}: found a quote (") that does not close its value') from error
    cells = zip(*records, strict=True) if records else [()] * width
    return [pa.chunked_array([column], pa.string()) for column in cells], long_rows


def _blank_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if not blank.any():
            break
        blank &= to_numpy(pc.binary_length(pc.utf8_trim_whitespace(column))) == 0
    return blank


def _separator_rows(text: str, separator: str) -> list[int]:
    """Rows of bare separators. Unlike empty lines, pandas counts them as rows."""
    lines = enumerate(text.splitlines(), start=1)
    return [row for row, line in lines if separator in line and not line.strip(separator + ' "')]
