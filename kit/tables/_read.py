"""The one reader: a file or a DataFrame to a `Table`."""

import io
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

import numpy as np
import pyarrow as pa

from kit._messages import KitError

from ._arrays import from_numpy
from ._csv import Hints, parse_csv
from ._files import ZIP, check_size, read_bytes, starts_with
from ._split import MAX_COLUMNS
from ._table import Dialect, Table
from ._workbook import workbook_as_csv

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | pd.Series | np.ndarray | Table"
_SUFFIXES = {".csv", ".tsv", ".parquet", ".xlsx", ".gz", ".bz2", ".xz", ".zip"}


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def is_lock_file(source: object) -> bool:
    return is_path(source) and Path(source).name.startswith("~$")


def is_table_file(path: Path) -> bool:
    """Whether a file in a folder is a table, by its name."""
    return path.suffix.lower() in _SUFFIXES and not is_lock_file(path)


def read_table(
    source: Source,
    *,
    name: str = "DataFrame",
    expected: Collection[str] = (),
    numeric: Collection[str] = (),
    allow_surplus: bool = False,
    skip_others: bool = False,
    repetitive: bool = False,
    encoding: str | None = None,
) -> Table:
    """Read CSV (plain or compressed), Parquet, xlsx, npy, a DataFrame or an array. The content says which.

    Args:
        name: what messages call a DataFrame; a file goes by its path.
        expected: names that the header may hold, which tell it from the titles above it.
        numeric: columns that may come as numbers, not text, which saves time and memory where they are clean.
        allow_surplus: ignore values beyond the header's last column, where they would be an error.
        skip_others: save time by leaving empty the columns that are not expected.
        repetitive: save time where most columns hold few distinct values, as those of results do.
        encoding: that of text which is not UTF-8; by default it is detected.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source, name)
    if not is_path(source):
        return _from_frame(source, name)
    if is_lock_file(source):
        raise KitError(f"{source}: is the lock file that Excel keeps beside an open workbook; name the workbook")
    name, data = os.fspath(source), read_bytes(source)
    if starts_with(data, b"PAR1"):
        return _from_parquet(data, name)
    if starts_with(data, np.lib.format.MAGIC_PREFIX):
        return _from_npy(data, name)
    is_workbook = starts_with(data, ZIP)
    text = workbook_as_csv(data, name) if is_workbook else data
    table = parse_csv(text, name, Hints(expected, numeric, allow_surplus, skip_others, repetitive, encoding))
    return replace(table, dialect=Dialect(workbook=True)) if is_workbook else table


def _from_frame(frame: "pd.DataFrame", name: str) -> Table:
    import pandas as pd

    if isinstance(frame, pd.Series | pd.api.extensions.ExtensionArray):
        frame = pd.Series(frame).to_frame()
    if not isinstance(frame, pd.DataFrame):
        raise KitError(f"{name}: found {type(frame).__name__}, expected a path, a DataFrame or an array")
    if levels := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = []
    for _, values in frame.items():
        try:
            column = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # mixed types, or integers beyond 64 bits
            column = pa.array(values.astype("string"), from_pandas=True)
        if pa.types.is_dictionary(column.type):  # its categories may be unused
            column = column.cast(column.type.value_type)
        columns.append(column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column]))
    return Table(name, [str(label) for label in frame.columns], columns, np.arange(len(frame)))


def _from_npy(data: pa.Buffer, name: str) -> Table:
    try:
        values = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise KitError(
            f"{name}: is damaged, or holds Python objects, which are never unpickled; save it as an array of numbers"
        ) from error
    return _from_array(values, name)


def _from_array(values: np.ndarray, name: str) -> Table:
    """Its columns are named by their places."""
    if values.ndim not in (1, 2) or not 0 < values[:1].size <= MAX_COLUMNS or values.dtype.kind not in "biufUO":
        raise KitError(f"{name}: found {values.dtype} of shape {values.shape}, expected (rows,) or (rows, columns)")
    columns = values.reshape(len(values), -1).T
    if values.dtype.kind in "UO":
        arrays = [pa.array(column.astype(str)) for column in columns]
    else:
        arrays = [from_numpy(column.astype(float if values.dtype.kind == "f" else np.int64)) for column in columns]
    header = [str(at) for at in range(len(arrays))]
    return Table(name, header, [pa.chunked_array([one]) for one in arrays], np.arange(len(values)), Dialect(array=True))


def _from_parquet(data: pa.Buffer, name: str) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        # Repeated values take no room in the file, and at least four bytes each once read.
        check_size(sum(max(each.total_byte_size, 4 * each.num_rows * each.num_columns) for each in groups), name)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise KitError(f"{name}: is damaged or cut short ({error}); download or save it again") from error
    table = table.drop_columns([column for column in table.column_names if column.startswith("__index_level_")])
    return Table(name, table.column_names, table.columns, np.arange(len(table)) + 1)
