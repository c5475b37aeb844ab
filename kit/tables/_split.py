"""Delimited text to columns of cells, by Arrow's parser."""

import csv
import io
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from kit._messages import KitError

from ._arrays import from_numpy

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())  # each value once, and each row's place among them
MAX_COLUMNS = 50_000  # a wider file is refused at once, since each column costs time and memory
MOST_EMPTY_CELLS = 2**24  # bounds the memory that empty lines can take
_SURVEYED_AT_ONCE, _PARSED_AT_ONCE = 2**16, 2**20  # bytes
csv.field_size_limit(2**31 - 1)  # a run-length mask may fill megabytes, and the file's size is limited already


class Cells(NamedTuple):
    columns: list[pa.ChunkedArray]
    long_rows: list[int]  # those with more cells than the header, filled or not
    surplus: tuple[int, list[str]] | None  # the first row with filled cells beyond the header, and those cells


def split_cells(
    data: pa.Buffer, name: str, separator: str, header_at: int, width: int, types: dict[int, pa.DataType]
) -> Cells:
    """The columns that have a type. They come as that type if the file is regular and every cell fits, or as text."""
    wanted = list(types)
    lines, has_quotes, longest_line = _survey(data[:-1])
    # An empty line takes one byte in the file, and a cell in every column once it is read.
    if lines * len(wanted) > len(data) + MOST_EMPTY_CELLS:
        raise KitError(f"{name}: has {lines:,} lines, past the limit of {MOST_EMPTY_CELLS:,} empty cells; delete them")
    if lines <= header_at + 1:
        return Cells([pa.chunked_array([], pa.string()) for _ in wanted], [], None)

    parser = _Parser(separator, has_quotes, block_size=min(max(_PARSED_AT_ONCE, 2 * longest_line), 2**31 - 1))
    try:
        try:
            table, ragged = parser.parse(data, width, types, skip=header_at + 1, regular=True)
        except pa.ArrowInvalid:  # as text, a cell that is no number can be reported as it was written
            table, ragged = parser.parse(data, width, dict.fromkeys(wanted, pa.string()), skip=header_at + 1)
    except pa.ArrowInvalid as error:
        _refuse_open_quotes(data, name, separator)
        raise KitError(f"{name}: is not a table ({str(error)[:80]}); expected a header and rows") from error
    if has_quotes and header_at + 1 + len(table) < lines:
        _refuse_open_quotes(data, name, separator)
    if not ragged:
        return Cells(
            [pa.chunked_array([own.combine_chunks()]) if own.type == CODED_TEXT else own for own in table.columns],
            [],
            None,
        )
    if (widest := max(ragged, key=lambda row: row.actual_columns)).actual_columns > MAX_COLUMNS:
        raise KitError(f"{name}, row {widest.number}: has more values than the limit of {MAX_COLUMNS:,} columns")
    return _with_ragged_rows(table, ragged, parser, width, wanted, first_row=header_at + 2)


def _survey(data: pa.Buffer) -> tuple[int, bool, int]:
    """The number of lines, whether there are quotes, and a length that no line exceeds."""
    breaks, has_quotes = [], False
    for start in range(0, len(data), _SURVEYED_AT_ONCE):
        block = data[start : start + _SURVEYED_AT_ONCE].to_pybytes()
        breaks.append(int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) or block.count(b"\r"))
        has_quotes = has_quotes or b'"' in block
    blocks_in_a_line = np.diff([-1, *np.flatnonzero(breaks), len(breaks)]).max() + 1
    return 1 + sum(breaks), has_quotes, int(blocks_in_a_line) * _SURVEYED_AT_ONCE


class _Parser(NamedTuple):
    separator: str
    has_quotes: bool
    block_size: int  # which no row may exceed

    def parse(
        self, data: pa.Buffer, width: int, types: dict[int, pa.DataType], skip: int = 0, regular: bool = False
    ) -> tuple[pa.Table, list[Any]]:
        """The rows of this width, and Arrow's record of each other one, which in a `regular` file is an error."""
        ragged = []

        def put_aside(row: Any) -> str:
            ragged.append(row)
            return "skip"

        names, typed = [str(at) for at in range(width)], {str(at): own for at, own in types.items()}
        # Coding text is worth a second core. Only a single thread knows the numbers of the rows that it puts aside.
        use_threads = regular and CODED_TEXT in types.values()
        table = pyarrow.csv.read_csv(
            data,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skip, use_threads=use_threads, block_size=self.block_size
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                ignore_empty_lines=False,
                newlines_in_values=self.has_quotes,
                invalid_row_handler=None if regular else put_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=typed, include_columns=typed, null_values=[""], check_utf8=False),
        )
        return table, ragged


def _with_ragged_rows(
    table: pa.Table, ragged: list[Any], parser: _Parser, width: int, wanted: list[int], first_row: int
) -> Cells:
    """Parse the rows of each other width by themselves, short ones filled up, and put them back in their places."""
    by_width = defaultdict(list)
    for row in ragged:
        by_width[max(row.actual_columns, width)].append(row)
    parts, numbers, surplus = [], [], []
    for own_width, rows in by_width.items():
        text = "".join(row.text + parser.separator * (own_width - row.actual_columns) + "\n" for row in rows)
        types = dict.fromkeys([*wanted, *range(width, own_width)], pa.string())
        part, _ = parser.parse(pa.py_buffer(text.encode()), own_width, types)
        beyond = zip(*(column.to_pylist() for column in part.columns[len(wanted) :]), strict=True)
        surplus += [
            (row.number, list(cells)) for row, cells in zip(rows, beyond, strict=False) if "".join(cells).strip()
        ]
        parts.append(part.select(table.column_names))
        numbers += [row.number for row in rows]
    places = np.array(numbers) - first_row
    regular = np.delete(np.arange(len(table) + len(places)), places)
    order = np.argsort(np.concatenate([regular, places]), kind="stable")
    whole = pa.concat_tables([table, *parts]).take(from_numpy(order))
    return Cells(
        whole.columns, [row.number for row in ragged if row.actual_columns > width], min(surplus, default=None)
    )


def _refuse_open_quotes(data: pa.Buffer, name: str, separator: str) -> None:
    """Arrow lets a quote that is not closed swallow the lines after it."""
    rows = 0
    try:
        for _ in csv.reader(io.StringIO(str(data, "utf-8"), newline=""), delimiter=separator, strict=True):
            rows += 1
    except csv.Error as error:
        raise KitError(f'{name}, row {rows + 1}: found a quote (") that does not close its value') from error
