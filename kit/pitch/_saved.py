"""A table with the kit's own columns, read without ever holding its text: ten seasons have six million rows.

`read_table` holds a whole file and all its cells at once, which takes twice the memory of all else in a fit.
"""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from kit._paths import user_path
from kit.tables import Table

FACTS = ["date", "home_team", "away_team", "home_score", "away_score"]
COLUMNS = ["match_id", *FACTS, "period", "time", "team", "type", "x", "y", "restart", "goal"]
TEXT = ["match_id", "home_team", "away_team", "team", "type"]
_MOST_BYTES, _MOST_ROWS = 2**31, 2**25  # within the limits of `read_table`


def read_saved(path: str | os.PathLike[str]) -> Table | None:
    """The table, if it is laid out as `Events.save` writes it. Any other file, sound or not, is for `read_table`."""
    file = user_path(path)
    try:
        if not file.is_file() or file.stat().st_size > _MOST_BYTES:
            return None
        is_parquet = file.suffix.lower() == ".parquet"
        cells = _from_parquet(file) if is_parquet else _from_csv(file)
    except (pa.ArrowException, OSError):
        return None
    if cells is None or cells["time"].null_count:  # as empty rows have
        return None
    first_row = 1 if is_parquet else 2
    return Table(os.fspath(path), COLUMNS, cells.columns, np.arange(len(cells), dtype=np.int32) + first_row)


def _from_parquet(file: Path) -> pa.Table | None:
    from pyarrow import parquet

    about = parquet.read_metadata(file)
    names = [name for name in about.schema.names if not name.startswith("__index_level_")]
    if names != COLUMNS or about.num_rows > _MOST_ROWS:
        return None
    with parquet.ParquetFile(file, read_dictionary=TEXT) as opened:
        return opened.read(COLUMNS, use_threads=False)


def _from_csv(file: Path) -> pa.Table | None:
    header = ",".join(COLUMNS).encode()
    with file.open("rb") as stream:
        if stream.readline(len(header) + 2).rstrip() != header:
            return None
    coded = pa.dictionary(pa.int32(), pa.string())
    types = dict.fromkeys(COLUMNS, coded) | dict.fromkeys(("time", "x", "y"), pa.float64())
    with pyarrow.csv.open_csv(
        file,
        parse_options=pyarrow.csv.ParseOptions(ignore_empty_lines=False),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types, null_values=[""]),
    ) as batches:
        return batches.read_all()
