"""The one writer: a table to plain UTF-8 CSV, or to what the path's suffix asks for."""

import bz2
import csv
import gzip
import io
import lzma
import os
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kit._messages import KitError
from kit._paths import user_path

from ._files import atomic_write
from ._read import read_table
from ._table import FORMULA, Table

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 2**14
_PACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def write_table(source: "Table | pd.DataFrame", path: str | os.PathLike[str], *, exact: bool = False) -> None:
    """Write atomically, with as many digits as restore the numbers.

    In CSV, text that a spreadsheet would run as a formula gets a `'` in front, which the reader of names takes off.

    Args:
        exact: leave such text too, as a submission's ids and a manifest's paths must be.
    """
    table = read_table(source)
    suffix = Path(path).suffix.lower()
    refuse_unwritable(path)
    if not exact and suffix != ".parquet":
        header = _defused(pa.chunked_array([table.header], pa.string())).to_pylist()
        table = replace(table, header=header, columns=list(map(_defused, table.columns)))
    with atomic_write(path) as stream:
        if suffix == ".parquet":
            from pyarrow import parquet

            parquet.write_table(pa.table(table.columns, table.header), stream)
        elif suffix == ".zip":
            with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(Path(path).stem.removesuffix(".csv") + ".csv", b"".join(_as_csv(table)))
        elif suffix in _PACKERS:
            with _PACKERS[suffix](stream, "wb") as packed:
                packed.write(b"".join(_as_csv(table)))
        else:
            stream.writelines(_as_csv(table))


def refuse_unwritable(path: str | os.PathLike[str]) -> None:
    """What can be told from the path alone, and so before any work."""
    if user_path(path).is_dir():
        raise KitError(f"{path}: is a folder; expected the name of a file to write")
    if (suffix := Path(path).suffix.lower()) in (".xlsx", ".xls", ".7z"):
        raise KitError(f"{path}: cannot write {suffix}; expected .csv, .parquet, .gz, .bz2, .xz or .zip")


def _defused(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return pc.replace_substring_regex(column, f"^({FORMULA})", r"'\1") if is_text else column


def _as_csv(table: Table) -> Iterator[bytes | pa.Buffer]:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(table.header)
    yield header.getvalue().encode()
    body = pa.table([_plain(column) for column in table.columns], table.header)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        yield from pool.map(_render, (body.slice(start, _BATCH_ROWS) for start in range(0, len(body), _BATCH_ROWS)))


def _render(batch: pa.Table, quoting: str = "none") -> pa.Buffer:
    sink = pa.BufferOutputStream()
    try:
        pyarrow.csv.write_csv(batch, sink, pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting))
    except pa.ArrowException as error:
        if quoting != "none":
            raise KitError(f"found a column that CSV cannot hold ({error}); write Parquet instead") from error
        return _render(batch, "needed")  # some text needs quotes, and Arrow then quotes all text
    return sink.getvalue()


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Timestamps without the zeros that say nothing."""
    if pa.types.is_timestamp(column.type) and column.type.tz is None:
        for unit, plain in (("day", pa.date32()), ("second", pa.timestamp("s"))):
            if pc.floor_temporal(column, unit=unit).equals(column):
                return column.cast(plain)
    return column
