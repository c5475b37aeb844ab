"""Delimited text, as people save it, to a table of text."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kit._messages import KitError, quote

from ._arrays import to_numpy
from ._files import starts_with
from ._table import Dialect, Table, name_key

# Left to choose among all code pages, the detector reads Bodø and São Paulo as Central European.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932"]
_SEPARATORS = "\t;,|"  # a tie goes to the earlier, since commas also occur inside numbers
_FIRST_BYTES = 16
_HEAD_ROWS = 40
_HEAD_BYTES = 2**20
_BLOCK_BYTES = 2**16
MAX_COLUMNS = 50_000
csv.field_size_limit(2**31 - 1)  # a run-length mask may fill megabytes, and the file's size is limited already


@dataclass(frozen=True)
class _Head:
    """The top of a file as one separator splits it."""

    separator: str
    spaced_quotes: bool
    records: list[list[str]]
    header_at: int
    known_names: int


def parse_csv(
    data: pa.Buffer,
    name: str,
    expected: Collection[str],
    numeric: Collection[str],
    allow_surplus: bool,
    skip_others: bool,
) -> Table:
    data, encoding = _as_utf8(data, name)
    top = str(data[:_HEAD_BYTES], "utf-8", "ignore")
    if not top.strip():
        raise KitError(f"{name}: is empty; expected a header and rows")
    if re.match(r"\s*<(!doctype|html|head|body|\?xml)", top, re.IGNORECASE):
        raise KitError(f"{name}: is a web page, not a table; its download probably failed")

    keys = {name_key(column) for column in expected}
    head = _find_header(top, name, keys)
    header = head.records[head.header_at]
    if len(header) > MAX_COLUMNS or (len(head.records) == 1 and len(data) > _HEAD_BYTES):
        raise KitError(f"{name}: has a header past the limit of {MAX_COLUMNS:,} columns or 1 MiB")
    wanted = [at for at, cell in enumerate(header) if not skip_others or at == 0 or name_key(cell) in keys]
    numeric_keys = {name_key(column) for column in numeric}
    types = {at: pa.float64() if name_key(header[at]) in numeric_keys else pa.string() for at in wanted}
    parsed, long_rows = _split_regular(data, head, types), list[int]()
    if parsed is None and numeric:
        parsed = _split_regular(data, head, dict.fromkeys(wanted, pa.string()))
    if parsed is None:
        parsed, long_rows = _split_irregular(str(data, "utf-8"), head, wanted, name, allow_surplus)
    rows = np.arange(len(parsed[0])) + head.header_at + 2
    blank = _blank_rows(parsed)
    by_place, skipped = dict(zip(wanted, parsed, strict=True)), pa.chunked_array([pa.nulls(len(rows))])
    columns = [by_place.get(at, skipped) for at in range(len(header))]
    dialect = Dialect(
        encoding=encoding,
        separator=head.separator,
        spaced_quotes=head.spaced_quotes,
        title_rows=[i + 1 for i, record in enumerate(head.records[: head.header_at]) if any(record)],
        long_rows=long_rows,
        separator_rows=_separator_rows(str(data, "utf-8"), head.separator) if blank.any() else (),
    )
    table = Table(name, header, columns, rows, dialect)
    return table.take(np.flatnonzero(~blank)) if blank.any() else table


def _as_utf8(data: pa.Buffer, name: str) -> tuple[pa.Buffer, str]:
    """The content as Arrow takes it, and the encoding that it had. UTF-8 is parsed as it is, never decoded."""
    if _is_utf8(data):
        return data[len(BOM_UTF8) :] if starts_with(data, BOM_UTF8) else data, "utf_8"
    from charset_normalizer import from_bytes

    text = from_bytes(data.to_pybytes(), cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if text is None or "\0" in str(text)[:_FIRST_BYTES]:
        raise KitError(f"{name}: is not text; expected a table saved as CSV, Parquet or xlsx")
    return pa.py_buffer(str(text).encode()), text.encoding


def _is_utf8(data: pa.Buffer) -> bool:
    ends = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, ends, data]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return b"\0" not in data[:_FIRST_BYTES].to_pybytes()  # as UTF-16 has, without its mark


def _blocks(data: pa.Buffer) -> Iterator[bytes]:
    return (data[start : start + _BLOCK_BYTES].to_pybytes() for start in range(0, len(data), _BLOCK_BYTES))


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
    records = list(islice(_records(top, separator, spaced_quotes, strict=False), _HEAD_ROWS))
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


def _records(text: str, separator: str, spaced_quotes: bool, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=spaced_quotes, strict=strict)


def _split_regular(data: pa.Buffer, head: _Head, types: dict[int, pa.DataType]) -> list[pa.ChunkedArray] | None:
    """Arrow's fast parser, for a file with one row on each line and as many cells in each as in the header."""
    if head.spaced_quotes:
        return None
    names = [str(i) for i in range(len(head.records[head.header_at]))]
    # Only an empty cell is null, so other text that is no number fails the parse and is then reported as written.
    wanted = {names[at]: column_type for at, column_type in types.items()}
    conversion = pyarrow.csv.ConvertOptions(
        column_types=wanted, include_columns=wanted, null_values=[""], check_utf8=False
    )
    try:
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=head.header_at + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=head.separator, ignore_empty_lines=False),
            conversion,
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets an unclosed quote swallow the lines after it.
    if any(b'"' in block for block in _blocks(data)):
        lines = 1 + sum(block.count(b"\n") for block in _blocks(data[:-1]))
        if lines != head.header_at + 1 + len(table):
            return None
    return table.columns


def _split_irregular(
    text: str, head: _Head, wanted: list[int], name: str, allow_surplus: bool
) -> tuple[list[pa.ChunkedArray], list[int]]:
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
            records.append(record + [""] * (width - len(record)))
    except csv.Error as error:
        raise KitError(f'{name}, row {row + 1}: found a quote (") that does not close its value') from error
    return [pa.chunked_array([[record[at] for record in records]], pa.string()) for at in wanted], long_rows


def _blank_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if column.type == pa.string():
            blank &= (to_numpy(pc.binary_length(column)) == 0) | to_numpy(pc.ascii_is_space(column))
        else:
            blank &= to_numpy(column.is_null())
        if not blank.any():
            break
    return blank


def _separator_rows(text: str, separator: str) -> list[int]:
    """Rows of bare separators. Unlike empty lines, pandas counts them as rows."""
    lines = enumerate(text.splitlines(), start=1)
    return [row for row, line in lines if separator in line and not line.strip(separator + ' "')]
